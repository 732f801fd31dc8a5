//! Keeps the CRDs current inside files that are the user's: a chart's templates, or a bundle among other resources.
//!
//! Only the lines whose data changes are touched, so comments, layout and Helm's directives stay.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::follow::{Context, followed};
use super::names;
use crate::crd::{Crd, KIND};
use crate::files::input::{InputFile, has_manifest_extension};
use crate::files::ledger::{self, Ledger};
use crate::files::manifest::{Manifest, Rewrite};
use crate::files::plan::{Original, OutputFile};
use crate::pipeline::job::Output;
use crate::pipeline::judge::is_whole;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, display_path};

/// What becomes of a copy.
#[derive(Default)]
pub struct Copied {
    pub files: Vec<OutputFile>,
    /// The files that hold nothing but a CRD that is gone from the source.
    pub stale: Vec<PathBuf>,
}

pub struct Copier<'a> {
    /// A file, or a folder of them.
    pub path: &'a Path,
    pub output: &'a Output,
    pub crds: Vec<&'a Crd>,
    pub ledger: &'a Ledger,
}

struct Host {
    path: PathBuf,
    manifest: Manifest,
}

impl Copier<'_> {
    pub fn run(&self, diagnostics: &mut Diagnostics) -> Result<Copied> {
        let hosts = self.hosts(diagnostics)?;
        let is_there =
            |crd: &Crd| hosts.iter().any(|host| copies(&host.manifest).any(|(copy, _)| copy.name() == crd.name()));
        let new: Vec<&Crd> = self.crds.iter().copied().filter(|crd| !is_there(crd)).collect();
        let edited: Vec<Result<String>> = hosts.par_iter().map(|host| self.updated(&host.manifest)).collect();
        let is_one_file = !self.path.is_dir();
        // New CRDs join a file of several, if there is one. Otherwise each gets a file like those of the others.
        let shared = hosts.iter().position(|host| is_one_file || self.followers(&host.manifest) > 1);
        let mut copied = Copied::default();
        for (index, (host, text)) in hosts.iter().zip(edited).enumerate() {
            let mut text = text?;
            if shared == Some(index) {
                for crd in &new {
                    text = self.with_new_document(&host.manifest.source, &text, crd)?;
                }
            }
            match self.without_gone(host, text, diagnostics)? {
                Some(text) => copied.files.push(self.file(&host.path, text, Some(&host.manifest.source))?),
                None => copied.stale.push(host.path.clone()),
            }
        }
        if shared.is_none() {
            for crd in new {
                copied.files.push(self.new_file(&hosts, crd)?);
            }
        }
        Ok(copied)
    }

    /// The files that hold a CRD of the source's groups.
    fn hosts(&self, diagnostics: &mut Diagnostics) -> Result<Vec<Host>> {
        let mut paths = vec![self.path.to_owned()];
        if self.path.is_dir() {
            let listing = std::fs::read_dir(self.path).map_err(|error| Diagnostic::io("list", self.path, &error))?;
            paths = listing
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| has_manifest_extension(path) && path.is_file())
                .collect();
            paths.sort();
        }
        let load = |path: PathBuf| -> Result<Option<Host>> {
            let source = InputFile { relative: PathBuf::new(), path: path.clone() }.read()?;
            // A chart's other templates may be anything.
            let is_ours = source.text.contains(KIND) && self.crds.iter().any(|crd| source.text.contains(crd.group()));
            if !is_ours && !self.ledger.lists_a_part_of(&path) && path != self.path {
                return Ok(None);
            }
            Ok(Some(Host { manifest: Manifest::parse(source, &mut Diagnostics::default())?, path }))
        };
        let loaded: Vec<Result<Option<Host>>> = paths.into_par_iter().map(load).collect();
        let mut hosts: Vec<Host> =
            loaded.into_iter().filter_map(|host| diagnostics.report_err(host).flatten()).collect();
        hosts.retain(|host| copies(&host.manifest).any(|(copy, _)| self.is_of_our_groups(host, copy)));
        if hosts.is_empty() && !diagnostics.has_errors() {
            let error =
                Diagnostic::error(format!("{} has no copy of these CRDs to keep current", display_path(self.path)));
            let help =
                "put one there as the pattern for the others, or use `folder`, `bundle` or `helm` to write it whole";
            return Err(error.at(self.output.place.clone()).help(help));
        }
        Ok(hosts)
    }

    fn is_of_our_groups(&self, host: &Host, copy: &Crd) -> bool {
        self.crds.iter().any(|crd| crd.group() == copy.group())
            || self.ledger.lists(&ledger::part(&host.path, copy.name()))
    }

    fn source_of(&self, copy: &Crd) -> Option<&Crd> {
        self.crds.iter().copied().find(|crd| crd.name() == copy.name() && is_whole(copy))
    }

    fn followers(&self, manifest: &Manifest) -> usize {
        manifest.crds.iter().filter(|copy| self.source_of(copy).is_some()).count()
    }

    fn context(&self, manifest: &Manifest) -> Context {
        Context {
            is_rendered_by_helm: manifest.is_template() || is_in_a_chart(self.path),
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
                display_path(self.path),
                crd.name()
            ));
            return Err(error
                .at(self.output.place.clone())
                .help("add a file with that CRD alone in it, or `exclude` it"));
        };
        let name = match &self.output.file_name {
            Some(pattern) => names::file_name(pattern, crd),
            None => names::named_like(&model.path, &model.manifest.crds[0], crd),
        };
        let path = self.path.join(&name);
        if path.exists() {
            let error =
                Diagnostic::error(format!("{} is in the way of the new copy of {}", display_path(&path), crd.name()));
            return Err(error.at(self.output.place.clone()).help("move it, or choose other names with `fileName`"));
        }
        let text = self.modelled_on(&model.manifest.source.name, &model.manifest.source.text, crd)?;
        // The name comes from input, so it goes where the plan checks that it stays inside the folder.
        Ok(OutputFile { folder: self.path.to_owned(), name: name.into(), ..self.file(&path, text, None)? })
    }

    /// `text` with a document for `crd`, which goes among its siblings by name.
    fn with_new_document(&self, host: &Source, text: &str, crd: &Crd) -> Result<String> {
        let manifest = parse(&host.name, text)?;
        let is_sibling = |(copy, _): &(&Crd, Range<usize>)| self.crds.iter().any(|crd| crd.group() == copy.group());
        let siblings: Vec<(&Crd, Range<usize>)> = copies(&manifest).filter(is_sibling).collect();
        let model = siblings.iter().min_by_key(|(sibling, lines)| fitness_as_model(sibling, crd, lines.len()));
        let (Some((_, model)), Some((_, last))) = (model, siblings.last()) else { return Ok(text.to_owned()) };
        refuse_unless_document(&manifest, model)?;
        let document = self.modelled_on(&host.name, &with_line_end(&text[model.clone()]), crd)?;
        Ok(match siblings.iter().find(|(sibling, _)| sibling.name() > crd.name()) {
            Some((_, next)) => format!("{}{document}---\n{}", &text[..next.start], &text[next.start..]),
            None => format!("{}---\n{document}{}", with_line_end(&text[..last.end]), &text[last.end..]),
        })
    }

    /// `text` without the CRDs that the source no longer has. `None` if that leaves nothing of the file.
    fn without_gone(&self, host: &Host, mut text: String, diagnostics: &mut Diagnostics) -> Result<Option<String>> {
        for (copy, lines) in copies(&host.manifest) {
            if self.source_of(copy).is_some()
                || self.output.amendments.excludes(copy)
                || !self.is_of_our_groups(host, copy)
            {
                continue;
            }
            if !self.ledger.proves(&ledger::part(&host.path, copy.name()), own_text(&host.manifest, lines)) {
                let warning = Diagnostic::of(
                    code::LOOKS_STALE,
                    format!("the copy of {} looks stale: no target builds it", copy.name()),
                );
                diagnostics.report(
                    warning.at(copy.span("")).help("delete it yourself, or name it in this output's `exclude`"),
                );
                continue;
            }
            let manifest = parse(&host.manifest.source.name, &text)?;
            if is_alone(&manifest) {
                return Ok(None);
            }
            if let Some((_, lines)) = copies(&manifest).find(|(other, _)| other.name() == copy.name()) {
                refuse_unless_document(&manifest, &lines)?;
                text = without_document(&text, lines);
            }
        }
        Ok(Some(text))
    }

    /// The output for one file, with the ledger's digest of each copy in it.
    fn file(&self, path: &Path, text: String, original: Option<&Arc<Source>>) -> Result<OutputFile> {
        let manifest = parse(&display_path(path), &text)?;
        let ours = copies(&manifest).filter(|(copy, _)| self.source_of(copy).is_some());
        let parts =
            ours.map(|(copy, lines)| (copy.name().to_owned(), ledger::digest(own_text(&manifest, lines)))).collect();
        let edit_of = original.map(|source| Original::new(path, source));
        Ok(OutputFile { edit_of, parts, ..OutputFile::at(path, text) })
    }
}

