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
    /// The indices of the types that have a property, and whether it is one of their `lasting` ones.
    by_property: FxHashMap<&'static str, Vec<(usize, bool)>>,
    workshop: Mutex<(Catalogue, Model, Lowerer<'static>)>,
}

pub struct Outline {
    pub name: &'static str,
    /// How many of its properties it has had in every version.
    pub lasting: usize,
    /// Whether upstream inlines it somewhere and never gives it a property of its own.
    pub only_inlined: bool,
    schema: OnceLock<Schema>,
}

impl Outlines {
    pub fn of(version: Option<Kubernetes>) -> &'static Outlines {
        static BY_VERSION: [OnceLock<Outlines>; MODULES.len() + 1] = [const { OnceLock::new() }; MODULES.len() + 1];
        let slot = Kubernetes::all().position(|known| Some(known) == version).unwrap_or(MODULES.len());
        BY_VERSION[slot].get_or_init(|| Outlines::new(version))
    }

    fn new(version: Option<Kubernetes>) -> Outlines {
        static NO_DEPTHS: LazyLock<Depths> = LazyLock::new(Depths::default);
        let lowerer = Lowerer::new(Conflicts::Like(Release::DEFAULT), &NO_DEPTHS);
        let workshop = Mutex::new((Catalogue::new(version), Model::default(), lowerer));
        let mut outlines = Outlines { types: Vec::new(), by_property: FxHashMap::default(), workshop };
        let mut uses = FxHashSet::default();
        let entries = || facts::entries().iter().filter(|entry| entry.definition(version).is_some());
        for entry in entries() {
            let lasting = outlines.index(entry, version, &mut uses);
            outlines.types.push(Outline { name: entry.name, lasting, only_inlined: false, schema: OnceLock::new() });
        }
        for (outline, entry) in outlines.types.iter_mut().zip(entries()) {
            let is_used = |inlined| uses.contains(&(entry.short_name(), inlined));
            outline.only_inlined = is_used(true) && !is_used(false);
        }
        outlines
    }

    /// Files the properties of `entry` under the next type, and counts the lasting ones. `uses`
    /// learns the short name of each field's type, and whether it is inlined.
    fn index(&mut self, entry: &Entry, version: Option<Kubernetes>, uses: &mut FxHashSet<(&str, bool)>) -> usize {
        let mut lasting = 0;
        for fact in entry.fields(version) {
            uses.insert((fact.form.rsplit(['.', ']']).next().unwrap_or_default(), fact.json_name.is_none()));
            lasting += match fact.json_name {
                Some(name) => {
                    self.by_property.entry(name).or_default().push((self.types.len(), fact.lasting));
                    usize::from(fact.lasting)
                }
                None => entry.resolve(fact.form).map_or(0, |inlined| self.index(inlined, version, uses)),
            };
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
        let mut hits: Vec<(usize, bool)> =
            names.filter_map(|name| self.by_property.get(name)).flatten().copied().collect();
        hits.sort_unstable();
        let count = |hits: &[(usize, bool)]| {
            (&self.types[hits[0].0], hits.len(), hits.iter().filter(|(_, is_lasting)| *is_lasting).count())
        };
        hits.chunk_by(|left, right| left.0 == right.0).map(count).collect()
    }

    /// Every node of the schema carries its type in `origin.named`.
    pub fn schema<'a>(&self, outline: &'a Outline) -> &'a Schema {
        outline.schema.get_or_init(|| {
            let (catalogue, model, lowerer) = &mut *self.workshop.lock().unwrap_or_else(PoisonError::into_inner);
            catalogue.add(model, outline.name).and_then(|id| lowerer.root(model, id).ok()).unwrap_or_default()
        })
    }
}
