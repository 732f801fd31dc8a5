//! The upstream types as schemas, found by name or by the names of their properties.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Catalogue;
use super::facts::{self, CatalogueType};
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
    /// The property's type expression, and the struct in whose lines that stands.
    form: &'static str,
    declared_in: &'static CatalogueType,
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
        let lowerer = Lowerer::new(Conflicts::Like(Release::OF_BUILT_IN_TYPES), &NO_DEPTHS);
        let lowering = Mutex::new(Lowering { catalogue: Catalogue::new(version), model: Model::default(), lowerer });
        let mut outlines = Outlines { types: Vec::new(), by_property: FxHashMap::default(), lowering };
        let mut uses = Uses::default();
        let entries: Vec<&CatalogueType> = facts::entries().iter().filter(|entry| entry.exists_in(version)).collect();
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
    fn index(&mut self, entry: &'static CatalogueType, version: Option<Kubernetes>, uses: &mut Uses) -> usize {
        let mut lasting = 0;
        for fact in entry.fields(version) {
            let type_name = fact.form.rsplit(['.', ']']).next().unwrap_or_default();
            if let Some(name) = fact.json_name {
                uses.as_property.insert(type_name);
                let holder =
                    Holder { outline: self.types.len(), is_lasting: fact.lasting, form: fact.form, declared_in: entry };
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

    /// By canonical name.
    pub fn schema_of(&self, name: &str) -> Option<&Schema> {
        self.find(name).map(|outline| self.schema(outline))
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

    /// Tells without building the type's schema, as `struct_at` does.
    pub fn has_property(&self, outline: &Outline, name: &str) -> bool {
        self.holder(outline, name).is_some()
    }

    pub fn has_lasting_property(&self, outline: &Outline, name: &str) -> bool {
        self.holder(outline, name).is_some_and(|holder| holder.is_lasting)
    }

    /// The type of a property, if that is a struct with properties of its own.
    pub fn struct_at(&self, outline: &Outline, name: &str) -> Option<&Outline> {
        let holder = self.holder(outline, name)?;
        self.find(holder.declared_in.resolve(holder.form)?.name).filter(|found| found.lasting > 0)
    }

    fn holder(&self, outline: &Outline, name: &str) -> Option<&Holder> {
        // The holders were filed in the order of the types.
        let holders = self.by_property.get(name)?;
        let found = holders.binary_search_by_key(&outline.name, |holder| self.types[holder.outline].name);
        found.ok().map(|index| &holders[index])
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crd::OBJECT_META;

    /// Recognition rules types out by these answers, so they must be those of the schemas.
    #[test]
    fn the_index_agrees_with_the_schemas() {
        for version in Kubernetes::all().map(Some).chain([None]) {
            let outlines = Outlines::of(version);
            let mut structs = 0;
            for outline in outlines.all() {
                for (name, property) in &outlines.schema(outline).properties {
                    let Some(inner) = outlines.struct_at(outline, name).filter(|inner| inner.name != OBJECT_META)
                    else {
                        continue;
                    };
                    let is_indexed = property.properties.keys().all(|field| outlines.has_property(inner, field));
                    assert!(is_indexed && !property.properties.is_empty(), "{name} of {}", outline.name);
                    structs += 1;
                }
            }
            assert!(structs > 0);
        }
    }
}
