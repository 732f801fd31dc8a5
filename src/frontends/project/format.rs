//! The format of `crdforge.yaml`. The doc comments here are what editors show.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::outputs::OutputKeys;
use crate::changes::policy::Policy;
use crate::server::size::Budget;
use crate::text::yaml::{Entries, OneOrMany, Spanned};

pub const FORMAT_VERSION: u64 = 1;

/// What crdforge builds, and where it goes. Paths start at this file's folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "crdforge.yaml")]
pub struct ProjectFile {
    /// The version of this file's format: 1.
    #[serde(rename = "version", default)]
    pub _version: Option<u64>,
    /// The Kubernetes version to answer for, such as "1.34", or a range, such as "1.30-1.37". `$ref` names the types
    /// of its newest. The default is the three newest API servers, and the newest types.
    pub kubernetes: Option<Spanned<String>>,
    /// The controller-gen release whose output Go sources match, or `auto`. The default is the one that the
    /// repository pins or that wrote its CRDs, and else the newest.
    pub compat: Option<Spanned<String>>,
    /// The overrides file. The default is schemapatch-config.yaml, if there is one.
    pub overrides: Option<Spanned<String>>,
    /// The folder that records the accepted API. The default is snapshots, if there is one.
    pub snapshots: Option<String>,
    /// Custom resources that `check` tries against the CRDs: files, folders or globs.
    #[serde(default)]
    pub samples: OneOrMany<Spanned<String>>,
    /// Which changes since the snapshots may be accepted.
    #[serde(default)]
    pub changes: Policy,
    /// Whether `check` also runs the rules of `crdforge lint`. The default is true.
    pub lint: Option<bool>,
    /// Warnings and lint findings that the project lives with.
    #[serde(default)]
    pub allow: OneOrMany<Spanned<AllowanceKeys>>,
    /// Limits on size.
    #[serde(default)]
    pub size: Budget,
    /// The feature gates that targets can turn on.
    #[serde(default)]
    pub gates: GateKeys,
    /// The CRDs to build.
    #[serde(default)]
    pub targets: OneOrMany<Target>,
    /// The roles, webhook configurations and Go code to build.
    #[serde(rename = "generators", default)]
    #[schemars(schema_with = "super::generators::schema")]
    pub _generators: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Allowance")]
pub struct AllowanceKeys {
    /// The code that the message shows in brackets.
    pub code: Spanned<String>,
    /// Only for these CRDs. `*` matches any text.
    #[serde(default)]
    pub crd: OneOrMany<String>,
    /// Only at or below these schema paths, such as .spec.template, or in these files or folders.
    #[serde(default)]
    pub path: OneOrMany<String>,
    /// Why it is acceptable.
    pub reason: Spanned<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Gates")]
pub struct GateKeys {
    /// Every gate. Any other name is an error.
    pub names: OneOrMany<String>,
    /// Text in descriptions that stands for a gate, or that no CRD should show. They are looked for in order.
    pub tags: OneOrMany<TagKeys>,
}

/// What it matches is taken out of the description. With `gate` alone, the field is behind that gate.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Tag")]
pub struct TagKeys {
    /// A regular expression.
    pub pattern: Spanned<String>,
    /// A gate, or !NAME for the targets that do not turn it on.
    pub gate: Option<Spanned<String>>,
    /// A marker that the tag stands for. $1 is the pattern's first group.
    pub marker: Option<String>,
    /// The text that takes the tag's place. With `gate`, the other targets keep the tag.
    pub replace: Option<String>,
}

/// Some CRDs from one source, and the files that they are written to.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Target {
    pub source: Spanned<SourceKeys>,
    /// An overrides file for this target alone, in place of the project's.
    pub overrides: Option<Spanned<String>>,
    /// The feature gates that are on. The others are off.
    #[serde(default)]
    pub gates: OneOrMany<Spanned<String>>,
    /// Labels to put on each CRD.
    #[serde(default)]
    pub labels: Entries<String>,
    /// Annotations to put on each CRD.
    #[serde(default)]
    pub annotations: Entries<String>,
    /// The names of CRDs to leave out. `*` matches any text.
    #[serde(default)]
    pub exclude: OneOrMany<Spanned<String>>,
    /// Edits to the finished CRDs, in order, for what overrides cannot say.
    #[serde(default)]
    pub patches: OneOrMany<Spanned<Patch>>,
    /// Edits that the installer makes, such as adding a conversion webhook. Validation and the snapshots see them,
    /// and no output does.
    #[serde(default)]
    pub at_install: OneOrMany<Spanned<Patch>>,
    /// Where the CRDs go.
    pub outputs: OneOrMany<Spanned<OutputKeys>>,
}

/// Where a target's CRDs come from. Give one of these keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Source")]
pub struct SourceKeys {
    pub go: Option<GoSource>,
    /// CRDs written by hand, whose schemas may use `$ref` and `allOf`: files, folders or globs.
    pub templates: Option<OneOrMany<String>>,
    /// Resources whose spec is a JSON Schema, as schemars writes it.
    pub json_schema: Option<OneOrMany<JsonSchemaSource>>,
    /// Finished CRDs from any generator: files, folders or globs.
    pub crds: Option<OneOrMany<String>>,
    /// A program that prints CRDs, and its arguments. No shell reads them.
    pub command: Option<Vec<String>>,
}

/// Go packages, read as controller-gen reads them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct GoSource {
    /// As controller-gen's `paths`, such as ./api/...
    pub paths: OneOrMany<String>,
    /// A folder of manifests in which to replace only the schemas, as `schemapatch` does.
    pub manifests: Option<String>,
    /// Shorten descriptions to this many bytes; 0 drops them, and -1 keeps them whole.
    pub max_desc_len: Option<i64>,
    /// Allow float32 and float64.
    #[serde(default)]
    pub allow_dangerous_types: bool,
    /// Skip private fields, which need no JSON tag then.
    #[serde(default)]
    pub ignore_unexported_fields: bool,
    /// Give an embedded ObjectMeta its name, namespace, labels, annotations and finalizers. The default is true.
    pub generate_embedded_object_meta: Option<bool>,
    /// Leave out the annotation that names the controller-gen release.
    #[serde(default)]
    pub omit_tool_version: bool,
    /// A file whose text starts each manifest.
    pub header_file: Option<String>,
    /// What replaces YEAR in that text.
    pub year: Option<String>,
    /// The default is ignore_autogenerated.
    pub build_tags: Option<OneOrMany<String>>,
}

