//! Turns the keys of an output into its part of a job.

use std::path::PathBuf;

use serde_json::Value;

use super::Project;
use super::describe::{metadata, the_only};
use super::format::{self, OutputKeys};
use crate::outputs::{names, reference};
use crate::pipeline::job::{Conditional, Destination, HelmOptions, Output, Syntax};
use crate::text::diagnostic::Result;
use crate::text::yaml::Spanned;

impl Project {
    pub(super) fn output(&self, keys: &Spanned<OutputKeys>, target: &format::Target) -> Result<Output> {
        let destination = self.destination(keys, target)?;
        self.refuse_idle_keys(keys, &destination)?;
        if let Some(pattern) = keys.file_name.as_ref().filter(|pattern| !names::is_valid(pattern)) {
            let help = "write a file's name with {plural}, {Kind} or {kind} in it, and {group} if you like";
            return Err(self.error(pattern, "this is no pattern for the names of files").help(help));
        }
        let with_line_end = |header: &String| match header.is_empty() || header.ends_with('\n') {
            true => header.clone(),
            false => format!("{header}\n"),
        };
        let header = keys.header.as_ref().map(with_line_end);
        let is_comment = |line: &str| matches!(line.trim_start().chars().next(), None | Some('#')) || line == "---";
        if keys.helm.is_none() && header.as_ref().is_some_and(|header| !header.lines().all(is_comment)) {
            return Err(self
                .error(keys, "this header would break the YAML below it")
                .help("start each of its lines with #"));
        }
        Ok(Output {
            destination,
            place: Some(keys.span(&self.source)),
            header,
            file_name: keys.file_name.as_ref().map(|pattern| pattern.value.clone()),
            overrides: keys.overrides.as_ref().map(|file| self.placed(file, self.root.join(&file.value))),
            drops_descriptions: keys.descriptions == Some(false),
            amendments: self.amendments(&keys.exclude, metadata(&keys.labels, &keys.annotations), &keys.patches)?,
        })
    }

    fn destination(&self, keys: &Spanned<OutputKeys>, target: &format::Target) -> Result<Destination> {
        let path = |key: &Option<String>| -> Option<PathBuf> { key.as_ref().map(|path| self.root.join(path)) };
        let syntax = keys.format.map(|format| match format {
            format::Syntax::Yaml => Syntax::Yaml,
            format::Syntax::Json => Syntax::Json,
        });
        let bundle = |path: PathBuf| {
            let is_json = path.extension().is_some_and(|extension| extension == "json");
            Destination::Bundle(path, syntax.unwrap_or(if is_json { Syntax::Json } else { Syntax::Yaml }))
        };
        let given = [
            path(&keys.folder).map(|folder| Destination::Folder(folder, syntax.unwrap_or(Syntax::Yaml))),
            path(&keys.bundle).map(bundle),
            path(&keys.helm).map(|folder| Destination::Helm(folder, helm_options(keys, target))),
            path(&keys.copy).map(Destination::Copy),
            path(&keys.json_schema).map(Destination::JsonSchema),
            path(&keys.reference).map(Destination::Reference),
        ];
        the_only(given).ok_or_else(|| {
            let help = "give one of: folder, bundle, helm, copy, jsonSchema, reference";
            self.error(keys, "an output has exactly one destination").help(help)
        })
    }

    /// A key that its destination has no use for is a mistake, and is never passed over.
    fn refuse_idle_keys(&self, keys: &Spanned<OutputKeys>, destination: &Destination) -> Result<()> {
        use Destination::{Bundle, Copy, Folder, Helm, Reference};
        let has_helm_keys =
            [&keys.condition, &keys.labels_from, &keys.annotations_from].iter().any(|key| key.is_some())
                || !keys.conditional.is_empty();
        let has_file_for_each = match destination {
            Reference(path) => !reference::is_page(path),
            _ => matches!(destination, Folder(..) | Helm(..) | Copy(_)),
        };
        let (message, help) = if has_helm_keys && !matches!(destination, Helm(..)) {
            (
                "condition, conditional, labelsFrom and annotationsFrom are for Helm",
                "use `helm` in place of this destination",
            )
        } else if keys.format.is_some() && !matches!(destination, Folder(..) | Bundle(..)) {
            ("`format` is for a folder or a bundle", "remove it")
        } else if keys.header.is_some()
            && !matches!(destination, Folder(_, Syntax::Yaml) | Bundle(_, Syntax::Yaml) | Helm(..))
        {
            ("`header` is for the YAML of a folder, a bundle or `helm`", "remove it")
        } else if keys.file_name.is_some() && !has_file_for_each {
            ("`fileName` is for a folder, `helm` or `copy`", "remove it")
        } else {
            return Ok(());
        };
        Err(self.error(keys, message).help(help))
    }
}

fn helm_options(keys: &OutputKeys, target: &format::Target) -> HelmOptions {
    let mut directives = Vec::new();
    for entry in metadata(&keys.labels, &keys.annotations) {
        find_directives(&entry.value.into(), &mut directives);
    }
    for patch in keys.patches.iter().chain(target.patches.iter()) {
        for value in
            patch.json.iter().map(|operation| &operation.value).chain(&patch.merge).flat_map(|map| map.values())
        {
            find_directives(value, &mut directives);
        }
    }
    let conditional = |keys: &format::ConditionalKeys| Conditional {
        condition: keys.condition.clone(),
        metadata: metadata(&keys.labels, &keys.annotations),
    };
    HelmOptions {
        directives,
        conditionals: keys.conditional.iter().map(conditional).collect(),
        condition: keys.condition.clone(),
        labels_from: keys.labels_from.clone(),
        annotations_from: keys.annotations_from.clone(),
    }
}

fn find_directives(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) if text.contains("{{") => found.push(text.clone()),
        Value::Array(items) => {
            for item in items {
                find_directives(item, found);
            }
        }
        Value::Object(entries) => {
            for inner in entries.values() {
                find_directives(inner, found);
            }
        }
        _ => {}
    }
}
