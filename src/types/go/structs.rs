//! Turns the fields of a Go struct into model fields.

use std::sync::Arc;

use super::comment::description;
use super::go_type::{Struct, StructField, is_exported};
use super::syntax::{Expression, File, Form};
use super::types::{Types, faulty};
use super::workaround;
use crate::crd::schema::{Place, Rule, Schema, Type};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::Switch;
use crate::types::marker::{self, Effect, Marker, Target};
use crate::types::model::{Field, Node, Shape};

/// The `json` part of a struct tag: `name,option,...`.
pub(super) struct JsonTag<'a> {
    pub name: &'a str,
    options: &'a str,
}

impl<'a> JsonTag<'a> {
    pub fn parse(tag: &'a str) -> JsonTag<'a> {
        let (name, options) = tag.split_once(',').unwrap_or((tag, ""));
        JsonTag { name, options }
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.split(',').any(|given| given == option)
    }

    pub fn is_inline(&self) -> bool {
        self.name.is_empty() || self.has("inline")
    }
}

/// The upstream type that an expression such as `[]*corev1.Volume` holds, by the file's imports alone.
fn upstream_type_in(file: &File, expression: &Expression) -> Option<Text> {
    match &expression.form {
        Form::Pointer(inner) | Form::Slice(inner) | Form::Map { value: inner, .. } => upstream_type_in(file, inner),
        Form::Name(name) => file.upstream_name(name),
        _ => None,
    }
}

impl Types<'_> {
    /// As `structToSchema` in controller-tools' pkg/crd/schema.go.
    pub(super) fn structure(&mut self, structure: &Struct, type_markers: &[Marker]) -> Node {
        let mut keywords = Schema::of(Type::Object);
        let mut fields = Vec::with_capacity(structure.fields().count());
        for field in structure.fields() {
            if self.options.ignore_unexported_fields && !field.is_embedded() && !is_exported(field.name()) {
                continue;
            }
            let mut made = match field.json_tag().as_deref() {
                Some("-") => continue,
                Some(tag) => self.field(&field, &JsonTag::parse(tag), type_markers, &mut keywords),
                None => untagged(&field),
            };
            workaround::offer_for_field(field.scope, &mut made);
            fields.push(made);
        }
        keywords.required.sort();
        keywords.required.dedup();
        Node { keywords, shape: Shape::Struct(fields) }
    }

    /// `parent` learns whether the field is required, and gets the rules that speak of its presence.
    fn field(&mut self, field: &StructField, tag: &JsonTag, type_markers: &[Marker], parent: &mut Schema) -> Field {
        let owner = &field.scope.declaration;
        let release = self.options.release;
        let mut faults = Diagnostics::default();
        let markers = owner.markers(field.spec.comments, Target::Field, release, &mut faults);

        if self.is_required(field, tag, &markers) {
            parent.required.push(tag.name.into());
            if let Some(marker) = type_markers.iter().find(|marker| offers_as_choice(marker, tag.name)) {
                faults.report(marker.fault(&format!("names {}, which is required; give it omitempty", tag.name)));
            }
        } else if let Some(marker) = find(&markers, "k8s:immutable")
            && !tag.is_inline()
        {
            parent.validations.push(stays_set(tag.name, marker));
        }
        if let Some(marker) = find(&markers, "k8s:enum") {
            faults.report(marker.fault("belongs on a type, not on a field"));
        }

        let comment = description(owner.file.text(field.spec.comments.doc), release);
        let mut node = Node::default();
        // The type of a Schemaless field is never resolved, so its package need not be there.
        if find(&markers, "kubebuilder:validation:Schemaless").is_none() {
            node = self.use_of(&field.go_type(self.program));
        } else {
            node.keywords.origin.unexpanded_type = upstream_type_in(&owner.file, &field.spec.expression);
        }
        node.keywords.description = comment;
        marker::apply_to_node(&markers, &mut node);
        node.keywords.origin.place.0 = Some(field.span());
        node.keywords.origin.faults.extend(faults);
        Field { go_name: field.name().into(), json_name: (!tag.is_inline()).then(|| tag.name.into()), node }
    }

    fn is_required(&self, field: &StructField, tag: &JsonTag, markers: &[Marker]) -> bool {
        let release = self.options.release;
        if let Some((_, required)) = marker::presence(markers)
            && release.has(Switch::ExplicitRequiredWins)
        {
            return required;
        }
        if self.optional_by_default[&Arc::as_ptr(&field.scope.declaration.package)] {
            return find(markers, "kubebuilder:validation:Required").is_some();
        }
        let may_be_omitted =
            tag.is_inline() || tag.has("omitempty") || (release.has(Switch::OmitZero) && tag.has("omitzero"));
        let says_optional =
            |marker: &Marker| matches!(marker.definition.effect, Effect::Presence { required: false, .. });
        !may_be_omitted && !markers.iter().any(says_optional)
    }
}

fn find<'a>(markers: &'a [Marker], name: &str) -> Option<&'a Marker> {
    markers.iter().find(|marker| marker.is(name))
}

/// Whether a marker such as `ExactlyOneOf` lists this field.
fn offers_as_choice(marker: &Marker, json_name: &str) -> bool {
    let mut listed = marker.value.as_array().into_iter().flatten();
    marker.definition.name.ends_with("OneOf") && listed.any(|name| name == json_name)
}

/// A rule on the field itself does not run when the field is removed, so its parent needs this one.
fn stays_set(json_name: &str, immutable: &Marker) -> Rule {
    Rule {
        rule: format!("!has(oldSelf.{json_name}) || has(self.{json_name})").into(),
        message: Some(format!("field {json_name} is immutable once set").into()),
        place: Place(Some(immutable.span.clone())),
        ..Rule::default()
    }
}

/// It becomes a property under its Go name, so that an override can still drop it.
fn untagged(field: &StructField) -> Field {
    let message = format!("the field {} of {} has no JSON tag", field.name(), field.scope.declaration.name());
    let error = Diagnostic::of(code::MISSING_JSON_TAG, message).at(field.span()).help(
        "add `json:\"name\"`, `json:\",inline\"` or `json:\"-\"`; the option ignoreUnexportedFields skips private fields",
    );
    Field { go_name: field.name().into(), json_name: Some(field.name().into()), node: faulty(error) }
}
