//! The `applyconfiguration` generator: the builders that a Go client uses for server-side apply, as formatted Go source.
//!
//! A *subject* is a struct that gets a builder: a resource, or a struct of the same package that one reaches. Each has a
//! file of its own. The folder above them has utils.go, which finds a builder by its kind, and internal/internal.go, with
//! the schema by which the `Extract` functions merge.
//!
//! controller-gen hands this job to Kubernetes' applyconfiguration-gen, some of whose code Go will not compile. On
//! controller-gen's command line the bytes are the same, with a warning. A project gets code that compiles.

mod api;
mod builder;
mod client_tags;
mod go_file;
mod members;
mod merge_schema;
mod setters;
mod utils;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

pub use api::MARKERS;

use super::go_code::{self, is_marked};
use super::{Context, GeneratedFile, Generator, Product};
use crate::files::staged::Content;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, display_path};
use crate::types::compat::{Release, Switch};
use api::{Api, DEFAULT_FOLDER, Settings};

const CODE: Content = Content::Marked { extension: "go", has_mark: is_marked, when_stale: code::LEFTOVER_BUILDER };
pub const UTILS_FILE: &str = "utils.go";
const INTERNAL_FILE: &str = "internal/internal.go";

/// The types of meta/v1 that client-go has builders for.
#[rustfmt::skip]
const IN_CLIENT_GO: [&str; 8] = [
    "Condition", "DeleteOptions", "LabelSelector", "LabelSelectorRequirement", "ManagedFieldsEntry", "ObjectMeta",
    "OwnerReference", "TypeMeta",
];

/// Writes the apply configurations of the packages with the marker +kubebuilder:ac:generate=true.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ApplyOptions {
    /// A file of Go comments that starts each generated file. YEAR in it is the year in which they were first written.
    header_file: Option<String>,
    /// Builders that exist already, each as PACKAGE.TYPE@PACKAGE_OF_ITS_BUILDER.
    #[serde(default)]
    external_apply_configurations: Vec<String>,
    /// Name the generator as plain `controller-gen` in each file, with no release.
    #[serde(default)]
    omit_tool_version: bool,
}

impl Generator for ApplyOptions {
    fn generate(&self, context: &mut Context) -> Result<Product> {
        let (program, release, keeps_traps) = (context.program, context.release, context.keeps_traps);
        let settings = Settings { program, release, keeps_traps, external: self.external_builders()? };

        // Several packages may name one folder.
        let mut by_folder: BTreeMap<PathBuf, Vec<Api>> = BTreeMap::new();
        for root in &program.roots {
            match Api::of(root, &settings, context.diagnostics) {
                Some(api) => by_folder.entry(api.folder.clone()).or_default().push(api),
                // A package that has lost its marker may have left its files behind.
                None if root.is_whole() => drop(by_folder.entry(root.folder.join(DEFAULT_FOLDER)).or_default()),
                None => {}
            }
        }

        let mut files = Vec::new();
        for (folder, apis) in &by_folder {
            let mut texts = Vec::new();
            if !apis.is_empty() {
                require_generator(release)?;
                let preamble = self.preamble(folder, context)?;
                texts = sources(apis, &settings, context.diagnostics);
                for (_, text) in &mut texts {
                    text.insert_str(0, &preamble);
                }
            }
            // A run that names only some of a shared folder's packages leaves the others' builders alone.
            let own_folders = apis.iter().map(|api| api.subfolder.as_str());
            let leftovers = match apis.is_empty() {
                true => files_of_lost_package(folder),
                false => own_folders.flat_map(|subfolder| go_files(folder, subfolder)).collect(),
            };
            let mut texts: BTreeMap<String, String> = texts.into_iter().collect();
            for name in leftovers {
                texts.entry(name).or_default();
            }
            let file = |(name, text)| GeneratedFile { name, text, content: CODE, package: Some(folder.clone()) };
            files.extend(texts.into_iter().map(file));
        }
        Ok(Product::Files(files))
    }
}

fn require_generator(release: Release) -> Result<()> {
    if release.has(Switch::ApplyConfigurations) {
        return Ok(());
    }
    let error = Diagnostic::error(format!("controller-gen {release} has no `applyconfiguration`"));
    Err(error.help("choose v0.18.0 or a later release"))
}

