//! The API as last accepted: one text file for each CRD, one line for each schema node.
//!
//! docs/snapshots.md describes the format. Files in it are read for good, so a change needs a new `FORMAT`.

mod read;
mod write;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::crd::Crd;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;
pub use read::read;
pub use write::{write, write_after, write_visible};

const HEADER: &str = "crdforge snapshot ";
/// The newest format. It adds the `once-stored` line.
const FORMAT: u32 = 2;
/// A snapshot without that line is written in this format, so that every release of crdforge can read it.
const FIRST_FORMAT: u32 = 1;
/// Starts the line of the versions that are not the storage version, but in which a cluster may have stored objects.
const ONCE_STORED: &str = "once-stored";
const EXTENSION: &str = "snapshot";
/// Left off the keywords that have it.
const VENDOR_PREFIX: &str = "x-kubernetes-";

/// Whatever the CRD is called, this is a plain name within one folder.
pub fn file_name(crd: &Crd) -> String {
    let mut name = String::new();
    for (index, byte) in crd.name().bytes().enumerate() {
        if matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-') || (byte == b'.' && index > 0) {
            name.push(byte.into());
        } else {
            let _ = write!(name, "%{byte:02X}");
        }
    }
    format!("{name}.{EXTENSION}")
}

pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

/// Whether crdforge wrote this text, in any version of the format.
pub fn is_snapshot(text: &str) -> bool {
    text.starts_with(HEADER)
}

/// The `.snapshot` files directly in a folder, sorted. A folder that does not exist has none.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        listing => listing.map_err(|error| Diagnostic::io("list", folder, &error))?,
    };
    let visible = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.map(std::fs::DirEntry::path).filter(|path| has_extension(path)).collect();
    paths.sort();
    Ok(paths)
}

/// The CRDs of `files_in`. A file that cannot be read is reported and left out.
pub fn read_folder(folder: &Path, diagnostics: &mut Diagnostics) -> Vec<Crd> {
    let paths = diagnostics.report_err(files_in(folder)).unwrap_or_default();
    let results: Vec<Result<Crd>> = paths.par_iter().map(|path| read(&Source::read(path)?)).collect();
    let mut crds = Vec::new();
    for result in results {
        if let Some(crd) = diagnostics.report_err(result) {
            crds.push(crd);
        }
    }
    crds
}

/// A name that needs no quotes.
fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}
