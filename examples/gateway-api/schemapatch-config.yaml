# What Gateway API's own generator has in code.
sigs.k8s.io/gateway-api/apis/v1.GatewaySpecAddress: &address
  set:
    oneOf:
      - properties:
          type: {enum: [IPAddress]}
          value: {anyOf: [{format: ipv4}, {format: ipv6}]}
      - properties:
          type: {not: {enum: [IPAddress]}}
sigs.k8s.io/gateway-api/apis/v1.GatewayStatusAddress: *address

"backendtlspolicies.gateway.networking.k8s.io/v1alpha3:.": &alpha
  additionalMarkers: crdforge:gatedMarker:gate="!experimental",marker="kubebuilder:unservedversion"
"tcproutes.gateway.networking.k8s.io/v1alpha2:.": *alpha
"tlsroutes.gateway.networking.k8s.io/v1alpha2:.": *alpha
"tlsroutes.gateway.networking.k8s.io/v1alpha3:.": *alpha
"udproutes.gateway.networking.k8s.io/v1alpha2:.": *alpha
