version: 1

chart/templates:
  widgets.example.com:
    v1 .spec.size maximum: {kept: 100}

    /spec/names/shortNames: {kept: ["w"]}

  manager:
    widgets.example.com list: {}
