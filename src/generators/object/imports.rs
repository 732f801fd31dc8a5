//! The imports of a generated file, and the names that it knows them by.

use std::collections::BTreeMap;

use crate::generators::go_code::KEYWORDS;
use crate::text::data::Text;
use crate::types::go::Package;

pub struct Imports<'a> {
    /// The package that the file belongs to.
    package: &'a Package,
    /// Sorted by path, as gofmt sorts them.
    by_path: BTreeMap<Text, Import>,
}

struct Import {
    package_name: Text,
    local_name: String,
}

impl<'a> Imports<'a> {
    pub fn new(package: &'a Package) -> Imports<'a> {
        Imports { package, by_path: BTreeMap::new() }
    }

    /// How the file writes `name` from the package at `path`, which it imports if it has to.
    pub fn qualified(&mut self, path: &str, package_name: &str, name: &str) -> String {
        if path == self.package.import_path {
            return name.to_owned();
        }
        if !self.by_path.contains_key(path) {
            let import = Import { package_name: package_name.into(), local_name: self.free_name(path) };
            self.by_path.insert(path.into(), import);
        }
        format!("{}.{name}", self.by_path[path].local_name)
    }

    /// The last part of the path, with earlier parts put before it until it is free: `v1`, then `corev1`. From the
    /// first part on, each try also adds an `x`, so `time` is always `timex`.
    /// As `NeedImport` in controller-tools' pkg/deepcopy/traverse.go.
    fn free_name(&self, path: &str) -> String {
        let mut parts: Vec<String> = path.split('/').map(identifier).collect();
        let mut part = String::new();
        let mut name = String::new();
        while !self.is_free(&name) {
            part = parts.pop().unwrap_or(part);
            name.insert_str(0, &part);
            if parts.is_empty() {
                name.push('x');
            }
        }
        name
    }

    fn is_free(&self, name: &str) -> bool {
        !name.is_empty()
            && name != self.package.name
            && !KEYWORDS.contains(&name)
            && self.by_path.values().all(|import| import.local_name != name)
    }

    /// As `ImportSpecs` in controller-tools' pkg/deepcopy/traverse.go, which knows a package's own name only if the
    /// hand-written files import it too.
    pub fn declaration(&self) -> String {
        if self.by_path.is_empty() {
            return "import ()\n".to_owned();
        }
        let imported_by_hand = self.package.imports();
        let mut text = "import (\n".to_owned();
        for (path, import) in &self.by_path {
            if import.local_name == import.package_name && imported_by_hand.contains(path.as_str()) {
                text += &format!("\t\"{path}\"\n");
            } else {
                text += &format!("\t{} \"{path}\"\n", import.local_name);
            }
        }
        text + ")\n"
    }
}

/// One part of a path as a Go name.
fn identifier(part: &str) -> String {
    let without_digits = part.trim_start_matches(|letter: char| letter.is_ascii_digit());
    without_digits.replace(|letter: char| !letter.is_alphanumeric(), "_")
}
