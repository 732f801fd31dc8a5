# yaml-language-server: $schema=.crdforge/overrides.schema.json
# What the example's controllers honour of PodSpec. docs/overrides.md explains each key.

k8s.io/api/core/v1.PodSpec:
  fieldMask:
    - Affinity
    - Containers
    - ImagePullSecrets
    - NodeSelector
    - ServiceAccountName
    - Tolerations
    - TopologySpreadConstraints
    - Volumes
  fieldOverrides:
    # Passed through to the pod unchecked, which spares a large schema.
    Affinity:
      description: Scheduling constraints, as on a pod.
      additionalMarkers:
        - kubebuilder:validation:DropProperties
        - kubebuilder:pruning:PreserveUnknownFields
    Containers:
      set:
        maxItems: 8
      # A container's name is optional here, so it cannot be the list's key.
      additionalMarkers:
        - kubebuilder:validation:DropListMapMarkers
    TopologySpreadConstraints:
      additionalMarkers:
        - kubebuilder:validation:DropListMapMarkers
      itemOverride:
        description: One constraint, as on a pod.
        additionalMarkers:
          - kubebuilder:validation:DropProperties
          - kubebuilder:pruning:PreserveUnknownFields

k8s.io/api/core/v1.Container:
  fieldMask: [Name, Image, Command, Args, Env, Ports, ReadinessProbe, Resources, VolumeMounts]
  fieldOverrides:
    Name:
      description: Needed only if there are several containers.
      additionalMarkers: [optional]
    Image:
      additionalMarkers: [required, "kubebuilder:validation:MinLength=1"]

# An embedded struct goes by its type's name.
k8s.io/api/core/v1.Volume:
  fieldMask: [Name, VolumeSource]
k8s.io/api/core/v1.VolumeSource:
  fieldMask: [ConfigMap, EmptyDir, Secret]

k8s.io/api/core/v1.ContainerPort:
  dropFields: [HostIP, HostPort]

k8s.io/api/core/v1.Probe:
  maxDescLen: 100

k8s.io/apimachinery/pkg/apis/meta/v1.ObjectMeta:
  fieldMask: [Labels, Annotations]
  addFields:
    generateName:
      type: string
      description: The prefix of each pod's name.

# A path rule: for this CRD alone, after the rules above.
"functions.forge.example.com:.spec.containers":
  set:
    maxItems: 1
"functions.forge.example.com:.spec.**.defaultMode":
  unset: [format]
