//! The table of rules. Users' waivers name these ids, so none is ever renamed or reused.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::impact::Impact;
use crate::text::code::{self, Code};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A resource that worked is now refused, pruned or defaulted differently, a client loses an
    /// endpoint, or the server refuses the update.
    Breaking,
    /// No resource is refused or lost by the upgrade itself, but some users have to take care.
    Caution,
    /// All that worked still works.
    Compatible,
    /// Only what people read has changed.
    Cosmetic,
}

/// What a rule is about.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    /// The CRD, or an entry of `spec.versions` without its schema.
    Document,
    Schema,
}

/// What a change can do to a value that is stored or read back, beside refusing it.
#[derive(Clone, Copy, PartialEq)]
enum StoredData {
    Untouched,
    Defaulted,
    Pruned,
}

/// All that is known of a rule. The methods of `Rule` say what each fact means.
struct Row {
    id: &'static str,
    subject: Subject,
    severity: Severity,
    impact: Option<Impact>,
    keywords: &'static [&'static str],
    refuses_with: &'static [Code],
    stored_data: StoredData,
    is_about_merging: bool,
    needs_webhook: bool,
    is_caution_with_witness: bool,
}

impl Row {
    /// The facts that a row may leave out.
    const PLAIN: Row = Row {
        id: "",
        subject: Subject::Document,
        severity: Severity::Cosmetic,
        impact: None,
        keywords: &[],
        refuses_with: &[],
        stored_data: StoredData::Untouched,
        is_about_merging: false,
        needs_webhook: false,
        is_caution_with_witness: false,
    };
}

/// Declares the table. A topic has a heading and a subject. A row is a rule's name, its id, its severity with any impact
/// in parentheses, its meaning, and any further facts in braces.
macro_rules! rules {
    ($($topic:literal $subject:ident {
        $($name:ident $id:literal $severity:ident $(($impact:ident))? $meaning:literal $({ $($fact:ident: $value:expr),* })?,)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule {
            $($($name,)*)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$($(Rule::$name,)*)*];
            #[cfg(test)]
            const TOPICS: &[(&str, &[(Rule, &str)])] = &[$(($topic, &[$((Rule::$name, $meaning)),*])),*];

            fn row(self) -> &'static Row {
                use StoredData::{Defaulted, Pruned};
                match self {
                    $($(Rule::$name => &const {
                        Row {
                            id: $id,
                            subject: Subject::$subject,
                            severity: Severity::$severity,
                            $(impact: Some(Impact::$impact),)?
                            $($($fact: $value,)*)?
                            ..Row::PLAIN
                        }
                    },)*)*
                }
            }
        }
    };
}

const TYPE: &[&str] = &["type", "x-kubernetes-int-or-string"];
const DEFAULT: &[&str] = &["default"];
const NULLABLE: &[&str] = &["nullable"];
const TOPOLOGY: &[&str] = &["x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type"];
const EMBEDDED: &[&str] = &["x-kubernetes-embedded-resource"];
const ENUM: &[&str] = &["enum"];
const RANGE: &[&str] = &["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"];
const SIZE: &[&str] =
    &["minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"];
const PATTERN: &[&str] = &["pattern"];
const FORMAT: &[&str] = &["format"];
const JUNCTORS: &[&str] = &["allOf", "anyOf", "oneOf", "not"];
const VALIDATIONS: &[&str] = &["x-kubernetes-validations"];

