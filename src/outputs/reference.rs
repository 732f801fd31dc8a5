//! The files of a `reference` output.

use std::path::Path;

use rayon::prelude::*;

use super::names;
use crate::crd::Crd;
use crate::files::plan::OutputFile;
use crate::generators::reference::{self, Context};
use crate::pipeline::job::{Job, Output};
use crate::pipeline::own_output::MARK;
use crate::types::go::Program;

const DEFAULT_PATTERN: &str = "{group}_{plural}.md";

/// Whether a path names a page, and not a folder of them.
pub fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// `program` is the Go source of the CRDs, if they have one.
pub fn files(job: &Job, output: &Output, path: &Path, crds: &[&Crd], program: Option<&Program>) -> Vec<OutputFile> {
    let context = Context {
        kubernetes: job.kubernetes.unwrap_or_default(),
        program: program.filter(|_| !output.drops_descriptions),
        release: job.release,
    };
    let page = |title: &str, crds: &[&Crd]| format!("<!-- {MARK} -->\n\n{}", reference::page(title, crds, context));
    if is_page(path) {
        return vec![OutputFile::at(path, page("API reference", crds))];
    }
    let pattern = output.file_name.as_deref().unwrap_or(DEFAULT_PATTERN);
    let file = |crd: &&Crd| {
        OutputFile::new(path, names::file_name(pattern, crd), page(&format!("{} API reference", crd.kind()), &[crd]))
    };
    crds.par_iter().map(file).collect()
}
