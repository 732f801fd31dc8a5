# A resource with PodSpec inlined among its own fields.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: functions.forge.example.com
spec:
  group: forge.example.com
  names:
    kind: Function
    plural: functions
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          description: A container that is started for each request.
          properties:
            spec:
              allOf:
                - $ref: io.k8s.api.core.v1.PodSpec
              properties:
                timeoutSeconds:
                  type: integer
                  description: How long one request may take.
                  default: 30
                  minimum: 1
                  maximum: 900
            status:
              $ref: common.yaml#/Status
