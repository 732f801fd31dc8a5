//! The files that a run is about to write.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::documents::ObjectId;
use crate::crd::KIND;
use crate::text::code::Code;
use crate::text::repository::real_path;
use crate::text::source::{Encoding, Source};

#[derive(Clone)]
pub struct OutputFile {
    /// The folder that the user named. Nothing is written outside it.
    pub folder: PathBuf,
    /// Below `folder`. It may come from input, and is not trusted.
    pub name: PathBuf,
    pub text: String,
    pub content: Content,
    /// The file that this one is an edit of. Its encoding is kept; a file that is generated whole
    /// keeps that of the file that it replaces.
    pub edit_of: Option<Original>,
    /// The objects in it that the run has built, if it holds others too.
    pub built: Option<Vec<ObjectId>>,
}

/// The sort of thing that an output writes into a file, which decides what it may replace there.
#[derive(Clone, Copy)]
pub enum Content {
    /// Kubernetes objects of these kinds.
    Objects(&'static [&'static str]),
    /// A page, a schema or code, which says in its text that it is generated.
    Marked { extension: &'static str, has_mark: fn(&str) -> bool, when_stale: Code },
    /// The user has asked for this very file to be edited or replaced.
    Any,
}

#[derive(Clone)]
pub struct Original {
    pub path: PathBuf,
    pub encoding: Encoding,
    pub digest: u64,
    /// `None` once a large run has let it go. The plan then keeps no old text for this file either.
    pub source: Option<Arc<Source>>,
}

/// The files of the outputs so far, in order. Later targets read them in place of what is on disk.
#[derive(Default)]
pub struct Staged {
    pub files: Vec<StagedFile>,
    by_real_path: BTreeMap<PathBuf, usize>,
}

pub struct StagedFile {
    pub file: OutputFile,
    /// Where the bytes go once links are followed.
    pub real_path: PathBuf,
    /// The index of the target that writes it.
    pub writer: usize,
}

impl Content {
    pub const CRDS: Content = Content::Objects(&[KIND]);
}

impl Original {
    pub fn new(path: &Path, source: &Arc<Source>) -> Original {
        let (encoding, digest) = (source.encoding, source.digest());
        Original { path: path.to_owned(), encoding, digest, source: Some(Arc::clone(source)) }
    }
}

impl OutputFile {
    pub fn new(folder: impl Into<PathBuf>, name: impl Into<PathBuf>, text: String, content: Content) -> OutputFile {
        OutputFile { folder: folder.into(), name: name.into(), text, content, edit_of: None, built: None }
    }

    /// For a file that the user named itself.
    pub fn at(path: &Path, text: String, content: Content) -> OutputFile {
        OutputFile::new(path.parent().unwrap_or(Path::new("")), path.file_name().unwrap_or_default(), text, content)
    }

    /// A file of the user's with another text.
    pub fn edit(path: &Path, original: &Arc<Source>, text: String) -> OutputFile {
        OutputFile { edit_of: Some(Original::new(path, original)), ..OutputFile::at(path, text, Content::Any) }
    }

    fn is_edit_of(&self, earlier: &OutputFile) -> bool {
        let digest = self.edit_of.as_ref().map(|original| original.digest);
        let builds_on_it = self.text == earlier.text || digest == Some(Source::digest_of(&earlier.text));
        matches!((earlier.content, self.content), (Content::Any, Content::Any)) && builds_on_it
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(&self.name)
    }
}

impl Staged {
    /// From paths and texts.
    pub fn of<'a>(files: impl Iterator<Item = (impl AsRef<Path>, &'a String)>) -> Staged {
        let mut staged = Staged::default();
        for (path, text) in files {
            staged.add(OutputFile::at(path.as_ref(), text.clone(), Content::Any), 0);
        }
        staged
    }

    pub fn add(&mut self, file: OutputFile, writer: usize) {
        let real_path = real_path(&file.path());
        let earlier = self.by_real_path.get(&real_path).map(|index| &mut self.files[*index].file);
        match earlier {
            // Two outputs share a copy. The later one has edited the text that the earlier one left.
            Some(earlier) if file.is_edit_of(earlier) => {
                earlier.text = file.text;
                earlier.built.get_or_insert_default().extend(file.built.unwrap_or_default());
            }
            _ => {
                self.by_real_path.insert(real_path.clone(), self.files.len());
                self.files.push(StagedFile { file, real_path, writer });
            }
        }
    }

    pub fn get(&self, path: &Path) -> Option<&OutputFile> {
        if self.files.is_empty() {
            return None;
        }
        Some(&self.files[*self.by_real_path.get(&real_path(path))?].file)
    }

    /// The real paths of the files at or below a real path, in order.
    pub fn paths_below<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.by_real_path.range(top.to_owned()..).map(|(path, _)| path).take_while(move |path| path.starts_with(top))
    }
}
