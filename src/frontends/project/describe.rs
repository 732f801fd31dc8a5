//! Turns the keys of the project file into a job for the pipeline.

use std::path::PathBuf;

use super::format::{self, GoSource, JsonSchemaSource, SchemaKeys, Scope, SourceKeys};
use super::generators::{self, GeneratorRun};
use super::{DEFAULT_OVERRIDES, Project};
use crate::crd::Section;
use crate::generators::{CrdOptions, Generator, Makes, SchemapatchOptions};
use crate::outputs::MetadataEntry;
use crate::outputs::copy::Conversions;
use crate::outputs::kept::Kept;
use crate::pipeline::frontend::Frontend;
use crate::pipeline::job::{
    Amendments, Job, JsonSchemaVersion, Output, Packages, Patch, PatchSource, Placed, SchemaSource, SourceKind, Target,
};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository;
use crate::text::source::Source;
use crate::text::yaml::{Entries, Spanned};

impl Project {
    pub fn job(&self, diagnostics: &mut Diagnostics) -> Result<Job> {
        self.confine();
        let path = self.kept_file();
        self.job_with(Kept::read(&path, path.exists().then(|| Source::read(&path)).transpose()?)?, diagnostics)
    }

    pub fn job_with(&self, kept: Kept, diagnostics: &mut Diagnostics) -> Result<Job> {
        self.confine();
        // The generators come first, so that a source folder which holds their files reads them fresh.
        let mut targets = Vec::new();
        if let Some(list) = self.document.get("generators") {
            for run in generators::read(list, &self.source)? {
                targets.push(self.generator_target(run)?);
            }
        }
        for keys in self.file.targets.iter() {
            targets.push(self.target(keys)?);
        }
        if targets.is_empty() {
            let place = self.document.get("targets").unwrap_or(&self.document).range();
            let error = Diagnostic::error("there are no targets").at(self.source.span(place));
            return Err(error.help("add one with a `source` and `outputs`"));
        }
        let job = Job {
            kept,
            conversions: Conversions { added: self.file.changes.conversion_webhooks(), ..Conversions::default() },
            root: self.root.clone(),
            kubernetes: self.kubernetes.newest(),
            servers: self.kubernetes,
            budget: self.file.size.clone(),
            commands: self.commands,
            ..Job::new(Frontend::Project, targets)
        };
        job.matching(self.compat, diagnostics)
    }

    fn generator_target(&self, run: GeneratorRun) -> Result<Target> {
        let folder = match (&run.keys.folder, run.makes) {
            (Some(folder), Makes::Packages) => {
                let error = self.error(folder, "`applyconfiguration` takes its folders from markers");
                return Err(error.help("remove this, and mark the package +kubebuilder:ac:output:package=FOLDER"));
            }
            (Some(folder), _) => Some(self.path_of(folder)?.value),
            (None, Makes::Code | Makes::Packages) => None,
            (None, _) => Some(self.root.join("config").join(run.name)),
        };
        let packages = Packages::new(&run.keys.paths, run.keys.build_tags.as_ref().map(|tags| &tags[..]));
        let mut target =
            Target::new(SourceKind::Go { packages, generator: run.generator }, None, vec![Output::to_folder(folder)]);
        target.copies = run.keys.copy.iter().map(|path| self.path_of(path)).collect::<Result<_>>()?;
        if run.makes != Makes::Manifests && !target.copies.is_empty() {
            return Err(self.error(&run.keys.copy[0], "`copy` is for roles and webhooks").help("remove it"));
        }
        target.source.place = Some(run.place);
        Ok(target)
    }

    fn target(&self, keys: &format::Target) -> Result<Target> {
        let overrides = match keys.overrides.as_ref().or(self.file.overrides.as_ref()) {
            Some(named) => Some(self.path_of(named)?),
            None => Some(self.root.join(DEFAULT_OVERRIDES)).filter(|path| path.exists()).map(Placed::nowhere),
        };
        let outputs = keys.outputs.iter().map(|output| self.output(output, keys));
        Ok(Target {
            source: self.placed(&keys.source, self.source_kind(&keys.source)?),
            overrides,
            channel: Some(self.channel(&keys.gates)?),
            amendments: self.amendments(&keys.exclude, metadata(&keys.labels, &keys.annotations), &keys.patches)?,
            at_install: self.amendments(&[], Vec::new(), &keys.at_install)?,
            outputs: outputs.collect::<Result<_>>()?,
            copies: Vec::new(),
        })
    }

    pub(super) fn amendments(
        &self,
        exclude: &[Spanned<String>],
        metadata: Vec<MetadataEntry>,
        patches: &[Spanned<format::Patch>],
    ) -> Result<Amendments> {
        let exclude = exclude.iter().map(|pattern| self.text(pattern)).collect();
        Ok(Amendments {
            exclude,
            metadata,
            patches: patches.iter().map(|patch| self.patch(patch)).collect::<Result<_>>()?,
        })
    }

