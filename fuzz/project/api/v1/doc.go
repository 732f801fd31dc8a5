// +groupName=example.com
// +kubebuilder:object:generate=true
// +kubebuilder:ac:generate=true
// +kubebuilder:rbac:groups=example.com,resources=widgets,verbs=get;list
// +kubebuilder:webhook:path=/a,mutating=false,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=a.example.com,admissionReviewVersions=v1
package v1
