//! The table of rules. Users' waivers name these ids, so none is ever renamed or reused.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// Declares the table. Under each topic, a row is a rule's name, id, severity and meaning.
macro_rules! rules {
    ($($topic:literal { $($name:ident $id:literal $severity:ident $meaning:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule {
            $($($name,)*)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$($(Rule::$name,)*)*];
            #[cfg(test)]
            const TOPICS: &[(&str, &[(Rule, &str)])] = &[$(($topic, &[$((Rule::$name, $meaning)),*])),*];

            pub fn id(self) -> &'static str {
                match self {
                    $($(Rule::$name => $id,)*)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $($(Rule::$name => Severity::$severity,)*)*
                }
            }
        }
    };
}

rules! {
    "CRDs" {
        CrdAdded "crd-added" Compatible "A CRD is new.",
        CrdRemoved "crd-removed" Breaking "A CRD is gone, and its resources with it.",
        IdentityChanged "identity-changed" Breaking "The group, kind, plural or scope changed, which the server refuses.",
        NameChanged "name-changed" Breaking "The singular name or the list kind changed.",
        ShortNameAdded "short-name-added" Compatible "A short name is new.",
        ShortNameRemoved "short-name-removed" Breaking "Commands that use a short name now fail.",
        CategoryAdded "category-added" Compatible "The CRD joined a category.",
        CategoryRemoved "category-removed" Breaking "`kubectl get CATEGORY` no longer finds the resources.",
        ConversionChanged "conversion-changed" Breaking "Existing versions are now converted by another strategy.",
        ConversionConfigured "conversion-configured" Compatible "The webhook's address changed, or the strategy did while there is nothing to convert.",
        ApprovalRemoved "approval-removed" Breaking "A group that Kubernetes protects lost `api-approved.kubernetes.io`, which the server refuses.",
        CrdRefused "crd-refused" Breaking "The server refuses a new CRD, or a changed one for a reason that the old one did not give.",
        NameClash "name-clash" Breaking "Two CRDs of a group now want the same name, so the server does not serve one of them under it.",
        ApplyLimitCrossed "apply-limit-crossed" Caution "A CRD has grown past what client-side `kubectl apply` takes.",
        ResourcePolicyRemoved "resource-policy-removed" Caution "`helm.sh/resource-policy: keep` is gone, so `helm uninstall` deletes the CRD and its resources.",
        MetadataChanged "metadata-changed" Cosmetic "The CRD's own labels or annotations changed.",
        UnknownChange "unknown-change" Breaking "Something changed that no other rule understands.",
    }
    "Versions" {
        VersionAdded "version-added" Compatible "A version is new.",
        VersionRemoved "version-removed" Breaking "A version that was served or stored is gone.",
        UnusedVersionRemoved "unused-version-removed" Caution "A version that was neither served nor stored is gone. Server-side apply fails on a resource whose `managedFields` still name it.",
        VersionServed "version-served" Compatible "A version is now served.",
        VersionUnserved "version-unserved" Breaking "A version is no longer served.",
        DeprecationChanged "deprecation-changed" Compatible "A version is now deprecated, or no longer is.",
        StorageMoved "storage-moved" Compatible "Another version is now the storage version.",
        RollbackBlocked "rollback-blocked" Caution "A new version is the storage version at once, so the server will refuse the old CRD.",
        PreferredVersionLacks "preferred-version-lacks" Breaking "kubectl now uses a version that lacks a subresource or a selectable field of the one that it used.",
        VersionRefusesStored "version-refuses-stored" Breaking "With no webhook, a version requires a field that stored resources may lack, or gives one another type.",
        VersionsDisagree "versions-disagree" Caution "With no webhook, a version newly has a default or a check that resources written through another version do not meet.",
        FieldInSomeVersions "field-in-some-versions" Caution "With no webhook, a new field is dropped by the storage version or by another served version.",
        StorageAltersData "storage-alters-data" Breaking "With no webhook, the new storage version prunes a field or defaults it differently.",
        VersionLosesData "version-loses-data" Breaking "With no webhook, a new or newly served version lacks a stored field, and so drops it on every write.",
        StatusAdded "status-subresource-added" Breaking "Writes to the resource itself now ignore `.status`.",
        SubresourceAdded "subresource-added" Compatible "A subresource is new, and affects no resource that worked.",
        SubresourceRemoved "subresource-removed" Breaking "`/status` or `/scale` is gone.",
        ScaleAdded "scale-subresource-added" Breaking "`/scale` makes the server check a field more strictly than its schema did.",
        ScaleChanged "scale-subresource-changed" Breaking "`/scale` uses another field, or lost its label selector.",
        SelectableFieldAdded "selectable-field-added" Compatible "Field selectors can use another field.",
        SelectableFieldRemoved "selectable-field-removed" Breaking "A field selector that worked is now refused.",
        ColumnsChanged "columns-changed" Cosmetic "`kubectl get` prints other columns.",
    }
    "Fields" {
        FieldAdded "field-added" Compatible "A field is new.",
        FieldAddedWithDefault "field-added-with-default" Caution "A new field has a default, so existing resources gain a value.",
        FieldConstrained "field-constrained" Breaking "A field that was kept without being declared now has a stricter schema.",
        FieldRemoved "field-removed" Breaking "A field is gone, and what it held is pruned or refused.",
        FieldForbidden "field-forbidden" Breaking "A field that was kept is now refused, as by `forbidFields`.",
        FieldUndeclared "field-undeclared" Compatible "A field is no longer declared, but its parent keeps it.",
        RequiredAdded "required-added" Breaking "A field must now be set.",
        RequiredAlwaysSet "required-always-set" Compatible "A field must now be set, and the server always sets it.",
        RequiredRemoved "required-removed" Compatible "A field may now be left out.",
        UnknownFieldsKept "unknown-fields-kept" Compatible "An object accepts more fields beyond those it declares.",
        UnknownFieldsRestricted "unknown-fields-restricted" Breaking "Fields beyond those declared are now pruned, refused or checked more strictly.",
        EmbeddedResourceAdded "embedded-resource-added" Breaking "An object now needs a valid `apiVersion`, `kind` and `metadata`.",
        EmbeddedResourcePruned "embedded-resource-pruned" Breaking "An object is no longer an embedded resource, and loses its `apiVersion`, `kind` or `metadata`.",
        EmbeddedResourceRemoved "embedded-resource-removed" Compatible "An object is no longer an embedded resource, but keeps those fields.",
        HiddenFieldAdded "hidden-field-added" Cosmetic "An upstream type has a new field, which your mask hides.",
        HiddenFieldRemoved "hidden-field-removed" Cosmetic "An upstream type lost a field that your mask hid.",
        DescriptionChanged "description-changed" Cosmetic "A description, title, example, link or deprecation warning changed.",
    }
    "Types and defaults" {
        TypeChanged "type-changed" Breaking "Values of the old type are refused.",
        TypeWidened "type-widened" Caution "The new type includes the old one, as `number` does `integer`. A reader may not expect the new values.",
        DefaultAdded "default-added" Breaking "A field that stayed unset now gets a value.",
        DefaultChanged "default-changed" Breaking "An unset field gets another value.",
        DefaultRemoved "default-removed" Breaking "An unset field no longer gets a value.",
        ItemDefaultAdded "item-default-added" Compatible "A list's items have a default, which replaces only the nulls that were refused.",
        RequiredDefaultAdded "required-default-added" Compatible "A field that had to be set has a default, which no resource that worked needs.",
        NullableAdded "nullable-added" Compatible "Null is now kept.",
        NullableSkipsDefault "nullable-skips-default" Breaking "Null is now kept where the default used to replace it.",
        NullableRemoved "nullable-removed" Breaking "Null is now pruned, defaulted or refused.",
        ListTypeTightened "list-type-tightened" Breaking "Items must now be unique, or unique by other keys.",
        MadeAtomic "made-atomic" Breaking "A list or an object is now replaced whole, so two managers that apply parts of it conflict.",
        ApplyRefused "apply-refused" Breaking "A list or an object is merged differently, so that a server-side apply that worked is refused.",
        EntriesStranded "entries-stranded" Caution "A list or an object is merged differently, so that an entry which leaves a manifest stays in the stored resource.",
        MergeChanged "merge-changed" Compatible "A list type, its keys or a map type changed where server-side apply has nothing to merge.",
    }
    "Constraints" {
        EnumTightened "enum-tightened" Breaking "An enum is new, or lost a value.",
        EnumLoosened "enum-loosened" Caution "An enum is gone, or gained a value. A reader may not expect the new values.",
        RangeTightened "range-tightened" Breaking "`minimum`, `maximum`, their exclusive flags or `multipleOf` allow fewer numbers.",
        RangeLoosened "range-loosened" Compatible "The same keywords allow more numbers.",
        SizeTightened "size-tightened" Breaking "The least or greatest length, items or properties, or `uniqueItems`, allow less.",
        SizeLoosened "size-loosened" Compatible "The same keywords allow more.",
        PatternTightened "pattern-tightened" Breaking "A pattern cannot be shown to match every string that was allowed.",
        PatternLoosened "pattern-loosened" Compatible "A pattern is gone, or matches more strings.",
        FormatTightened "format-tightened" Breaking "A format that the server checks is new or different, or a number has fewer bits.",
        FormatLoosened "format-loosened" Compatible "A format is gone or wider.",
        JunctorTightened "junctor-tightened" Breaking "`allOf`, `anyOf`, `oneOf` or `not` cannot be shown to allow all that was allowed.",
        JunctorLoosened "junctor-loosened" Compatible "They changed, and allow all that was allowed.",
        RefusedInContext "refused-in-context" Breaking "A change that is harmless elsewhere makes another keyword refuse a value here, as `nullable` does beside an `enum`.",
        ConstraintRestated "constraint-restated" Compatible "A keyword changed but allows the same values, as `minLength: 0` does.",
    }
    "CEL" {
        CelTightened "cel-rule-tightened" Breaking "A new or changed rule does not follow from the old ones.",
        CelLoosened "cel-rule-loosened" Compatible "A rule is gone, follows from the old ones, or concerns only new fields.",
        CelMayFail "cel-rule-may-fail" Caution "A new rule follows from the old schema, but can cost more than the server allows, or meet an integer that is spelled `1.0`.",
        CelReworded "cel-rule-reworded" Cosmetic "Only a rule's layout, message, reason or field path changed.",
    }
}

impl Rule {
    pub fn parse(id: &str) -> Option<Rule> {
        Rule::ALL.iter().copied().find(|rule| rule.id() == id)
    }

    pub fn breaks(self) -> bool {
        self.severity() == Severity::Breaking
    }

    /// Whether it is about how server-side apply merges, and so has no effect within an atomic value.
    pub fn is_about_merging(self) -> bool {
        matches!(self, Rule::MadeAtomic | Rule::ApplyRefused | Rule::EntriesStranded)
    }

    /// Whether it can change what is stored or read back, and not only what is refused.
    pub fn alters_data(self) -> bool {
        self.loses_data() || matches!(self, Rule::DefaultAdded | Rule::DefaultChanged | Rule::DefaultRemoved)
    }

    /// Whether it can make the server prune a value, or a part of one, that it used to keep.
    pub fn loses_data(self) -> bool {
        use Rule::*;
        matches!(self, FieldRemoved | FieldConstrained | UnknownFieldsRestricted)
            || matches!(self, EmbeddedResourcePruned | NullableRemoved | TypeChanged)
    }

    /// Whether its changes come from there being no conversion webhook.
    pub fn needs_webhook(self) -> bool {
        use Rule::*;
        matches!(
            self,
            StorageAltersData | VersionLosesData | VersionRefusesStored | VersionsDisagree | FieldInSomeVersions
        )
    }

    /// Whether it is about a version's schema, rather than the document around that.
    pub fn is_of_a_schema(self) -> bool {
        // The table lists the rules for documents first.
        self >= Rule::FieldAdded
    }

    /// The schema keywords whose changes this rule judges.
    pub fn keywords(self) -> &'static [&'static str] {
        use Rule::*;
        match self {
            TypeChanged | TypeWidened => &["type", "x-kubernetes-int-or-string"],
            DefaultAdded | DefaultChanged | DefaultRemoved | FieldAddedWithDefault => &["default"],
            ItemDefaultAdded | RequiredDefaultAdded => &["default"],
            NullableAdded | NullableSkipsDefault | NullableRemoved => &["nullable"],
            ListTypeTightened | MadeAtomic | ApplyRefused | EntriesStranded | MergeChanged => {
                &["x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type"]
            }
            EmbeddedResourceAdded | EmbeddedResourcePruned | EmbeddedResourceRemoved => {
                &["x-kubernetes-embedded-resource"]
            }
            EnumTightened | EnumLoosened => &["enum"],
            RangeTightened | RangeLoosened => {
                &["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"]
            }
            SizeTightened | SizeLoosened => {
                &["minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"]
            }
            PatternTightened | PatternLoosened => &["pattern"],
            FormatTightened | FormatLoosened => &["format"],
            JunctorTightened | JunctorLoosened => &["allOf", "anyOf", "oneOf", "not"],
            CelTightened | CelLoosened | CelMayFail => &["x-kubernetes-validations"],
            _ => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rule;

    const INTRODUCTION: &str = "\
# Diff rules

Each change that [`diff`](diff.md) reports comes from one of these rules. The ids are stable: waivers,
severity settings and the JSON output name them.

Generated from `src/changes/diff/rule.rs` by `CRDFORGE_UPDATE=1 cargo test --lib`.
";

    #[test]
    fn the_manual_lists_every_rule() {
        let mut page = INTRODUCTION.to_owned();
        for (topic, rules) in Rule::TOPICS {
            page += &format!("\n## {topic}\n\n| Rule | Severity | Meaning |\n|---|---|---|\n");
            for (rule, meaning) in *rules {
                let severity = format!("{:?}", rule.severity()).to_lowercase();
                page += &format!("| `{}` | {severity} | {meaning} |\n", rule.id());
            }
        }
        crate::text::assert_page("diff-rules.md", |_| page);
    }
}
