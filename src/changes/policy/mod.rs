//! A project's own view of which changes may pass: the `changes` key of the project file.
//!
//! A policy first gives rules other severities. Then it *excuses* changes, by an exemption for a whole class of them or
//! by a `waiver` that names them and gives a reason. `draft` writes the waivers that would excuse what is left.

mod draft;
mod waiver;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::draft::waivers_for;
use self::waiver::{ByPath, Waiver, WrittenWaiver};
use crate::changes::model::change::{Change, Excuse};
use crate::changes::model::rule::{Rule, Severity};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::name_pattern::NamePattern;
use crate::text::source::Source;
use crate::text::yaml::{Entries, OneOrMany, Spanned};

/// Which changes since the snapshots may be accepted.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Policy {
    /// What is breaking is judged against the snapshots of this git revision, such as origin/main. A pattern of tags such
    /// as v* means the newest that HEAD contains.
    pub base: Option<Spanned<String>>,
    /// Breaking changes that are meant.
    waivers: Vec<Spanned<WrittenWaiver>>,
    /// Another severity for a rule, by the rule's id.
    severity: Entries<Severity>,
    /// Let breaking changes pass that hurt only alpha versions, such as v1alpha1.
    exempt_alpha: bool,
    /// Let breaking changes pass that came with a Kubernetes type, such as PodSpec.
    exempt_upstream: bool,
    /// Let breaking changes to the schema at and below .status pass.
    exempt_status: bool,
    /// Let a default of "", 0 or false come or go. A Go client reads an unset field as that value anyway.
    exempt_zero_defaults: bool,
    /// The CRDs that gain a conversion webhook at install, as by a kustomize patch. A * stands for any text.
    conversion_webhooks: OneOrMany<String>,
}

impl Policy {
    /// The names of the CRDs to compare as if they had a conversion webhook.
    pub fn conversion_webhooks(&self) -> Vec<NamePattern> {
        self.conversion_webhooks.iter().map(|name| NamePattern::new(name)).collect()
    }

    /// Sets severities and excuses what may pass. `source` is the file that the policy was read from.
    /// Returns errors for the policy's own faults, and warnings for waivers that waive nothing.
    pub fn apply(&self, changes: &mut [Change], source: &Arc<Source>) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        for (id, severity) in &self.severity.0 {
            let Some(rule) = diagnostics.report_err(rule_named(id, source)) else { continue };
            for change in changes.iter_mut().filter(|change| change.rule == rule) {
                change.severity = *severity;
            }
        }
        for change in changes.iter_mut().filter(|change| change.needs_attention()) {
            change.excuse = self.exemption(change);
        }
        let parsed = self.waivers.iter().filter_map(|written| diagnostics.report_err(Waiver::parse(written, source)));
        let mut waivers: Vec<Waiver> = parsed.collect();
        // A digest is that of the changes which nothing else lets pass, so those waivers take their turn last.
        waivers.sort_by_key(Waiver::has_digest);
        let by_path = ByPath::of(changes);
        for waiver in waivers {
            diagnostics.report_err(waiver.apply(changes, &by_path));
        }
        diagnostics
    }

    fn exemption(&self, change: &Change) -> Option<Excuse> {
        if self.exempt_alpha && change.is_alpha {
            Some(Excuse::Alpha)
        } else if self.exempt_upstream && change.upstream.is_some() {
            Some(Excuse::Upstream)
        } else if self.exempt_status && is_in_status(change) {
            Some(Excuse::Status)
        } else if self.exempt_zero_defaults && change.is_zero_default() {
            Some(Excuse::ZeroDefault)
        } else {
            None
        }
    }
}

/// A new subresource or a refused CRD may have its path there too, but hurts more than those who write the status.
fn is_in_status(change: &Change) -> bool {
    change.cause.is_of_a_schema() && change.path.as_ref().is_some_and(|path| path.starts_with_field("status"))
}

fn rule_named(id: &Spanned<String>, source: &Arc<Source>) -> Result<Rule> {
    Rule::parse(id).ok_or_else(|| {
        Diagnostic::error(format!("there is no rule `{}`", id.value))
            .at(id.span(source))
            .help("the rules are listed in docs/diff-rules.md")
            .suggest(id, Rule::ALL.iter().map(|rule| rule.id()))
    })
}
