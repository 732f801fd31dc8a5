//! Checks the file and turns it into overrides that are ready to apply.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::format::Body;
use super::pattern::Pattern;
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::{Source, Span};
use crate::text::yaml::{self, Entry, Keys, Kind, Spanned};
use crate::types::compat::Release;
use crate::types::lower::Depths;
use crate::types::marker::{self, Marker, Target};
use crate::types::upstream::{Catalogue, canonical_name};

#[derive(Default)]
pub struct Overrides {
    pub(super) types: FxHashMap<Text, Override>,
    /// By import path.
    pub(super) packages: FxHashMap<Text, Override>,
    pub(super) paths: Vec<PathRule>,
    pub depths: Depths,
}

pub(super) struct PathRule {
    crd: Option<Text>,
    version: Option<Text>,
    pub pattern: Pattern,
    pub body: Override,
    pin: Option<Word>,
}

/// A path that the user declares to hold an upstream type.
pub struct Pin<'a> {
    pub path: &'a SchemaPath,
    pub type_name: &'a str,
    pub span: &'a Span,
}

/// A name or text of the file, with its place.
pub(super) struct Word {
    pub text: Text,
    pub span: Span,
}

pub(super) struct Override {
    /// Its key.
    pub span: Span,
    /// The `fieldMask` key, and the names.
    pub mask: Option<(Span, Vec<Word>)>,
    pub drop_fields: Vec<Word>,
    pub fields: Vec<(Text, Override)>,
    pub item: Option<Box<Override>>,
    pub description: Option<Word>,
    pub markers: Vec<Marker>,
    /// Each keyword, and a schema that holds its value or lacks it.
    pub keywords: Vec<(Word, Schema)>,
    pub drop_rules: Vec<Word>,
    pub add_fields: Vec<(Word, Arc<Schema>)>,
    pub max_description: Option<(usize, Span)>,
}

impl Override {
    pub fn marker(&self, name: &str) -> Option<&Marker> {
        self.markers.iter().find(|marker| marker.is(name))
    }

    pub fn drops_properties(&self) -> Option<&Marker> {
        self.marker("kubebuilder:validation:DropProperties")
            .or_else(|| self.marker("kubebuilder:validation:Schemaless"))
    }
}

impl PathRule {
    pub fn applies_to(&self, crd: &str, version: &str) -> bool {
        self.crd.as_ref().is_none_or(|name| name == crd) && self.version.as_ref().is_none_or(|name| name == version)
    }
}

impl Overrides {
    /// An entry that has errors is reported and left out.
    pub fn read(path: &Path, diagnostics: &mut Diagnostics) -> Overrides {
        match Source::read(path) {
            Ok(source) => Overrides::parse(&source, diagnostics),
            Err(error) => {
                diagnostics.report(error.help("check the path of the overrides file"));
                Overrides::default()
            }
        }
    }

    pub fn parse(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Overrides {
        let mut overrides = Overrides::default();
        let documents = lost_indentation(source).map_or_else(|| yaml::read(source, Keys::Names, diagnostics), Err);
        let mut reader = Reader { source, diagnostics };
        for document in documents.map_err(|error| reader.diagnostics.report(error)).unwrap_or_default() {
            if !matches!(document.kind, Kind::Map(_)) {
                let error =
                    Diagnostic::error("the overrides must be a map from types or paths to what changes in them");
                reader.report(
                    error
                        .at(source.span(document.range()))
                        .help("start with a line such as `k8s.io/api/core/v1.PodSpec:`"),
                );
            }
            document.entries().iter().for_each(|entry| reader.entry(entry, &mut overrides));
        }
        overrides
    }

    /// Whether a type, or its package, has an override.
    pub fn has_rule_for(&self, name: &str) -> bool {
        self.types.contains_key(name)
            || name.rsplit_once('.').is_some_and(|(package, _)| self.packages.contains_key(package))
    }

    pub fn pins(&self, crd: &str, version: &str) -> Vec<Pin<'_>> {
        let rules = self.paths.iter().filter(|rule| rule.applies_to(crd, version));
        rules
            .filter_map(|rule| {
                rule.pin.as_ref().map(|pin| Pin { path: rule.pattern.steps(), type_name: &pin.text, span: &pin.span })
            })
            .collect()
    }
}

