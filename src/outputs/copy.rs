//! `copy`: keeps the CRDs current inside files that are the user's, such as a chart's templates, or a bundle among
//! other resources.
//!
//! Only the lines whose data changes are touched, so comments, layout and Helm's directives stay.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::follow::{Context, followed};
use super::stale::{Claim, Territory};
use super::{Destination, Rendered, Shipment, folder, names};
use crate::crd::{Crd, KIND};
use crate::files::documents::{ObjectId, with_line_end};
use crate::files::manifest::{Manifest, Rewrite};
use crate::files::staged::{Content, OutputFile};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, display_path};

pub struct Copy;

struct Copier<'a> {
    shipment: &'a Shipment<'a>,
    crds: Vec<&'a Crd>,
}

struct Host {
    path: PathBuf,
    manifest: Manifest,
}

impl Destination for Copy {
    fn render(&self, shipment: &Shipment, diagnostics: &mut Diagnostics) -> Result<Rendered> {
        folder::refuse_helm_templates(shipment)?;
        let copier = Copier { shipment, crds: shipment.crds() };
        let mut files = copier.files(diagnostics)?;
        let mut shipped = Vec::new();
        for file in &mut files {
            let manifest = parse(&display_path(&file.path()), &file.text)?;
            diagnostics.report_all(manifest.obstacles_to_kubectl());
            for (copy, node) in manifest.crds_as_written() {
                let Some(source) = copier.source_of(copy) else { continue };
                file.built.get_or_insert_default().push(ObjectId::of(node));
                let form = if copier.context(&manifest).is_rendered_by_helm { source } else { copy };
                let mut crd = Crd::new(form.document().clone(), source.schemas.clone());
                crd.take_places_of(form);
                shipped.push(crd);
            }
            file.built.get_or_insert_default();
        }
        Ok(Rendered { files, shipped: Some(shipped) })
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 1, Content::CRDS, Claim::Copies)
    }
}

