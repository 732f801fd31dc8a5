//! The upstream types as schemas, found by name or by the names of their properties.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Catalogue;
use super::facts::{self, Entry};
use crate::crd::schema::Schema;
use crate::crd::{Kubernetes, MODULES};
use crate::types::compat::Release;
use crate::types::lower::{Conflicts, Depths, Lowerer};
use crate::types::model::Model;

/// All the types of one version, or of every version at once. Each is lowered on first use.
pub struct Outlines {
    /// Sorted by name.
    types: Vec<Outline>,
    by_property: FxHashMap<&'static str, Vec<Holder>>,
    lowering: Mutex<Lowering>,
}

/// A type that has some property.
#[derive(Clone, Copy)]
struct Holder {
    /// An index into `Outlines::types`.
    outline: usize,
    /// It has had the property in every version.
    is_lasting: bool,
}

/// What lowering needs to keep, so that the types share their common parts.
struct Lowering {
    catalogue: Catalogue,
    model: Model,
    lowerer: Lowerer<'static>,
}

/// The short names of the types that fields have.
#[derive(Default)]
struct Uses {
    inlined: FxHashSet<&'static str>,
    as_property: FxHashSet<&'static str>,
}

pub struct Outline {
    pub name: &'static str,
    /// How many of its properties it has had in every version.
    pub lasting: usize,
    /// Whether upstream inlines it somewhere and never gives it a property of its own.
    pub only_inlined: bool,
    /// Boxed, since most types are never lowered and a schema is large.
    schema: OnceLock<Box<Schema>>,
}

impl Outlines {
    pub fn of(version: Option<Kubernetes>) -> &'static Outlines {
        // The last slot is for all versions at once.
        static BY_VERSION: [OnceLock<Outlines>; MODULES.len() + 1] = [const { OnceLock::new() }; MODULES.len() + 1];
        let slot = Kubernetes::all().position(|known| Some(known) == version).unwrap_or(MODULES.len());
        BY_VERSION[slot].get_or_init(|| Outlines::new(version))
    }

    fn new(version: Option<Kubernetes>) -> Outlines {
        static NO_DEPTHS: LazyLock<Depths> = LazyLock::new(Depths::default);
        let lowerer = Lowerer::new(Conflicts::Like(Release::DEFAULT), &NO_DEPTHS);
        let lowering = Mutex::new(Lowering { catalogue: Catalogue::new(version), model: Model::default(), lowerer });
        let mut outlines = Outlines { types: Vec::new(), by_property: FxHashMap::default(), lowering };
        let mut uses = Uses::default();
        let entries: Vec<&Entry> = facts::entries().iter().filter(|entry| entry.exists_in(version)).collect();
        for entry in &entries {
            let lasting = outlines.index(entry, version, &mut uses);
            outlines.types.push(Outline { name: entry.name, lasting, only_inlined: false, schema: OnceLock::new() });
        }
        for (outline, entry) in outlines.types.iter_mut().zip(entries) {
            let name = entry.short_name();
            outline.only_inlined = uses.inlined.contains(name) && !uses.as_property.contains(name);
        }
        outlines
    }

    /// Files the properties of `entry` under the type that is added next, and counts the lasting ones.
    fn index(&mut self, entry: &Entry, version: Option<Kubernetes>, uses: &mut Uses) -> usize {
        let mut lasting = 0;
        for fact in entry.fields(version) {
            let type_name = fact.form.rsplit(['.', ']']).next().unwrap_or_default();
            if let Some(name) = fact.json_name {
                uses.as_property.insert(type_name);
                let holder = Holder { outline: self.types.len(), is_lasting: fact.lasting };
                self.by_property.entry(name).or_default().push(holder);
                if fact.lasting {
                    lasting += 1;
                }
            } else {
                uses.inlined.insert(type_name);
                if let Some(inlined) = entry.resolve(fact.form) {
                    lasting += self.index(inlined, version, uses);
                }
            }
        }
        lasting
    }

    pub fn all(&self) -> &[Outline] {
        &self.types
    }

    /// By canonical name.
    pub fn find(&self, name: &str) -> Option<&Outline> {
        self.types.binary_search_by_key(&name, |outline| outline.name).ok().map(|index| &self.types[index])
    }

    /// The types that have some of these properties: how many, and how many of those are lasting.
    pub fn sharing<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<(&Outline, usize, usize)> {
        let mut holders: Vec<Holder> = names.filter_map(|name| self.by_property.get(name)).flatten().copied().collect();
        holders.sort_unstable_by_key(|holder| holder.outline);
        let mut overlaps = Vec::new();
        for of_one_type in holders.chunk_by(|left, right| left.outline == right.outline) {
            let lasting = of_one_type.iter().filter(|holder| holder.is_lasting).count();
            overlaps.push((&self.types[of_one_type[0].outline], of_one_type.len(), lasting));
        }
        overlaps
    }

    /// Every node of the schema carries its type in `origin.named`.
    pub fn schema<'a>(&self, outline: &'a Outline) -> &'a Schema {
        outline.schema.get_or_init(|| {
            let Lowering { catalogue, model, lowerer } =
                &mut *self.lowering.lock().unwrap_or_else(PoisonError::into_inner);
            let schema = catalogue.add(model, outline.name).and_then(|id| lowerer.root(model, id).ok());
            Box::new(schema.unwrap_or_default())
        })
    }
}
