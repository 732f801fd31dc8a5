//! Gives generated Go code its folders, and finds what earlier runs have left behind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Rendered, place_file};
use crate::generators::{GeneratedFile, GoCode, object};
use crate::pipeline::job::{Destination, Job, Output};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::text::source::{Source, display_path};
use crate::types::go::{DEEPCOPY_FILE, Program};

/// A generated Go file that the run no longer generates.
pub struct Leftover {
    pub path: PathBuf,
    pub source: Arc<Source>,
}

impl Leftover {
    fn in_folder(folder: &Path) -> Option<Leftover> {
        let path = folder.join(DEEPCOPY_FILE);
        let source = Source::read(&path).ok().filter(|source| object::is_marked(source))?;
        Some(Leftover { path, source })
    }

    /// For a run that checks.
    pub fn finding(&self) -> Diagnostic {
        Diagnostic::of(code::LEFTOVER_DEEPCOPY, format!("{} is no longer generated", self.source.name))
            .at(self.source.span(0..0))
            .help("delete it, or mark the types that need its methods with +kubebuilder:object:generate=true")
    }

    /// For a run that writes. The file does not stand in its way.
    pub fn note(&self) -> Diagnostic {
        self.finding().with_level(Level::Note)
    }
}

/// What one run of a generator has made of a program.
pub struct Placer<'a> {
    pub job: &'a Job,
    pub program: &'a Program,
    pub code: &'a GoCode,
}

impl Placer<'_> {
    pub fn place(&self, output: &Output, rendered: &mut Rendered, diagnostics: &mut Diagnostics) {
        let destination = &output.destination;
        let mut files: Vec<&GeneratedFile> = self.code.files.iter().collect();
        if matches!(destination, Destination::InPlace) {
            rendered.leftovers.extend(self.code.idle_packages.iter().filter_map(|folder| Leftover::in_folder(folder)));
        } else if files.len() > 1 {
            self.sort_as_loaded(&mut files);
        }
        if let Some(folder) = destination.path() {
            if files.is_empty() {
                rendered.leftovers.extend(Leftover::in_folder(folder));
            } else if files.len() > 1 && self.job.door.lets_the_last_file_win() {
                diagnostics.report(overwritten(files.len(), folder));
                files.drain(..files.len() - 1);
            }
        }
        for file in files {
            place_file(destination, file, rendered);
        }
    }

    /// The order takes a walk through the imports, so it is worked out only where it shows.
    fn sort_as_loaded(&self, files: &mut [&GeneratedFile]) {
        let order = self.program.load_order(self.job.release);
        let is_of = |file: &GeneratedFile, root: usize| file.package.as_ref() == Some(&self.program.roots[root].folder);
        files.sort_by_cached_key(|file| order.iter().position(|root| is_of(file, *root)));
    }
}

fn overwritten(count: usize, folder: &Path) -> Diagnostic {
    let path = display_path(&folder.join(DEEPCOPY_FILE));
    Diagnostic::of(code::DEEPCOPY_OVERWRITTEN, format!("{count} packages write to {path}, and only the last remains"))
        .help("name the generator in the other output rules, as in output:crd:dir=DIR, and give `object` none")
}
