//! The snapshots folder of a project, which says what each output shipped when it was last accepted.
//!
//! The folder itself has each CRD as the first target builds it. Every other form is in a variant: a folder of its own
//! below `variants`. `.outputs` lists the outputs, each with its variant if it has one. A CRD that not every output
//! ships has `NAME.outputs`, which lists those that do. No file changes for more than one CRD, so branches merge.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{file_name, has_extension, read_lazily};
use crate::files::input::each_in_parallel;
use crate::files::large::{self, LazyCrd};
use crate::files::staged::{Content, OutputFile};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository;
use crate::text::source::Source;

const VARIANTS: &str = "variants";
const OUTPUTS: &str = ".outputs";
const OUTPUTS_HEADER: &str = "crdforge outputs 1";

/// CRDs by name.
pub type Forms = BTreeMap<String, LazyCrd>;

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
        let mut folders = diagnostics.report_err(entries_of(&top.join(VARIANTS))).unwrap_or_default();
        folders.retain(|folder| folder.is_dir());
        folders.insert(0, top.to_owned());
        let mut files = Vec::new();
        for folder in folders {
            let paths = diagnostics.report_err(entries_of(&folder)).unwrap_or_default();
            files.extend(paths.iter().filter_map(|path| path.strip_prefix(top).ok()).map(Path::to_owned));
        }
        files.retain(|relative| Record::has_file(relative));
        let read_one =
            |relative: PathBuf, _: &mut Diagnostics| Source::read(&top.join(&relative)).map(|it| (relative, it));
        let files = each_in_parallel(files, diagnostics, read_one);
        Record::of_files(top, files, diagnostics)
    }

    /// Whether a file at this path below the folder is part of a record.
    pub fn has_file(relative: &Path) -> bool {
        let name = relative.file_name().unwrap_or_default().to_string_lossy();
        let is_snapshot = has_extension(relative) && !name.starts_with('.');
        match relative.iter().count() {
            1 => is_snapshot || name.ends_with(OUTPUTS),
            3 => is_snapshot && relative.starts_with(VARIANTS),
            _ => false,
        }
    }

    /// Each file comes with its path below `top`.
    pub fn of_files(top: &Path, files: Vec<(PathBuf, Arc<Source>)>, diagnostics: &mut Diagnostics) -> Record {
        let mut record = Record::default();
        let (snapshots, lists): (Vec<_>, Vec<_>) = files.into_iter().partition(|(path, _)| has_extension(path));
        let is_large = large::is_large(snapshots.iter().map(|(_, source)| source));
        let parsed = each_in_parallel(snapshots, diagnostics, |(relative, source), _| {
            Ok((read_lazily(&source, is_large)?, relative, source))
        });
        for (lazy, relative, source) in parsed {
            let crd = lazy.outline();
            let forms = match relative.parent().and_then(Path::file_name) {
                Some(variant) => record.variants.entry(variant.to_string_lossy().into_owned()).or_default(),
                None => &mut record.first_forms,
            };
            if let Some(other) = forms.get(crd.name()).map(LazyCrd::outline) {
                let error = Diagnostic::error(format!("`{}` has two snapshots", crd.name())).at(crd.span(""));
                diagnostics.report(error.related(other.span(""), "also defined here").help("delete one"));
            }
            forms.insert(crd.name().to_owned(), lazy);
            record.files.push((top.join(relative), source));
        }

        for (relative, source) in lists {
            let lines = diagnostics.report_err(lines_of(&source)).unwrap_or_default();
            match relative.to_string_lossy().strip_suffix(OUTPUTS).unwrap_or_default() {
                "" => record.outputs = Some(lines),
                crd => {
                    let paths = lines.into_iter().map(|output| output.path).collect();
                    record.shipped_only_by.insert(format!("{crd}.snapshot"), paths);
                }
            }
            record.files.push((top.join(relative), source));
        }
        record
    }

    /// The form in which an output shipped a CRD, if it did.
    pub fn shipped(&self, output: &RecordedOutput, name: &str) -> Option<&LazyCrd> {
        let own = output.variant.as_ref().and_then(|variant| self.variants.get(variant)?.get(name));
        let crd = own.or(self.first_forms.get(name))?;
        let only_by = self.shipped_only_by.get(&file_name(crd.outline()));
        only_by.is_none_or(|paths| paths.contains(&output.path)).then_some(crd)
    }

    /// The paths of the only outputs that may ship a CRD. `None` if any may.
    pub fn only_shippers_of(&self, name: &str) -> Option<&[String]> {
        let Some(crd) = self.first_forms.get(name) else { return self.variants.is_empty().then_some(&[]) };
        self.shipped_only_by.get(&file_name(crd.outline())).map(Vec::as_slice)
    }

    /// Its files. Each snapshot remembers the versions that its predecessor in `earlier` has stored.
    pub fn to_files(&self, top: &Path, earlier: &Record) -> Vec<OutputFile> {
        let mut forms: Vec<(Option<&String>, &LazyCrd)> = self.first_forms.values().map(|crd| (None, crd)).collect();
        for (variant, crds) in &self.variants {
            forms.extend(crds.values().map(|crd| (Some(variant), crd)));
        }
        let snapshot = |(variant, crd): (Option<&String>, &LazyCrd)| {
            let crd = crd.whole();
            let own = variant.and_then(|variant| earlier.variants.get(variant)?.get(crd.name()));
            let text = super::write_after(own.or(earlier.first_forms.get(crd.name())).map(LazyCrd::outline), &crd);
            let folder = variant.map_or(top.to_owned(), |variant| top.join(VARIANTS).join(variant));
            OutputFile::new(folder, file_name(&crd), text, Content::Any)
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
