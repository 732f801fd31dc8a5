//! A CRD as a Helm template.

use serde_json::json;

use super::MARK;
use crate::crd::Crd;
use crate::files::helm::escape;
use crate::pipeline::project::format::OutputKeys;
use crate::text::data::ToData;
use crate::text::yaml::{self, Style};

pub fn template(crd: &Crd, keys: &OutputKeys) -> String {
    // Directives go in after the text is escaped, in the place of words that stand in for them.
    let mut crd = crd.clone();
    let mut replacements: Vec<(String, String)> = Vec::new();
    let sections =
        [("labels", &keys.labels, &keys.labels_from), ("annotations", &keys.annotations, &keys.annotations_from)];
    for (section, entries, from) in sections {
        let mut stand_in = |key: &str, value: &str| {
            json_patch::merge(crd.document_mut(), &json!({ "metadata": { section: { key: value } } }))
        };
        for (key, value) in entries.0.iter().filter(|(_, value)| value.contains("{{")) {
            let word = format!("crdforge-directive-{}-", replacements.len());
            stand_in(key, &word);
            replacements.push((word, value.clone()));
        }
        if let Some(from) = from {
            let word = format!("zzz-crdforge-{section}");
            stand_in(&word, "x");
            let block = format!(
                "{{{{- with {} }}}}\n    {{{{- toYaml . | nindent 4 }}}}\n    {{{{- end }}}}",
                expression(from)
            );
            replacements.push((format!("{word}: x"), block));
        }
    }
    let mut plain = "---\n".to_owned();
    yaml::to_yaml(&mut plain, crd.to_data(), Style::V2);
    let body = replacements.iter().fold(escape(&plain), |text, (word, directive)| text.replacen(word, directive, 1));
    match &keys.condition {
        Some(condition) => {
            format!("{{{{/* {MARK} */}}}}\n{{{{- if {} }}}}\n{body}{{{{ end }}}}\n", expression(condition))
        }
        None => format!("{{{{/* {MARK} */}}}}\n{body}"),
    }
}

/// `.Values.x`, also if it was given as `{{ .Values.x }}`.
fn expression(text: &str) -> &str {
    text.trim().strip_prefix("{{").and_then(|inner| inner.strip_suffix("}}")).unwrap_or(text).trim_matches([' ', '-'])
}
