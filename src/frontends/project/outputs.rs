//! The table of destinations, and the keys of an output.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Project;
use super::describe::{metadata, the_only};
use super::format::{self, ConditionalKeys, Patch, Syntax};
use crate::outputs::helm::HelmOptions;
use crate::outputs::{Destination, Options, bundle, copy, folder, helm, json_schema, names, reference};
use crate::pipeline::job::Output;
use crate::text::diagnostic::Result;
use crate::text::yaml::{Entries, OneOrMany, Spanned};

/// A destination as one output names it, or does not.
struct Row<'a> {
    key: &'static str,
    path: &'a Option<Spanned<String>>,
    destination: &'static dyn Destination,
    /// The keys that it reads, beside those that every output takes.
    takes: &'static [&'static str],
}

/// Declares `OutputKeys`, with a key for each row.
macro_rules! destinations {
    ($($(#[$doc:meta])+ $field:ident = $key:literal, $destination:expr, $takes:expr;)*) => {
        /// Give one destination, such as `folder`.
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        #[schemars(rename = "Output")]
        pub struct OutputKeys {
            $($(#[$doc])+ $field: Option<Spanned<String>>,)*
            /// For `folder` and `bundle`. The default is yaml, or json for a bundle named *.json.
            format: Option<Syntax>,
            /// The text that each YAML file starts with, in place of crdforge's own comment.
            header: Option<String>,
            /// The name of each file, with {group}, {plural}, {Kind} or {kind} in it. The default is {group}_{plural}.yaml.
            file_name: Option<Spanned<String>>,
            /// The names of CRDs to leave out of this output, or that lie in it and are not the project's own. `*` matches any text.
            #[serde(default)]
            exclude: OneOrMany<Spanned<String>>,
            /// An overrides file for this output alone, applied after the target's.
            overrides: Option<Spanned<String>>,
            /// Edits for this output alone. Under `helm`, a string outside the schemas may hold `{{ directives }}`.
            #[serde(default)]
            patches: OneOrMany<Spanned<Patch>>,
            /// Set to false for a slim variant.
            descriptions: Option<bool>,
            /// Labels for this output alone. Under `helm`, a value may hold `{{ directives }}`.
            #[serde(default)]
            labels: Entries<String>,
            /// Annotations for this output alone. Under `helm`, a value may hold `{{ directives }}`.
            #[serde(default)]
            annotations: Entries<String>,
            /// For `helm`: render the CRDs only if this holds, such as .Values.crds.install
            condition: Option<String>,
            /// For `helm`: a map of more labels, such as .Values.crds.labels
            labels_from: Option<String>,
            /// For `helm`: a map of more annotations, such as .Values.crds.annotations
            annotations_from: Option<String>,
            /// For `helm`: labels and annotations that are rendered only under a condition.
            #[serde(default)]
            conditional: OneOrMany<ConditionalKeys>,
        }

        impl OutputKeys {
            pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
                [$(&self.$field),*].into_iter().flatten().map(|path| path.as_str())
            }

            fn rows(&self) -> Vec<Row<'_>> {
                vec![$(Row { key: $key, path: &self.$field, destination: &$destination, takes: &$takes }),*]
            }
        }
    };
}

destinations! {
    /// A folder with a file for each CRD.
    folder = "folder", folder::Folder, ["format", "header", "fileName"];
    /// One file with all the CRDs.
    bundle = "bundle", bundle::Bundle, ["format", "header"];
    /// A folder of a chart's templates, with a file for each CRD.
    helm = "helm", helm::Helm, ["header", "fileName", "condition", "conditional", "labelsFrom", "annotationsFrom"];
    /// A file or folder of your own, such as a chart's templates, in which only the CRDs are kept current.
    copy = "copy", copy::Copy, ["fileName"];
    /// A folder of JSON Schemas for editors and kubeconform, named GROUP/KIND_VERSION.json.
    json_schema = "jsonSchema", json_schema::JsonSchema, [];
    /// The API reference as Markdown: one file named *.md, or else a folder with a file for each kind.
    reference = "reference", reference::Reference, ["fileName"];
}

impl Project {
    pub(super) fn output(&self, keys: &Spanned<OutputKeys>, target: &format::Target) -> Result<Output> {
        let rows = keys.rows();
        let Some((row, path)) = the_only(rows.iter().map(|row| Some((row, row.path.as_ref()?)))) else {
            let help = format!("give one of: {}", Vec::from_iter(rows.iter().map(|row| row.key)).join(", "));
            return Err(self.error(keys, "an output has exactly one destination").help(help));
        };

        // A key that its destination has no use for is a mistake, and is never passed over.
        let given = [
            ("format", keys.format.is_some()),
            ("header", keys.header.is_some()),
            ("fileName", keys.file_name.is_some()),
            ("condition", keys.condition.is_some()),
            ("conditional", !keys.conditional.is_empty()),
            ("labelsFrom", keys.labels_from.is_some()),
            ("annotationsFrom", keys.annotations_from.is_some()),
        ];
        if let Some((idle, _)) = given.iter().find(|(key, is_given)| *is_given && !row.takes.contains(key)) {
            let takers: Vec<&str> = rows.iter().filter(|row| row.takes.contains(idle)).map(|row| row.key).collect();
            return Err(self.error(keys, &format!("`{idle}` is only for: {}", takers.join(", "))).help("remove it"));
        }
        if let Some(pattern) = keys.file_name.as_ref().filter(|pattern| !names::is_valid(pattern)) {
            let help = "write a file's name with {plural}, {Kind} or {kind} in it, and {group} if you like";
            return Err(self.error(pattern, "this is no pattern for the names of files").help(help));
        }
        let is_comment = |line: &str| matches!(line.trim_start().chars().next(), None | Some('#')) || line == "---";
        if keys.helm.is_none() && keys.header.as_ref().is_some_and(|header| !header.lines().all(is_comment)) {
            let error = self.error(keys, "this header would break the YAML below it");
            return Err(error.help("start each of its lines with #"));
        }

        let options = Options {
            is_json: keys.format.map(|format| format == Syntax::Json),
            header: keys.header.as_deref().map(crate::files::documents::with_line_end),
            file_name: keys.file_name.as_ref().map(|pattern| pattern.value.clone()),
            drops_descriptions: keys.descriptions == Some(false),
            helm: helm_options(keys, target),
        };
        Ok(Output {
            destination: row.destination,
            path: Some(self.path_of(path)?.value),
            is_printed: false,
            place: Some(keys.span(&self.source)),
            options,
            overrides: keys.overrides.as_ref().map(|file| self.path_of(file)).transpose()?,
            amendments: self.amendments(&keys.exclude, metadata(&keys.labels, &keys.annotations), &keys.patches)?,
        })
    }
}

fn helm_options(keys: &OutputKeys, target: &format::Target) -> HelmOptions {
    let mut directives = Vec::new();
    for entry in metadata(&keys.labels, &keys.annotations) {
        find_directives(&entry.value.into(), &mut directives);
    }
    for patch in keys.patches.iter().chain(target.patches.iter()) {
        let maps = patch.json.iter().map(|operation| &operation.value).chain(&patch.merge);
        for value in maps.flat_map(|map| map.values()) {
            find_directives(value, &mut directives);
        }
    }
    let conditional = |keys: &ConditionalKeys| (keys.condition.clone(), metadata(&keys.labels, &keys.annotations));
    HelmOptions {
        directives,
        conditionals: keys.conditional.iter().map(conditional).collect(),
        condition: keys.condition.clone(),
        labels_from: keys.labels_from.clone(),
        annotations_from: keys.annotations_from.clone(),
    }
}

fn find_directives(value: &Value, found: &mut Vec<String>) {
    found.extend(value.as_str().filter(|text| text.contains("{{")).map(str::to_owned));
    for inner in value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()))
    {
        find_directives(inner, found);
    }
}
