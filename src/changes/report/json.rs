//! The two formats for programs.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::changes::diff::side::Side;
use crate::changes::model::change::{Change, Excuse};
use crate::changes::model::impact::Impact;
use crate::changes::model::new_field::Exposure;
use crate::changes::model::rule::Severity;
use crate::changes::model::witness::{Effect, Procedure, Witness};
use crate::files::large::LazyCrd;
use crate::text::diagnostic::printable_json;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonChange<'a> {
    crd: &'a str,
    version: Option<&'a str>,
    path: Option<String>,
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    old: &'a Value,
    new: &'a Value,
    upstream: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_field: Option<NewField<'a>>,
    zero_default: bool,
    impact: Option<Impact>,
    needs_webhook: bool,
    certainty: Certainty,
    witness: Option<&'a Value>,
    trial: Option<Trial<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Certainty {
    Shown,
    Unproven,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NewField<'a> {
    r#type: &'a str,
    go_name: &'a str,
    exposure: Exposure,
    line: Option<String>,
}

/// How to use a witness, and what comes of it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trial<'a> {
    procedure: Procedure,
    second: Option<&'a Value>,
    writes_status: bool,
    effect: Effect,
    detail: &'a str,
    kubernetes: String,
}

impl Trial<'_> {
    fn of(witness: &Witness) -> Trial<'_> {
        Trial {
            procedure: witness.procedure,
            second: witness.second.as_ref(),
            writes_status: witness.writes_status,
            effect: witness.effect,
            detail: &witness.detail,
            kubernetes: witness.server.to_string(),
        }
    }
}

pub fn to_json(changes: &[Change]) -> Vec<Value> {
    let entries = changes.iter().map(|change| JsonChange {
        crd: &change.crd,
        version: change.version.as_deref(),
        path: change.path.as_ref().map(ToString::to_string),
        rule: change.rule.id(),
        severity: change.severity,
        message: &change.message,
        old: &change.values.old,
        new: &change.values.new,
        upstream: change.upstream.as_deref(),
        new_field: change.new_field.as_deref().map(|field| NewField {
            r#type: &field.type_name,
            go_name: &field.go_name,
            exposure: field.exposure,
            line: field.line.as_ref().map(ToString::to_string),
        }),
        zero_default: change.is_zero_default(),
        impact: if change.severity <= Severity::Caution { change.impact } else { None },
        needs_webhook: change.rule.needs_webhook(),
        certainty: if change.witness.is_some() { Certainty::Shown } else { Certainty::Unproven },
        witness: change.witness.as_ref().map(|witness| &witness.resource),
        trial: change.witness.as_deref().map(Trial::of),
        allowed: change.excuse.as_ref().map(Excuse::reason),
    });
    entries.map(|entry| serde_json::to_value(entry).unwrap_or_default()).collect()
}

/// For one CRD on each side the patch applies to its document; otherwise to an object of CRDs by name.
pub fn patch(old: Side, new: Side) -> String {
    let old = old.by_name();
    let new = new.by_name();
    let is_single = old.len() == 1 && new.len() == 1;
    let document = |crds: &BTreeMap<&str, &LazyCrd>| match crds.first_key_value() {
        Some((_, only)) if is_single => only.whole().to_value(),
        _ => crds.iter().map(|(name, crd)| (*name, crd.whole().to_value())).collect(),
    };
    printable_json(&json_patch::diff(&document(&old), &document(&new)))
}
