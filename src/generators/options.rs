//! The typed options of the generators that write manifests, and what each does with them.
//!
//! The doc comments on the fields are what editors show for `crdforge.yaml`.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::document::{header, push_document, strings};
use super::kinds::{Api, Settings};
use super::{Context, Edit, Form, GeneratedFile, Generator, Product, Unit, rbac, schemapatch, webhook};
use crate::files::manifest::Rewrite;
use crate::files::staged::Content;
use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::types::compat::{Release, v};
use crate::types::go::{self, ObjectMeta, Root};
use crate::types::marker::Marker;

/// controller-gen's `trivialVersions` and `preserveUnknownFields` are taken and have no effect on v1 CRDs.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CrdOptions {
    pub max_desc_len: Option<i64>,
    pub allow_dangerous_types: bool,
    pub ignore_unexported_fields: bool,
    pub generate_embedded_object_meta: bool,
    pub crd_versions: Vec<String>,
    pub header_file: Option<String>,
    pub year: Option<String>,
    pub omit_tool_version: bool,
    pub deprecated_v1beta1_compatibility_preserve_unknown_fields: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SchemapatchOptions {
    pub manifests: String,
    /// Of these it uses the ones that shape a schema.
    #[serde(flatten)]
    pub schemas: CrdOptions,
}

/// Writes the roles that +kubebuilder:rbac markers ask for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RbacOptions {
    /// The name of the role, where a marker gives none.
    role_name: String,
    /// The default is role.yaml.
    file_name: Option<String>,
    /// A file whose text starts the manifest.
    header_file: Option<String>,
    /// What replaces YEAR in that text.
    year: Option<String>,
}

/// Writes the configurations that +kubebuilder:webhook markers ask for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct WebhookOptions {
    /// A file whose text starts the manifest.
    header_file: Option<String>,
    /// What replaces YEAR in that text.
    year: Option<String>,
}

impl CrdOptions {
    fn settings(&self, context: &Context) -> Settings {
        let go = go::Options {
            release: context.release,
            keeps_traps: context.keeps_traps,
            ignore_unexported_fields: self.ignore_unexported_fields,
            allow_floats: self.allow_dangerous_types,
            object_meta: if self.generate_embedded_object_meta { ObjectMeta::Common } else { ObjectMeta::Empty },
        };
        // A negative length keeps descriptions whole.
        Settings {
            go,
            has_stamp: !self.omit_tool_version,
            max_description: self.max_desc_len.and_then(|length| usize::try_from(length).ok()),
        }
    }
}

impl Generator for CrdOptions {
    fn generate(&self, context: &mut Context) -> Result<Product> {
        if let Some(other) = self.crd_versions.iter().find(|version| *version != "v1") {
            let error = Diagnostic::error(format!("crdVersions={other} is not supported"));
            return Err(error.help("use crdVersions=v1; Kubernetes stopped serving v1beta1 CRDs in 1.22"));
        }
        let header = context.header(self.header_file.as_deref(), self.year.as_deref())?;
        warn_of_inflection_files(context);
        let mut api = Api::new(context.program, self.settings(context), context.engine, context.diagnostics);
        let mut crds = api.crds();
        api.finish();
        if let Some(preserves) = self.deprecated_v1beta1_compatibility_preserve_unknown_fields {
            for crd in &mut crds {
                crd.set_preserve_unknown_fields(preserves);
            }
        }
        Ok(Product::Crds(crds.into_iter().map(|crd| Unit::new(crd, Some(header.clone()))).collect()))
    }
}

/// controller-gen's library for plurals loads these from the working directory.
fn warn_of_inflection_files(context: &mut Context) {
    if let Some(file) = ["inflections.json", "acronyms.json"].iter().find(|file| context.root.join(file).is_file()) {
        let message = format!("{file} is ignored, but controller-gen takes plurals from it");
        let help = "give those kinds +kubebuilder:resource:path=PLURAL, and remove the file";
        context.diagnostics.report(Diagnostic::of(code::INFLECTIONS_IGNORED, message).help(help));
    }
}