fn parse(name: &str, text: &str) -> Result<Manifest> {
    Manifest::parse(Source::new(name, text), &mut Diagnostics::default())
}

/// Each whole CRD of a file, with the lines that it stands on.
fn copies(manifest: &Manifest) -> impl Iterator<Item = (&Crd, Range<usize>)> {
    let text = &manifest.source.text;
    manifest.crds_as_written().filter(|(crd, _)| is_whole(crd)).map(move |(crd, node)| {
        let start = text[..node.range().start].rfind('\n').map_or(0, |feed| feed + 1);
        let last = text[..node.range().end].trim_end().len();
        (crd, start..text[last..].find('\n').map_or(text.len(), |feed| last + feed + 1))
    })
}

fn is_alone(manifest: &Manifest) -> bool {
    manifest.crds.len() == 1 && manifest.resources().next().is_none()
}

/// The text that goes when a copy does.
fn own_text(manifest: &Manifest, lines: Range<usize>) -> &str {
    if is_alone(manifest) { &manifest.source.text } else { &manifest.source.text[lines] }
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
    let error = Diagnostic::error(format!(
        "cannot add or remove a CRD in {}, where they are not YAML documents",
        manifest.source.name
    ));
    Err(error
        .at(manifest.source.span(lines.clone()))
        .help("make that change by hand, or write the file whole with `bundle`"))
}

/// Cuts out some lines, and one of the two separators that would then meet.
fn without_document(text: &str, lines: Range<usize>) -> String {
    let (before, after) = (&text[..lines.start], &text[lines.end..]);
    match after.strip_prefix("---\n") {
        Some(after) => format!("{before}{after}"),
        None => format!("{}{after}", before.strip_suffix("---\n").unwrap_or(before)),
    }
}

fn with_line_end(text: &str) -> String {
    if text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

/// Whether Helm renders what is at this path. It does not render a chart's `crds` folder.
pub fn is_in_a_chart(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file())
}
