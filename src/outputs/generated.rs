//! Gives the files of a generator that makes no CRDs their folders: roles, webhook configurations and Go code.

use std::path::{Path, PathBuf};

use crate::files::staged::OutputFile;
use crate::generators::GeneratedFile;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::display_path;
use crate::types::compat::Release;
use crate::types::go::Program;

/// With no `folder`, Go code goes into its package.
pub fn place(file: &GeneratedFile, folder: Option<&Path>) -> OutputFile {
    let folder = folder.or(file.package.as_deref()).unwrap_or(Path::new(""));
    // controller-gen joins the name to the folder as it is, so it may hold folders of its own, even `..`.
    let (below, name) = file.name.rsplit_once('/').unwrap_or(("", &file.name));
    let folder = folder.iter().chain(Path::new(below.trim_start_matches('/'))).collect::<PathBuf>();
    OutputFile::new(folder, name, file.text.clone(), file.content)
}

/// Puts Go code in controller-gen's order. That takes a walk through the imports, so do it only where it shows.
pub fn sort_as_loaded(files: &mut [&GeneratedFile], program: &Program, release: Release) {
    let order = program.load_order(release);
    let is_of = |file: &GeneratedFile, root: usize| file.package.as_ref() == Some(&program.roots[root].folder);
    files.sort_by_cached_key(|file| order.iter().position(|root| is_of(file, *root)));
}

pub fn overwritten(count: usize, path: &Path) -> Diagnostic {
    let message = format!("{count} packages write to {}, and only the last remains", display_path(path));
    Diagnostic::of(code::DEEPCOPY_OVERWRITTEN, message)
        .help("name the generator in the other output rules, as in output:crd:dir=DIR, and give `object` none")
}
