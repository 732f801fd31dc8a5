resources:
- example.com_widgets.yaml
# a comment
