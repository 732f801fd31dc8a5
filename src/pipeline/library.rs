//! The library's public interface: a CRD from Rust types.

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;

use crate::crd::Kubernetes;
use crate::generators;
use crate::overrides::{Engine, Overrides};
use crate::server;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::text::source::Source;
use crate::types::compat::Release;
use crate::types::template::{Resource, ResourceVersion, Templates};

/// Builds the CRD of a resource whose spec is a Rust type.
///
/// The type's JSON Schema is made structural, k8s-openapi's types become the built-in upstream ones,
/// the overrides are applied, and the result is validated as the API server would.
///
/// ```
/// #[derive(schemars::JsonSchema)]
/// struct BackupSpec {
///     schedule: String,
///     keep: Option<u16>,
/// }
///
/// let crd = crdforge::CrdBuilder::new::<BackupSpec>("example.com", "v1", "Backup")
///     .overrides("'.spec.schedule': {set: {maxLength: 100}}")
///     .build()?;
/// assert!(crd.yaml.contains("name: backups.example.com"));
/// assert!(crd.yaml.contains("maxLength: 100"));
/// # Ok::<(), crdforge::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CrdBuilder {
    group: String,
    version: String,
    kind: String,
    plural: Option<String>,
    cluster_scoped: bool,
    spec: String,
    status: Option<String>,
    overrides: String,
    kubernetes: Option<String>,
}

/// A finished CRD.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The manifest.
    pub yaml: String,
    /// What the command line would warn of, such as an override that matches nothing.
    pub warnings: Vec<String>,
}

/// Why there is no CRD. It displays every fault, one to a line.
#[derive(Clone, Debug)]
pub struct Error(Vec<String>);

impl CrdBuilder {
    /// A namespaced resource of one version, whose `spec` is a `Spec`.
    pub fn new<Spec: JsonSchema>(group: &str, version: &str, kind: &str) -> CrdBuilder {
        CrdBuilder {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: kind.to_owned(),
            plural: None,
            cluster_scoped: false,
            spec: schemars::schema_for!(Spec).as_value().to_string(),
            status: None,
            overrides: String::new(),
            kubernetes: None,
        }
    }

    /// Gives the resource a `status`, and the status subresource.
    pub fn status<Status: JsonSchema>(self) -> CrdBuilder {
        CrdBuilder { status: Some(schemars::schema_for!(Status).as_value().to_string()), ..self }
    }

    /// Replaces the plural that controller-gen would choose.
    pub fn plural(self, plural: &str) -> CrdBuilder {
        CrdBuilder { plural: Some(plural.to_owned()), ..self }
    }

    /// Puts the resource outside of namespaces.
    pub fn cluster_scoped(self) -> CrdBuilder {
        CrdBuilder { cluster_scoped: true, ..self }
    }

    /// Applies the text of a `schemapatch-config.yaml`.
    pub fn overrides(self, yaml: &str) -> CrdBuilder {
        CrdBuilder { overrides: yaml.to_owned(), ..self }
    }

    /// Picks the built-in upstream types, such as `"1.34"`. The default is the newest.
    pub fn kubernetes(self, version: &str) -> CrdBuilder {
        CrdBuilder { kubernetes: Some(version.to_owned()), ..self }
    }

    /// Fails if the overrides are malformed, or if the API server would refuse the CRD.
    pub fn build(&self) -> Result<Generated, Error> {
        let mut diagnostics = Diagnostics::default();
        let yaml = self.manifest(&mut diagnostics).map_err(|error| diagnostics.report(error)).unwrap_or_default();
        let (faults, warnings): (Vec<_>, Vec<_>) =
            diagnostics.iter().partition(|diagnostic| diagnostic.level >= Level::Finding);
        let lines = |diagnostics: Vec<&Diagnostic>| diagnostics.into_iter().map(one_line).collect();
        if faults.is_empty() { Ok(Generated { yaml, warnings: lines(warnings) }) } else { Err(Error(lines(faults))) }
    }

    fn manifest(&self, diagnostics: &mut Diagnostics) -> Result<String, Diagnostic> {
        const SPEC: &str = "<spec>";
        const STATUS: &str = "<status>";
        let kubernetes = self.kubernetes.as_deref().map(Kubernetes::parse).transpose()?.unwrap_or_default();
        let overrides =
            Overrides::parse(&Source::decode("<overrides>".to_owned(), self.overrides.clone().into())?, diagnostics);
        let mut reader = Templates::new(kubernetes, &overrides.depths);
        for (name, schema) in
            std::iter::once((SPEC, &self.spec)).chain(self.status.as_ref().map(|status| (STATUS, status)))
        {
            reader.provide(Path::new(name), Source::new(name, schema), true)?;
        }
        let resource = Resource {
            group: &self.group,
            kind: &self.kind,
            plural: self.plural.clone().unwrap_or_else(|| generators::plural(&self.kind, Release::DEFAULT)),
            cluster_scoped: self.cluster_scoped,
            versions: vec![ResourceVersion {
                name: &self.version,
                spec: SPEC,
                status: self.status.as_ref().map(|_| STATUS),
            }],
        };
        let mut engine = Engine::new(&overrides);
        let mut yaml = String::new();
        for crd in generators::from_templates(
            reader,
            std::iter::once((&resource.template(), Path::new(""))),
            &mut engine,
            diagnostics,
        ) {
            diagnostics.report_all(server::before_writing(&[(None, &crd)], &Default::default()));
            generators::push_document(&mut yaml, crd.to_data(), Release::DEFAULT);
        }
        diagnostics.report_all(engine.finish());
        Ok(yaml)
    }
}

fn one_line(diagnostic: &Diagnostic) -> String {
    let place = diagnostic.span.as_ref().map(|span| format!("{span}: ")).unwrap_or_default();
    let help = diagnostic.help.as_ref().map(|help| format!(" ({})", help.replace('\n', " "))).unwrap_or_default();
    format!("{place}{}{help}", diagnostic.message)
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.join("\n"))
    }
}

impl std::error::Error for Error {}
