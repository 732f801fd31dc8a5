# A resource with quantities, defaults, nullable fields, printer columns and two versions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: caches.forge.example.com
spec:
  group: forge.example.com
  names:
    kind: Cache
    plural: caches
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              $ref: "#/definitions/CacheSpec"
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Size, type: string, jsonPath: .spec.size}
        - {name: Eviction, type: string, jsonPath: .spec.eviction}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Build artifacts that runners share.
          properties:
            spec:
              $ref: "#/definitions/CacheSpec"
              properties:
                maxEntrySize:
                  $ref: k8s.io/apimachinery/pkg/api/resource.Quantity
                  description: Larger artifacts are not kept.
                  default: 512Mi
            status:
              $ref: common.yaml#/Status
definitions:
  CacheSpec:
    type: object
    required: [size]
    properties:
      size:
        $ref: k8s.io/apimachinery/pkg/api/resource.Quantity
        description: The disk space to use.
      eviction:
        type: string
        description: What goes first when the cache is full.
        enum: [LeastRecentlyUsed, Oldest]
        default: LeastRecentlyUsed
      retentionDays:
        type: integer
        description: How long to keep an artifact. Null keeps it until it is evicted.
        nullable: true
        default: 30
        minimum: 1
    x-kubernetes-validations:
      - rule: self.eviction == oldSelf.eviction
        message: eviction cannot be changed
