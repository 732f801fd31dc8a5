//go:build !windows && (a || !b)

// +groupName=example.com
package v1

import (
	. "net"
	t "time"
)

// +k8s:enum
type E string

const (
	A, B E = "a", `b`
	C      = iota
)

type (
	// L is a list. /* é */
	// +listType=set
	// +kubebuilder:validation:items:MaxLength=3
	L        []E
	Same     = L
	G[T any] struct{ f func(int) chan<- T }
)

/* S holds all. */
// +kubebuilder:validation:ExactlyOneOf=a;b
type S struct {
	*L `json:",inline"`
	// +kubebuilder:default={a: {1,2}}
	X, Y map[E][2]*S `json:"a,omitempty"` // +optional
	// +k8s:immutable
	D t.Duration "json:\"b\""
	I IP         `json:"-"`
}

func (e *E) MarshalText() ([]byte, error) { _ = '}'; return nil, nil }
