# With this file and schemapatch-config.yaml at its root, kubernetes-sigs/gateway-api (at 4564255ac2) gets its 10 standard and
# 13 experimental CRDs from its Go source. Each equals the checked-in file, but for a first line of `---`.
kubernetes: "1.36"
gates:
  names: experimental
  tags:
    - {pattern: '(?s)\n*<gateway:experimental:description>.*?</gateway:experimental:description>\n*', gate: "!experimental", replace: "\n\n"}
    - {pattern: '</?gateway:experimental:description>'}
    - {pattern: '(?s)\n*<gateway:util:excludeFromCRD>.*?</gateway:util:excludeFromCRD>\n*', replace: "\n\n\n"}
    - {pattern: '<gateway:experimental>', gate: experimental}
    - {pattern: '<gateway:experimental:(validation:.*)>', gate: experimental, marker: 'kubebuilder:$1'}
    - {pattern: '<gateway:standard:(validation:.*)>', gate: "!experimental", marker: 'kubebuilder:$1'}
    - {pattern: '<gateway:.*>'}
    - {pattern: '\n{4,}', replace: "\n\n\n"}
targets:
  - source: &source
      go:
        paths: [./apis/v1, ./apis/v1beta1, ./apis/v1alpha2, ./apis/v1alpha3, ./apisx/v1alpha1]
        omitToolVersion: true
    exclude: "*.gateway.networking.x-k8s.io"
    annotations:
      api-approved.kubernetes.io: &approval https://github.com/kubernetes-sigs/gateway-api/pull/4530
      gateway.networking.k8s.io/bundle-version: &version v0.0.0-dev
      gateway.networking.k8s.io/channel: standard
    outputs: {folder: config/crd/standard}
  - source: *source
    gates: experimental
    annotations:
      api-approved.kubernetes.io: *approval
      gateway.networking.k8s.io/bundle-version: *version
      gateway.networking.k8s.io/channel: experimental
    outputs: {folder: config/crd/experimental}
