//! The codes for controller-gen's generators.

codes! {
    /// The controller-gen release that was asked for is newer than this crdforge. The output carries its version, but
    /// is otherwise that of the newest release before it. Update crdforge, or compare with the real program once.
    UNKNOWN_RELEASE = "unknown-release", Warning;
    /// A comment looks like a kubebuilder marker, but no marker has that name, so it has no effect. Correct its spelling.
    UNKNOWN_MARKER = "unknown-marker", Warning;
    /// A marker stands where it has no effect, such as a field's marker above a type. Move it as the help says.
    MISPLACED_MARKER = "misplaced-marker", Warning;
    /// The chosen controller-gen release does not have this marker yet, and ignores it. Choose a later release.
    MARKER_OF_LATER_RELEASE = "marker-of-later-release", Warning;
    /// A type contains itself, which a CRD cannot express, so its schema is empty where it recurs. Give the type a
    /// `maxDepth` in the overrides, or let the field preserve unknown fields.
    RECURSIVE_TYPE = "recursive-type", Warning;
    /// A nested `ObjectMeta` has no properties in the schema, so the API server drops its labels and annotations. Turn
    /// on `generateEmbeddedObjectMeta`.
    EMBEDDED_METADATA_PRUNED = "embedded-metadata-pruned", Warning;
    /// The given packages declare no struct that embeds `TypeMeta` and `ObjectMeta`. Check the paths.
    NO_KINDS = "no-kinds", Warning;
    /// A kind's package has no `+groupName`, so its CRD cannot be installed. Add the marker, or `+kubebuilder:skip`.
    KIND_WITHOUT_GROUP = "kind-without-group", Warning;
    /// A type that is no resource has the name of a kind in another package of the group, and so becomes a served version of
    /// that kind. Rename it, or mark it `+kubebuilder:skipversion`.
    PLAIN_TYPE_AS_VERSION = "plain-type-as-version", Warning;
    /// `rbac` or `webhook` finds no marker in its packages, and so writes nothing. Check its `paths`.
    NO_MARKERS = "no-markers", Note;
    /// controller-gen v0.16.0 and v0.16.1 drop an RBAC rule that names no resources, such as one for URLs. Choose a
    /// later release. A project keeps the rule.
    RBAC_RULE_DROPPED = "rbac-rule-dropped", Warning;
    /// The API server will refuse the role, because a rule lacks verbs, groups or resources, or mixes them with URLs.
    /// Complete the marker.
    RBAC_RULE_REFUSED = "rbac-rule-refused", Warning;
    /// An argument of a webhook marker, or a field of its `patch`, has no effect. Correct or remove it.
    WEBHOOK_SETTING_IGNORED = "webhook-setting-ignored", Warning;
    /// The API server will refuse the webhook, because it does not know a verb or the failure policy. Use one that the
    /// help lists.
    WEBHOOK_VALUE_REFUSED = "webhook-value-refused", Warning;
    /// Two webhooks of one configuration have the same name, which the API server refuses. Rename one.
    WEBHOOK_NAME_REPEATED = "webhook-name-repeated", Warning;
    /// Two packages give a webhook configuration different names, and the last one is used. Remove one of the markers.
    WEBHOOK_CONFIGURATION_NAMED_TWICE = "webhook-configuration-named-twice", Warning;
}
