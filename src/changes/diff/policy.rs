//! A project's own view of which changes may pass.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{Change, Excuse};
use super::rule::{Rule, Severity};
use crate::crd::schema::SchemaPath;
use crate::text::code;
use crate::text::data::Data;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
use crate::text::yaml::{self, Entries, Spanned, Style};

/// Which changes since the snapshots may be accepted.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Policy {
    /// Breaking changes that are meant. Each waiver names one.
    waivers: Vec<Spanned<Waiver>>,
    /// Another severity for a rule, by the rule's id.
    severity: Entries<Severity>,
    /// Let breaking changes pass that hurt only alpha versions, such as v1alpha1.
    exempt_alpha: bool,
}

/// One breaking change that is meant.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Waiver {
    /// The id of the rule that reports it, such as field-removed.
    rule: Spanned<String>,
    /// The CRD's name, such as widgets.example.com.
    crd: String,
    /// The version, unless the change is to the whole CRD.
    version: Option<String>,
    /// The schema path, such as .spec.containers[*].name, if the change has one.
    path: Option<Spanned<String>>,
    /// Why the change is acceptable.
    reason: Spanned<String>,
}

impl Policy {
    /// Sets severities and excuses what may pass. `source` is the file that the policy was read from.
    /// Returns errors for the policy's own faults, and warnings for waivers that waive nothing.
    pub fn apply(&self, changes: &mut [Change], source: &Arc<Source>) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        for (id, severity) in &self.severity.0 {
            match rule_named(id, source) {
                Ok(rule) => {
                    changes.iter_mut().filter(|change| change.rule == rule).for_each(|it| it.severity = *severity);
                }
                Err(error) => diagnostics.report(error),
            }
        }
        let mut breaking = BTreeMap::<_, Vec<usize>>::new();
        for (index, change) in changes.iter_mut().enumerate().filter(|(_, change)| change.blocks()) {
            let finding = (change.rule, change.crd.clone(), change.version.clone(), change.path.clone());
            breaking.entry(finding).or_default().push(index);
            change.excuse = (self.exempt_alpha && change.is_alpha).then_some(Excuse::Alpha);
        }
        for waiver in &self.waivers {
            let found = waiver.parse(source).and_then(|(rule, path)| {
                let finding = (rule, waiver.crd.as_str().into(), waiver.version.as_deref().map(Into::into), path);
                breaking.remove(&finding).ok_or_else(|| {
                    Diagnostic::of(code::UNUSED_WAIVER, "this waiver matches no breaking change").at(waiver.span(source)).help(
                        "delete it if its change has been accepted; otherwise compare its rule, crd, version and path",
                    )
                })
            });
            for index in found.map_err(|problem| diagnostics.report(problem)).unwrap_or_default() {
                changes[index].excuse = Some(Excuse::Waived(waiver.reason.trim().to_owned()));
            }
        }
        diagnostics
    }
}

impl Waiver {
    fn parse(&self, source: &Arc<Source>) -> Result<(Rule, Option<SchemaPath>)> {
        let rule = rule_named(&self.rule, source)?;
        if self.reason.trim().is_empty() {
            let error = Diagnostic::error("this waiver gives no reason").at(self.reason.span(source));
            return Err(error.help("say why the change is acceptable"));
        }
        let parse = |path: &Spanned<String>| {
            let error = Diagnostic::error(format!("`{}` is not a schema path", path.value)).at(path.span(source));
            SchemaPath::parse(path).ok_or(error.help("a path reads .spec.containers[*].name"))
        };
        Ok((rule, self.path.as_ref().map(parse).transpose()?))
    }
}

fn rule_named(id: &Spanned<String>, source: &Arc<Source>) -> Result<Rule> {
    Rule::parse(id).ok_or_else(|| {
        Diagnostic::error(format!("there is no rule `{}`", id.value))
            .at(id.span(source))
            .help("the rules are listed in docs/diff-rules.md")
            .suggest(id, Rule::ALL.iter().map(|rule| rule.id()))
    })
}

/// The item of `waivers` that waives a change, once its empty reason is filled in.
pub fn waiver_yaml(change: &Change) -> String {
    let path = change.path.as_ref().map(SchemaPath::to_string);
    let entries = [
        ("rule", Some(change.rule.id())),
        ("crd", Some(change.crd.as_str())),
        ("version", change.version.as_deref()),
        ("path", path.as_deref()),
        ("reason", Some("")),
    ];
    let waiver = entries.into_iter().filter_map(|(key, text)| Some((key, Data::Str(text?)))).collect();
    let mut out = String::new();
    yaml::to_yaml(&mut out, Data::List(vec![Data::Map(waiver)]), Style::V3);
    out
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::changes::diff::{Side, compare};
    use crate::crd::Crd;
    use crate::text::diagnostic::Level;

    /// The changes that still block when a maximum is lowered in v1 and v1alpha1, and the policy's problems.
    fn apply(policy: &str) -> (Vec<Change>, Vec<(Level, usize)>) {
        let [old, new] = [9, 5].map(|maximum| {
            let schema = json!({ "openAPIV3Schema": { "properties": { "a: b": { "maximum": maximum } } } });
            let versions = ["v1", "v1alpha1"].map(|name| json!({ "name": name, "served": true, "schema": schema }));
            [Crd::from_value(&json!({ "metadata": { "name": "a" }, "spec": { "versions": versions } }))]
        });
        let mut changes = compare(Side::snapshots(&old), Side::generated(&new));
        let source = Source::new("crdforge.yaml", policy);
        let document = yaml::read(&source, yaml::Keys::Kubernetes, &mut Diagnostics::default()).unwrap().remove(0);
        let problems = yaml::deserialize::<Policy>(&document, &source).unwrap().apply(&mut changes, &source);
        changes.retain(Change::blocks);
        (changes, problems.into_iter().map(|problem| (problem.level, problem.span.unwrap().line())).collect())
    }

    #[test]
    fn a_pasted_waiver_needs_a_reason_and_waives_one_change() {
        let pasted = format!("waivers:\n{}", waiver_yaml(&apply("{}").0[0]));
        assert_eq!(apply(&pasted).1, [(Level::Error, 6)]);
        let waiver = pasted.replace("reason: \"\"", "reason: meant");
        let (left, problems) = apply(&waiver);
        assert_eq!((left.len(), left[0].version.as_deref(), problems), (1, Some("v1alpha1"), Vec::new()));
        assert_eq!(apply(&waiver.replace("v1", "v2")).1, [(Level::Warning, 2)]);
    }

    #[test]
    fn severities_and_the_alpha_exemption_let_changes_pass() {
        assert!(apply("severity: {range-tightened: compatible}").0.is_empty());
        assert_eq!(apply("severity:\n  range-tightend: compatible").1, [(Level::Error, 2)]);
        let left = apply("exemptAlpha: true").0;
        assert_eq!((left.len(), left[0].version.as_deref()), (1, Some("v1")));
    }
}
