//! Turns the fields of a Go struct into model fields.

use std::sync::Arc;

use super::comment::{description, json_tag};
use super::package::Declaration;
use super::syntax::{FieldSpec, Form, Piece};
use super::types::{Types, apply, faulty};
use crate::crd::schema::{Place, Rule, Schema, Type};
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::types::compat::Switch;
use crate::types::marker::{self, Marker, Target};
use crate::types::model::{Field, Node, Shape};

impl Types<'_> {
    pub(super) fn structure(&mut self, owner: &Declaration, specs: &[FieldSpec], type_markers: &[Marker]) -> Node {
        let mut keywords = Schema::of(Type::Object);
        let mut fields = Vec::with_capacity(specs.len());
        for spec in specs {
            let embedded = match spec.expression.without_pointers().form {
                _ if !spec.names.is_empty() => None,
                Form::Name { name, .. } => Some(name),
                _ => Some(spec.expression.piece),
            };
            let is_skipped = |name: &&Piece| {
                self.options.ignore_unexported_fields && !owner.file.text(**name).starts_with(char::is_uppercase)
            };
            let names: Vec<Piece> =
                spec.names.iter().filter(|name| !is_skipped(name)).copied().chain(embedded).collect();
            for name in names {
                fields.extend(self.field(owner, spec, name, type_markers, &mut keywords));
            }
        }
        keywords.required.sort();
        keywords.required.dedup();
        Node { keywords, shape: Shape::Struct(fields) }
    }

    /// `parent` learns whether the field is required. `None` if it is tagged `-`.
    fn field(
        &mut self,
        owner: &Declaration,
        spec: &FieldSpec,
        name: Piece,
        type_markers: &[Marker],
        parent: &mut Schema,
    ) -> Option<Field> {
        let (file, release) = (&owner.file, self.options.release);
        let go_name = Text::from(file.text(name));
        let Some(tag) = json_tag(file.text(spec.tag)) else {
            let error = Diagnostic::error(format!("the field {go_name} of {} has no JSON tag", owner.name()))
                .at(file.span(name))
                .help("add `json:\"name\"`, `json:\",inline\"` or `json:\"-\"`; crd:ignoreUnexportedFields=true skips private fields");
            return Some(Field { json_name: Some(go_name.clone()), go_name, node: faulty(error) });
        };
        if tag == "-" {
            return None;
        }
        let (json_name, options) = tag.split_once(',').unwrap_or((&tag, ""));
        let has_option = |wanted: &str| options.split(',').any(|option| option == wanted);
        let is_inline = json_name.is_empty() || has_option("inline");
        let may_be_omitted =
            is_inline || has_option("omitempty") || release.has(Switch::OmitZero) && has_option("omitzero");

        let mut faults = Vec::new();
        let markers = self.markers(owner, spec.comments, Target::Field, &mut faults);
        let find = |name: &str| markers.iter().find(|marker| marker.is(name));
        let optional_by_default = self.optional_by_default[&Arc::as_ptr(&owner.package)];
        let required = match marker::presence(&markers) {
            Some((_, required)) if release.has(Switch::ExplicitRequiredWins) => required,
            _ if optional_by_default => find("kubebuilder:validation:Required").is_some(),
            Some((_, false)) => false,
            _ => !may_be_omitted,
        };
        if required {
            parent.required.push(json_name.into());
            let lists_field = |marker: &&Marker| {
                marker.definition.name.ends_with("OneOf")
                    && marker.value.as_array().is_some_and(|names| names.iter().any(|name| name == json_name))
            };
            let conflict = type_markers.iter().find(lists_field);
            faults.extend(
                conflict
                    .map(|marker| marker.fault(&format!("names {json_name}, which is required; give it omitempty"))),
            );
        } else if let Some(marker) = find("k8s:immutable").filter(|_| !is_inline) {
            parent.validations.push(Rule {
                rule: format!("!has(oldSelf.{json_name}) || has(self.{json_name})").into(),
                message: Some(format!("field {json_name} is immutable once set").into()),
                place: Place(Some(marker.span.clone())),
                ..Rule::default()
            });
        }
        faults.extend(find("k8s:enum").map(|marker| marker.fault("belongs on a type, not on a field")));

        let is_schemaless = find("kubebuilder:validation:Schemaless").is_some();
        let mut node = if is_schemaless { Node::default() } else { self.expression(owner, &spec.expression) };
        node.keywords.description = description(file.text(spec.comments.doc), release);
        if node.keywords.description.is_none() && !is_schemaless && owner.package.is_own {
            faults.extend(self.missing_standard_comment(owner, &spec.expression));
        }
        apply(&markers, &mut node);
        node.keywords.origin.place.0 = Some(file.span(name));
        node.keywords.origin.faults.extend(faults);
        Some(Field { go_name, json_name: (!is_inline).then(|| json_name.into()), node })
    }
}
