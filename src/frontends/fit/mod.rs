//! `crdforge size --fit`: the overrides that bring CRDs within their budget, and give up as little as they can.
//!
//! A `Cut` is one rule of the overrides. `layout` numbers the nodes of a CRD, `offers` says which of them each possible
//! cut would take, and `cover` picks cuts by those estimates. `search` goes through the kinds of cut in the order of their
//! harm. It trusts no estimate: `subject` applies the rules' text with the real engine, and has `diff` judge the result.

mod cover;
mod cut;
mod file;
mod layout;
mod offers;
mod project;
mod search;
mod subject;

use rayon::prelude::*;
use serde::Serialize;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, grouped};
use crate::text::source::Source;
use cut::Cut;
pub use project::of_project;
pub use subject::{Form, Subject};

/// How many of the fields that would have to go are listed.
const FIELDS_SHOWN: usize = 12;

pub struct Fitted {
    /// The text of the overrides.
    pub overrides: String,
    /// One for each CRD that was too large.
    pub outcomes: Vec<Outcome>,
}

pub struct Outcome {
    pub name: String,
    /// In bytes of JSON.
    pub before: u64,
    pub after: u64,
    /// Set if it is still too large.
    pub finding: Option<Diagnostic>,
    cuts: Vec<Cut>,
}

/// The rules for one CRD, as `size --format json` gives them.
#[derive(Serialize)]
pub struct Remedy {
    effect: &'static str,
    config: String,
    saves: u64,
}

/// `existing` is the file whose rules the CRDs have had already. The result starts with its text.
pub fn fit(subjects: &[Subject], existing: Option<&Source>) -> Fitted {
    let too_large = subjects.par_iter().filter(|subject| subject.excess > 0);
    let outcomes: Vec<Outcome> = too_large.map(Outcome::of).collect();
    Fitted { overrides: file::text(subjects, &outcomes, existing), outcomes }
}

impl Outcome {
    fn of(subject: &Subject) -> Outcome {
        let cuts = search::cuts_for(subject);
        let after = subject.with(&cuts);
        let excess = subject.excess(&after);
        let (before, bytes) = (subject.bytes, subject.bytes(&after));
        let mut outcome = Outcome { name: subject.name.clone(), before, after: bytes, finding: None, cuts };
        if excess == 0 {
            return outcome;
        }

        let message = format!(
            "{} cannot fit without a breaking change: it comes down to {} bytes, and {} more must go",
            subject.name,
            grouped(bytes),
            grouped(excess)
        );
        let fields = search::fields_to_drop(subject, &after, excess);
        let mut help = vec!["raise the budget, or apply it with --server-side".to_owned()];
        if !fields.is_empty() {
            help[0] += ", or hide these optional fields, which no sample sets:";
        }
        help.extend(
            fields.iter().take(FIELDS_SHOWN).map(|(path, bytes)| format!("  {path}  ({} bytes)", grouped(*bytes))),
        );
        if fields.len() > FIELDS_SHOWN {
            help.push(format!("  and {} more", fields.len() - FIELDS_SHOWN));
        }
        let finding = Diagnostic::of(code::CANNOT_FIT, message).at(after[0].span("")).about(&subject.name, ".");
        outcome.finding = Some(finding.help_lines(help));
        outcome
    }

    /// `None` if its rules are not enough.
    pub fn remedy(&self) -> Option<Remedy> {
        if self.finding.is_some() {
            return None;
        }
        let worst = self.cuts.iter().map(|cut| cut.loss).max()?;
        let config = cut::rules_for(&self.name, &self.cuts);
        Some(Remedy { effect: worst.effect(), config, saves: self.before - self.after })
    }
}
