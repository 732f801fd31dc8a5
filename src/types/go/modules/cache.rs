//! The layout of Go's module cache.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::settings::setting;
use super::version::Module;

static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(folder) = setting("GOMODCACHE") {
        return folder.into();
    }
    let first_gopath = setting("GOPATH").and_then(|list| std::env::split_paths(&list).next());
    first_gopath.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join("go")).join("pkg/mod")
});

pub fn module_cache() -> &'static std::path::Path {
    &ROOT
}

/// The folder of a module's source, if it is all there.
pub fn folder(module: &Module) -> Option<PathBuf> {
    let folder = ROOT.join(escape(&module.to_string()));
    // Go keeps this file for as long as it is unpacking the module, and leaves it behind if it is interrupted.
    let is_partial = || download_file(module, "partial").exists();
    (folder.is_dir() && !is_partial()).then_some(folder)
}

/// A module's go.mod. Go downloads it apart from the source, and for many more modules.
pub fn mod_file(module: &Module) -> Option<PathBuf> {
    let apart = download_file(module, "mod");
    if apart.is_file() { Some(apart) } else { Some(folder(module)?.join("go.mod")) }
}

fn download_file(module: &Module, extension: &str) -> PathBuf {
    ROOT.join("cache/download").join(escape(&format!("{}/@v/{}.{extension}", module.path, module.version)))
}

/// The cache spells a capital as `!` and the small letter, since some file systems ignore case.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_ascii_uppercase() {
            escaped.push('!');
        }
        escaped.push(letter.to_ascii_lowercase());
    }
    escaped
}
