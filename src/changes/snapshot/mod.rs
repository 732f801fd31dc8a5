//! The API as last accepted: one text file for each CRD, one line for each schema node.
//!
//! docs/formats.md describes the format. Files in it are read for good, so a change needs a new `FORMAT`.

mod folder;
mod read;
mod write;

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use crate::crd::Crd;
use crate::files::large::{LazyCrd, READ_BEFORE};
use crate::text::diagnostic::Result;
use crate::text::source::Source;
pub use folder::{Forms, Record, RecordedOutput};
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

/// A name that needs no quotes.
fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// Of a large input, the schemas are read only when they are needed.
pub fn read_lazily(source: &Arc<Source>, is_large: bool) -> Result<LazyCrd> {
    let crd = read(source)?;
    if !is_large {
        return Ok(crd.into());
    }
    let source = Arc::clone(source);
    Ok(LazyCrd::new(crd, move || read(&source).expect(READ_BEFORE)))
}
