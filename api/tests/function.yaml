# `crdforge check` runs these tests against the CRD.
name: Function
crdName: functions.forge.example.com
tests:
  onCreate:
    - name: has a timeout by default
      initial: |
        apiVersion: forge.example.com/v1
        kind: Function
        spec:
          containers: [{image: example.com/thumbnail:1}]
      expected: |
        apiVersion: forge.example.com/v1
        kind: Function
        spec:
          containers: [{image: example.com/thumbnail:1}]
          timeoutSeconds: 30
  onUpdate:
    - name: cannot be given more than 15 minutes
      initial: |
        apiVersion: forge.example.com/v1
        kind: Function
        spec:
          containers: [{image: example.com/thumbnail:1}]
      updated: |
        apiVersion: forge.example.com/v1
        kind: Function
        spec:
          containers: [{image: example.com/thumbnail:1}]
          timeoutSeconds: 901
      expectedError: spec.timeoutSeconds in body should be less than or equal to