impl Generator for SchemapatchOptions {
    fn generate(&self, context: &mut Context) -> Result<Product> {
        let folder = context.root.join(&self.manifests);
        let manifests = schemapatch::manifests(&folder, context.reader, context.diagnostics)?;
        let settings = self.schemas.settings(context);
        let mut api = Api::new(context.program, settings, context.engine, context.diagnostics);
        let patched = api.patch(&manifests);
        api.finish();
        let mut units = Vec::new();
        for (crds, (file, manifest)) in patched.into_iter().zip(manifests) {
            let edit = Edit { file, manifest, rewrite: Rewrite::WholeSchemas, sightings: Vec::new() };
            units.push(Unit { crds, form: Form::Edit(Box::new(edit)) });
        }
        Ok(Product::Crds(units))
    }
}

impl Generator for RbacOptions {
    fn generate(&self, context: &mut Context) -> Result<Product> {
        let markers: Vec<Marker> = package_markers(context, rbac::MARKERS).into_iter().flatten().collect();
        // Two releases drop a rule with no resources. A project keeps it, as the next release does.
        let drops_rules = [v(16, 0), v(16, 1)].contains(&context.release)
            && markers.iter().any(|marker| strings(&marker.value["resources"]).next().is_none());
        let release = if drops_rules && !context.keeps_traps { v(16, 2) } else { context.release };
        let roles = rbac::roles(&markers, &self.role_name, release, context.diagnostics);
        // As for controller-gen, a header that nothing needs may be missing.
        let header_file = if roles.is_empty() { None } else { self.header_file.as_deref() };
        let header = context.header(header_file, self.year.as_deref())?;
        let name = self.file_name.as_deref().filter(|name| !name.is_empty()).unwrap_or("role.yaml");
        Ok(Product::Files(vec![manifest(name, header, &roles, rbac::KINDS, context.release)]))
    }
}

impl Generator for WebhookOptions {
    fn generate(&self, context: &mut Context) -> Result<Product> {
        let release = context.release;
        let mut packages = package_markers(context, webhook::MARKERS);
        if webhook::depends_on_order(&packages, release) {
            let order = context.program.load_order(release);
            packages = order.into_iter().map(|root| std::mem::take(&mut packages[root])).collect();
        }
        let mut files = Vec::new();
        for (name, documents) in webhook::files(&packages, release, context.diagnostics) {
            let header_file = if !documents.is_empty() { self.header_file.as_deref() } else { None };
            let header = context.header(header_file, self.year.as_deref())?;
            files.push(manifest(&name, header, &documents, webhook::KINDS, release));
        }
        Ok(Product::Files(files))
    }
}

impl Context<'_, '_> {
    /// The text of `headerFile`, with its year filled in.
    pub fn header(&self, file: Option<&str>, year: Option<&str>) -> Result<String> {
        Ok(header(&self.header_as_written(file)?, year))
    }

    pub fn header_as_written(&self, file: Option<&str>) -> Result<String> {
        let Some(file) = file.filter(|file| !file.is_empty()) else { return Ok(String::new()) };
        let source = self.reader.read(&self.root.join(file)).map_err(|error| error.or_help("check `headerFile`"))?;
        Ok(source.text.clone())
    }
}

/// The well-formed markers with these names, for each root package.
fn package_markers(context: &mut Context, names: &[&str]) -> Vec<Vec<Marker>> {
    let release = context.release;
    let of_root = |root: &Root| root.package.markers(names, release, |source| root.includes(source));
    let parsed: Vec<Vec<Result<Marker>>> = context.program.roots.par_iter().map(of_root).collect();
    if parsed.iter().all(Vec::is_empty) && !context.program.is_incomplete {
        let note = Diagnostic::of(code::NO_MARKERS, format!("found no +{} marker in these packages", names[0]));
        context.diagnostics.report(note.help("they often stand beside the controllers, which `paths=./...` takes in"));
    }
    let mut packages = Vec::new();
    for markers in parsed {
        packages.push(markers.into_iter().filter_map(|marker| context.diagnostics.report_err(marker)).collect());
    }
    packages
}

fn manifest(
    name: &str,
    header: String,
    documents: &[Value],
    kinds: &'static [&str],
    release: Release,
) -> GeneratedFile {
    let mut text = header;
    for document in documents {
        push_document(&mut text, document.to_data(), release);
    }
    GeneratedFile { name: name.to_owned(), text, content: Content::Objects(kinds), package: None }
}
