//! The codes for CRDs that install but misbehave. Only `lint` and `check` report them.

codes! {
    /// A printer column reads a field that no resource can have, so `kubectl get` always shows it empty. Correct the
    /// path, or remove the column.
    COLUMN_WITHOUT_FIELD = "column-without-field", Finding;
    /// A printer column's type is not that of its field, so `kubectl get` always shows it empty. The type `string`
    /// shows any value.
    COLUMN_OF_WRONG_TYPE = "column-of-wrong-type", Finding;
    /// A path of the scale subresource names no field. `kubectl scale` then stores nothing, or an autoscaler sees no
    /// replicas or no selector. Correct the path.
    SCALE_WITHOUT_FIELD = "scale-without-field", Finding;
    /// A path of the scale subresource names a field that is not an integer, or for the selector not a string. The
    /// API server refuses a resource that sets the field. Name another.
    SCALE_OF_WRONG_TYPE = "scale-of-wrong-type", Finding;
    /// A selectable field names no field. From Kubernetes 1.31 the API server refuses the CRD. Correct the path.
    SELECTABLE_WITHOUT_FIELD = "selectable-without-field", Finding;
    /// An object requires a field that it does not declare. The field is pruned first, so the object is always
    /// refused. Declare the field, or stop requiring it.
    REQUIRED_FIELD_UNDECLARED = "required-field-undeclared", Finding;
    /// `status` is required and is a subresource. The API server drops it from a new resource, and then refuses the
    /// resource. Make it optional.
    REQUIRED_STATUS = "required-status", Finding;
    /// An enum lists a value of another type than its field has, which nothing can equal. Quote the value, or move
    /// the enum of a list to its items.
    ENUM_OF_WRONG_TYPE = "enum-of-wrong-type", Finding;
    /// A nullable field has an enum, and the API server refuses null there even if the enum lists it. Remove
    /// `nullable`, or move the enum into an `allOf`.
    NULL_REFUSED_BY_ENUM = "null-refused-by-enum", Finding;
    /// A lower bound is above its upper bound, so every value is refused. Correct one of them.
    CONTRADICTORY_BOUNDS = "contradictory-bounds", Finding;
    /// An `int32` has a bound that does not fit 32 bits. From Kubernetes 1.36 every value is refused. Use the format
    /// `int64`.
    BOUND_OUTSIDE_FORMAT = "bound-outside-format", Finding;
    /// The CRD spells out an empty or false value that the API server does not store, so a tool that compares the
    /// file with the cluster sees drift for ever. Remove the line.
    DROPPED_ON_INSTALL = "dropped-on-install", Finding;
    /// No string matches a pattern, most often because quotes around a marker became a part of it. Every value is refused.
    PATTERN_MATCHES_NOTHING = "pattern-matches-nothing", Finding;
    /// A CEL rule reads an optional field without `has()`, so it ends in an error for every resource that omits the
    /// field. Guard it, or require the field.
    RULE_READS_OPTIONAL_FIELD = "rule-reads-optional-field", Finding;
    /// An optional field has the rule `self == oldSelf`, which does not run when the field is removed or set anew. Add a
    /// rule to the object around it.
    IMMUTABLE_BUT_REMOVABLE = "immutable-but-removable", Finding;
    /// A value with the rule `self == oldSelf` holds a boolean or a number with `omitempty`. Once a user writes false or 0
    /// there, each update by a Go client leaves it out and is refused. Make the field a pointer, or give it that default.
    IMMUTABLE_OVER_OMITEMPTY = "immutable-over-omitempty", Finding;
    /// A `metav1.Duration` takes any string, such as `2d`. Once one is stored, Go can neither read nor list the
    /// resources. Give it a pattern.
    DURATION_UNCHECKED = "duration-unchecked", Finding;
    /// A constant is missing from the Enum marker of its own type, so the API server refuses it. Add it to the marker.
    CONSTANT_OUTSIDE_ENUM = "constant-outside-enum", Finding;
    /// Two fields of one struct, or of those that it embeds, have one JSON name. The schema has it, and Go neither reads nor
    /// writes it. Rename one.
    JSON_NAME_TWICE = "json-name-twice", Finding;
    /// An RBAC marker just misses a CRD of the project or a built-in resource, and so grants nothing. Correct its group or
    /// its plural.
    RBAC_NEAR_MISS = "rbac-near-miss", Finding;
    /// A webhook's marker just misses a CRD of the project or a built-in resource, so the API server never calls it.
    /// Correct its group, its plural or its version.
    WEBHOOK_NEAR_MISS = "webhook-near-miss", Finding;
    /// A `json.RawMessage` has the schema of a base64 string, so the JSON that Go writes is refused. Use
    /// `apiextensionsv1.JSON`.
    RAW_MESSAGE_AS_BASE64 = "raw-message-as-base64", Finding;
    /// A `json.Number` has the schema of a string, so the number that Go writes is refused. Use an integer or
    /// `resource.Quantity`.
    NUMBER_AS_STRING = "number-as-string", Finding;
    /// A `[]uint8` has the schema of a list, so the base64 string that Go writes is refused. Write `[]byte`, or use
    /// a wider integer.
    BYTES_AS_LIST = "bytes-as-list", Finding;
    /// The tag option `string` makes Go write a number or a boolean in quotes, which its schema refuses. Remove the
    /// option.
    QUOTED_BY_GO = "quoted-by-go", Finding;
    /// A `uint32` has the format `int32`, so from Kubernetes 1.36 the upper half of its values is refused. Give it the
    /// format `int64`, or a maximum.
    UINT32_AS_INT32 = "uint32-as-int32", Finding;
    /// The schema inlines a struct that Go nests under a key, so neither sees the other's fields. Embed the struct
    /// with no name in its tag, or give the tag a name and no `inline`.
    NOT_INLINED_BY_GO = "not-inlined-by-go", Finding;
    /// A private field has a JSON tag, so users can set it but Go never reads it, and erases it when it writes the
    /// resource. Export the field.
    PRIVATE_FIELD_IN_SCHEMA = "private-field-in-schema", Finding;
    /// A field with `omitempty` has a default other than false or 0. When Go writes the resource, a false or 0 is
    /// left out and becomes the default. Make the field a pointer.
    DEFAULT_BEATS_ZERO = "default-beats-zero", Finding;
    /// A field and its type both have an enum, and only the type's reaches the CRD. Give the field a type of its own,
    /// or narrow it with a CEL rule.
    ENUM_DISCARDED = "enum-discarded", Finding;
    /// A Go function takes a type, returns it, and copies a field that the overrides hide or forbid. The API server
    /// prunes or refuses the field before that code runs. Keep the field in the mask, or stop copying it.
    GO_ALLOWS_HIDDEN_FIELD = "go-allows-hidden-field", Finding;
    /// A comment would be a marker that changes the CRD, but it lacks its `+`, has a space after it, is misspelt, or
    /// stands in a block comment. Correct it or delete it.
    MARKER_NEAR_MISS = "marker-near-miss", Finding;
}