/// `corev1` and `io.k8s.api.core.v1` stand for `k8s.io/api/core/v1`, as they do before a type's name.
fn import_path(package: &str) -> &str {
    let spelled_out = |name: &'static str| {
        let (path, short) = name.rsplit_once('.')?;
        (canonical_name(&format!("{package}.{short}")) == Some(name)).then_some(path)
    };
    (package.matches('/').count() < 2)
        .then(|| Catalogue::new(None).names().find_map(spelled_out))
        .flatten()
        .unwrap_or(package)
}

/// Copied from a web page, the file may still be valid YAML, with every key at the top.
fn lost_indentation(source: &Arc<Source>) -> Option<Diagnostic> {
    let keys = ["fieldMask:", "fieldOverrides:", "allowedFields:", "additionalMarkers:"];
    let starts = memchr::memchr_iter(b'\n', source.text.as_bytes()).map(|feed| feed + 1);
    let (start, key) = starts
        .flat_map(|start| keys.map(|key| (start, key)))
        .find(|(start, key)| source.text[*start..].starts_with(key))?;
    let error = Diagnostic::error(format!("`{key}` stands under no type: the file's indentation was lost"));
    Some(
        error
            .at(source.span(start..start + key.len()))
            .help("copy the raw file again, or indent each type's keys below it"),
    )
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.report(diagnostic);
    }

    fn word(&self, spanned: &Spanned<String>) -> Word {
        Word { text: spanned.as_str().into(), span: spanned.span(self.source) }
    }

    fn words(&self, list: &[Spanned<String>]) -> Vec<Word> {
        list.iter().map(|spanned| self.word(spanned)).collect()
    }

    fn entry(&mut self, entry: &Entry, overrides: &mut Overrides) {
        let (key, span) = (entry.key.as_str(), self.source.span(entry.key_range()));
        let mut body: Body = match yaml::deserialize(&entry.value, self.source) {
            Ok(body) => body,
            Err(error) => return self.report(error),
        };
        if let Some(((crd, version), path)) = SchemaPath::scoped(key) {
            let Some(pattern) = Pattern::parse(path) else {
                let error = Diagnostic::error(format!("`{path}` is not a schema path")).at(span);
                return self
                    .report(error.help("write it like .spec.containers[*].name; `*` is any field and `**` any depth"));
            };
            let pin = body.go_type.take_if(|_| !pattern.has_wildcards()).map(|name| self.word(&name));
            let [crd, version] = [crd, version].map(|name| (!name.is_empty()).then(|| name.into()));
            return overrides.paths.push(PathRule { crd, version, pattern, pin, body: self.body(body, span) });
        }
        // A full import path needs no look at the catalogue.
        let short = Some(key).filter(|key| key.matches('/').count() < 2);
        let name = Text::from(short.and_then(canonical_name).unwrap_or(key));
        let depth = body.max_depth.take_if(|_| !key.ends_with(".*"));
        overrides.depths.extend(depth.map(|depth| (name.clone(), depth.value)));
        let body = self.body(body, span.clone());
        let replaced = match name.strip_suffix(".*") {
            Some(package) => overrides.packages.insert(import_path(package).into(), body),
            None => overrides.types.insert(name.clone(), body),
        };
        if let Some(earlier) = replaced {
            let warning = Diagnostic::warning(format!("{name} has two overrides: the last one wins")).at(span);
            self.report(warning.related(earlier.span, "this one is discarded").help("join them"));
        }
    }

    fn body(&mut self, body: Body, span: Span) -> Override {
        let Body {
            field_mask,
            drop_fields,
            field_overrides,
            item_override,
            description,
            additional_markers,
            set,
            unset,
            drop_rules,
            add_fields,
            max_desc_len,
            max_depth,
            go_type,
            allowed_fields,
            preserve_unknown_fields,
            optional,
        } = body;
        let source = self.source;
        if let Some(depth) = max_depth {
            self.report(
                Diagnostic::error("`maxDepth` belongs to a type")
                    .at(depth.span(source))
                    .help("put it directly under the recursive type's name"),
            );
        }
        if let Some(name) = go_type {
            self.report(
                Diagnostic::error("`goType` belongs to a path without wildcards")
                    .at(name.span(source))
                    .help("put it directly under such a path"),
            );
        }
        let dialect = [(preserve_unknown_fields, "kubebuilder:pruning:PreserveUnknownFields"), (optional, "optional")];
        let implied = dialect.into_iter().filter_map(|(flag, name)| {
            flag.filter(|flag| flag.value).map(|flag| Word { text: name.into(), span: flag.span(source) })
        });
        let mut markers: Vec<Marker> =
            self.words(&additional_markers).into_iter().chain(implied).filter_map(|word| self.marker(word)).collect();
        marker::sort(&mut markers);
        let mask: Vec<Word> = self.words(&field_mask).into_iter().chain(self.words(&allowed_fields)).collect();
        let changes = set.0.into_iter().chain(unset.0.into_iter().map(|name| (name, Value::Null)));
        Override {
            mask: mask.first().map(|first| self.key_above(&first.span)).map(|key| (key, mask)),
            drop_fields: self.words(&drop_fields),
            fields: field_overrides
                .0
                .into_iter()
                .map(|(name, body)| (name.as_str().into(), self.body(body, name.span(source))))
                .collect(),
            item: item_override.map(|item| Box::new(self.body(*item.value, source.span(item.range)))),
            description: description.map(|text| self.word(&text)),
            markers,
            keywords: changes.filter_map(|(name, value)| self.keyword(self.word(&name), value)).collect(),
            drop_rules: self.words(&drop_rules),
            add_fields: add_fields
                .0
                .into_iter()
                .filter_map(|(name, schema)| self.added(self.word(&name), &Value::Object(schema)))
                .collect(),
            max_description: max_desc_len.map(|length| (length.value, length.span(source))),
            span,
        }
    }

    /// The mask's own key says more about a hidden field than the first name that it keeps.
    fn key_above(&self, first: &Span) -> Span {
        let before = &self.source.text[..first.start as usize];
        let keys =
            ["fieldMask", "allowedFields"].into_iter().filter_map(|key| before.rfind(key).map(|at| at..at + key.len()));
        keys.max_by_key(|range| range.start).map_or_else(|| first.clone(), |range| self.source.span(range))
    }

    fn marker(&mut self, word: Word) -> Option<Marker> {
        let text = word.text.trim_start_matches("//").trim().trim_start_matches('+');
        match marker::parse(text, Target::Override, Release::DEFAULT, || word.span.clone()) {
            Some(Ok(marker)) if marker.is("k8s:enum") || marker.is("kubebuilder:skipversion") => {
                self.report(marker.fault("works only in Go source"));
            }
            Some(Ok(marker)) => return Some(marker),
            Some(Err(error)) => self.report(error),
            None => {
                let warning = marker::explain_unknown(text, Some(Target::Override), Release::DEFAULT);
                self.diagnostics.report_all(warning.map(|warning| warning.at(word.span)));
            }
        }
        None
    }

    fn keyword(&mut self, name: Word, value: Value) -> Option<(Word, Schema)> {
        if !Schema::KEYWORDS.contains(&name.text.as_str()) {
            let error = Diagnostic::error(format!("unknown schema keyword `{}`", name.text)).at(name.span);
            self.report(
                error
                    .help(format!("use one of: {}", Schema::KEYWORDS.join(", ")))
                    .suggest(&name.text, Schema::KEYWORDS.iter().copied()),
            );
            return None;
        }
        let schema = self.schema(&name, &json!({ name.text.as_str(): value }))?;
        Some((name, schema))
    }

    fn added(&mut self, name: Word, value: &Value) -> Option<(Word, Arc<Schema>)> {
        self.schema(&name, value).map(|schema| (name, Arc::new(schema)))
    }

    fn schema(&mut self, name: &Word, value: &Value) -> Option<Schema> {
        let mut schema = Schema::from_value(value)?;
        match place(&mut schema, &name.span) {
            Ok(()) => return Some(schema),
            Err(keyword) if Schema::KEYWORDS.contains(&keyword.as_str()) => self.report(
                Diagnostic::error(format!("the value of `{keyword}` has the wrong form"))
                    .at(name.span.clone())
                    .help("write it as it would stand in a CRD"),
            ),
            Err(keyword) => self.report(
                Diagnostic::error(format!("unknown schema keyword `{keyword}`"))
                    .at(name.span.clone())
                    .suggest(&keyword, Schema::KEYWORDS.iter().copied()),
            ),
        }
        None
    }
}

/// Traces a schema to the line that gave it. `Err` names a keyword that was not understood.
fn place(schema: &mut Schema, span: &Span) -> Result<(), Text> {
    schema.origin.place.0 = Some(span.clone());
    schema.validations.iter_mut().for_each(|rule| rule.place.0 = Some(span.clone()));
    if let Some((keyword, _)) = schema.other.first() {
        return Err(keyword.clone());
    }
    schema.subschemas_mut().try_for_each(|inner| place(Arc::make_mut(inner), span))
}
