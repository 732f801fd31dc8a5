//! The file of one builder: its struct, its constructor and its `Extract` functions. `setters` adds the methods.

use rustc_hash::FxHashSet;

use super::api::{Api, Settings, Subject};
use super::go_file::{GoFile, Written, capitalised};
use super::members::Member;
use super::merge_schema::schema_name;
use crate::generators::go_code::{KEYWORDS, doc_comment};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Span;
use crate::types::compat::Switch;
use crate::types::go::{GoType, Kind, Named, is_exported};

pub const MANAGED_FIELDS: &str = "k8s.io/apimachinery/pkg/util/managedfields";

pub struct Builder<'a> {
    pub settings: &'a Settings<'a>,
    pub file: GoFile,
    pub body: String,
    /// Such as `WidgetApplyConfiguration`.
    pub name: String,
    /// The names of the methods so far, but for the setters.
    pub methods: FxHashSet<String>,
    api: &'a Api<'a>,
    subject: &'a Subject,
    /// The subject's name with a capital.
    kind: String,
    diagnostics: &'a mut Diagnostics,
}

/// From the package clause on.
pub fn source(api: &Api, subject: &Subject, settings: &Settings, diagnostics: &mut Diagnostics) -> String {
    let kind = capitalised(subject.name());
    let (file, name) = (GoFile::new(api.builders_path()), format!("{kind}ApplyConfiguration"));
    let (body, methods) = Default::default();
    let mut builder = Builder { settings, file, body, name, methods, api, subject, kind, diagnostics };
    if let Err(error) = builder.write() {
        builder.diagnostics.report(error.or_at(subject.declaration.span()));
    }
    builder.file.with_body(&builder.body)
}

