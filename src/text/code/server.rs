//! The codes for the API server's verdicts on CRDs and resources.

codes! {
    // Decoding, and the metadata that CRDs and resources share.

    /// The CRD has a field that Kubernetes does not define, and kubectl's strict validation refuses it. Correct
    /// its spelling or remove it.
    API_FIELD_UNKNOWN = "api-field-unknown", Finding;
    /// The CRD has a field that only a later Kubernetes version defines. Remove it, or choose a later version.
    API_FIELD_TOO_NEW = "api-field-too-new", Finding;
    /// A field that Kubernetes defines has a value of the wrong JSON type. Numbers and booleans need quotes where
    /// a string is expected.
    API_FIELD_WRONG_TYPE = "api-field-wrong-type", Finding;
    /// A field that Kubernetes requires is missing or empty. Give it a value.
    API_FIELD_MISSING = "api-field-missing", Finding;
    /// A name, kind or group has characters or a length that Kubernetes does not allow there. The message says
    /// what is allowed.
    NAME_INVALID = "name-invalid", Finding;
    /// An `apiVersion` is not of the form `VERSION` or `GROUP/VERSION`.
    API_VERSION_MALFORMED = "api-version-malformed", Finding;
    /// A label's key or value is not one that Kubernetes allows. Put free text in an annotation.
    METADATA_LABEL_INVALID = "metadata-label-invalid", Finding;
    /// An annotation's key is not an optional `DOMAIN/` followed by a short name.
    METADATA_ANNOTATION_INVALID = "metadata-annotation-invalid", Finding;
    /// The annotations of one object total more than 256 KiB. Shorten or remove some.
    METADATA_ANNOTATIONS_TOO_LARGE = "metadata-annotations-too-large", Finding;
    /// A finalizer's name is malformed, or `orphan` and `foregroundDeletion` are both listed.
    METADATA_FINALIZER_INVALID = "metadata-finalizer-invalid", Finding;
    /// An update adds a finalizer to a resource that is being deleted, when finalizers can only be removed.
    METADATA_FINALIZER_ADDED_LATE = "metadata-finalizer-added-late", Finding;
    /// An owner is an Event, or more than one owner is marked as the controller.
    METADATA_OWNER_INVALID = "metadata-owner-invalid", Finding;
    /// An embedded resource has a negative `generation` or a malformed `managedFields`. Leave these fields out.
    METADATA_SERVER_FIELD_INVALID = "metadata-server-field-invalid", Finding;
    /// A resource's `metadata` has a field that Kubernetes does not define, and the server drops it. Use a label
    /// or an annotation.
    METADATA_FIELD_PRUNED = "metadata-field-pruned", Finding;

    // The parts of a CRD outside its schemas.

    /// The CRD's `metadata.name` is not its plural and its group joined by a dot. Rename it.
    CRD_NAME_MISMATCH = "crd-name-mismatch", Finding;
    /// The CRD's group has no dot. Use a domain such as `example.com`.
    CRD_GROUP_WITHOUT_DOT = "crd-group-without-dot", Finding;
    /// A group under `k8s.io` or `kubernetes.io` needs the annotation `api-approved.kubernetes.io`. Add it, or use
    /// a group of your own.
    CRD_GROUP_UNAPPROVED = "crd-group-unapproved", Finding;
    /// `listKind` is the same as `kind`. Leave it out, and the server appends `List` to the kind.
    CRD_LIST_KIND_SAME = "crd-list-kind-same", Finding;
    /// The scope is neither `Namespaced` nor `Cluster`.
    CRD_SCOPE_INVALID = "crd-scope-invalid", Finding;
    /// `spec.preserveUnknownFields` is true. Put `x-kubernetes-preserve-unknown-fields: true` in the schema instead.
    CRD_PRUNING_OFF = "crd-pruning-off", Finding;
    /// No version, or more than one, has `storage: true`. Mark exactly one.
    CRD_STORAGE_VERSION_COUNT = "crd-storage-version-count", Finding;
    /// Two versions have the same name. Rename or remove one.
    CRD_VERSION_REPEATED = "crd-version-repeated", Finding;
    /// A version has no `openAPIV3Schema`. Give it one.
    CRD_VERSION_WITHOUT_SCHEMA = "crd-version-without-schema", Finding;
    /// A `deprecationWarning` is on a version that is not deprecated, or is not one printable line of at most 256
    /// bytes.
    CRD_DEPRECATION_WARNING_INVALID = "crd-deprecation-warning-invalid", Finding;
    /// A path of the scale subresource is not under `.spec` or `.status` as it must be.
    CRD_SCALE_PATH_INVALID = "crd-scale-path-invalid", Finding;
    /// A printer column has an unknown type or format, or a path that does not start with a dot.
    CRD_COLUMN_INVALID = "crd-column-invalid", Finding;
    /// A selectable field is not a plain path of names outside `metadata`. Write it like `.spec.color`.
    SELECTABLE_PATH_INVALID = "selectable-path-invalid", Finding;
    /// A selectable field names a field that the schema does not have. Correct the path or remove the entry.
    SELECTABLE_FIELD_ABSENT = "selectable-field-absent", Finding;
    /// A selectable field is not a string, an integer or a boolean.
    SELECTABLE_FIELD_WRONG_TYPE = "selectable-field-wrong-type", Finding;
    /// A selectable field is listed twice. Remove one entry.
    SELECTABLE_FIELD_REPEATED = "selectable-field-repeated", Finding;
    /// A version has more than eight selectable fields. Remove some.
    SELECTABLE_FIELDS_TOO_MANY = "selectable-fields-too-many", Finding;
    /// All versions have the same schema, but not the same selectable fields, and the API server refuses that. Give every
    /// version the same fields.
    SELECTABLE_FIELDS_DIFFER = "selectable-fields-differ", Finding;
    /// Kubernetes 1.30 takes the CRD but drops `selectableFields`, so field selectors do not work there.
    SELECTABLE_FIELDS_DROPPED = "selectable-fields-dropped", Note;
    /// The conversion strategy is unknown, or a webhook is configured without `strategy: Webhook`.
    CONVERSION_STRATEGY_INVALID = "conversion-strategy-invalid", Finding;
    /// A conversion webhook has both a `url` and a `service`, or neither. Give it exactly one.
    CONVERSION_ADDRESS_COUNT = "conversion-address-count", Finding;
    /// A conversion webhook's URL is not a plain `https://HOST/PATH`.
    CONVERSION_URL_INVALID = "conversion-url-invalid", Finding;
    /// A conversion webhook's service has a port out of range or a malformed path.
    CONVERSION_SERVICE_INVALID = "conversion-service-invalid", Finding;
    /// `conversionReviewVersions` repeats a version, or has neither `v1` nor `v1beta1`. Write `[v1]`.
    CONVERSION_REVIEW_VERSIONS_INVALID = "conversion-review-versions-invalid", Finding;

    // Schemas.

    /// A schema has a keyword that Kubernetes does not define. Correct its spelling or remove it.
    SCHEMA_KEYWORD_UNKNOWN = "schema-keyword-unknown", Finding;
    /// The server takes the CRD but drops this keyword, so it has no effect. Correct it or remove it.
    SCHEMA_KEYWORD_DROPPED = "schema-keyword-dropped", Warning;
    /// A schema uses a part of JSON Schema that CRDs do not support, such as `$ref`, `uniqueItems` or a list of
    /// types. The help names the replacement where there is one.
    SCHEMA_KEYWORD_UNSUPPORTED = "schema-keyword-unsupported", Finding;
    /// A keyword has a value that it cannot have in a CRD. The message says what it takes.
    SCHEMA_KEYWORD_MALFORMED = "schema-keyword-malformed", Finding;
    /// A schema has no `type`. Add one, or `x-kubernetes-preserve-unknown-fields: true` to take any value.
    SCHEMA_TYPE_MISSING = "schema-type-missing", Finding;
    /// An array has no `items`. Say what its items are.
    SCHEMA_ITEMS_MISSING = "schema-items-missing", Finding;
    /// A schema has both `properties` and `additionalProperties`. Make it a struct or a map, not both.
    SCHEMA_STRUCT_AND_MAP = "schema-struct-and-map", Finding;
    /// An int-or-string also preserves unknown fields or embeds a resource. Keep one of them.
    SCHEMA_INT_OR_STRING_CONFLICT = "schema-int-or-string-conflict", Finding;
    /// A pattern is not a regular expression in Go's syntax, which has no look-around and no backreferences.
    SCHEMA_PATTERN_INVALID = "schema-pattern-invalid", Finding;
    /// The server does not know this string format, so it takes any string. Use a known format or a pattern.
    SCHEMA_FORMAT_UNCHECKED = "schema-format-unchecked", Warning;
    /// From Kubernetes 1.36 the server warns of a format that does not belong to the schema's type, and ignores it.
    SCHEMA_FORMAT_IGNORED = "schema-format-ignored", Note;
    /// From Kubernetes 1.36 a `minimum`, `maximum` or `multipleOf` that the schema's type and format cannot hold
    /// makes the server refuse every value of the field. Widen the format, as to `int64` for a Go `uint32`, or
    /// change the bound.
    SCHEMA_BOUND_OUTSIDE_FORMAT = "schema-bound-outside-format", Warning;
    /// A branch of `allOf`, `anyOf`, `oneOf` or `not` does more than restrict values. Move the keyword outside it.
    SCHEMA_BRANCH_KEYWORD = "schema-branch-keyword", Finding;
    /// A branch restricts a field that is not declared outside it. Declare the field in `properties` too.
    SCHEMA_BRANCH_FIELD_UNDECLARED = "schema-branch-field-undeclared", Finding;
    /// The root of a schema has a type other than `object`.
    SCHEMA_ROOT_NOT_OBJECT = "schema-root-not-object", Finding;
    /// The root of a schema has a keyword that it cannot have, or cannot have beside a status subresource. Move it
    /// to `.spec`, or write it as a CEL rule.
    SCHEMA_ROOT_KEYWORD = "schema-root-keyword", Finding;
    /// The root's `metadata` says more than what `name` and `generateName` may be. Leave only `type: object`.
    SCHEMA_ROOT_METADATA = "schema-root-metadata", Finding;
    /// A resource's `apiVersion` or `kind` is not declared as a string, or its `metadata` not as an object.
    SCHEMA_RESOURCE_FIELD_TYPE = "schema-resource-field-type", Finding;
    /// A schema with `x-kubernetes-embedded-resource` is not an object with properties or with unknown fields
    /// preserved, or it stands within another resource's metadata.
    SCHEMA_EMBEDDED_RESOURCE_INVALID = "schema-embedded-resource-invalid", Finding;
    /// `x-kubernetes-map-type` is neither `atomic` nor `granular`, or is not on an object.
    MAP_TYPE_INVALID = "map-type-invalid", Finding;
    /// `x-kubernetes-list-type` is not `atomic`, `set` or `map`, or is not on an array.
    LIST_TYPE_INVALID = "list-type-invalid", Finding;
    /// The items do not suit the list type. Items of a set or map cannot be nullable, those of a set must be atomic,
    /// and those of a map must be objects.
    LIST_ITEMS_INVALID = "list-items-invalid", Finding;
    /// From Kubernetes 1.37 the server warns of a set of objects or lists, which server-side apply and CEL rules do
    /// not support. Use the list type `map` or `atomic`.
    LIST_SET_NOT_SCALAR = "list-set-not-scalar", Note;
    /// A list of type `map` has no keys, or a list with keys is not of type `map`. Give both or neither.
    LIST_MAP_KEYS_UNPAIRED = "list-map-keys-unpaired", Finding;
    /// A list-map key is listed twice. Remove one.
    LIST_MAP_KEY_REPEATED = "list-map-key-repeated", Finding;
    /// A list-map key is not a property of the items. Add the property, or make the list atomic.
    LIST_MAP_KEY_ABSENT = "list-map-key-absent", Finding;
    /// A list-map key is an object or a list. Choose a scalar field.
    LIST_MAP_KEY_NOT_SCALAR = "list-map-key-not-scalar", Finding;
    /// A list-map key is nullable, which a key cannot be.
    LIST_MAP_KEY_NULLABLE = "list-map-key-nullable", Finding;
    /// A list-map key may be absent from an item. Make it required or give it a default.
    LIST_MAP_KEY_OPTIONAL = "list-map-key-optional", Finding;
    /// A default is within a resource's own `apiVersion`, `kind` or `metadata`, or within a map in embedded
    /// metadata. Remove it.
    DEFAULT_IN_METADATA = "default-in-metadata", Finding;
    /// A default does not pass its own schema or CEL rules. The message says why.
    DEFAULT_REFUSED = "default-refused", Finding;
    /// A default sets a field that its schema does not have. Remove the field from the default, or declare it.
    DEFAULT_PRUNED = "default-pruned", Finding;

    // Resources.

    /// The resource has a field that its schema lacks. kubectl refuses it, and other clients lose the field.
    FIELD_PRUNED = "field-pruned", Finding;
    /// The resource has a field that the storage version lacks, and no webhook converts it, so it is lost. Add the
    /// field to the storage version.
    FIELD_PRUNED_IN_STORAGE = "field-pruned-in-storage", Finding;
    /// The resource sets a status, which is a subresource and is not written with the rest. Leave it out.
    STATUS_NOT_WRITTEN = "status-not-written", Finding;
    /// The resource's `apiVersion` names a version that its CRD does not serve.
    RESOURCE_VERSION_NOT_SERVED = "resource-version-not-served", Finding;
    /// Two CRDs of a group have the same kind, list kind, plural, singular or short name. The server takes both, and
    /// serves only the first. Rename one.
    CRD_NAME_CLASH = "crd-name-clash", Finding;
    /// The server would not do what a test of a suite expects. Mend the schema or the test.
    TEST_FAILED = "test-failed", Finding;
    /// A suite names a CRD that is not there, or gates that no target has. None of its tests was run.
    SUITE_NOT_RUN = "suite-not-run", Finding;
    /// A suite has a key that means nothing there. If tests stand below it, they are not run.
    SUITE_KEY_UNKNOWN = "suite-key-unknown", Warning;
    /// A resource has more JSON than the 1.5 MiB that etcd stores by default. Move its large data elsewhere.
    RESOURCE_TOO_LARGE = "resource-too-large", Finding;
    /// The resource's group has CRDs here but its kind has none, so it was not checked. Correct the kind, or pass
    /// its CRD too.
    RESOURCE_KIND_UNKNOWN = "resource-kind-unknown", Warning;
    /// A required field is missing.
    VALUE_REQUIRED = "value-required", Finding;
    /// A value is not of its schema's type.
    VALUE_WRONG_TYPE = "value-wrong-type", Finding;
    /// A value is not among those of its schema's `enum`.
    VALUE_NOT_IN_ENUM = "value-not-in-enum", Finding;
    /// A number is below its `minimum` or above its `maximum`.
    VALUE_OUT_OF_BOUNDS = "value-out-of-bounds", Finding;
    /// A number is not a multiple of its `multipleOf`.
    VALUE_NOT_A_MULTIPLE = "value-not-a-multiple", Finding;
    /// From Kubernetes 1.36 a number, and each bound of its schema, must fit the schema's type and format, such as
    /// `int32`. Change the number, or widen the format.
    VALUE_OUTSIDE_FORMAT = "value-outside-format", Finding;
    /// A string is shorter than its `minLength` or longer than its `maxLength`.
    VALUE_LENGTH = "value-length", Finding;
    /// A list has fewer items than its `minItems` or more than its `maxItems`.
    VALUE_ITEM_COUNT = "value-item-count", Finding;
    /// An object has fewer fields than its `minProperties` or more than its `maxProperties`.
    VALUE_FIELD_COUNT = "value-field-count", Finding;
    /// A string does not match its `pattern`.
    VALUE_PATTERN_MISMATCH = "value-pattern-mismatch", Finding;
    /// A pattern is too large for crdforge to try, so the string was not checked against it. Ask a cluster.
    VALUE_PATTERN_UNCHECKED = "value-pattern-unchecked", Warning;
    /// A string is not in its `format`.
    VALUE_FORMAT_MISMATCH = "value-format-mismatch", Finding;
    /// An object has a field where its schema says `additionalProperties: false`.
    VALUE_FIELD_FORBIDDEN = "value-field-forbidden", Finding;
    /// A value fits no branch of an `anyOf`. The help says what each branch objects to.
    VALUE_ANY_OF = "value-any-of", Finding;
    /// A value fits no branch of a `oneOf`, or more than one.
    VALUE_ONE_OF = "value-one-of", Finding;
    /// A value fits the schema under `not`.
    VALUE_NEGATED = "value-negated", Finding;
    /// A set holds a value twice, or a list of type `map` holds two items with the same keys.
    VALUE_REPEATED = "value-repeated", Finding;
    /// A field that the scale subresource reads is not a count of replicas, or its selector is not a string.
    VALUE_NOT_SCALABLE = "value-not-scalable", Finding;
    /// An update keeps a stored value that the CRD would refuse. The server lets it pass for as long as it stays
    /// unchanged, which is called ratcheting.
    VALUE_RATCHETED = "value-ratcheted", Note;
    /// No stored resource has this resource's name, so it was judged as a new one and no transition rule ran.
    STORED_RESOURCE_ABSENT = "stored-resource-absent", Note;
    /// The resource has no namespace, and stored resources in several namespaces have its name, so it was not
    /// checked. Give it a namespace.
    STORED_RESOURCE_AMBIGUOUS = "stored-resource-ambiguous", Warning;
    /// The stored resource is in another version, and only the CRD's webhook can convert it, so the update was not
    /// checked. Export the stored resource in the version of the update.
    STORED_RESOURCE_UNCONVERTED = "stored-resource-unconverted", Warning;

    // Size.

    /// The CRD is too large for the annotation that client-side `kubectl apply` adds. Apply it with
    /// `--server-side`, or make it smaller.
    SIZE_OVER_APPLY_LIMIT = "size-over-apply-limit", Warning;
    /// The CRD is too large for etcd to store. `crdforge size` shows how to make it smaller.
    SIZE_OVER_ETCD_LIMIT = "size-over-etcd-limit", Finding;
    /// The CRD is too large for a request to the API server. `crdforge size` shows how to make it smaller.
    SIZE_OVER_REQUEST_LIMIT = "size-over-request-limit", Finding;
    /// The CRD is larger than the budget that you set. Raise the budget, or make the CRD smaller.
    SIZE_OVER_BUDGET = "size-over-budget", Finding;
    /// As Helm templates, the CRDs are too large for the Secret that holds a release. Move them to the chart's
    /// `crds/`, drop descriptions, or split the chart.
    SIZE_OVER_HELM_LIMIT = "size-over-helm-limit", Warning;
    /// A file is larger than 5 MiB, and Helm refuses to load a chart that has it. Give each CRD a file of its own.
    SIZE_OVER_HELM_FILE_LIMIT = "size-over-helm-file-limit", Warning;
    /// As Helm templates, the CRDs are larger than the budget that you set. Raise it, or drop descriptions.
    SIZE_OVER_HELM_BUDGET = "size-over-helm-budget", Finding;
}
