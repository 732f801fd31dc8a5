//! A generated file's imports, and how it writes the name of a type.

use std::collections::BTreeMap;

use crate::generators::go_code::KEYWORDS;
use crate::text::data::Text;

/// A type as a builder has it.
#[derive(Clone, PartialEq)]
pub enum Written {
    /// `package` is empty for one that Go has built in.
    Named {
        package: Text,
        name: Text,
        arguments: Vec<Written>,
    },
    Pointer(Box<Written>),
    Slice(Box<Written>),
    Array {
        length: Text,
        item: Box<Written>,
    },
    Map {
        key: Box<Written>,
        value: Box<Written>,
    },
}

pub struct GoFile {
    /// The import path of its package.
    path: String,
    /// The name of each import, by its path.
    imports: BTreeMap<Text, String>,
}

impl Written {
    pub fn named(package: &str, name: &str) -> Written {
        Written::Named { package: package.into(), name: name.into(), arguments: Vec::new() }
    }

    pub fn pointer(self) -> Written {
        Written::Pointer(Box::new(self))
    }

    /// A name for use within that of a method, such as `PointerPort` for `*v1.Port`.
    pub fn label(&self) -> String {
        match self {
            Written::Named { name, .. } => capitalised(name),
            Written::Pointer(target) => format!("Pointer{}", target.label()),
            Written::Slice(item) | Written::Array { item, .. } => format!("Slice{}", item.label()),
            Written::Map { key, value } => format!("Map{}To{}", key.label(), value.label()),
        }
    }
}

pub fn capitalised(name: &str) -> String {
    let mut name = name.to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

impl GoFile {
    pub fn new(path: String) -> GoFile {
        GoFile { path, imports: BTreeMap::new() }
    }

    /// The first package to want a name gets it, so types must be spelled in the order in which the file has them.
    pub fn spell(&mut self, written: &Written) -> String {
        match written {
            Written::Named { package, name, arguments } if arguments.is_empty() => self.qualified(package, name),
            Written::Named { package, name, arguments } => {
                let generic = self.qualified(package, name);
                format!("{generic}[{}]", arguments.iter().map(|it| self.spell(it)).collect::<Vec<_>>().join(", "))
            }
            Written::Pointer(target) => format!("*{}", self.spell(target)),
            Written::Slice(item) => format!("[]{}", self.spell(item)),
            Written::Array { length, item } => format!("[{length}]{}", self.spell(item)),
            Written::Map { key, value } => format!("map[{}]{}", self.spell(key), self.spell(value)),
        }
    }

    pub fn qualified(&mut self, package: &str, name: &str) -> String {
        if package.is_empty() || package == self.path {
            return name.to_owned();
        }
        if !self.imports.contains_key(package) {
            self.imports.insert(package.into(), self.free_name(package));
        }
        format!("{}.{name}", self.imports[package])
    }

    pub fn has_import_named(&self, name: &str) -> bool {
        self.imports.values().any(|taken| taken == name)
    }

    /// The last part of the path, with earlier parts put before it until it is free: `v1`, then `metav1`.
    fn free_name(&self, package: &str) -> String {
        let mut parts = package.rsplit('/');
        let mut name = String::new();
        while name.is_empty() || name == self.last_part() || self.has_import_named(&name) {
            name.insert_str(0, &parts.next().unwrap_or("x").replace(['_', '.', '-'], ""));
        }
        if KEYWORDS.contains(&name.as_str()) { format!("_{name}") } else { name }
    }

    fn last_part(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// From the package clause on. goimports puts first the paths that start with no host, as the standard library's do.
    pub fn with_body(&self, body: &str) -> String {
        let mut groups = [String::new(), String::new()];
        for (path, name) in &self.imports {
            let has_host = path.split('/').next().is_some_and(|first| first.contains('.'));
            groups[usize::from(has_host)] += &format!("\t{name} \"{path}\"\n");
        }
        let groups: Vec<String> = groups.into_iter().filter(|group| !group.is_empty()).collect();
        let imports = if groups.is_empty() { String::new() } else { format!("import (\n{})\n\n", groups.join("\n")) };
        format!("package {}\n\n{imports}{body}", self.last_part())
    }
}
