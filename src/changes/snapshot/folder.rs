//! The snapshots folder of a project, which says what each output shipped when it was last accepted.
//!
//! The folder itself has each CRD as the first target builds it. Every other form is in a variant: a folder of its own
//! below `variants`. `.outputs` lists the outputs, each with its variant if it has one. A CRD that not every output
//! ships has `NAME.outputs`, which lists those that do. No file changes for more than one CRD, so branches merge.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{file_name, has_extension, read};
use crate::crd::Crd;
use crate::files::input::each_in_parallel;
use crate::files::staged::{Content, OutputFile};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository;
use crate::text::source::Source;

const VARIANTS: &str = "variants";
const OUTPUTS: &str = ".outputs";
const OUTPUTS_HEADER: &str = "crdforge outputs 1";

/// CRDs by name.
pub type Forms = BTreeMap<String, Crd>;

#[derive(Default)]
pub struct Record {
    pub first_forms: Forms,
    pub variants: BTreeMap<String, Forms>,
    /// `None` for snapshots that were recorded without this list.
    pub outputs: Option<Vec<RecordedOutput>>,
    /// The paths of the outputs that ship each CRD which some do not, by the name of its snapshot.
    pub shipped_only_by: BTreeMap<String, Vec<String>>,
    /// The files that it was read from.
    pub files: Vec<(PathBuf, Arc<Source>)>,
}

#[derive(Clone)]
pub struct RecordedOutput {
    /// From the project's folder, with `/`.
    pub path: String,
    pub variant: Option<String>,
}

impl Record {
    /// A file that cannot be read is reported and left out.
    pub fn read(top: &Path, diagnostics: &mut Diagnostics) -> Record {
        let mut record = Record::default();
        record.first_forms = record.read_forms(top, diagnostics);
        for folder in diagnostics.report_err(entries_of(&top.join(VARIANTS))).unwrap_or_default() {
            let forms = if folder.is_dir() { record.read_forms(&folder, diagnostics) } else { Forms::new() };
            if !forms.is_empty() {
                record.variants.insert(folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), forms);
            }
        }
        for path in entries_of(top).unwrap_or_default() {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let Some(crd) = name.strip_suffix(OUTPUTS) else { continue };
            let Some(source) = diagnostics.report_err(Source::read(&path)) else { continue };
            let lines = diagnostics.report_err(lines_of(&source)).unwrap_or_default();
            if crd.is_empty() {
                record.outputs = Some(lines);
            } else {
                record.shipped_only_by.insert(format!("{crd}.snapshot"), lines.into_iter().map(|it| it.path).collect());
            }
            record.files.push((path, source));
        }
        record
    }

    fn read_forms(&mut self, folder: &Path, diagnostics: &mut Diagnostics) -> Forms {
        let mut paths = diagnostics.report_err(entries_of(folder)).unwrap_or_default();
        paths.retain(|path| {
            has_extension(path) && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        });
        let mut forms = Forms::new();
        let read_one =
            |path: PathBuf, _: &mut Diagnostics| Source::read(&path).and_then(|it| Ok((read(&it)?, path, it)));
        for (crd, path, source) in each_in_parallel(paths, diagnostics, read_one) {
            if let Some(other) = forms.get(crd.name()) {
                let error = Diagnostic::error(format!("`{}` has two snapshots", crd.name())).at(crd.span(""));
                diagnostics.report(error.related(other.span(""), "also defined here").help("delete one"));
            }
            forms.insert(crd.name().to_owned(), crd);
            self.files.push((path, source));
        }
        forms
    }

    /// The form in which an output shipped a CRD, if it did.
    pub fn shipped(&self, output: &RecordedOutput, name: &str) -> Option<&Crd> {
        let own = output.variant.as_ref().and_then(|variant| self.variants.get(variant)?.get(name));
        let crd = own.or(self.first_forms.get(name))?;
        let only_by = self.shipped_only_by.get(&file_name(crd));
        only_by.is_none_or(|paths| paths.contains(&output.path)).then_some(crd)
    }

    /// Its files. Each snapshot remembers the versions that its predecessor in `earlier` has stored.
    pub fn to_files(&self, top: &Path, earlier: &Record) -> Vec<OutputFile> {
        let mut forms: Vec<(Option<&String>, &Crd)> = self.first_forms.values().map(|crd| (None, crd)).collect();
        for (variant, crds) in &self.variants {
            forms.extend(crds.values().map(|crd| (Some(variant), crd)));
        }
        let snapshot = |(variant, crd): (Option<&String>, &Crd)| {
            let own = variant.and_then(|variant| earlier.variants.get(variant)?.get(crd.name()));
            let text = super::write_after(own.or(earlier.first_forms.get(crd.name())), crd);
            let folder = variant.map_or(top.to_owned(), |variant| top.join(VARIANTS).join(variant));
            OutputFile::new(folder, file_name(crd), text, Content::Any)
        };
        let mut files: Vec<OutputFile> = forms.into_par_iter().map(snapshot).collect();

        let list = |name: &str, lines: Vec<String>| {
            let text = lines.iter().fold(format!("{OUTPUTS_HEADER}\n"), |text, line| text + line + "\n");
            OutputFile::new(top, format!("{}{OUTPUTS}", name.trim_end_matches(".snapshot")), text, Content::Any)
        };
        let line = |output: &RecordedOutput| match &output.variant {
            Some(variant) => format!("{}\t{variant}", output.path),
            None => output.path.clone(),
        };
        files.extend(self.shipped_only_by.iter().map(|(name, paths)| list(name, paths.clone())));
        files.extend(self.outputs.iter().map(|outputs| list("", outputs.iter().map(line).collect())));
        files
    }
}

/// Sorted. A folder that does not exist has none.
fn entries_of(folder: &Path) -> Result<Vec<PathBuf>> {
    repository::check_reading(folder)?;
    let entries = match std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        listing => listing.map_err(|error| Diagnostic::io("list", folder, &error))?,
    };
    let mut paths: Vec<PathBuf> = entries.iter().map(std::fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

fn lines_of(source: &Arc<Source>) -> Result<Vec<RecordedOutput>> {
    let conflict = source.text.find("\n<<<<<<<").map(|feed| feed + 1);
    if conflict.is_some() || source.text.lines().next() != Some(OUTPUTS_HEADER) {
        let at = conflict.unwrap_or(0);
        let error = Diagnostic::error("this is no list of outputs that this crdforge can read").at(source.span(at..at));
        return Err(error.help("after a merge conflict, keep the lines of both sides; otherwise upgrade crdforge"));
    }
    let output = |line: &str| {
        let (path, variant) =
            line.split_once('\t').map_or((line, None), |(path, variant)| (path, Some(variant.into())));
        RecordedOutput { path: path.to_owned(), variant }
    };
    Ok(source.text.lines().skip(1).filter(|line| !line.is_empty()).map(output).collect())
}
