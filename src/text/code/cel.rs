//! The codes for CEL rules.

codes! {
    /// A rule or a `messageExpression` does not parse. Correct it at the place that the message shows.
    CEL_SYNTAX = "cel-syntax", Finding;
    /// An expression has more than 100,000 characters or more than 250 levels. Split it into several rules.
    CEL_TOO_LARGE = "cel-too-large", Finding;
    /// A rule has no expression. Write one, or remove the rule.
    CEL_EMPTY_RULE = "cel-empty-rule", Finding;
    /// An expression reads a field that the schema does not have, or that has no type. Correct the name, declare the
    /// field, or stop hiding it.
    CEL_UNKNOWN_FIELD = "cel-unknown-field", Finding;
    /// An expression names a variable that does not exist. A field is reached through `self`.
    CEL_UNKNOWN_VARIABLE = "cel-unknown-variable", Finding;
    /// An expression calls a function that no API server has, or gives a macro the wrong arguments. Correct the call.
    CEL_UNKNOWN_FUNCTION = "cel-unknown-function", Finding;
    /// An expression uses a part of CEL that this Kubernetes version refuses in a new rule. Write it another way, or
    /// choose a version that takes it.
    CEL_UNAVAILABLE = "cel-unavailable", Finding;
    /// An operator, function or loop is given a value of a type that it does not take. Convert the value.
    CEL_TYPE_MISMATCH = "cel-type-mismatch", Finding;
    /// A rule does not give a `bool`, or a `messageExpression` does not give a `string`. Compare or convert the result.
    CEL_RESULT_TYPE = "cel-result-type", Finding;
    /// A list or map that is written out in an expression holds values of several types. Wrap each in `dyn()`.
    CEL_MIXED_LITERAL = "cel-mixed-literal", Finding;
    /// A constant regular expression, conversion or `format` text can never work. Correct the constant.
    CEL_INVALID_CONSTANT = "cel-invalid-constant", Finding;
    /// A rule stands on a schema that has no type, so it has no `self`. Give the schema a `type`, or move the rule.
    CEL_UNTYPED_SELF = "cel-untyped-self", Finding;
    /// A rule's `message` is blank or has a line break, or a rule of several lines has none. Give it one line of text.
    CEL_INVALID_MESSAGE = "cel-invalid-message", Finding;
    /// A rule's `reason` is not one of the four that the server knows. Use one of those that the help lists.
    CEL_INVALID_REASON = "cel-invalid-reason", Finding;
    /// A rule's `fieldPath` is not a path, or leads to no field. Write it from the schema that has the rule.
    CEL_INVALID_FIELD_PATH = "cel-invalid-field-path", Finding;
    /// A rule sets `optionalOldSelf` and does not use `oldSelf`. Remove the key.
    CEL_IDLE_OPTIONAL_OLD_SELF = "cel-idle-optional-old-self", Finding;
    /// A rule uses `oldSelf` below a list whose items the server cannot pair with their old values. Give the list the
    /// type `map`, or move the rule up to it.
    CEL_UNPAIRED_OLD_SELF = "cel-unpaired-old-self", Finding;
    /// The estimated cost of one expression is over the server's limit. Bound the lists, maps and strings that it reads.
    CEL_RULE_COST = "cel-rule-cost", Finding;
    /// The estimated cost of all the rules of a version is over the server's limit. Bound what the dearest rules read.
    CEL_TOTAL_COST = "cel-total-cost", Finding;
    /// A rule is false for a resource or a default. Change the value.
    CEL_RULE_BROKEN = "cel-rule-broken", Finding;
    /// A rule ends in an error for a resource or a default, most often because it reads a field that is absent. Set the
    /// field, or guard the rule with `has()`.
    CEL_RULE_ERROR = "cel-rule-error", Finding;
    /// Running a rule on a resource costs more than 1,000,000, or running all its rules more than 10,000,000. Make the
    /// resource smaller, or the rule cheaper.
    CEL_RUN_TOO_COSTLY = "cel-run-too-costly", Finding;
    /// crdforge cannot tell what the server would make of a rule. Ask a cluster with `kubectl apply --dry-run=server`.
    CEL_UNDECIDED = "cel-undecided", Warning;
}