/// One version of a resource. Of several with one group and kind, the first is stored.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct JsonSchemaSource {
    pub group: String,
    pub version: String,
    pub kind: Spanned<String>,
    /// The default is the plural that controller-gen would choose.
    pub plural: Option<String>,
    #[serde(default)]
    pub scope: Scope,
    /// The JSON Schema of `spec`.
    pub spec: SchemaKeys,
    /// The JSON Schema of `status`, which turns on the status subresource.
    pub status: Option<SchemaKeys>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a file, or {command: [PROGRAM, ARGUMENT...]}")]
#[schemars(rename = "SchemaSource")]
pub enum SchemaKeys {
    /// A file.
    File(String),
    Command {
        /// A program that prints the schema, and its arguments. No shell reads them.
        command: Vec<String>,
    },
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
pub enum Scope {
    #[default]
    Namespaced,
    Cluster,
}

/// Give `json`, `merge` or both; or else `kustomization` alone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Patch {
    /// The name of the CRD to patch; `*` matches any text. The default is all of the target's.
    pub crd: Option<Spanned<String>>,
    /// RFC 6902 operations.
    #[serde(default)]
    pub json: OneOrMany<Spanned<Map<String, Value>>>,
    /// An RFC 7386 merge patch.
    pub merge: Option<Map<String, Value>>,
    /// The folder of a kustomization, which is built by kustomize with the fresh CRDs.
    pub kustomization: Option<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Conditional")]
pub struct ConditionalKeys {
    /// Such as .Values.certManager.enabled
    pub condition: String,
    #[serde(default)]
    pub labels: Entries<String>,
    #[serde(default)]
    pub annotations: Entries<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    Yaml,
    Json,
}
