//! A value against `allOf`, `anyOf`, `oneOf` and `not`.

use std::cmp::Reverse;
use std::sync::Arc;

use super::cause::Cause;
use super::fault::ValueFaults;
use super::field::Field;
use super::value::Validator;
use crate::crd::schema::Schema;
use crate::text::code::{self, Code};
use crate::text::diagnostic::Diagnostic;

/// What comes of one branch.
struct Trial {
    faults: ValueFaults,
    checks: usize,
}

impl Validator {
    /// As schemaPropsValidator in kube-openapi. Nothing is ratcheted within a branch, so a branch's fault passes only if the
    /// whole value is unchanged.
    ///
    /// `refusal` is the index of a fault that the value has already. The branches would mostly repeat its reason, so they
    /// then add only causes. Returns the number of checks.
    pub(super) fn check_junctors(
        self,
        field: &Field,
        schema: &Schema,
        refusal: Option<usize>,
        faults: &mut ValueFaults,
    ) -> usize {
        if schema.any_of.is_empty() && schema.one_of.is_empty() && schema.all_of.is_empty() && schema.not.is_none() {
            return 0;
        }
        let mut found = ValueFaults::default();
        let mut checks = self.check_any_of(field, &schema.any_of, &mut found);
        checks += self.check_one_of(field, &schema.one_of, &mut found);
        checks += self.check_all_of(field, &schema.all_of, &mut found);
        if schema.not.as_ref().is_some_and(|branch| self.try_branch(field, branch).fits()) {
            let message =
                if schema.is_forbidden() { "this field is forbidden" } else { "the value fits the schema under `not`" };
            let cause = self.wording(field).of_junctor("not validate the schema (not)");
            refuse(field, Diagnostic::of(code::VALUE_NEGATED, message), vec![cause], &mut found);
        }

        match refusal {
            Some(owner) => faults.add_causes(found.causes().map(|(_, cause)| (owner, cause.clone()))),
            None => faults.append(found),
        }
        checks
    }

    fn try_branch(self, field: &Field, branch: &Schema) -> Trial {
        let mut faults = ValueFaults::default();
        let checks = self.check(field, branch, None, &mut faults);
        Trial { faults, checks }
    }

    fn check_any_of(self, field: &Field, branches: &[Arc<Schema>], faults: &mut ValueFaults) -> usize {
        let mut failed = Vec::new();
        for branch in branches {
            let trial = self.try_branch(field, branch);
            if trial.fits() {
                return trial.checks;
            }
            failed.push(trial);
        }
        let cause = || self.wording(field).of_junctor("validate at least one schema (anyOf)");
        refuse_all(code::VALUE_ANY_OF, "anyOf", field, &failed, cause, faults)
    }

    fn check_one_of(self, field: &Field, branches: &[Arc<Schema>], faults: &mut ValueFaults) -> usize {
        let trials = branches.iter().map(|branch| self.try_branch(field, branch));
        let (fitting, failed): (Vec<Trial>, Vec<Trial>) = trials.partition(Trial::fits);
        let cause = |found: &str| {
            self.wording(field).of_junctor(&format!("validate one and only one schema (oneOf). Found {found}"))
        };
        match &fitting[..] {
            [] => refuse_all(code::VALUE_ONE_OF, "oneOf", field, &failed, || cause("none valid"), faults),
            [only] => only.checks,
            several => {
                let message = format!("{} branches of `oneOf` fit, and only one may", several.len());
                let cause = cause(&format!("{} valid alternatives", several.len()));
                refuse(field, Diagnostic::of(code::VALUE_ONE_OF, message), vec![cause], faults);
                0
            }
        }
    }

    fn check_all_of(self, field: &Field, branches: &[Arc<Schema>], faults: &mut ValueFaults) -> usize {
        let (mut checks, mut fitting) = (0, 0);
        for branch in branches {
            let trial = self.try_branch(field, branch);
            checks += trial.checks;
            fitting += usize::from(trial.fits());
            faults.append(trial.faults);
        }
        if fitting < branches.len() {
            let remark = if fitting == 0 { ". None validated" } else { "" };
            let Cause { field, objection } =
                self.wording(field).of_junctor(&format!("validate all the schemas (allOf){remark}"));
            faults.because(field, objection);
        }
        checks
    }
}

impl Trial {
    fn fits(&self) -> bool {
        !self.faults.refuses()
    }
}

/// Refuses a value that fits none of some branches, if there are any. The server explains the first that got furthest.
fn refuse_all(
    code: Code,
    keyword: &str,
    field: &Field,
    failed: &[Trial],
    cause: impl Fn() -> Cause,
    faults: &mut ValueFaults,
) -> usize {
    let Some(best) = failed.iter().min_by_key(|trial| Reverse(trial.checks)) else { return 0 };
    let first_reasons = failed.iter().filter_map(|trial| trial.faults.refusals().next());
    let reasons = first_reasons.map(|fault| format!("{}: {}", fault.path, fault.diagnostic.message));
    let finding = Diagnostic::of(code, format!("no branch of `{keyword}` fits"));
    let finding = finding.help_lines(std::iter::once("mend one of these:".to_owned()).chain(reasons));
    let causes = std::iter::once(cause()).chain(best.faults.causes().map(|(_, cause)| cause.clone()));
    refuse(field, finding, causes.collect(), faults);
    best.checks
}

fn refuse(field: &Field, finding: Diagnostic, causes: Vec<Cause>, faults: &mut ValueFaults) {
    let owner = faults.len();
    faults.report(field, finding);
    faults.add_causes(causes.into_iter().map(|cause| (owner, cause)));
}
