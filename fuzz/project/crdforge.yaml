# With tests/fixtures/small-module, the project in which some targets replace one file. That file is also their seed.
compat: v0.23.0
kubernetes: "1.38"
samples: suite.yaml
targets:
  - source: {go: {paths: ./api/...}}
    atInstall: {kustomization: crds}
    outputs: [{folder: crds}, {copy: chart/templates}]
generators:
  - {rbac: {roleName: manager}, paths: ./api/..., copy: chart/templates}
  - {webhook: {}, paths: ./api/..., copy: chart/templates}
  - {object: {}, paths: ./api/...}
  - {applyconfiguration: {}, paths: ./api/...}
