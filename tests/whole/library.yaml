---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: copies.example.com
spec:
  group: example.com
  names:
    kind: Backup
    listKind: BackupList
    plural: copies
    singular: backup
  scope: Cluster
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to back up.
            properties:
              keepLast:
                format: int32
                maximum: 65535
                minimum: 0
                nullable: true
                type: integer
              schedule:
                description: When, as for cron.
                type: string
            required:
            - schedule
            type: object
          status:
            properties:
              ready:
                type: boolean
            required:
            - ready
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