rules! {
    "CRDs" Document {
        CrdAdded "crd-added" Compatible "A CRD is new.",
        CrdRemoved "crd-removed" Breaking(DataLost) "A CRD is gone, and its resources with it.",
        IdentityChanged "identity-changed" Breaking(CrdUpdateRefused) "The group, kind, plural or scope changed, which the server refuses.",
        NameChanged "name-changed" Breaking(RequestsFail) "The singular name or the list kind changed.",
        ShortNameAdded "short-name-added" Compatible "A short name is new.",
        ShortNameRemoved "short-name-removed" Breaking(RequestsFail) "Commands that use a short name now fail.",
        CategoryAdded "category-added" Compatible "The CRD joined a category.",
        CategoryRemoved "category-removed" Breaking(RequestsFail) "`kubectl get CATEGORY` no longer finds the resources.",
        ConversionChanged "conversion-changed" Breaking(DataLost) "Existing versions are now converted by another strategy.",
        ConversionConfigured "conversion-configured" Compatible "The webhook's address changed, or the strategy did while there is nothing to convert.",
        ApprovalRemoved "approval-removed" Breaking(CrdUpdateRefused) "A group that Kubernetes protects lost `api-approved.kubernetes.io`, which the server refuses.",
        CrdRefused "crd-refused" Breaking(CrdUpdateRefused) "The server refuses a new CRD, or a changed one for a reason that the old one did not give.",
        NameClash "name-clash" Breaking(RequestsFail) "Two CRDs of a group now want the same name, so the server does not serve one of them under it.",
        ApplyLimitCrossed "apply-limit-crossed" Caution "A CRD has grown past what client-side `kubectl apply` takes.",
        ResourcePolicyRemoved "resource-policy-removed" Caution "`helm.sh/resource-policy: keep` is gone, so `helm uninstall` deletes the CRD and its resources.",
        MetadataChanged "metadata-changed" Cosmetic "The CRD's own labels or annotations changed.",
        UnknownChange "unknown-change" Breaking(UpdatesRefused) "Something changed that no other rule understands.",
    }
    "Versions" Document {
        VersionAdded "version-added" Compatible "A version is new.",
        VersionRemoved "version-removed" Breaking(RequestsFail) "A version that was served or stored is gone.",
        UnusedVersionRemoved "unused-version-removed" Caution "A version that was neither served nor stored is gone. Server-side apply fails on a resource whose `managedFields` still name it.",
        VersionServed "version-served" Compatible "A version is now served.",
        VersionUnserved "version-unserved" Breaking(RequestsFail) "A version is no longer served.",
        DeprecationChanged "deprecation-changed" Compatible "A version is now deprecated, or no longer is.",
        StorageMoved "storage-moved" Compatible "Another version is now the storage version.",
        RollbackBlocked "rollback-blocked" Caution "A new version is the storage version at once, so the server will refuse the old CRD.",
        PreferredVersionLacks "preferred-version-lacks" Breaking(RequestsFail) "kubectl now uses a version that lacks a subresource or a selectable field of the one that it used.",
        VersionRefusesStored "version-refuses-stored" Breaking(UpdatesRefused) "With no webhook, a version requires a field that stored resources may lack, or gives one another type."
            { needs_webhook: true },
        VersionsDisagree "versions-disagree" Caution "With no webhook, a version newly has a default or a check that resources written through another version do not meet."
            { needs_webhook: true },
        FieldInSomeVersions "field-in-some-versions" Caution "With no webhook, a new field is dropped by the storage version or by another served version."
            { needs_webhook: true },
        StorageAltersData "storage-alters-data" Breaking(DataLost) "With no webhook, the new storage version prunes a field or defaults it differently."
            { needs_webhook: true },
        VersionLosesData "version-loses-data" Breaking(DataLost) "With no webhook, a new or newly served version lacks a stored field, and so drops it on every write."
            { needs_webhook: true },
        StatusAdded "status-subresource-added" Breaking(DataLost) "Writes to the resource itself now ignore `.status`.",
        SubresourceAdded "subresource-added" Compatible "A subresource is new, and affects no resource that worked.",
        SubresourceRemoved "subresource-removed" Breaking(RequestsFail) "`/status` or `/scale` is gone.",
        ScaleAdded "scale-subresource-added" Breaking(UpdatesRefused) "`/scale` makes the server check a field more strictly than its schema did."
            { refuses_with: &[code::VALUE_NOT_SCALABLE] },
        ScaleChanged "scale-subresource-changed" Breaking(RequestsFail) "`/scale` uses another field, or lost its label selector.",
        SelectableFieldAdded "selectable-field-added" Compatible "Field selectors can use another field.",
        SelectableFieldRemoved "selectable-field-removed" Breaking(RequestsFail) "A field selector that worked is now refused.",
        ColumnsChanged "columns-changed" Cosmetic "`kubectl get` prints other columns.",
    }
    "Fields" Schema {
        FieldAdded "field-added" Compatible "A field is new.",
        FieldAddedWithDefault "field-added-with-default" Caution(DefaultsDiffer) "A new field has a default, so existing resources gain a value."
            { keywords: DEFAULT, is_caution_with_witness: true },
        FieldConstrained "field-constrained" Breaking(NewObjectsRefused) "A field that was kept without being declared now has a stricter schema."
            { stored_data: Pruned },
        FieldRemoved "field-removed" Breaking(DataLost) "A field is gone, and what it held is pruned or refused."
            { stored_data: Pruned },
        FieldForbidden "field-forbidden" Breaking(NewObjectsRefused) "A field that was kept is now refused, as by `forbidFields`.",
        FieldUndeclared "field-undeclared" Compatible "A field is no longer declared, but its parent keeps it.",
        // The server ratchets a missing field only until the object around it is edited, which is what an update is for.
        RequiredAdded "required-added" Breaking(UpdatesRefused) "A field must now be set."
            { refuses_with: &[code::VALUE_REQUIRED] },
        RequiredAlwaysSet "required-always-set" Compatible "A field must now be set, and the server always sets it.",
        RequiredRemoved "required-removed" Compatible "A field may now be left out.",
        UnknownFieldsKept "unknown-fields-kept" Compatible "An object accepts more fields beyond those it declares.",
        UnknownFieldsRestricted "unknown-fields-restricted" Breaking(DataLost) "Fields beyond those declared are now pruned, refused or checked more strictly."
            { stored_data: Pruned },
        EmbeddedResourceAdded "embedded-resource-added" Breaking(UpdatesRefused) "An object now needs a valid `apiVersion`, `kind` and `metadata`."
            { keywords: EMBEDDED },
        EmbeddedResourcePruned "embedded-resource-pruned" Breaking(DataLost) "An object is no longer an embedded resource, and loses its `apiVersion`, `kind` or `metadata`."
            { keywords: EMBEDDED, stored_data: Pruned },
        EmbeddedResourceRemoved "embedded-resource-removed" Compatible "An object is no longer an embedded resource, but keeps those fields."
            { keywords: EMBEDDED },
        HiddenFieldAdded "hidden-field-added" Cosmetic "An upstream type has a new field, which your mask hides.",
        HiddenFieldRemoved "hidden-field-removed" Cosmetic "An upstream type lost a field that your mask hid.",
        DescriptionChanged "description-changed" Cosmetic "A description, title, example, link or deprecation warning changed.",
    }
    "Types and defaults" Schema {
        TypeChanged "type-changed" Breaking(NewObjectsRefused) "Values of the old type are refused."
            { keywords: TYPE, stored_data: Pruned, refuses_with: &[code::VALUE_WRONG_TYPE] },
        TypeWidened "type-widened" Caution "The new type includes the old one, as `number` does `integer`. A reader may not expect the new values."
            { keywords: TYPE },
        DefaultAdded "default-added" Breaking(DefaultsDiffer) "A field that stayed unset now gets a value."
            { keywords: DEFAULT, stored_data: Defaulted },
        DefaultChanged "default-changed" Breaking(DefaultsDiffer) "An unset field gets another value."
            { keywords: DEFAULT, stored_data: Defaulted },
        DefaultRemoved "default-removed" Breaking(DefaultsDiffer) "An unset field no longer gets a value."
            { keywords: DEFAULT, stored_data: Defaulted },
        ItemDefaultAdded "item-default-added" Compatible "A list's items have a default, which replaces only the nulls that were refused."
            { keywords: DEFAULT },
        RequiredDefaultAdded "required-default-added" Compatible "A field that had to be set has a default, which no resource that worked needs."
            { keywords: DEFAULT },
        NullableAdded "nullable-added" Compatible "Null is now kept."
            { keywords: NULLABLE },
        NullableSkipsDefault "nullable-skips-default" Breaking(DefaultsDiffer) "Null is now kept where the default used to replace it."
            { keywords: NULLABLE },
        NullableRemoved "nullable-removed" Breaking(DataLost) "Null is now pruned, defaulted or refused."
            { keywords: NULLABLE, stored_data: Pruned },
        ListTypeTightened "list-type-tightened" Breaking(NewObjectsRefused) "Items must now be unique, or unique by other keys."
            { keywords: TOPOLOGY, refuses_with: &[code::VALUE_REPEATED] },
        MadeAtomic "made-atomic" Breaking(ApplyConflicts) "A list or an object is now replaced whole, so two managers that apply parts of it conflict."
            { keywords: TOPOLOGY, is_about_merging: true },
        ApplyRefused "apply-refused" Breaking(ApplyConflicts) "A list or an object is merged differently, so that a server-side apply that worked is refused."
            { keywords: TOPOLOGY, is_about_merging: true },
        EntriesStranded "entries-stranded" Caution "A list or an object is merged differently, so that an entry which leaves a manifest stays in the stored resource."
            { keywords: TOPOLOGY, is_about_merging: true },
        MergeChanged "merge-changed" Compatible "A list type, its keys or a map type changed where server-side apply has nothing to merge."
            { keywords: TOPOLOGY },
    }
    "Constraints" Schema {
        EnumTightened "enum-tightened" Breaking(NewObjectsRefused) "An enum is new, or lost a value."
            { keywords: ENUM, refuses_with: &[code::VALUE_NOT_IN_ENUM] },
        EnumLoosened "enum-loosened" Caution "An enum is gone, or gained a value. A reader may not expect the new values."
            { keywords: ENUM },
        RangeTightened "range-tightened" Breaking(NewObjectsRefused) "`minimum`, `maximum`, their exclusive flags or `multipleOf` allow fewer numbers."
            { keywords: RANGE, refuses_with: &[code::VALUE_OUT_OF_BOUNDS, code::VALUE_NOT_A_MULTIPLE, code::VALUE_OUTSIDE_FORMAT] },
        RangeLoosened "range-loosened" Compatible "The same keywords allow more numbers."
            { keywords: RANGE },
        SizeTightened "size-tightened" Breaking(NewObjectsRefused) "The least or greatest length, items or properties, or `uniqueItems`, allow less."
            { keywords: SIZE, refuses_with: &[code::VALUE_LENGTH, code::VALUE_ITEM_COUNT, code::VALUE_FIELD_COUNT] },
        SizeLoosened "size-loosened" Compatible "The same keywords allow more."
            { keywords: SIZE },
        PatternTightened "pattern-tightened" Breaking(NewObjectsRefused) "A pattern cannot be shown to match every string that was allowed."
            { keywords: PATTERN, refuses_with: &[code::VALUE_PATTERN_MISMATCH] },
        PatternLoosened "pattern-loosened" Compatible "A pattern is gone, or matches more strings."
            { keywords: PATTERN },
        FormatTightened "format-tightened" Breaking(NewObjectsRefused) "A format that the server checks is new or different, or a number has fewer bits."
            { keywords: FORMAT, refuses_with: &[code::VALUE_FORMAT_MISMATCH, code::VALUE_OUTSIDE_FORMAT, code::VALUE_WRONG_TYPE] },
        FormatLoosened "format-loosened" Compatible "A format is gone or wider."
            { keywords: FORMAT },
        JunctorTightened "junctor-tightened" Breaking(NewObjectsRefused) "`allOf`, `anyOf`, `oneOf` or `not` cannot be shown to allow all that was allowed."
            { keywords: JUNCTORS },
        JunctorLoosened "junctor-loosened" Compatible "They changed, and allow all that was allowed."
            { keywords: JUNCTORS },
        RefusedInContext "refused-in-context" Breaking(NewObjectsRefused) "A change that is harmless elsewhere makes another keyword refuse a value here, as `nullable` does beside an `enum`.",
        ConstraintRestated "constraint-restated" Compatible "A keyword changed but allows the same values, as `minLength: 0` does.",
    }
    "CEL" Schema {
        CelTightened "cel-rule-tightened" Breaking(NewObjectsRefused) "A new or changed rule does not follow from the old ones."
            { keywords: VALIDATIONS },
        CelLoosened "cel-rule-loosened" Compatible "A rule is gone, follows from the old ones, or concerns only new fields."
            { keywords: VALIDATIONS },
        CelMayFail "cel-rule-may-fail" Caution "A new rule follows from the old schema, but can cost more than the server allows, or meet an integer that is spelled `1.0`."
            { keywords: VALIDATIONS, is_caution_with_witness: true },
        CelReworded "cel-rule-reworded" Cosmetic "Only a rule's layout, message, reason or field path changed.",
    }
}

