//! A default must be a value that its own schema would take unchanged.

use serde_json::{Value, json};

use super::cel::Subject;
use super::field::{Field, Problem, Problems, ValuePath};
use super::{Outcome, coerce, extensions, metadata, value};
use crate::crd::schema::Schema;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

pub fn check(default: &Value, schema: &Schema, is_root: bool) -> Vec<Diagnostic> {
    let (mut default, mut problems, root) = (default.clone(), Problems::default(), ValuePath::default());
    coerce::settle_metadata(&mut default, schema, is_root, &root, &mut problems);
    problems.0.retain(|problem| problem.outcome == Outcome::Refused);
    coerce::prune(&mut default, schema, is_root, &root, &mut problems);
    extensions::check_embedded(&Field::root(&default), schema, is_root, &mut problems);
    finish(&default, schema, is_root, problems)
}

/// A default within `apiVersion`, `kind` or `metadata`, at `steps` from its resource, must suit a resource too.
pub fn check_implicit(default: &Value, schema: &Schema, steps: &[Option<&Text>]) -> Vec<Diagnostic> {
    let wrap = |inner, step: &Option<&Text>| match step {
        Some(name) => json!({ name.as_str(): inner }),
        None => json!([inner]),
    };
    let mut resource = json!({"apiVersion": "v1", "kind": "Any"});
    json_patch::merge(&mut resource, &steps.iter().rev().fold(default.clone(), wrap));
    let mut problems = Problems::default();
    coerce::settle_metadata(&mut resource, &Schema::default(), true, &ValuePath::default(), &mut problems);
    metadata::check_embedded(&Field::root(&resource), &mut problems);
    problems.0.retain(|problem| problem.outcome == Outcome::Refused);
    finish(default, schema, false, problems)
}

fn finish(default: &Value, schema: &Schema, is_root: bool, mut problems: Problems) -> Vec<Diagnostic> {
    let field = Field::root(default);
    value::check(&field, schema, Subject::Default, &mut problems);
    if !problems.refuses() {
        extensions::check_rules(&field, schema, is_root, Subject::Default, &mut problems);
    }
    let describe = |Problem { path, outcome, diagnostic }| {
        let at = if path.is_root() { String::new() } else { format!(" at {path}") };
        let message = match outcome {
            Outcome::Pruned => format!("the default sets {path}, but {}", diagnostic.message),
            Outcome::Refused => format!("the default is refused{at}: {}", diagnostic.message),
            Outcome::Warning => format!("in the default{at}: {}", diagnostic.message),
        };
        Diagnostic { message, ..diagnostic }
    };
    problems.0.into_iter().map(describe).collect()
}
