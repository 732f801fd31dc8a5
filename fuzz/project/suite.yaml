crdName: widgets.example.com
version: v1
tests:
  onCreate:
  - name: a
    initial: "{apiVersion: example.com/v1, kind: Widget, spec: {size: 9}}"
    expectedError: failed rule
  onUpdate:
  - name: b
    initialCRDPatches: [{op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/required}]
    initial: {apiVersion: example.com/v1, kind: Widget, spec: {}}
    updated: {apiVersion: example.com/v1, kind: Widget, spec: {parts: [{mode: a}]}}
    expected: |
      {apiVersion: example.com/v1, kind: Widget, spec: {size: 1, parts: [{mode: a}]}}
