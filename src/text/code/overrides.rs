//! The codes for the overrides.

codes! {
    /// A rule names a type that neither the source nor Kubernetes has, so it does nothing. Correct the name.
    OVERRIDE_UNKNOWN_TYPE = "override-unknown-type", Warning;
    /// A rule names a field that its type or path does not have. Correct the name; `crdforge explain` lists them.
    OVERRIDE_UNKNOWN_FIELD = "override-unknown-field", Warning;
    /// `fieldMask` or `forbidFields` names a field that no known version of its type has. The field that was meant would
    /// be lost, or let through. Correct the name; `crdforge explain` lists them.
    MASK_UNKNOWN_FIELD = "mask-unknown-field", Finding;
    /// The overrides leave an object with no fields, so the API server prunes all that it holds. Add the marker
    /// `kubebuilder:pruning:PreserveUnknownFields`, or drop the field. If it is meant to be empty, say so with
    /// `unset: [x-kubernetes-preserve-unknown-fields]`.
    OBJECT_LEFT_EMPTY = "object-left-empty", Finding;
    /// A mask cannot act in some place, because the schema keeps unknown fields there. Use `forbidFields` on the open
    /// object, close it, or allow this code for the path.
    MASK_CANNOT_REACH = "mask-cannot-reach", Warning;
    /// A field has an override, but a mask hides it. Keep the field, or delete its override.
    OVERRIDE_OF_HIDDEN_FIELD = "override-of-hidden-field", Warning;
    /// A rule is for a package of which no CRD uses any type. Correct the import path, or delete the rule.
    OVERRIDE_UNUSED_PACKAGE = "override-unused-package", Warning;
    /// A path rule matches nothing in any CRD. Correct the path or the CRD's name, or delete the rule.
    OVERRIDE_UNMATCHED_PATH = "override-unmatched-path", Warning;
    /// No CEL rule contains a text that `dropRules` lists. Quote a part of the rule itself.
    OVERRIDE_UNMATCHED_CEL = "override-unmatched-cel", Warning;
    /// An `itemOverride` stands on something that is neither a list nor a map. Move its keys up a level.
    OVERRIDE_WITHOUT_ITEMS = "override-without-items", Warning;
    /// One type or package has two rules, and only the last counts. Join them.
    DUPLICATE_OVERRIDE = "duplicate-override", Warning;
    /// A field's rule replaces the rule of the field's type, so that type's mask does not apply there. Repeat the
    /// mask, or use a path rule.
    DISCARDED_MASK = "discarded-mask", Warning;
    /// The overrides removed the key of a list of type map, or made it optional, so the list became an ordinary
    /// one. Keep the key, or add the marker `kubebuilder:validation:DropListMapMarkers` to the list.
    LIST_MAP_KEY_LOST = "list-map-key-lost", Warning;
    /// The overrides remove a field that a printer column or the scale subresource reads. The column stays empty, and
    /// `kubectl scale` reports success but stores nothing. Keep the field, or remove what reads it.
    HIDDEN_FIELD_IN_USE = "hidden-field-in-use", Warning;
    /// The overrides make two versions of one CRD its storage version. Put the marker on one version alone.
    CONFLICTING_STORAGE_OVERRIDES = "conflicting-storage-overrides", Finding;
    /// A part of an existing CRD could be one of several types, and a rule applies to one of them. The part was
    /// left alone. Say which type it is with `goType`.
    AMBIGUOUS_TYPE = "ambiguous-type", Warning;
    /// `size --fit` cannot bring a CRD within its budget without a breaking change. Hide the fields that it names,
    /// raise the budget, or apply the CRD on the server side.
    CANNOT_FIT = "cannot-fit", Finding;
    /// A pruned CRD has no namesake among the unpruned ones, so no overrides were inferred from it. Add its file.
    INFERENCE_WITHOUT_ORIGINAL = "inference-without-original", Warning;
    /// The inferred overrides do not reproduce all of a CRD. `crdforge diff` shows what is left.
    INFERENCE_INCOMPLETE = "inference-incomplete", Warning;
}
