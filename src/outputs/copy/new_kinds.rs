//! Gives each CRD that a copy lacks a place in it, where its siblings' pattern says.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Copier;
use super::frame::{Frame, Sibling};
use super::hosts::Host;
use crate::crd::Crd;
use crate::files::documents::with_line_end;
use crate::files::helm;
use crate::files::manifest::Manifest;
use crate::outputs::kept::crd::{ANY_OTHER, WRITTEN};
use crate::outputs::names;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::{Source, display_path};

/// What one file has of the CRDs that the copy follows, or once followed.
struct Contents<'a> {
    host: &'a Host,
    /// By name.
    siblings: Vec<Sibling<'a>>,
    groups: BTreeSet<&'a str>,
}

impl Copier<'_> {
    /// The hosts, with a rough copy of each new CRD in them or beside them. Following the source finishes those.
    pub(super) fn with_new_kinds(&self, mut hosts: Vec<Host>) -> Result<Vec<Host>> {
        let copies = hosts.iter().flat_map(|host| &host.manifest.crds).filter(|copy| copy.is_whole());
        let present: FxHashSet<&str> = copies.map(Crd::name).collect();
        let new: Vec<&Crd> = self.crds.iter().copied().filter(|crd| !present.contains(crd.name())).collect();
        let kept = self.shipment.kept.of(self.shipment.path, ANY_OTHER);
        if new.is_empty() || (kept.has(WRITTEN) && kept.may_lack(WRITTEN)) {
            return Ok(hosts);
        }
        let all: Vec<Contents> = hosts.iter().map(|host| self.contents(host)).collect();
        let (single, shared): (Vec<usize>, Vec<usize>) =
            (0..all.len()).partition(|index| self.shipment.path.is_dir() && all[*index].siblings.len() == 1);
        let count_of_siblings =
            BTreeSet::from_iter(all.iter().flat_map(|it| &it.siblings).map(|it| it.copy.name())).len();

        let mut joining: BTreeMap<usize, Vec<&Crd>> = BTreeMap::new();
        let mut alone: BTreeMap<&str, Vec<&Crd>> = BTreeMap::new();
        for crd in new {
            // After a group is renamed, the file that is named after the kind still has the old CRD.
            let is_predecessor = |index: &&usize| {
                let (path, old) = (&all[**index].host.path, all[**index].siblings[0].copy);
                old.kind() == crd.kind() && path.ends_with(self.file_name(path, old, crd))
            };
            let has_group = |index: &&usize| all[**index].groups.contains(crd.group());
            // A file with all the others gets it in any case, and one with some of its group if none stands alone.
            let mut homes: Vec<usize> =
                shared.iter().copied().filter(|it| all[*it].siblings.len() == count_of_siblings).collect();
            let fullest = shared.iter().max_by_key(|index| (has_group(index), all[**index].siblings.len()));
            match (single.iter().find(is_predecessor), fullest) {
                (Some(index), _) => homes.push(*index),
                (None, Some(index))
                    if single.is_empty() || (has_group(&index) && !single.iter().any(|it| has_group(&it))) =>
                {
                    homes.extend(homes.is_empty().then_some(*index));
                }
                _ => alone.entry(crd.group()).or_default().push(crd),
            }
            for index in homes {
                joining.entry(index).or_default().push(crd);
            }
        }

        let mut added = Vec::new();
        for (group, crds) in alone {
            let mut models: Vec<&Contents> = single.iter().map(|index| &all[*index]).collect();
            if models.iter().any(|model| model.groups.contains(group)) {
                models.retain(|model| model.groups.contains(group));
            }
            added.extend(self.new_files(&models, &crds)?);
        }
        let mut longer = Vec::new();
        for (index, crds) in joining {
            longer.push((index, with_documents(&all[index], crds)?));
        }
        for (index, manifest) in longer {
            hosts[index].manifest = manifest;
        }
        hosts.extend(added);
        Ok(hosts)
    }

    fn contents<'a>(&'a self, host: &'a Host) -> Contents<'a> {
        let manifest = &host.manifest;
        let own = manifest.crds_as_written().filter(|(copy, _)| self.is_sibling(copy));
        let mut siblings: Vec<Sibling> =
            own.map(|(copy, node)| Sibling { manifest, copy, node, source: self.source_of(copy) }).collect();
        siblings.sort_by_key(|sibling| sibling.copy.name());
        Contents { host, groups: siblings.iter().map(|sibling| sibling.copy.group()).collect(), siblings }
    }

    fn file_name(&self, beside: &Path, sibling: &Crd, crd: &Crd) -> String {
        match &self.shipment.options.file_name {
            Some(pattern) => names::file_name(pattern, crd),
            None => names::named_like(beside, sibling, crd),
        }
    }

    fn new_files(&self, models: &[&Contents], crds: &[&Crd]) -> Result<Vec<Host>> {
        let siblings: Vec<Sibling> = models.iter().map(|model| model.siblings[0]).collect();
        let frame = Frame::for_a_file(&siblings);
        // The pattern that most names have.
        let patterns: Vec<_> = models.iter().map(|it| names::pattern_of(&it.host.path, it.siblings[0].copy)).collect();
        let votes =
            |index: &usize| patterns.iter().filter(|other| other.is_some() && **other == patterns[*index]).count();
        let model = models[(0..models.len().min(32)).rev().max_by_key(votes).unwrap_or(0)];

        let new_file = |crd: &&Crd| {
            let name = self.file_name(&model.host.path, model.siblings[0].copy, crd);
            let path = self.shipment.path.join(&name);
            if Path::new(&name).iter().count() > 1 || self.shipment.reader.read_unprotected(&path).is_ok() {
                let message = format!("{} is in the way of the new copy of {}", display_path(&path), crd.name());
                let help = "move it, choose other names with `fileName`, or `exclude` the CRD";
                return Err(Diagnostic::of(code::NOT_OUR_FILE, message).help(help));
            }
            let manifest = Manifest::parse_to_edit(Source::new(display_path(&path), frame.around(crd)?))?;
            Ok(Host { path, original: None, manifest })
        };
        Vec::from_iter(crds).into_par_iter().map(new_file).collect::<Vec<_>>().into_iter().collect()
    }
}

