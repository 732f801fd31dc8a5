//! CRDs on their way from a source to a file.

use std::sync::Arc;

use crate::crd::Crd;
use crate::files::input::InputFile;
use crate::files::manifest::{Manifest, Rewrite};
use crate::types::recognise::Sighting;

/// The CRDs that share a file in a folder output.
pub struct Unit {
    pub crds: Vec<Crd>,
    pub form: Form,
}

pub enum Form {
    /// One CRD in a file of its own, which starts with this text. `None` is crdforge's own mark.
    New {
        header: Option<String>,
    },
    Edit(Box<Edit>),
}

/// The manifest that a unit's CRDs are an edit of.
pub struct Edit {
    pub file: InputFile,
    pub manifest: Manifest,
    pub rewrite: Rewrite,
    /// The upstream types that were recognised, by CRD and then by version.
    pub sightings: Vec<Vec<Vec<Sighting>>>,
}

impl Unit {
    pub fn new(crd: Crd, header: Option<String>) -> Unit {
        Unit { crds: vec![crd], form: Form::New { header } }
    }

    /// Changes its CRDs, and says whether it still has a reason to be written.
    pub fn is_left_after(&mut self, change: impl FnOnce(&mut Vec<Crd>)) -> bool {
        let had_crds = !self.crds.is_empty();
        change(&mut self.crds);
        !(had_crds && self.crds.is_empty())
    }

    pub fn edit(&self) -> Option<&Edit> {
        match &self.form {
            Form::Edit(edit) => Some(edit),
            Form::New { .. } => None,
        }
    }

    /// The form in which `crd` was read, if it was read from a manifest.
    pub fn original_of(&self, crd: &Crd) -> Option<&Crd> {
        self.edit()?.manifest.crds.iter().find(|original| original.name() == crd.name())
    }

    /// The same, if the faults that it had there are not this run's doing.
    pub fn excused_form_of(&self, crd: &Crd) -> Option<&Crd> {
        let edit = self.edit()?;
        let is_excused = edit.rewrite == Rewrite::ChangedLines || edit.manifest.is_template();
        if is_excused { self.original_of(crd) } else { None }
    }

    /// Whether `crd` still has the very schemas that it was read with.
    pub fn has_left_alone(&self, crd: &Crd) -> bool {
        let addresses = |crd: &Crd| crd.schemas.iter().flatten().map(Arc::as_ptr).collect::<Vec<_>>();
        self.original_of(crd).is_some_and(|original| addresses(original) == addresses(crd))
    }
}
