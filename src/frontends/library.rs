//! The library's public interface: a CRD from Rust types.

use std::fmt;

use schemars::JsonSchema;

use crate::crd::KubernetesChoice;
use crate::files::staged::Staged;
use crate::pipeline::frontend::Frontend;
use crate::pipeline::job::{Job, JsonSchemaVersion, Output, Placed, SchemaSource, SourceKind, Target};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::text::source::Source;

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

    /// Picks the Kubernetes version, such as `"1.34"`, or a range, such as `"1.30-1.37"`. Each of its API servers must
    /// take the CRD, and the built-in upstream types are its newest's. The default is the three newest.
    pub fn kubernetes(self, version: &str) -> CrdBuilder {
        CrdBuilder { kubernetes: Some(version.to_owned()), ..self }
    }

    /// Fails if the overrides are malformed, or if the API server would refuse the CRD.
    pub fn build(&self) -> Result<Generated, Error> {
        let job = self.job().map_err(|error| Error(vec![one_line(&error)]))?;
        let mut diagnostics = Diagnostics::default();
        let build = job.build(&mut diagnostics);
        let (faults, warnings): (Vec<_>, Vec<_>) =
            diagnostics.iter().partition(|diagnostic| diagnostic.level >= Level::Finding);
        let lines = |diagnostics: Vec<&Diagnostic>| diagnostics.into_iter().map(one_line).collect();
        if !faults.is_empty() {
            return Err(Error(lines(faults)));
        }
        Ok(Generated { yaml: build.printed.into_iter().map(|file| file.text).collect(), warnings: lines(warnings) })
    }

    fn job(&self) -> Result<Job, Diagnostic> {
        const SPEC: &str = "<spec>";
        const STATUS: &str = "<status>";
        const OVERRIDES: &str = "<overrides>";
        let overrides = Source::decode(OVERRIDES.to_owned(), self.overrides.clone().into())?;
        let status = self.status.iter().map(|status| (STATUS, status));
        let given = Staged::of([(SPEC, &self.spec), (OVERRIDES, &overrides.text)].into_iter().chain(status));
        let version = JsonSchemaVersion {
            group: self.group.clone(),
            version: self.version.clone(),
            kind: Placed::nowhere(self.kind.clone()),
            plural: self.plural.clone(),
            is_cluster_scoped: self.cluster_scoped,
            spec: SchemaSource::File(SPEC.to_owned()),
            status: self.status.as_ref().map(|_| SchemaSource::File(STATUS.to_owned())),
        };
        let mut output = Output::printed();
        output.options.header = Some(String::new());
        let target = Target::new(SourceKind::JsonSchema(vec![version]), Some(OVERRIDES.into()), vec![output]);
        let servers = self.kubernetes.as_deref().map(KubernetesChoice::parse).transpose()?.unwrap_or_default();
        Ok(Job { given, kubernetes: servers.newest(), servers, ..Job::new(Frontend::Library, vec![target]) })
    }
}

fn one_line(diagnostic: &Diagnostic) -> String {
    let place = diagnostic.span.as_ref().map(|span| format!("{span}: ")).unwrap_or_default();
    let help = diagnostic.help.as_ref().map(|help| format!(" ({})", help.replace('\n', " "))).unwrap_or_default();
    format!("{place}{}{help}", diagnostic.headline())
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.join("\n"))
    }
}

impl std::error::Error for Error {}
