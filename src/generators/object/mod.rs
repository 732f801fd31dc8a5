//! The `object` generator: the `DeepCopy` methods of a package's types, as formatted Go source.
//!
//! On controller-gen's command line the bytes are its own wherever it succeeds, even if Go will not compile them; a
//! warning then says so. In a project, and where controller-gen fails on something that can be copied, such as an array,
//! the code compiles.

mod imports;
mod known_methods;
mod markers;
mod methods;
mod statements;
mod strategy;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

pub use markers::MARKERS;

use super::go_code::{self, is_marked};
use super::{Context, GeneratedFile, Generator, Product};
use crate::files::staged::Content;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Source;
use crate::types::go::{DEEPCOPY_FILE, DEFAULT_BUILD_TAG, Root};
use statements::Writer;

const CODE: Content = Content::Marked { extension: "go", has_mark: is_marked, when_stale: code::LEFTOVER_DEEPCOPY };

/// Writes zz_generated.deepcopy.go for the types that +kubebuilder:object markers ask for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ObjectOptions {
    /// A file of Go comments that starts each generated file, such as hack/boilerplate.go.txt.
    header_file: Option<String>,
    /// What replaces YEAR in that text.
    year: Option<String>,
}

impl Generator for ObjectOptions {
    fn generate(&self, context: &mut Context) -> Result<Product> {
        let (program, release) = (context.program, context.release);
        let header = context.header(self.header_file.as_deref(), self.year.as_deref())?;
        let header = Source::new(self.header_file.as_deref().unwrap_or_default(), header);
        let preamble = go_code::deepcopy_preamble(&header, release)?;

        let file = |package: &PathBuf, text: String| GeneratedFile {
            name: DEEPCOPY_FILE.to_owned(),
            text,
            content: CODE,
            package: Some(package.clone()),
        };
        let mut files: Vec<GeneratedFile> = program.emptied_folders.iter().map(|it| file(it, String::new())).collect();
        for root in &program.roots {
            let built = root.package.built_deepcopy_source();
            if let Some(source) = package_source(root, context) {
                files.push(file(&root.folder, format!("{preamble}{source}")));
            } else if built.is_none() && root.is_whole() {
                files.push(file(&root.folder, String::new()));
            }
            if let Some(built) = built {
                guard_built_file(built, root, context);
            }
        }
        Ok(Product::Files(files))
    }
}

/// The methods in a deepcopy file that is part of the build count as hand-written, so a new file would lack them.
fn guard_built_file(built: &Arc<Source>, root: &Root, context: &mut Context) {
    if is_marked(&built.text) {
        let message =
            "this generated file is read as source, so its methods are taken for hand-written and never renewed";
        let help = format!("add {DEFAULT_BUILD_TAG} to the build tags, and keep the file's `//go:build` line");
        let warning = Diagnostic::of(code::DEEPCOPY_READ_AS_SOURCE, message).at(built.span(0..0));
        context.diagnostics.report(warning.help(help));
    } else if !go_code::is_generated(built) {
        // Somebody wrote it.
        context.reader.protect(&root.folder.join(DEEPCOPY_FILE));
    }
}

/// The file from its package clause on, or `None` if the package needs no methods.
/// As `generateForPackage` in controller-tools' pkg/deepcopy/gen.go.
fn package_source(root: &Root, context: &mut Context) -> Option<String> {
    let requests = markers::requests(&root.package, |file| root.includes(file), context.release, context.diagnostics);
    let mut writer =
        Writer::new(context.program, &root.package, context.release, context.keeps_traps, context.diagnostics);
    // The types are visited in the order of the source, because the first import to want a name gets it.
    // The file lists them by name.
    let mut by_name = BTreeMap::new();
    for request in &requests {
        let methods = writer.methods(request);
        if !methods.is_empty() {
            by_name.insert(request.declaration.name(), methods);
        }
    }
    if by_name.is_empty() {
        return None;
    }
    let mut source = format!("package {}\n\n{}", root.package.name, writer.imports.declaration());
    source.extend(by_name.into_values());
    Some(source)
}
