//! Reads the overrides file and checks it. An entry that has errors is reported and left out.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::config::{DescriptionLimit, KEEP_UNKNOWN, KeywordChange, Mask, Override, Overrides, PathRule, Word};
use super::format::Body;
use crate::crd::schema::PathPattern;
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, Span};
use crate::text::yaml::{self, Entries, Entry, Keys, Kind, Spanned};
use crate::types::compat::Release;
use crate::types::marker::{self, Marker, Target};
use crate::types::upstream::{Catalogue, canonical_name};

impl Overrides {
    pub fn parse(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Overrides {
        let documents = check_indentation(source).and_then(|()| yaml::read(source, Keys::Names, diagnostics));
        let documents = diagnostics.report_err(documents).unwrap_or_default();
        let mut reader = Reader { source, diagnostics, overrides: Overrides::default() };
        for document in &documents {
            if !matches!(document.kind, Kind::Map(_)) {
                let error =
                    Diagnostic::error("the overrides must be a map from types or paths to what changes in them")
                        .at(source.span(document.range()))
                        .help("start with a line such as `k8s.io/api/core/v1.PodSpec:`");
                reader.diagnostics.report(error);
            }
            for entry in document.entries() {
                let result = reader.entry(entry);
                reader.diagnostics.report_err(result);
            }
        }
        reader.overrides
    }
}

/// A file that was copied from a web page may have lost its indentation and still be valid YAML, with every
/// key at the top.
fn check_indentation(source: &Arc<Source>) -> Result<()> {
    const INNER_KEYS: [&str; 4] = ["fieldMask:", "fieldOverrides:", "allowedFields:", "additionalMarkers:"];
    for feed in memchr::memchr_iter(b'\n', source.text.as_bytes()) {
        let start = feed + 1;
        if let Some(key) = INNER_KEYS.iter().find(|key| source.text[start..].starts_with(*key)) {
            return Err(Diagnostic::error(format!("`{key}` stands under no type: the file's indentation was lost"))
                .at(source.span(start..start + key.len()))
                .help("copy the raw file again, or indent each type's keys below it"));
        }
    }
    Ok(())
}

/// Whether a name may be short for an upstream one, as `corev1` and `core/v1` are. Any other needs no look at
/// the catalogue, which takes time to load.
fn may_be_short(name: &str) -> bool {
    name.matches('/').count() < 2
}

fn full_type_name(name: &str) -> &str {
    if may_be_short(name) { canonical_name(name).unwrap_or(name) } else { name }
}

/// `corev1` and `io.k8s.api.core.v1` stand for `k8s.io/api/core/v1`, as they do before a type's name.
fn full_import_path(package: &str) -> &str {
    if may_be_short(package) {
        for type_name in Catalogue::new(None).names() {
            if let Some((import_path, short_name)) = type_name.rsplit_once('.')
                && canonical_name(&format!("{package}.{short_name}")) == Some(type_name)
            {
                return import_path;
            }
        }
    }
    package
}

fn if_given(name: &str) -> Option<Text> {
    if name.is_empty() { None } else { Some(name.into()) }
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    diagnostics: &'a mut Diagnostics,
    overrides: Overrides,
}

impl Reader<'_> {
    fn word(&self, spanned: &Spanned<String>) -> Word {
        Word { text: spanned.as_str().into(), span: spanned.span(self.source) }
    }

