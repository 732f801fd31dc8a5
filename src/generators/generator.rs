//! What every generator is given, and what it gives back.

use std::path::{Path, PathBuf};

use super::Unit;
use crate::files::reader::Reader;
use crate::files::staged::Content;
use crate::overrides::Engine;
use crate::text::diagnostic::{Diagnostics, Result};
use crate::types::compat::Release;
use crate::types::go::Program;

/// A generator with its options, which are the fields of the type that implements this.
pub trait Generator: Sync {
    fn generate(&self, context: &mut Context) -> Result<Product>;
}

/// `'run` is the whole build, and `'call` this one call of a generator.
pub struct Context<'run, 'call> {
    pub program: &'run Program,
    pub release: Release,
    /// Whether to write what controller-gen writes even where that is wrong, and warn. Otherwise the result is right.
    pub keeps_traps: bool,
    /// Where the paths in options start.
    pub root: &'call Path,
    /// Every file other than Go source is read through this.
    pub reader: &'call Reader<'call>,
    pub engine: &'call mut Engine<'run>,
    pub diagnostics: &'call mut Diagnostics,
}

pub enum Product {
    /// The pipeline amends and validates these, and each output renders them in its own way.
    Crds(Vec<Unit>),
    /// These are written as they are.
    Files(Vec<GeneratedFile>),
}

pub struct GeneratedFile {
    /// It may start with folders.
    pub name: String,
    /// Empty if the generator has nothing to write there. What such a file holds is then left over from an earlier run.
    pub text: String,
    pub content: Content,
    /// For Go code, the folder of the package that it belongs to.
    pub package: Option<PathBuf>,
}
