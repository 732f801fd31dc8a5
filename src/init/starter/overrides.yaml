# The fields that your controller honours. `crdforge explain corev1.PodSpec` lists the others.
k8s.io/api/core/v1.PodSpec:
  fieldMask:
    - Containers
    - NodeSelector
    - ServiceAccountName
    - Volumes
