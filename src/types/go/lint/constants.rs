//! Constants that their own type's Enum marker leaves out.

use serde_json::Value;

use super::Walk;
use crate::crd::schema::Schema;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::go::package::Declaration;
use crate::types::go::scan::constants_of;
use crate::types::marker::{Target, unquote};

impl Walk<'_> {
    pub(super) fn constants_outside_enum(&self, declaration: &Declaration, schema: &Schema) -> Vec<Diagnostic> {
        let enums: Vec<&Vec<Value>> =
            schema.with_all_of().map(|part| &part.enumeration).filter(|it| !it.is_empty()).collect();
        if enums.is_empty() {
            return Vec::new();
        }
        let markers =
            declaration.markers(declaration.spec().comments, Target::Type, self.release, &mut Diagnostics::default());
        let Some(marker) = markers.iter().rfind(|marker| marker.is("kubebuilder:validation:Enum") && !marker.on_items)
        else {
            return Vec::new();
        };

        let mut findings = Vec::new();
        for file in &declaration.package.files {
            for constant in constants_of(file, declaration.name()).unwrap_or_default() {
                let as_number = || constant.literal.parse::<i64>().ok().map(Value::from);
                let Some(value) = unquote(constant.literal).map(Value::from).or_else(as_number) else { continue };
                // An empty constant stands for "not set". One of another type belongs to a type that encodes itself.
                let is_written = value != "" && value != 0 && value.is_string() == enums[0][0].is_string();
                let is_listed = marker.value.as_array().is_some_and(|listed| listed.contains(&value));
                if is_written && !is_listed && enums.iter().any(|choices| !choices.contains(&value)) {
                    let message = format!(
                        "the enum of {} lacks this constant, so the server refuses {value}",
                        declaration.name()
                    );
                    let finding = Diagnostic::of(code::CONSTANT_OUTSIDE_ENUM, message).at(file.span(constant.place));
                    findings.push(
                        finding
                            .related(marker.span.clone(), "the enum")
                            .help("add it to the marker, or delete the constant"),
                    );
                }
            }
        }
        findings
    }
}
