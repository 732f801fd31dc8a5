# yaml-language-server: $schema=.crdforge/project.schema.json
version: 1
kubernetes: "1.34"
overrides: schemapatch-config.yaml
snapshots: snapshots
samples: [api/samples, api/tests]
targets:
  - source:
      templates: api/*.yaml
    outputs:
      - folder: crds
      - reference: api/reference.md
