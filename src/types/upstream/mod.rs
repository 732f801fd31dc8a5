//! The built-in Kubernetes types: facts from a generated catalogue, descriptions from k8s-openapi.

mod descriptions;
mod facts;
#[cfg(test)]
mod generate;
mod outline;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crd::Kubernetes;
use crate::crd::OBJECT_META;
use crate::crd::schema::{Schema, Type};
use crate::types::model::{Field, Model, Node, Shape, TypeId};
pub use descriptions::is_in_openapi;
use facts::{CatalogueType, Fact};
pub use outline::{Outline, Outlines};

/// The import path and name of a type that some built-in version has, however it is spelled:
/// `k8s.io/api/core/v1.PodSpec`, `io.k8s.api.core.v1.PodSpec`, `core/v1.PodSpec` or `corev1.PodSpec`.
pub fn canonical_name(name: &str) -> Option<&'static str> {
    if let Some(entry) = facts::find(name) {
        return Some(entry.name);
    }
    let (written, short_name) = name.rsplit_once('.')?;
    let mut namesakes = facts::entries().iter().filter(|entry| entry.short_name() == short_name);
    namesakes.find(|entry| is_spelling_of(written, entry.package())).map(|entry| entry.name)
}

/// Whether `written` is one of the short ways in which people name the package with this import path.
fn is_spelling_of(written: &str, package: &str) -> bool {
    let mut parts = package.rsplit('/');
    let last = parts.next().unwrap_or_default();
    let parent = parts.next().unwrap_or_default();
    // Go code imports core/v1 as `corev1`, and api/resource as `resource`.
    let go_alias = if last.starts_with('v') { format!("{parent}{last}") } else { last.to_owned() };
    written == go_alias || written == format!("{parent}/{last}") || written == openapi_package(package)
}

/// By canonical name. `None` if this version has no such type.
pub fn schema_in(name: &str, version: Kubernetes) -> Option<&'static Schema> {
    Outlines::of(Some(version)).schema_of(name)
}

/// A canonical name with only the end of its import path: `core/v1.PodSpec`.
pub fn brief_name(name: &str) -> &str {
    name.rmatch_indices('/').nth(1).map_or(name, |(slash, _)| &name[slash + 1..])
}

fn openapi_package(import_path: &str) -> String {
    import_path.replacen("k8s.io", "io.k8s", 1).replace('/', ".")
}

/// Adds upstream types to one model, each once.
pub struct Catalogue {
    version: Option<Kubernetes>,
    added: FxHashMap<&'static str, TypeId>,
}

impl Catalogue {
    /// With `None`, every type has the fields of all versions.
    pub fn new(version: impl Into<Option<Kubernetes>>) -> Catalogue {
        Catalogue { version: version.into(), added: FxHashMap::default() }
    }

    /// The canonical names of this version's types, sorted.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let version = self.version;
        facts::entries().iter().filter(move |entry| entry.exists_in(version)).map(|entry| entry.name)
    }

    /// Adds a type and all that it needs. `None` if this version has no such type.
    pub fn add(&mut self, model: &mut Model, name: &str) -> Option<TypeId> {
        self.entry(model, facts::find(canonical_name(name)?)?)
    }

    fn entry(&mut self, model: &mut Model, entry: &'static CatalogueType) -> Option<TypeId> {
        if let Some(id) = self.added.get(entry.name) {
            return Some(*id);
        }
        let definition = entry.definition(self.version)?;
        let id = model.declare(entry.name);
        // The type is known before its fields are added, since they may lead back to it.
        self.added.insert(entry.name, id);
        let mut node = self.node(model, entry, &definition)?;
        if let Shape::Struct(_) = node.shape {
            self.add_fields(model, entry, &mut node)?;
        }
        model.define(id, node);
        Some(id)
    }

    fn add_fields(&mut self, model: &mut Model, entry: &'static CatalogueType, node: &mut Node) -> Option<()> {
        // controller-gen writes its few fields of ObjectMeta without descriptions.
        let mut descriptions = if entry.name == OBJECT_META { FxHashMap::default() } else { descriptions::of(entry) };
        node.keywords.description = descriptions.remove(descriptions::OWN);
        let facts = entry.fields(self.version);
        let mut fields = Vec::with_capacity(facts.len());
        for fact in facts {
            let mut field = self.node(model, entry, &fact)?;
            if let Some(name) = fact.json_name {
                field.keywords.description = descriptions.remove(name);
                if fact.required {
                    node.keywords.required.push(name.into());
                }
            }
            fields.push(Field { go_name: fact.go_name.into(), json_name: fact.json_name.map(Into::into), node: field });
        }
        node.keywords.required.sort();
        node.shape = Shape::Struct(fields);
        Some(())
    }

    fn node(&mut self, model: &mut Model, owner: &CatalogueType, fact: &Fact) -> Option<Node> {
        let keywords = match fact.keywords {
            "" => Schema::default(),
            json => Schema::from_value(&serde_json::from_str(json).ok()?)?,
        };
        self.shaped(model, owner, fact.form, keywords)
    }

    /// The node of a type expression, such as `[]Container` or `integer:int32`.
    fn shaped(&mut self, model: &mut Model, owner: &CatalogueType, form: &str, mut keywords: Schema) -> Option<Node> {
        // The keywords of a list's items and of a map's values both stand under `items`.
        let mut element = |form| {
            let keywords = keywords.items.take().map(Arc::unwrap_or_clone).unwrap_or_default();
            self.shaped(model, owner, form, keywords).map(Box::new)
        };
        let (json_type, format) = form.split_once(':').map_or((form, None), |(name, format)| (name, Some(format)));
        let (kind, shape) = if let Some(items) = form.strip_prefix("[]") {
            (Some(Type::Array), Shape::List(element(items)?))
        } else if let Some(values) = form.strip_prefix("map[string]") {
            (Some(Type::Object), Shape::Map(element(values)?))
        } else if form == "struct" {
            (Some(Type::Object), Shape::Struct(Vec::new()))
        } else if form == "any" || Type::parse(json_type).is_some() {
            keywords.format = format.map(Into::into);
            (Type::parse(json_type), Shape::Leaf)
        } else {
            (None, Shape::Named(self.entry(model, owner.resolve(form)?)?))
        };
        keywords.kind = keywords.kind.or(kind);
        Some(Node { keywords, shape })
    }
}
