//! Names that Kubernetes and controller-gen have fixed.

pub const API_VERSION: &str = "apiextensions.k8s.io/v1";
pub const KIND: &str = "CustomResourceDefinition";
pub const SCHEMA_KEY: &str = "openAPIV3Schema";
/// The annotation in which controller-gen records its release.
pub const STAMP: &str = "controller-gen.kubebuilder.io/version";
pub const OBJECT_META: &str = "k8s.io/apimachinery/pkg/apis/meta/v1.ObjectMeta";