    fn source_kind(&self, keys: &Spanned<SourceKeys>) -> Result<SourceKind> {
        let SourceKeys { go, templates, json_schema, crds, command } = &keys.value;
        let given = [
            go.as_ref().map(go_source),
            templates.as_ref().map(|patterns| SourceKind::Templates(patterns.to_vec())),
            json_schema
                .as_ref()
                .map(|all| SourceKind::JsonSchema(all.iter().map(|one| self.json_schema(one)).collect())),
            crds.as_ref().map(|patterns| SourceKind::Crds(patterns.to_vec())),
            command.clone().map(SourceKind::Command),
        ];
        the_only(given).ok_or_else(|| {
            self.error(keys, "a source has exactly one key")
                .help("give one of: go, templates, jsonSchema, crds, command")
        })
    }

    fn json_schema(&self, keys: &JsonSchemaSource) -> JsonSchemaVersion {
        JsonSchemaVersion {
            group: keys.group.clone(),
            version: keys.version.clone(),
            kind: self.text(&keys.kind),
            plural: keys.plural.clone(),
            is_cluster_scoped: keys.scope == Scope::Cluster,
            spec: schema_source(&keys.spec),
            status: keys.status.as_ref().map(schema_source),
        }
    }

    fn patch(&self, keys: &Spanned<format::Patch>) -> Result<PatchSource> {
        let is_given = !keys.json.is_empty() || keys.merge.is_some();
        match &keys.kustomization {
            None if is_given => Ok(PatchSource::Given(Patch {
                crd: keys.crd.as_ref().map(|pattern| self.text(pattern)),
                json: keys.json.iter().map(|operation| self.placed(operation, operation.value.clone())).collect(),
                merge: keys.merge.clone(),
            })),
            None => Err(self.error(keys, "this patch is empty").help("give it `json` or `merge`, or `kustomization`")),
            Some(_) if is_given || keys.crd.is_some() => Err(self
                .error(keys, "`kustomization` stands alone in a patch")
                .help("make the rest another item of the list")),
            Some(folder) => Ok(PatchSource::Kustomization(self.path_of(folder)?)),
        }
    }

    /// A path that the project names, which must not leave its repository.
    pub(super) fn path_of(&self, key: &Spanned<String>) -> Result<Placed<PathBuf>> {
        let path = self.root.join(&key.value);
        repository::check_reading(&path).map_err(|error| error.at(key.span(&self.source)))?;
        Ok(self.placed(key, path))
    }

    fn placed<Key, T>(&self, key: &Spanned<Key>, value: T) -> Placed<T> {
        Placed { value, place: Some(key.span(&self.source)) }
    }

    fn text(&self, key: &Spanned<String>) -> Placed<String> {
        self.placed(key, key.value.clone())
    }

    pub(super) fn error<Key>(&self, key: &Spanned<Key>, message: &str) -> Diagnostic {
        Diagnostic::error(message).at(key.span(&self.source))
    }
}

/// `None` unless just one is given.
pub(super) fn the_only<T>(choices: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    let mut given = choices.into_iter().flatten();
    match (given.next(), given.next()) {
        (only, None) => only,
        _ => None,
    }
}

fn schema_source(keys: &SchemaKeys) -> SchemaSource {
    match keys {
        SchemaKeys::File(reference) => SchemaSource::File(reference.clone()),
        SchemaKeys::Command { command } => SchemaSource::Command(command.clone()),
    }
}

fn go_source(keys: &GoSource) -> SourceKind {
    let options = CrdOptions {
        max_desc_len: keys.max_desc_len,
        allow_dangerous_types: keys.allow_dangerous_types,
        ignore_unexported_fields: keys.ignore_unexported_fields,
        generate_embedded_object_meta: keys.generate_embedded_object_meta.unwrap_or(true),
        omit_tool_version: keys.omit_tool_version,
        header_file: keys.header_file.clone(),
        year: keys.year.clone(),
        ..CrdOptions::default()
    };
    let generator: Box<dyn Generator> = match keys.manifests.clone() {
        Some(manifests) => Box::new(SchemapatchOptions { manifests, schemas: options }),
        None => Box::new(options),
    };
    SourceKind::Go { packages: Packages::new(&keys.paths, keys.build_tags.as_ref().map(|tags| &tags[..])), generator }
}

pub(super) fn metadata(labels: &Entries<String>, annotations: &Entries<String>) -> Vec<MetadataEntry> {
    let mut entries = Vec::new();
    for (section, given) in [(Section::Labels, labels), (Section::Annotations, annotations)] {
        for (key, value) in &given.0 {
            entries.push(MetadataEntry { section, key: key.value.clone(), value: value.clone() });
        }
    }
    entries
}