impl Builder<'_> {
    fn write(&mut self) -> Result<()> {
        let go_type = Named::of(self.subject.declaration.clone()).into_type();
        let members = match self.settings.release.has(Switch::CommentsInBuilders) {
            true => Member::with_comments(&go_type, self.settings),
            false => Member::all_of(&go_type, self.settings),
        };
        let has_type_meta = members.iter().any(|member| member.embeds_meta("TypeMeta") && member.tag.is_some());
        let is_resource = self.subject.tags.is_resource;

        self.structure(&members)?;
        self.constructor(has_type_meta);
        if self.subject.tags.is_applied() && !self.api.schema_roots.is_empty() {
            self.extractors(members.iter().any(|member| member.name == "Status"));
        }
        if (is_resource || has_type_meta) && self.settings.release.has(Switch::RuntimeBuilders) {
            let gap = if self.settings.release.has(Switch::CommentsInBuilders) { "\n" } else { "" };
            self.body += &format!("{gap}func (b {}) IsApplyConfiguration() {{}}\n", self.name);
        }
        self.setters(&members, None, &mut FxHashSet::default())?;
        self.getters(&go_type, None, 0)?;

        let (place, help) = (self.subject.declaration.span(), "embed metav1.TypeMeta with the tag `json:\",inline\"`");
        if is_resource && !has_type_meta && !self.is_trapped("will not compile: it cannot set the kind", &place, help) {
            return Err(
                Diagnostic::error(format!("the resource {} has no TypeMeta with a JSON tag", self.kind)).help(help)
            );
        }
        Ok(())
    }

    fn structure(&mut self, members: &[Member]) -> Result<()> {
        let (name, kind) = (&self.name, &self.kind);
        let opening = format!("{name} represents a declarative configuration of the {kind} type for use");
        let mut comment = vec![opening.as_str(), "with apply.", ""];
        if self.settings.release.has(Switch::CommentsInBuilders) {
            comment.extend(prose(self.subject.comments.lines()));
        }
        let mut text = comment_lines(&comment, "") + &format!("type {name} struct {{\n");

        // gofmt aligns the fields from one comment to the next.
        let mut rows: Vec<Vec<String>> = Vec::new();
        for member in members {
            let Some(tag) = &member.tag else { continue };
            let comment = Vec::from_iter(prose(member.comment.iter().map(String::as_str)));
            let comment = comment_lines(&comment, "\t");
            if !comment.is_empty() {
                text += &aligned(&std::mem::take(&mut rows));
                text += &comment;
            }
            let is_bare = if member.is_embedded { tag.is_inline } else { member.may_be_nil() };
            let written = self.in_builder(&member.go_type)?;
            let spelled = self.file.spell(&if is_bare { written } else { written.pointer() });
            let name = (!member.is_embedded).then(|| member.name.clone());
            rows.push(name.into_iter().chain([spelled, tag.literal(self.settings)]).collect());
        }
        self.body += &format!("{text}{}}}\n", aligned(&rows));
        Ok(())
    }

    fn constructor(&mut self, has_type_meta: bool) {
        let (name, kind, tags) = (&self.name, &self.kind, &self.subject.tags);
        let (documented, parameters, naming) = match (tags.is_resource, tags.is_cluster_scoped) {
            (false, _) => (name, "", ""),
            (true, true) => (kind, "name string", "\tb.WithName(name)\n"),
            (true, false) => (kind, "name, namespace string", "\tb.WithName(name)\n\tb.WithNamespace(namespace)\n"),
        };
        let statements = match tags.is_resource || has_type_meta {
            true => format!("\tb := &{name}{{}}\n{naming}{}\treturn b\n", self.setting_the_kind()),
            false => format!("\treturn &{name}{{}}\n"),
        };
        self.body += &format!(
            "
// {documented} constructs a declarative configuration of the {kind} type for use with
// apply.
func {kind}({parameters}) *{name} {{
{statements}}}
"
        );
    }

    fn setting_the_kind(&self) -> String {
        format!("\tb.WithKind(\"{}\")\n\tb.WithAPIVersion({:?})\n", self.kind, self.api.api_version())
    }

    fn extractors(&mut self, has_status: bool) {
        let (tags, package) = (&self.subject.tags, &self.api.root.package.import_path);
        let source_type = self.file.qualified(package, self.subject.name());
        let extract_into = self.file.qualified(MANAGED_FIELDS, "ExtractInto");
        let parser = self.file.qualified(&format!("{}/internal", self.api.base_path), "Parser");
        let schema = schema_name(&format!("{package}.{}", self.subject.name()));

        // The parameter is named after the kind, so for `Package` or `Internal` it needs another name.
        let mut it = self.kind.clone();
        if let Some(first) = it.get_mut(..1) {
            first.make_ascii_lowercase();
        }
        let is_taken = ["b", "err", "subresource", "fieldManager", "managedfields", "internal"].contains(&it.as_str());
        if is_taken || KEYWORDS.contains(&it.as_str()) {
            it += "Object";
        }

        let (name, kind, setting_the_kind) = (&self.name, &self.kind, self.setting_the_kind());
        let namespace =
            if tags.is_cluster_scoped { String::new() } else { format!("\tb.WithNamespace({it}.Namespace)\n") };
        self.body += &format!(
            r#"
// Extract{kind}From extracts the applied configuration owned by fieldManager from
// {it} for the specified subresource. Pass an empty string for subresource to extract
// the main resource. Common subresources include "status", "scale", etc.
// {it} must be a unmodified {kind} API object that was retrieved from the Kubernetes API.
// Extract{kind}From provides a way to perform a extract/modify-in-place/apply workflow.
// Note that an extracted apply configuration will contain fewer fields than what the fieldManager previously
// applied if another fieldManager has updated or force applied any of the previously applied fields.
func Extract{kind}From({it} *{source_type}, fieldManager string, subresource string) (*{name}, error) {{
	b := &{name}{{}}
	err := {extract_into}({it}, {parser}().Type("{schema}"), fieldManager, b, subresource)
	if err != nil {{
		return nil, err
	}}
	b.WithName({it}.Name)
{namespace}
{setting_the_kind}	return b, nil
}}

// Extract{kind} extracts the applied configuration owned by fieldManager from
// {it}. If no managedFields are found in {it} for fieldManager, a
// {name} is returned with only the Name, Namespace (if applicable),
// APIVersion and Kind populated. It is possible that no managed fields were found for because other
// field managers have taken ownership of all the fields previously owned by fieldManager, or because
// the fieldManager never owned fields any fields.
// {it} must be a unmodified {kind} API object that was retrieved from the Kubernetes API.
// Extract{kind} provides a way to perform a extract/modify-in-place/apply workflow.
// Note that an extracted apply configuration will contain fewer fields than what the fieldManager previously
// applied if another fieldManager has updated or force applied any of the previously applied fields.
func Extract{kind}({it} *{source_type}, fieldManager string) (*{name}, error) {{
	return Extract{kind}From({it}, fieldManager, "")
}}
"#
        );

        let mut subresources = tags.subresources.clone();
        if has_status && !tags.has_no_status {
            subresources.insert("status".to_owned());
        }
        for subresource in subresources {
            let title: String = subresource.to_lowercase().split(['-', '/']).map(capitalised).collect();
            self.body += &format!(
                "
// Extract{kind}{title} extracts the applied configuration owned by fieldManager from
// {it} for the {subresource} subresource.
func Extract{kind}{title}({it} *{source_type}, fieldManager string) (*{name}, error) {{
	return Extract{kind}From({it}, fieldManager, {subresource:?})
}}
"
            );
        }
    }

    /// The builder of a struct, if it has one. Pointers to it count as the struct.
    pub fn builder_of(&mut self, go_type: &GoType) -> Option<Written> {
        let go_type = self.without_pointers(go_type);
        let Kind::Named(named) = &go_type.kind else { return None };
        let (package, name) = (&named.declaration.package.import_path, named.declaration.name());
        let path = match *package == self.api.root.package.import_path && self.api.reached.contains(name) {
            true => self.api.builders_path(),
            false => self.settings.external.get(&named.full_name())?.clone(),
        };
        if !matches!(self.settings.program.underlying(&go_type).kind, Kind::Struct(_)) {
            return None;
        }
        let keeps_small_letter = !is_exported(name)
            && self.is_trapped(
                "will not compile: it spells this type's builder in two ways",
                &go_type.span,
                "export the type",
            );
        let name = if keeps_small_letter { name.to_owned() } else { capitalised(name) };
        Some(Written::named(&path, &format!("{name}ApplyConfiguration")))
    }

    /// Named pointers go too.
    pub fn without_pointers(&self, go_type: &GoType) -> GoType {
        let mut current = self.settings.program.unaliased(go_type);
        for _ in 0..crate::text::limits::TYPE_DEPTH.max {
            let Kind::Pointer(target) = self.settings.program.underlying(&current).kind else { break };
            current = self.settings.program.unaliased(&target);
        }
        current
    }

    /// The type that a builder has in place of this one, before any pointer that makes it optional.
    pub fn in_builder(&mut self, go_type: &GoType) -> Result<Written> {
        if let Some(builder) = self.builder_of(go_type) {
            return Ok(builder);
        }
        let go_type = self.without_pointers(go_type);
        // The items of `[]*T` stay as they are, even if `T` has a builder.
        let mut element = |element: &GoType| match self.settings.program.underlying(element).kind {
            Kind::Struct(_) => self.in_builder_or_as_it_is(element),
            _ => self.as_it_is(element),
        };
        Ok(match &go_type.kind {
            Kind::Slice(item) => Written::Slice(Box::new(element(item)?)),
            Kind::Map { key, value } => {
                let value = Box::new(element(value)?);
                Written::Map { key: Box::new(self.as_it_is(key)?), value }
            }
            _ => self.as_it_is(&go_type)?,
        })
    }

    fn in_builder_or_as_it_is(&mut self, structure: &GoType) -> Result<Written> {
        self.builder_of(structure).map_or_else(|| self.as_it_is(structure), Ok)
    }

    pub fn as_it_is(&mut self, go_type: &GoType) -> Result<Written> {
        let built_in = |name: &str| Written::named("", name);
        let go_type = self.settings.program.unaliased(go_type);
        Ok(match &go_type.kind {
            Kind::Basic("uint8") => built_in("byte"),
            Kind::Basic("int8") if self.is_trapped("takes this for an unsigned byte", &go_type.span, "use int32") => {
                built_in("byte")
            }
            Kind::Basic("rune")
                if self.is_trapped("will not compile: it cannot name this type", &go_type.span, "use int32") =>
            {
                built_in("unnameable_Unsupported")
            }
            Kind::Basic(name) => built_in(name),
            Kind::Named(named) => Written::Named {
                package: named.declaration.package.import_path.clone(),
                name: named.declaration.name().into(),
                arguments: named.arguments.iter().map(|argument| self.as_it_is(argument)).collect::<Result<_>>()?,
            },
            Kind::Pointer(target) => self.as_it_is(target)?.pointer(),
            Kind::Slice(item) => Written::Slice(Box::new(self.as_it_is(item)?)),
            Kind::Map { key, value } => {
                Written::Map { key: Box::new(self.as_it_is(key)?), value: Box::new(self.as_it_is(value)?) }
            }
            Kind::Array { length, item } if length.parse::<u64>().is_ok() => {
                Written::Array { length: length.clone(), item: Box::new(self.as_it_is(item)?) }
            }
            Kind::Struct(structure) if structure.fields().next().is_none() => built_in("struct{}"),
            Kind::Interface(_) if matches!(go_type.text(), "any" | "interface{}") => built_in("any"),
            Kind::Unresolved(error) => return Err(Diagnostic::clone(error)),
            _ => {
                let error = Diagnostic::of(code::TYPE_WITHOUT_SCHEMA, "an apply configuration cannot name this type");
                return Err(error.at(go_type.span.clone()).help("declare it as a type, or tag the field `json:\"-\"`"));
            }
        })
    }

    /// Whether to write what controller-gen writes although it is of no use. If so, this warns of the `effect`.
    pub fn is_trapped(&mut self, effect: &str, place: &Span, help: &str) -> bool {
        let warning = self.settings.broken(effect, place.clone(), help);
        if self.settings.keeps_traps && !self.diagnostics.contains(&warning) {
            self.diagnostics.report(warning);
        }
        self.settings.keeps_traps
    }
}

/// The lines of a comment that are no markers.
fn prose<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    lines.map(str::trim).filter(|line| !line.starts_with('+'))
}

fn comment_lines(lines: &[&str], indentation: &str) -> String {
    let with_slashes = |line: &String| format!("{indentation}//{}{line}\n", if line.is_empty() { "" } else { " " });
    doc_comment(lines).iter().map(with_slashes).collect()
}

/// Fields in columns. An embedded one has no name, so it parts the column of the types above from that below.
fn aligned(rows: &[Vec<String>]) -> String {
    let width =
        |rows: &[Vec<String>], column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let first_width = width(rows, 0);
    let mut text = String::new();
    for run in rows.chunk_by(|above, below| above.len() == below.len()) {
        let second_width = width(run, 1);
        for row in run {
            text += &match &row[..] {
                [name, go_type, tag] => format!("\t{name:first_width$} {go_type:second_width$} {tag}\n"),
                _ => format!("\t{:first_width$} {}\n", row[0], row[1]),
            };
        }
    }
    text
}