/// The files of one folder by their paths within it, each from its package clause on.
fn sources(apis: &[Api], settings: &Settings, diagnostics: &mut Diagnostics) -> Vec<(String, String)> {
    // controller-gen writes the two shared files anew for each package.
    let mut indexed: Vec<&Api> = apis.iter().collect();
    if settings.keeps_traps && apis.len() > 1 {
        let order = settings.program.load_order(settings.release);
        let place = |api: &Api| order.iter().position(|root| std::ptr::eq(&settings.program.roots[*root], api.root));
        indexed = Vec::from_iter(apis.iter().max_by_key(|api| place(api)));
        let message = format!(
            "{} packages write {}, which knows only the last, so the others' Extract functions fail",
            apis.len(),
            display_path(&apis[0].folder.join(INTERNAL_FILE))
        );
        let help = "give each package a folder of its own, or run the generator from a project file, which joins them";
        diagnostics.report(Diagnostic::of(code::BROKEN_BUILDER, message).help(help));
    }

    let subjects: Vec<_> = apis.iter().flat_map(|api| api.subjects.iter().map(move |subject| (api, subject))).collect();
    let write_builders = || {
        let write = |(api, subject): &(&Api, &api::Subject)| {
            let mut faults = Diagnostics::default();
            let text = builder::source(api, subject, settings, &mut faults);
            (format!("{}/{}.go", api.subfolder, subject.name().to_lowercase()), text, faults)
        };
        subjects.par_iter().map(write).collect::<Vec<_>>()
    };
    let (builders, internal) = rayon::join(write_builders, || merge_schema::source(&indexed, settings));

    let mut texts = vec![(UTILS_FILE.to_owned(), utils::source(&indexed, settings, diagnostics))];
    texts.push((INTERNAL_FILE.to_owned(), internal));
    for (name, text, faults) in builders {
        diagnostics.report_all(faults);
        texts.push((name, text));
    }
    texts
}

impl ApplyOptions {
    /// The import path of each builder's package, by the full name of its type.
    fn external_builders(&self) -> Result<BTreeMap<String, String>> {
        let of_meta =
            |name| (format!("{}.{name}", api::META), "k8s.io/client-go/applyconfigurations/meta/v1".to_owned());
        let mut builders = BTreeMap::from(IN_CLIENT_GO.map(of_meta));
        for entry in &self.external_apply_configurations {
            let Some((type_name, package)) = entry.split_once('@') else {
                let help = "write it as k8s.io/api/core/v1.PodSpec@k8s.io/client-go/applyconfigurations/core/v1";
                return Err(Diagnostic::error(format!("malformed external apply configuration `{entry}`")).help(help));
            };
            builders.insert(type_name.to_owned(), package.to_owned());
        }
        Ok(builders)
    }

    /// Everything above the package clause of the files in a folder.
    fn preamble(&self, folder: &Path, context: &Context) -> Result<String> {
        let existing = context.reader.read_unprotected(&folder.join(UTILS_FILE)).ok();
        let existing = existing.as_ref().map_or("", |source| source.text.as_str());

        // controller-gen signs with the name of its binary, less what looks like an extension: `controller-gen-v0.19`.
        let own_name = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
        let own_name =
            own_name.file_stem().and_then(|name| name.to_str()).filter(|it| it.starts_with("controller-gen"));
        let program = if !self.omit_tool_version { own_name.or(go_code::marking_program(existing)) } else { None };
        let mark = go_code::MARK.replace("controller-gen", program.unwrap_or("controller-gen"));

        let name = self.header_file.as_deref().unwrap_or_default();
        let header = context.header_as_written(self.header_file.as_deref())?;
        let in_year = |year: &str| go_code::preamble(&Source::new(name, header.replace("YEAR", year)), &mark);

        // controller-gen takes the year from the clock, which would put every file out of date each January.
        if header.contains("YEAR") {
            let above_mark = existing.split(&mark).next().unwrap_or_default();
            for year in above_mark.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| digits.len() == 4) {
                let preamble = in_year(year)?;
                if existing.starts_with(&preamble) {
                    return Ok(preamble);
                }
            }
        }
        in_year(&jiff::Timestamp::now().strftime("%Y").to_string())
    }
}

/// The paths, from `folder` on, of the Go files in one of its subfolders.
fn go_files(folder: &Path, subfolder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder.join(subfolder)).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| name.ends_with(".go")).map(|name| format!("{subfolder}/{name}")).collect()
}

/// What the package around a default folder would have written there.
fn files_of_lost_package(folder: &Path) -> Vec<String> {
    if !folder.join(UTILS_FILE).exists() {
        return Vec::new();
    }
    let entries = walkdir::WalkDir::new(folder).max_depth(3).into_iter().flatten();
    let paths = entries.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_str()?.replace('\\', "/")));
    paths.filter(|path| path.ends_with(".go")).collect()
}
