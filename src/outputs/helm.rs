//! `helm`: each CRD as a Helm template.
//!
//! The CRD is written as YAML with a plain word in the place of each directive. The text is then escaped, so that
//! Helm leaves a `{{` in a description alone, and the words are replaced.

use rayon::prelude::*;
use serde_json::Value;

use super::stale::{Claim, Territory};
use super::{Destination, MARK, MetadataEntry, Rendered, Shipment, folder, names};
use crate::crd::{Crd, SCHEMA_KEY, Section};
use crate::files::helm::{self, escape};
use crate::files::manifest::Manifest;
use crate::files::staged::{Content, OutputFile};
use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result, grouped};
use crate::text::source::{Source, display_path};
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
    fn render(&self, shipment: &Shipment, diagnostics: &mut Diagnostics) -> Result<Rendered> {
        folder::refuse_helm_templates(shipment)?;
        let options = shipment.options;
        if helm::folder_in_chart(shipment.path).is_some_and(|folder| folder == "crds") {
            let HelmOptions { directives, conditionals, condition, labels_from, annotations_from } = &options.helm;
            let has_expression = [condition, labels_from, annotations_from].iter().any(|it| it.is_some());
            let has_header = options.header.as_ref().is_some_and(|header| header.contains("{{"));
            if has_expression || has_header || !directives.is_empty() || !conditionals.is_empty() {
                let error =
                    Diagnostic::error("Helm does not render a chart's crds folder, so no directive works there");
                return Err(error.help("write to the chart's templates, or remove the conditions and the directives"));
            }
            return folder::Folder.render(shipment, diagnostics);
        }
        let file = |crd: &Crd| {
            let text = template(crd, &options.helm, options.header.as_deref());
            let name = names::file_name(folder::pattern(shipment), crd);
            (OutputFile::new(shipment.path, name, text, Content::CRDS), as_rendered(crd, &options.helm.directives))
        };
        let (files, shipped) = shipment.crds().into_par_iter().map(file).unzip();
        Ok(Rendered { files, shipped: Some(shipped), are_templates: true })
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 1, Content::CRDS, Claim::NamedLike(folder::pattern(shipment).to_owned()))
    }
}

fn template(crd: &Crd, options: &HelmOptions, header: Option<&str>) -> String {
    let mut replacements = Replacements::default();
    let mut document = crd.document().clone();
    replace_strings(&mut document, "", &options.directives, &mut |_, text| replacements.stand_in(string_scalar(text)));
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
    if plain.contains("<no") {
        plain.truncate("---\n".len());
        yaml::to_yaml(&mut plain, escape::each_string(crd.to_value(), &escape::no_value).to_data(), Style::V2);
    }
    let mut body = escape::braces(&escape::finish(&plain));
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
    replace_strings(&mut document, "", directives, &mut |key, text| match key {
        "url" => "https://from-helm".to_owned(),
        "caBundle" => String::new(),
        "path" => "/from-helm".to_owned(),
        "strategy" => "Webhook".to_owned(),
        // A URL or a path keeps its form, and any other value is a name.
        _ => {
            ["https://", "/"].into_iter().find(|prefix| text.starts_with(prefix)).unwrap_or_default().to_owned()
                + "from-helm"
        }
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

/// `replace` gets the key that a string stands under, and the string.
fn replace_strings(value: &mut Value, key: &str, chosen: &[String], replace: &mut dyn FnMut(&str, &str) -> String) {
    match value {
        Value::String(text) if chosen.contains(text) => *text = replace(key, text),
        Value::Array(items) => {
            for item in items {
                replace_strings(item, key, chosen, replace);
            }
        }
        Value::Object(entries) => {
            for (key, inner) in entries.iter_mut().filter(|(key, _)| *key != SCHEMA_KEY) {
                replace_strings(inner, key, chosen, replace);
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
    escape::finish(&Value::from(escape::in_data(text)).to_string())
}

/// `.Values.x`, also if it was given as `{{ .Values.x }}`.
fn expression(text: &str) -> &str {
    let inner = text.trim().strip_prefix("{{").and_then(|inner| inner.strip_suffix("}}"));
    inner.unwrap_or(text).trim_matches([' ', '-'])
}

/// Makes a file that was written as plain YAML fit for a chart's templates, and holds any file in a chart to what Helm
/// loads and renders.
pub fn fit_into_chart(file: &mut OutputFile, is_template: bool, diagnostics: &mut Diagnostics) -> Result<()> {
    let path = file.path();
    let has_hidden_name = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"));
    let needs_escapes = !is_template && (file.text.contains("{{") || file.text.contains("<no"));
    if !needs_escapes && !has_hidden_name && file.text.len() <= helm::LARGEST_FILE {
        return Ok(());
    }
    let Some(folder) = helm::folder_in_chart(&path) else { return Ok(()) };
    diagnostics.report_all(too_large(&display_path(&path), file.text.len()));
    if folder == "templates" && has_hidden_name {
        let error = Diagnostic::error(format!(
            "Helm prints no template whose name starts with _, such as {}",
            display_path(&path)
        ));
        return Err(error.help("choose another name"));
    }
    if folder == "templates" && needs_escapes {
        let plain = Manifest::parse(Source::new("", &file.text), &mut Diagnostics::default())?;
        file.text = escape::braces(&plain.without_no_value()?);
    }
    Ok(())
}

pub fn too_large(name: &str, length: usize) -> Option<Diagnostic> {
    let message =
        format!("{name} has {} bytes, and Helm loads no file of a chart with more than 5 MiB", grouped(length as u64));
    let warning = Diagnostic::of(code::SIZE_OVER_HELM_FILE_LIMIT, message).help("give each CRD a file of its own");
    (length > helm::LARGEST_FILE).then_some(warning)
}
