//! What Go source says about a type that its schema does not, for the API reference.

use super::comment::description;
use super::program::Program;
use super::scan::constants_of;
use crate::text::data::Text;
use crate::types::compat::Release;
use crate::types::marker::unquote;

#[derive(Default)]
pub struct Notes {
    /// The type's own comment. In a schema, that of a field takes its place.
    pub description: Option<Text>,
    pub constants: Vec<Constant>,
}

/// A string constant of the type.
pub struct Constant {
    pub value: String,
    pub description: Option<Text>,
}

impl Program {
    /// `type_name` is an import path, a dot and a name. `None` if the program has no such type.
    pub fn notes_on(&self, type_name: &str, release: Release) -> Option<Notes> {
        let (import_path, name) = type_name.rsplit_once('.')?;
        let package = self.roots.iter().find_map(|root| self.import(&root.package, import_path).ok())?;
        let declaration = self.declaration(&package, name)?;
        let mut constants = Vec::new();
        for file in &declaration.package.files {
            for constant in constants_of(file, name).unwrap_or_default() {
                if let Some(value) = unquote(constant.literal) {
                    constants.push(Constant { value, description: description(constant.doc, release) });
                }
            }
        }
        let doc = declaration.file.text(declaration.spec().comments.doc);
        Some(Notes { description: description(doc, release), constants })
    }
}
