k8s.io/api/core/v1.PodSpec:
  fieldMask: [Containers]
  fieldOverrides:
    Containers:
      description: d
      additionalMarkers: [optional, "kubebuilder:validation:DropProperties"]
      itemOverride: {allowedFields: Name, preserveUnknownFields: true, maxDepth: 2}
k8s.io/api/core/v1.*: {maxDescLen: 3}
.spec:
  dropFields: [size]
  addFields: {extra: {type: string}}
  dropRules: self
widgets.example.com/v1:.spec.**:
  set: {maxItems: 3, default: a}
  unset: pattern
.spec.*[*]: {goType: corev1.Container}
