# A resource with a pod template.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: runners.forge.example.com
spec:
  group: forge.example.com
  names:
    kind: Runner
    plural: runners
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
          description: A pool of pods that run build jobs.
          properties:
            spec:
              type: object
              required: [template]
              properties:
                replicas:
                  type: integer
                  description: How many pods to keep ready.
                  default: 1
                  minimum: 0
                template:
                  $ref: k8s.io/api/core/v1.PodTemplateSpec
                  description: The pod that each runner is.
            status:
              $ref: common.yaml#/Status
