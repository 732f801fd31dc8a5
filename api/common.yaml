# Definitions that the templates share, as in `$ref: common.yaml#/Status`.
Status:
  type: object
  description: What the controller last saw.
  properties:
    observedGeneration:
      type: integer
      format: int64
    conditions:
      type: array
      items:
        $ref: k8s.io/apimachinery/pkg/apis/meta/v1.Condition
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [type]
