//! The two formats for programs.

use serde::Serialize;
use serde_json::Value;

use crate::changes::diff::change::{Change, Excuse};
use crate::changes::diff::rule::Severity;
use crate::changes::diff::side::Side;
use crate::text::diagnostic::printable;

#[derive(Serialize)]
struct Report<'a> {
    changes: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    crd: &'a str,
    version: Option<&'a str>,
    path: Option<String>,
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed: Option<&'a str>,
}

pub fn changes(changes: &[Change]) -> String {
    let entries = changes.iter().map(|change| Entry {
        crd: &change.crd,
        version: change.version.as_deref(),
        path: change.path.as_ref().map(ToString::to_string),
        rule: change.rule.id(),
        severity: change.severity,
        message: &change.message,
        allowed: change.excuse.as_ref().map(|excuse| match excuse {
            Excuse::Waived(reason) => reason.as_str(),
            Excuse::Alpha => "alpha versions are exempt",
        }),
    });
    pretty(&Report { changes: entries.collect() })
}

/// For one CRD on each side the patch applies to its document; otherwise to an object of CRDs by name.
pub fn patch(old: Side, new: Side) -> String {
    let (old, new) = (old.by_name(), new.by_name());
    let is_single = old.len() == 1 && new.len() == 1;
    let [old, new] = [old, new].map(|crds| {
        let mut documents = crds.into_iter().map(|(name, crd)| (name, crd.to_value()));
        if is_single { documents.next().unwrap_or_default().1 } else { documents.collect::<Value>() }
    });
    pretty(&json_patch::diff(&old, &new))
}

/// JSON allows characters in strings that a terminal or a CI log acts on; these are escaped too.
fn pretty(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).unwrap_or_default().replace("##[", "#\\u0023[");
    let mut out = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if character < '\u{7F}' || printable(character.encode_utf8(&mut [0; 4])).starts_with(character) {
            out.push(character);
        } else {
            out += &format!("\\u{:04x}", character as u32);
        }
    }
    out + "\n"
}
