//! Users cannot edit a dependency, so an error in its source offers the override that gets around it.

use super::go_type::Named;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Level};
use crate::types::model::{Field, Node, Shape};

/// A rule that keeps whatever value stands there, unchecked.
const UNCHECKED: &str =
    r#"{additionalMarkers: ["kubebuilder:validation:Schemaless", "kubebuilder:pruning:PreserveUnknownFields"]}"#;

pub fn offer_for_type(named: &Named, node: &mut Node) {
    offer(named, node, &|_| UNCHECKED.to_owned());
}

pub fn offer_for_field(owner: &Named, field: &mut Field) {
    let name = &field.go_name;
    let is_inline = field.json_name.is_none();
    offer(owner, &mut field.node, &|fault| {
        if is_inline {
            // Its fault becomes the struct's own.
            UNCHECKED.to_owned()
        } else if fault.code == Some(code::MISSING_JSON_TAG) {
            format!("{{dropFields: [{name}]}}")
        } else {
            format!("{{fieldOverrides: {{{name}: {UNCHECKED}}}}}")
        }
    });
}

/// `rule` gives what the overrides should say of `owner`. The fields of a struct have had their own offer.
fn offer(owner: &Named, node: &mut Node, rule: &dyn Fn(&Diagnostic) -> String) {
    if owner.declaration.package.is_own {
        return;
    }
    for fault in &mut node.keywords.origin.faults {
        // A missing module, or a type argument that the user wrote, lies elsewhere and has its own way out.
        let lies_here = fault.span.as_ref().is_some_and(|span| owner.declaration.contains(span));
        if fault.level == Level::Error && lies_here {
            *fault = with_override(fault, format!("  {}: {}", owner.full_name(), rule(fault)));
        }
    }
    if let Shape::List(element) | Shape::Map(element) = &mut node.shape {
        offer(owner, element, rule);
    }
}

fn with_override(fault: &Diagnostic, line: String) -> Diagnostic {
    let option = match fault.code {
        Some(code) if code == code::FLOAT_TYPE => "set the option allowDangerousTypes to true, or ",
        Some(code) if code == code::MISSING_JSON_TAG => "set the option ignoreUnexportedFields if it is private, or ",
        _ => "",
    };
    fault.clone().help_lines([format!("this file belongs to a dependency, so {option}add to your overrides:"), line])
}