impl Copier<'_> {
    fn files(&self, diagnostics: &mut Diagnostics) -> Result<Vec<OutputFile>> {
        let hosts = self.hosts(diagnostics)?;
        let is_there =
            |crd: &Crd| hosts.iter().any(|host| copies(&host.manifest).any(|(copy, _)| copy.name() == crd.name()));
        let new: Vec<&Crd> = self.crds.iter().copied().filter(|crd| !is_there(crd)).collect();
        let edited: Vec<Result<String>> = hosts.par_iter().map(|host| self.updated(&host.manifest)).collect();
        let is_one_file = !self.shipment.path.is_dir();
        // New CRDs join a file of several, if there is one. Otherwise each gets a file like those of the others.
        let shared = hosts.iter().position(|host| is_one_file || self.followers(&host.manifest) > 1);
        let mut files = Vec::new();
        for (index, (host, text)) in hosts.iter().zip(edited).enumerate() {
            let mut text = text?;
            for crd in new.iter().filter(|_| shared == Some(index)) {
                text = self.with_new_document(&host.manifest.source, &text, crd)?;
            }
            files.push(OutputFile::edit(&host.path, &host.manifest.source, text));
        }
        for crd in new.iter().filter(|_| shared.is_none()) {
            files.push(self.new_file(&hosts, crd)?);
        }
        Ok(files)
    }

    /// The files that hold a CRD of the source's groups or kinds.
    fn hosts(&self, diagnostics: &mut Diagnostics) -> Result<Vec<Host>> {
        let Shipment { path: top, reader, .. } = *self.shipment;
        let mut paths = vec![top.to_owned()];
        if top.is_dir() {
            paths = reader.manifests_in(top)?.into_iter().map(|file| file.path).collect();
        }
        let load = |path: PathBuf| -> Result<Option<Host>> {
            let source = reader.read_unprotected(&path)?;
            // A chart's other templates may be anything.
            let is_named = |crd: &&Crd| source.text.contains(crd.group()) || source.text.contains(crd.plural());
            if !source.text.contains(KIND) || !self.crds.iter().any(is_named) {
                return Ok(None);
            }
            Ok(Some(Host { manifest: Manifest::parse(source, &mut Diagnostics::default())?, path }))
        };
        let loaded: Vec<Result<Option<Host>>> = paths.into_par_iter().map(load).collect();
        let mut hosts: Vec<Host> =
            loaded.into_iter().filter_map(|host| diagnostics.report_err(host).flatten()).collect();
        hosts.retain(|host| copies(&host.manifest).any(|(copy, _)| self.is_sibling(copy)));
        if hosts.is_empty() {
            let error = Diagnostic::error(format!("{} has no copy of these CRDs to keep current", display_path(top)));
            let help =
                "put one there as the pattern for the others, or use `folder`, `bundle` or `helm` to write it whole";
            return Err(error.help(help));
        }
        Ok(hosts)
    }

    fn is_sibling(&self, copy: &Crd) -> bool {
        self.crds.iter().any(|crd| crd.group() == copy.group() || crd.kind() == copy.kind())
    }

    fn source_of(&self, copy: &Crd) -> Option<&Crd> {
        self.crds.iter().copied().find(|crd| crd.name() == copy.name() && copy.is_whole())
    }

    fn followers(&self, manifest: &Manifest) -> usize {
        manifest.crds.iter().filter(|copy| self.source_of(copy).is_some()).count()
    }

    fn context(&self, manifest: &Manifest) -> Context {
        Context {
            is_rendered_by_helm: manifest.is_template() || is_in_a_chart(self.shipment.path),
            is_masked: manifest.is_template(),
        }
    }

    /// The text of a file, with each copy in it as its source is now.
    fn updated(&self, manifest: &Manifest) -> Result<String> {
        let follow = |copy: &Crd| match self.source_of(copy) {
            Some(crd) => followed(copy, crd, self.context(manifest)),
            None => copy.clone(),
        };
        manifest.rewritten(&manifest.crds.iter().map(follow).collect::<Vec<_>>(), Rewrite::ChangedLines)
    }

    /// `text` of a sibling, which holds just that CRD, made into a copy of `crd`.
    fn modelled_on(&self, name: &str, text: &str, crd: &Crd) -> Result<String> {
        let manifest = parse(name, text)?;
        let crds: Vec<Crd> =
            manifest.crds.iter().map(|sibling| followed(sibling, crd, self.context(&manifest))).collect();
        manifest.rewritten(&crds, Rewrite::ChangedLines)
    }

    fn new_file(&self, hosts: &[Host], crd: &Crd) -> Result<OutputFile> {
        let alone = hosts.iter().filter(|host| is_alone(&host.manifest));
        let Some(model) =
            alone.min_by_key(|host| fitness_as_model(&host.manifest.crds[0], crd, host.manifest.source.text.len()))
        else {
            let error = Diagnostic::error(format!(
                "{} has no file that a new one for {} could be like",
                display_path(self.shipment.path),
                crd.name()
            ));
            return Err(error.help("add a file with that CRD alone in it, or `exclude` it"));
        };
        let name = match &self.shipment.options.file_name {
            Some(pattern) => names::file_name(pattern, crd),
            None => names::named_like(&model.path, &model.manifest.crds[0], crd),
        };
        let path = self.shipment.path.join(&name);
        if path.exists() {
            let error =
                Diagnostic::error(format!("{} is in the way of the new copy of {}", display_path(&path), crd.name()));
            return Err(error.help("move it, or choose other names with `fileName`"));
        }
        let text = self.modelled_on(&model.manifest.source.name, &model.manifest.source.text, crd)?;
        // The name comes from input, so it goes where the plan checks that it stays inside the folder.
        Ok(OutputFile::new(self.shipment.path, name, text, Content::Any))
    }

    /// `text` with a document for `crd`, which goes among its siblings by name.
    fn with_new_document(&self, host: &Source, text: &str, crd: &Crd) -> Result<String> {
        let manifest = parse(&host.name, text)?;
        let siblings: Vec<(&Crd, Range<usize>)> = copies(&manifest).filter(|(copy, _)| self.is_sibling(copy)).collect();
        let model = siblings.iter().min_by_key(|(sibling, lines)| fitness_as_model(sibling, crd, lines.len()));
        let (Some((_, model)), Some((_, last))) = (model, siblings.last()) else { return Ok(text.to_owned()) };
        refuse_unless_document(&manifest, model)?;
        let document = self.modelled_on(&host.name, &with_line_end(&text[model.clone()]), crd)?;
        Ok(match siblings.iter().find(|(sibling, _)| sibling.name() > crd.name()) {
            Some((_, next)) => format!("{}{document}---\n{}", &text[..next.start], &text[next.start..]),
            None => format!("{}---\n{document}{}", with_line_end(&text[..last.end]), &text[last.end..]),
        })
    }
}

fn parse(name: &str, text: &str) -> Result<Manifest> {
    Manifest::parse(Source::new(name, text), &mut Diagnostics::default())
}

/// Each whole CRD of a file, with the lines that it stands on.
fn copies(manifest: &Manifest) -> impl Iterator<Item = (&Crd, Range<usize>)> {
    manifest.crds_as_written().filter(|(crd, _)| crd.is_whole()).map(|(crd, node)| (crd, manifest.lines_of(node)))
}

fn is_alone(manifest: &Manifest) -> bool {
    manifest.crds.len() == 1 && manifest.resources().next().is_none()
}

/// The least is the best model for a new copy of `crd`: one with no conversion webhook to inherit, and a small one.
fn fitness_as_model(sibling: &Crd, crd: &Crd, length: usize) -> impl Ord + use<> {
    (sibling.has_conversion_webhook(), sibling.group() != crd.group(), length)
}

/// In a list or in JSON, a CRD cannot be added or removed by lines.
fn refuse_unless_document(manifest: &Manifest, lines: &Range<usize>) -> Result<()> {
    if manifest.source.text[lines.clone()].starts_with(|first: char| first.is_alphabetic()) {
        return Ok(());
    }
    let error =
        Diagnostic::error(format!("cannot add a CRD to {}, where they are not YAML documents", manifest.source.name));
    Err(error
        .at(manifest.source.span(lines.clone()))
        .help("make that change by hand, or write the file whole with `bundle`"))
}

/// Whether Helm renders what is at this path. It does not render a chart's `crds` folder.
pub fn is_in_a_chart(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file())
}
