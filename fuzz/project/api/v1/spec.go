package v1

// Spec has:
//   - a [Mode]
//
// # Example
//
//	size: 2
//
// +genclient
// +kubebuilder:validation:XValidation:rule="self.size < 9"
type Spec struct {
	// +kubebuilder:default=1
	Size int32 `json:"size"`
	// +listType=map
	// +listMapKey=mode
	Parts []Part           `json:"parts,omitempty"`
	Named map[string]*Part `json:"named,omitempty"`
}

type Part struct {
	Mode Mode `json:"mode"`
}

// +kubebuilder:validation:Enum=a;b
type Mode string

const Fast Mode = "a"

func Mask(in *Part) *Part {
	out := new(Part)
	out.Mode = in.Mode
	return out
}