/// Each new document goes among its siblings by name, outside every condition that only some of them stand in.
fn with_documents(contents: &Contents, mut crds: Vec<&Crd>) -> Result<Manifest> {
    let (manifest, siblings) = (&contents.host.manifest, &contents.siblings);
    let text = &manifest.source.text;
    if let Some(other) = siblings.iter().find(|sibling| !manifest.is_document(sibling.node) || sibling.node.flow) {
        let error = Diagnostic::error(format!(
            "cannot add a CRD to {}, where they are not YAML documents",
            manifest.source.name
        ));
        return Err(error
            .at(other.copy.span(""))
            .help("make that change by hand, or write the file whole with `bundle`"));
    }
    let frame = Frame::for_a_document(siblings);
    let all =
        siblings.iter().map(|it| it.node.range()).reduce(|all, one| all.start.min(one.start)..all.end.max(one.end));
    let outer_extent = |sibling: &Sibling| {
        let mut extent = manifest.extent_of(sibling.node);
        for block in manifest.template().iter().flat_map(|template| &template.blocks) {
            let is_for_all = all.as_ref().is_some_and(|all| block.branches.iter().any(|it| helm::contains(it, all)));
            if block.whole.contains(&sibling.node.range().start)
                && (!is_for_all || sibling.is_named_in(opening(text, &block.whole)))
            {
                extent = extent.start.min(line_start(text, block.whole.start))
                    ..extent.end.max(manifest.line_end(block.whole.end));
            }
        }
        // An indented comment below it belongs to it.
        while text[extent.end..].starts_with(' ') && text[extent.end..].trim_start_matches(' ').starts_with('#') {
            extent.end = manifest.line_end(extent.end);
        }
        extent
    };

    crds.sort_by_key(|crd| crd.name());
    let mut documents: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let texts: Vec<Result<String>> = crds.par_iter().map(|crd| frame.around(crd)).collect();
    for (crd, document) in crds.iter().zip(texts) {
        let at = match siblings.partition_point(|sibling| sibling.copy.name() < crd.name()) {
            0 => outer_extent(&siblings[0]).start,
            count => outer_extent(&siblings[count - 1]).end,
        };
        documents.entry(at).or_default().push(document?);
    }

    let mut longer = String::new();
    let mut copied = 0;
    for (at, documents) in documents {
        longer = with_line_end(&(longer + &text[copied..at]));
        copied = at;
        let is_first = manifest.objects().all(|object| object.range().start >= at);
        let mut needs_separator = !is_first && !longer.ends_with("---\n");
        for document in documents {
            if needs_separator {
                push_separator(&mut longer);
            }
            longer += &document;
            needs_separator = true;
        }
        let mut rest = text[at..].lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
        let is_last = manifest.objects().all(|object| object.range().start < at) && helm::prints_nothing(&text[at..]);
        if !is_last && !rest.next().is_some_and(|line| line.starts_with("---")) {
            push_separator(&mut longer);
        }
    }
    manifest.with_text(&(longer + &text[copied..]))
}

fn push_separator(text: &mut String) {
    if text.trim_end().ends_with("-}}") {
        *text += "{{/* The directive above would eat the line break before the separator. */}}\n";
    }
    *text += "---\n";
}

fn opening<'a>(text: &'a str, block: &Range<usize>) -> &'a str {
    text[block.clone()].lines().next().unwrap_or_default()
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |feed| feed + 1)
}