    fn words<'w>(&self, list: impl IntoIterator<Item = &'w Spanned<String>>) -> Vec<Word> {
        list.into_iter().map(|spanned| self.word(spanned)).collect()
    }

    /// One key at the top of the file, which names a path, a package or a type.
    fn entry(&mut self, entry: &Entry) -> Result<()> {
        let span = self.source.span(entry.key_range());
        let mut body: Body = yaml::deserialize(&entry.value, self.source)?;
        let Some(((crd, version), path)) = SchemaPath::scoped(&entry.key) else {
            match entry.key.split_once(':') {
                Some((scope, name)) => self.type_in_one_crd(scope, name, body, span),
                None => self.type_or_package(full_type_name(&entry.key), body, span),
            }
            return Ok(());
        };
        let Some(pattern) = PathPattern::parse(path) else {
            return Err(Diagnostic::error(format!("`{path}` is not a schema path"))
                .at(span)
                .help("write it like .spec.containers[*].name; `*` is any field and `**` any depth"));
        };
        let pinned_type = if pattern.only_path().is_some() { body.go_type.take() } else { None };
        let rule = PathRule {
            crd: if_given(crd),
            version: if_given(version),
            pattern,
            only_type: None,
            pinned_type: pinned_type.map(|name| self.word(&name)),
            body: self.body(body, span),
        };
        self.overrides.paths.push(rule);
        Ok(())
    }

    /// `scope` is `CRD` or `CRD/VERSION`. Such a rule adds to the type's own, as a rule for a path does.
    fn type_in_one_crd(&mut self, scope: &str, name: &str, body: Body, span: Span) {
        let (crd, version) = scope.split_once('/').unwrap_or((scope, ""));
        let only_type = match name.strip_suffix(".*") {
            Some(package) => format!("{}.*", full_import_path(package)).into(),
            None => full_type_name(name).into(),
        };
        let rule = PathRule {
            crd: if_given(crd),
            version: if_given(version),
            pattern: PathPattern::everywhere(),
            only_type: Some(only_type),
            pinned_type: None,
            body: self.body(body, span),
        };
        self.overrides.paths.push(rule);
    }

    fn type_or_package(&mut self, name: &str, mut body: Body, span: Span) {
        let package = name.strip_suffix(".*");
        if package.is_none()
            && let Some(depth) = body.max_depth.take()
        {
            self.overrides.depths.insert(name.into(), depth.value);
        }
        let rule = self.body(body, span.clone());
        let replaced = match package {
            Some(package) => self.overrides.packages.insert(full_import_path(package).into(), rule),
            None => self.overrides.types.insert(name.into(), rule),
        };
        if let Some(earlier) = replaced {
            let warning =
                Diagnostic::of(code::DUPLICATE_OVERRIDE, format!("{name} has two overrides: the last one wins"));
            self.diagnostics.report(warning.at(span).related(earlier.span, "this one is discarded").help("join them"));
        }
    }

    /// Where `maxDepth` or `goType` is in its place, the caller has taken it out of `body`.
    fn body(&mut self, body: Body, span: Span) -> Override {
        let source = self.source;
        if let Some(depth) = &body.max_depth {
            let error = Diagnostic::error("`maxDepth` belongs to a type").at(depth.span(source));
            self.diagnostics.report(error.help("put it directly under the recursive type's name"));
        }
        if let Some(name) = &body.go_type {
            let error = Diagnostic::error("`goType` belongs to a path without wildcards").at(name.span(source));
            self.diagnostics.report(error.help("put it directly under such a path"));
        }
        let markers = self.markers(&body);
        let mask = self.mask(&body);
        let mut fields = Vec::new();
        for (name, inner) in body.field_overrides.0 {
            fields.push((name.as_str().into(), self.body(inner, name.span(source))));
        }
        Override {
            span,
            mask,
            markers,
            fields,
            item: body.item_override.map(|item| Box::new(self.body(*item.value, source.span(item.range)))),
            drop_fields: self.words(body.drop_fields.iter()),
            forbid_fields: self.words(body.forbid_fields.iter()),
            description: body.description.map(|text| self.word(&text)),
            keywords: self.keyword_changes(body.set, &body.unset),
            drop_rules: self.words(body.drop_rules.iter()),
            add_fields: self.added_fields(body.add_fields),
            max_description: body
                .max_desc_len
                .map(|length| DescriptionLimit { bytes: length.value, span: length.span(source) }),
        }
    }

    /// `None` if it lists no field, as an empty mask keeps all.
    fn mask(&self, body: &Body) -> Option<Mask> {
        let kept = self.words(body.field_mask.iter().chain(body.allowed_fields.iter()));
        let first = &kept.first()?.span;
        // Keys have no places once they are deserialised, so look for the nearest one above the first name.
        let before = &self.source.text[..first.start as usize];
        let find = |key: &str| before.rfind(key).map(|start| start..start + key.len());
        let nearest = ["fieldMask", "allowedFields"].into_iter().filter_map(find).max_by_key(|range| range.start);
        let key = nearest.map_or_else(|| first.clone(), |range| self.source.span(range));
        Some(Mask { key, kept })
    }

    /// In the order in which they take effect.
    fn markers(&mut self, body: &Body) -> Vec<Marker> {
        let mut words = self.words(body.additional_markers.iter());
        let flags_of_2021 = [(&body.preserve_unknown_fields, KEEP_UNKNOWN), (&body.optional, "optional")];
        for (flag, marker) in flags_of_2021 {
            if let Some(flag) = flag
                && flag.value
            {
                words.push(Word { text: marker.into(), span: flag.span(self.source) });
            }
        }
        let mut markers = Vec::new();
        for word in words {
            markers.extend(self.marker(word));
        }
        marker::sort(&mut markers);
        markers
    }

    fn marker(&mut self, word: Word) -> Option<Marker> {
        // People paste markers from Go source, with the slashes and the plus.
        let text = word.text.trim_start_matches("//").trim().trim_start_matches('+');
        let Some(parsed) = marker::parse(text, Target::Override, Release::NEWEST, || word.span.clone()) else {
            let warning = marker::explain_unknown(text, Some(Target::Override), Release::NEWEST)?;
            self.diagnostics.report(warning.at(word.span));
            return None;
        };
        let marker = self.diagnostics.report_err(parsed)?;
        if marker.is("k8s:enum") || marker.is("kubebuilder:skipversion") {
            self.diagnostics.report(marker.fault("works only in Go source"));
            return None;
        }
        Some(marker)
    }

    fn keyword_changes(&mut self, set: Entries<Value>, unset: &[Spanned<String>]) -> Vec<KeywordChange> {
        let mut changes = Vec::new();
        for (name, value) in set.0 {
            changes.extend(self.diagnostics.report_err(keyword_change(self.word(&name), value)));
        }
        for name in unset {
            changes.extend(self.diagnostics.report_err(keyword_change(self.word(name), Value::Null)));
        }
        changes
    }

    fn added_fields(&mut self, fields: Entries<Map<String, Value>>) -> Vec<(Text, Arc<Schema>)> {
        let mut added = Vec::new();
        for (name, keywords) in fields.0 {
            let schema = schema_at(&Value::Object(keywords), &name.span(self.source));
            if let Some(schema) = self.diagnostics.report_err(schema) {
                added.push((name.as_str().into(), Arc::new(schema)));
            }
        }
        added
    }
}

