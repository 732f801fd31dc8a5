//! The codes for controller-gen's generators.

codes! {
    /// An embedded `metadata` has no fields, so the API server drops its labels and annotations. Turn on
    /// `generateEmbeddedObjectMeta`.
    EMBEDDED_METADATA_PRUNED = "embedded-metadata-pruned", Warning;
}