impl Rule {
    pub fn parse(id: &str) -> Option<Rule> {
        Rule::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    pub fn id(self) -> &'static str {
        self.row().id
    }

    pub fn severity(self) -> Severity {
        self.row().severity
    }

    pub fn breaks(self) -> bool {
        self.severity() == Severity::Breaking
    }

    /// What its changes usually do, on a server that lets an unedited value pass. `Ruling::impact` has the other cases.
    pub fn impact(self) -> Option<Impact> {
        self.row().impact
    }

    /// The schema keywords whose changes it judges.
    pub fn keywords(self) -> &'static [&'static str] {
        self.row().keywords
    }

    /// The codes under which the server refuses a witness of it. Empty if it can be any.
    pub fn refuses_with(self) -> &'static [Code] {
        self.row().refuses_with
    }

    /// True if it is about how server-side apply merges, and so has no effect within an atomic value.
    pub fn is_about_merging(self) -> bool {
        self.row().is_about_merging
    }

    /// True if it can change what is stored or read back, and not only what is refused.
    pub fn alters_data(self) -> bool {
        self.row().stored_data != StoredData::Untouched
    }

    /// True if it can make the server prune a value, or a part of one, that it used to keep.
    pub fn loses_data(self) -> bool {
        self.row().stored_data == StoredData::Pruned
    }

    /// True if its changes come from there being no conversion webhook.
    pub fn needs_webhook(self) -> bool {
        self.row().needs_webhook
    }

    /// True for the few cautions that one resource can show.
    pub fn is_caution_with_witness(self) -> bool {
        self.row().is_caution_with_witness
    }

    /// True if it is about a version's schema, rather than the document around that.
    pub fn is_of_a_schema(self) -> bool {
        self.row().subject == Subject::Schema
    }
}

#[cfg(test)]
mod tests {
    use super::Rule;

    #[test]
    fn every_breaking_rule_has_an_impact() {
        let without: Vec<&Rule> = Rule::ALL.iter().filter(|rule| rule.breaks() && rule.impact().is_none()).collect();
        assert!(without.is_empty(), "{without:?}");
    }

    #[test]
    fn the_manual_lists_every_rule() {
        let mut page = String::new();
        for (topic, rules) in Rule::TOPICS {
            page += &format!("\n## {topic}\n\n| Rule | Severity | Meaning |\n|---|---|---|\n");
            for (rule, meaning) in *rules {
                let severity = format!("{:?}", rule.severity()).to_lowercase();
                page += &format!("| `{}` | {severity} | {meaning} |\n", rule.id());
            }
        }
        crate::text::manual::assert_rest("diff-rules.md", &page);
    }
}