/// A null `value` removes the keyword.
fn keyword_change(name: Word, value: Value) -> Result<KeywordChange> {
    if !Schema::KEYWORDS.contains(&name.text.as_str()) {
        return Err(Diagnostic::error(format!("unknown schema keyword `{}`", name.text))
            .at(name.span)
            .help(format!("use one of: {}", Schema::KEYWORDS.join(", ")))
            .suggest(&name.text, Schema::KEYWORDS.iter().copied()));
    }
    let holder = schema_at(&json!({ name.text.as_str(): value }), &name.span)?;
    Ok(KeywordChange { name, holder })
}

/// The schema that a map of keywords gives, with all of it traced to the line at `span`.
fn schema_at(keywords: &Value, span: &Span) -> Result<Schema> {
    let mut schema = Schema::from_value(keywords).unwrap_or_default();
    check_and_place(&mut schema, span)?;
    Ok(schema)
}

fn check_and_place(schema: &mut Schema, span: &Span) -> Result<()> {
    if let Some((keyword, _)) = schema.other.first() {
        let error = if Schema::KEYWORDS.contains(&keyword.as_str()) {
            Diagnostic::error(format!("the value of `{keyword}` has the wrong form"))
                .help("write it as it would stand in a CRD")
        } else {
            Diagnostic::error(format!("unknown schema keyword `{keyword}`"))
                .suggest(keyword, Schema::KEYWORDS.iter().copied())
        };
        return Err(error.at(span.clone()));
    }
    schema.origin.place.0 = Some(span.clone());
    for rule in &mut schema.validations {
        rule.place.0 = Some(span.clone());
    }
    for inner in schema.subschemas_mut() {
        check_and_place(Arc::make_mut(inner), span)?;
    }
    Ok(())
}
