//! `helm`: each CRD as a Helm template.
//!
//! The CRD is written as YAML with a plain word in the place of each directive. The text is then escaped, so that
//! Helm leaves a `{{` in a description alone, and the words are replaced.

use rayon::prelude::*;
use serde_json::Value;

use super::stale::{Claim, Territory};
use super::{Destination, MARK, MetadataEntry, Rendered, Shipment, folder, names};
use crate::crd::{Crd, SCHEMA_KEY, Section};
use crate::files::helm::escape;
use crate::files::staged::{Content, OutputFile};
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostics, Result};
use crate::text::yaml::{self, Style};

/// The indentation of a label or an annotation.
const ENTRY_INDENT: &str = "    ";

pub struct Helm;

/// The conditions and the sources of labels and annotations are expressions of Helm's.
#[derive(Default)]
pub struct HelmOptions {
    /// The strings with a `{{` that the project file gave, and that Helm is to render. Any other is text.
    pub directives: Vec<String>,
    /// Labels and annotations that are rendered only if a condition holds.
    pub conditionals: Vec<(String, Vec<MetadataEntry>)>,
    pub condition: Option<String>,
    pub labels_from: Option<String>,
    pub annotations_from: Option<String>,
}

impl Destination for Helm {
    fn render(&self, shipment: &Shipment, _: &mut Diagnostics) -> Result<Rendered> {
        folder::refuse_helm_templates(shipment)?;
        let options = shipment.options;
        let file = |crd: &Crd| {
            let text = template(crd, &options.helm, options.header.as_deref());
            let name = names::file_name(folder::pattern(shipment), crd);
            (OutputFile::new(shipment.path, name, text, Content::CRDS), as_rendered(crd, &options.helm.directives))
        };
        let (files, shipped) = shipment.crds().into_par_iter().map(file).unzip();
        Ok(Rendered { files, shipped: Some(shipped) })
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 1, Content::CRDS, Claim::NamedLike(folder::pattern(shipment).to_owned()))
    }
}

fn template(crd: &Crd, options: &HelmOptions, header: Option<&str>) -> String {
    let mut replacements = Replacements::default();
    let mut document = crd.document().clone();
    replace_strings(&mut document, &options.directives, &mut |text| replacements.stand_in(string_scalar(text)));
    let mut crd = Crd::new(document, crd.schemas.clone());
    for (section, from) in [(Section::Labels, &options.labels_from), (Section::Annotations, &options.annotations_from)]
    {
        let mut lines: Vec<String> = Vec::new();
        for (condition, metadata) in &options.conditionals {
            let entries: Vec<_> = metadata.iter().filter(|entry| entry.section == section).collect();
            if !entries.is_empty() {
                lines.push(format!("{{{{- if {} }}}}", expression(condition)));
                lines.extend(
                    entries.iter().map(|entry| format!("{}: {}", literal(&entry.key), string_scalar(&entry.value))),
                );
                lines.push("{{- end }}".to_owned());
            }
        }
        if let Some(from) = from {
            let with = format!("{{{{- with {} }}}}", expression(from));
            lines.extend([with, "{{- toYaml . | nindent 4 }}".to_owned(), "{{- end }}".to_owned()]);
        }
        if !lines.is_empty() {
            // The key sorts last, so the block follows the plain entries.
            let key = format!("zzz-crdforge-{}", section.key());
            crd.set_metadata(section, &key, "x");
            replacements.0.push((format!("{key}: x"), lines.join(&format!("\n{ENTRY_INDENT}"))));
        }
    }
    let mut plain = "---\n".to_owned();
    yaml::to_yaml(&mut plain, crd.to_data(), Style::V2);
    let mut body = escape(&plain);
    for (word, directive) in &replacements.0 {
        body = body.replacen(word, directive, 1);
    }
    let header = header.map_or_else(|| format!("{{{{/* {MARK} */}}}}\n"), str::to_owned);
    match &options.condition {
        Some(condition) => format!("{header}{{{{- if {} }}}}\n{body}{{{{ end }}}}\n", expression(condition)),
        None => header + &body,
    }
}

/// The CRD as the server may see it once Helm has filled in the directives.
fn as_rendered(crd: &Crd, directives: &[String]) -> Crd {
    let mut document = crd.document().clone();
    replace_strings(&mut document, directives, &mut |text| {
        // A URL or a path keeps its form, and any other value is a name.
        let prefix = ["https://", "/"].into_iter().find(|prefix| text.starts_with(prefix)).unwrap_or_default();
        format!("{prefix}from-helm")
    });
    let mut rendered = Crd::new(document, crd.schemas.clone());
    rendered.take_places_of(crd);
    rendered
}

/// Each word that stands in the text, with what replaces it.
#[derive(Default)]
struct Replacements(Vec<(String, String)>);

impl Replacements {
    fn stand_in(&mut self, replacement: String) -> String {
        let word = format!("crdforge-directive-{}-", self.0.len());
        self.0.push((word.clone(), replacement));
        word
    }
}

fn replace_strings(value: &mut Value, chosen: &[String], replace: &mut dyn FnMut(&str) -> String) {
    match value {
        Value::String(text) if chosen.contains(text) => *text = replace(text),
        Value::Array(items) => {
            for item in items {
                replace_strings(item, chosen, replace);
            }
        }
        Value::Object(entries) => {
            for (_, inner) in entries.iter_mut().filter(|(key, _)| *key != SCHEMA_KEY) {
                replace_strings(inner, chosen, replace);
            }
        }
        _ => {}
    }
}

/// A value that renders as a YAML string, even if the release is named `123` or `true`.
fn string_scalar(text: &str) -> String {
    if !text.contains("{{") {
        return literal(text);
    }
    let is_one_directive = text.starts_with("{{") && text.ends_with("}}") && text.matches("{{").count() == 1;
    let quotes_itself = text.starts_with(['"', '\''])
        || (text.starts_with("{{")
            && text.split(|letter: char| !letter.is_alphanumeric()).any(|word| QUOTERS.contains(&word)));
    match (quotes_itself, is_one_directive) {
        (true, _) => text.to_owned(),
        (false, true) => format!("{{{{ {} | quote }}}}", expression(text)),
        (false, false) => format!("'{}'", text.replace('\'', "''")),
    }
}

/// Helm's functions that put quotes around a value.
const QUOTERS: [&str; 4] = ["quote", "squote", "toJson", "toYaml"];

/// Text with no directive, as a YAML scalar on one line.
fn literal(text: &str) -> String {
    escape(&Value::from(text).to_string())
}

/// `.Values.x`, also if it was given as `{{ .Values.x }}`.
fn expression(text: &str) -> &str {
    let inner = text.trim().strip_prefix("{{").and_then(|inner| inner.strip_suffix("}}"));
    inner.unwrap_or(text).trim_matches([' ', '-'])
}
