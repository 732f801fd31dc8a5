# `crdforge check` fails if a change to the CRDs would refuse or prune one of these.
apiVersion: forge.example.com/v1
kind: Runner
metadata:
  name: linux
spec:
  template:
    metadata:
      labels:
        pool: linux
    spec:
      containers:
        - image: example.com/runner:1
          resources:
            limits:
              memory: 2Gi
---
apiVersion: forge.example.com/v1
kind: Function
metadata:
  name: thumbnail
spec:
  timeoutSeconds: 10
  containers:
    - image: example.com/thumbnail:1
---
apiVersion: forge.example.com/v1
kind: Cache
metadata:
  name: shared
spec:
  size: 20Gi
  retentionDays: null
