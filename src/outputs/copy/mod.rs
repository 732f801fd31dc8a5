//! `copy`: keeps CRDs, roles and webhooks current inside files that are the user's, such as a chart's templates, an
//! OLM bundle, or a bundle among other resources.
//!
//! Only the lines whose data changes are touched, so comments, layout and Helm's directives stay. Every edit of a
//! template is read back, and one that Helm would not always render is left to the user.

pub mod follow;
mod frame;
mod hosts;
mod new_kinds;
pub mod permissions;
pub mod roles;
pub mod rule_lists;
pub mod webhooks;

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::stale::{Claim, Territory};
use super::{Destination, Rendered, Shipment, folder};
use crate::crd::{Crd, KIND};
use crate::files::documents::ObjectId;
use crate::files::helm::{self, Template, directive, escape};
use crate::files::manifest::{Manifest, Rewrite};
use crate::files::staged::{Content, OutputFile};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::name_pattern::NamePattern;
use crate::text::source::{Source, display_path};
use crate::text::yaml::Node;
use hosts::by_hand;
pub use hosts::{GeneratedCopy, Host};

pub struct Copy;

/// What the project knows of the conversion webhooks that a copy has and its source has not.
#[derive(Default)]
pub struct Conversions {
    /// The names of the CRDs that gain one on their way to a cluster.
    pub added: Vec<NamePattern>,
    /// That of each CRD's source when it was last accepted.
    pub accepted: FxHashMap<String, Value>,
}

struct Copier<'a> {
    shipment: &'a Shipment<'a>,
    crds: Vec<&'a Crd>,
    by_name: FxHashMap<&'a str, &'a Crd>,
    groups: FxHashSet<&'a str>,
    kinds: FxHashSet<&'a str>,
}

impl Destination for Copy {
    fn render(&self, shipment: &Shipment, diagnostics: &mut Diagnostics) -> Result<Rendered> {
        folder::refuse_helm_templates(shipment)?;
        let crds = shipment.crds();
        let copier = Copier {
            shipment,
            by_name: crds.iter().map(|crd| (crd.name(), *crd)).collect(),
            groups: crds.iter().map(|crd| crd.group()).collect(),
            kinds: crds.iter().map(|crd| crd.kind()).collect(),
            crds,
        };
        let hosts = copier.with_new_kinds(copier.hosts()?)?;

        let follow = |host: &Host| {
            let mut faults = Diagnostics::default();
            let followed = copier.follow(host, &mut faults);
            (faults.report_err(followed).or_else(|| copier.left_alone(host)), faults)
        };
        let (mut files, mut shipped) = (Vec::new(), Vec::new());
        for (followed, faults) in hosts.par_iter().map(follow).collect::<Vec<_>>() {
            diagnostics.report_all(faults);
            if let Some((file, crds)) = followed {
                files.push(file);
                shipped.extend(crds);
            }
        }
        Ok(Rendered { files, shipped: Some(shipped), are_templates: true })
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 1, Content::CRDS, Claim::Copies)
    }

    fn edits_copies(&self) -> bool {
        true
    }
}

impl Copier<'_> {
    /// The files that hold a CRD of the source's groups or kinds.
    fn hosts(&self) -> Result<Vec<Host>> {
        let Shipment { path: top, reader, .. } = *self.shipment;
        let mut paths = vec![top.to_owned()];
        if top.is_dir() {
            paths = reader.manifests_in(top)?.into_iter().map(|file| file.path).collect();
            paths.retain(|path| !(self.shipment.is_an_output)(path));
        }
        let load = |path: PathBuf| -> Result<Option<Host>> {
            let original = reader.read_unprotected(&path)?;
            // A chart's other templates may be anything.
            let text = &original.text;
            if !text.contains(KIND) || !self.groups.iter().chain(&self.kinds).any(|word| text.contains(word)) {
                return Ok(None);
            }
            let source = match helm::is_rendered(&path) && text.contains("{{") {
                true => Source::new(&original.name, self.with_own_braces_escaped(text)),
                false => original.clone(),
            };
            let manifest = match Manifest::parse_to_edit(source) {
                Err(_) if path != top && !text.contains(crate::crd::SCHEMA_KEY) => return Ok(None),
                parsed => parsed?,
            };
            let has_sibling = manifest.crds.iter().any(|copy| self.is_sibling(copy));
            Ok(has_sibling.then_some(Host { path, original: Some(original), manifest }))
        };
        let loaded: Vec<Result<Option<Host>>> = paths.into_par_iter().map(load).collect();
        let hosts: Vec<Host> = loaded.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        if hosts.is_empty() {
            let error = Diagnostic::error(format!("{} has no copy of these CRDs to keep current", display_path(top)));
            let help =
                "put one there as the pattern for the others, or use `folder`, `bundle` or `helm` to write it whole";
            return Err(error.help(help));
        }
        Ok(hosts)
    }

    /// A script that copies a CRD into a chart leaves the braces of its defaults and descriptions for Helm to run.
    fn with_own_braces_escaped(&self, text: &str) -> String {
        let words = |text: &str| {
            Vec::from_iter(text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty())).join(" ")
        };
        let mut of_sources = None;
        let mut text = text.to_owned();
        loop {
            let template = Template::of(&Source::new("", &text));
            let lines =
                template.in_schema.iter().map(|at| *at..text[*at..].find('\n').map_or(text.len(), |feed| at + feed));
            let own: Vec<usize> = lines
                .flat_map(|line| template.directives_in(line))
                .filter(|range| {
                    let of_sources = of_sources.get_or_insert_with(|| self.texts_with_braces());
                    let first_line = text[(*range).clone()].lines().next().unwrap_or_default();
                    of_sources.iter().any(|source| words(source).contains(&words(first_line)))
                })
                .map(|range| range.start)
                .collect();
            if own.is_empty() {
                return text;
            }
            for at in own.into_iter().rev() {
                text.replace_range(at..at + 2, &escape::braces("{{"));
            }
        }
    }

    /// Of each string of the sources that has a `{{`, what stands between that and its `}}`.
    fn texts_with_braces(&self) -> Vec<String> {
        let found = std::sync::Mutex::new(Vec::new());
        for crd in &self.crds {
            escape::each_string(crd.to_value(), &|text| {
                let own = directive::all(text).map(|range| text[range].to_owned());
                found.lock().unwrap_or_else(std::sync::PoisonError::into_inner).extend(own);
                String::new()
            });
        }
        found.into_inner().unwrap_or_default()
    }

    fn is_sibling(&self, copy: &Crd) -> bool {
        copy.is_whole() && (self.groups.contains(copy.group()) || self.kinds.contains(copy.kind()))
    }

    fn source_of(&self, copy: &Crd) -> Option<&Crd> {
        if copy.is_whole() { self.by_name.get(copy.name()).copied() } else { None }
    }

    /// The file with each copy in it as its source is now, and those CRDs as they ship.
    fn follow(&self, host: &Host, diagnostics: &mut Diagnostics) -> Result<(OutputFile, Vec<Crd>)> {
        let before = &host.manifest;
        if before.is_template() && helm::folder_in_chart(&host.path).is_some_and(|folder| folder == "crds") {
            let message =
                format!("{} has directives, and Helm does not render a chart's crds folder", before.source.name);
            let finding = Diagnostic::of(code::KUBECTL_CANNOT_READ, message).at(before.source.span(0..0));
            return Err(finding.help("move it to the chart's templates, or remove the directives"));
        }
        let mut wanted = Vec::new();
        for (copy, node) in before.crds_as_written() {
            wanted.push(match self.source_of(copy) {
                Some(source) => {
                    follow::followed(copy, source, self.conversion(copy, node, before, diagnostics).as_ref())
                }
                None => copy.clone(),
            });
        }
        let mut text = before.rewritten(&wanted, Rewrite::ChangedLines).map_err(|error| {
            let changes =
                before.crds.iter().zip(&wanted).filter_map(|(old, new)| hosts::change(old.document(), new.document()));
            if error.code == Some(code::EDIT_BY_HAND) { by_hand(error, changes) } else { error }
        })?;
        if before.is_template() && text.contains("<no") {
            text = before.with_text(&text)?.without_no_value()?;
        }

        // Read it back.
        let edited = if text == before.source.text { None } else { Some(before.with_text(&text)) };
        let after = edited.as_ref().map_or(Some(before), |edited| edited.as_ref().ok());
        let after = after.filter(|after| after.crds.len() == wanted.len());
        let (mut built, mut shipped) = (Vec::new(), Vec::new());
        for (index, (old, wanted)) in before.crds.iter().zip(&wanted).enumerate() {
            let Some(source) = self.source_of(old) else { continue };
            let is_as_wanted = |(copy, _): &(&Crd, &Node)| {
                copy.schemas == wanted.schemas && hosts::change(copy.document(), wanted.document()).is_none()
            };
            let read_back =
                after.and_then(|after| Some((after, after.crds_as_written().nth(index).filter(is_as_wanted)?)));
            let finding = Diagnostic::of(
                code::EDIT_BY_HAND,
                format!("{} would not always render {} as its source has it", before.source.name, old.name()),
            )
            .at(old.span(""));
            let Some((after, (copy, node))) = read_back else {
                return Err(by_hand(finding, hosts::change(old.document(), wanted.document())));
            };
            if let Some(template) = after.template() {
                let is_conversion_new = old.document()["spec"].get("conversion").is_none();
                let taken = follow::taken_from(source, is_conversion_new);
                if let Some(lacking) = follow::not_always_there(&taken, Some(node), template, &node.range()) {
                    return Err(by_hand(finding, Some(lacking)));
                }
            }
            built.push(ObjectId { name: source.name().to_owned(), ..ObjectId::of(node) });
            shipped.push(as_shipped(copy, source));
        }
        diagnostics.report_all(after.iter().flat_map(|after| after.obstacles_to_kubectl()));
        Ok((OutputFile { built: Some(built), ..host.with_text(text) }, shipped))
    }

    /// A file that cannot follow stays in the plan as it is, or its CRDs would look stale.
    fn left_alone(&self, host: &Host) -> Option<(OutputFile, Vec<Crd>)> {
        let (mut built, mut shipped) = (Vec::new(), Vec::new());
        for (copy, node) in host.manifest.crds_as_written() {
            if let Some(source) = self.source_of(copy) {
                built.push(ObjectId::of(node));
                shipped.push(source.clone());
            }
        }
        Some((OutputFile { built: Some(built), ..host.with_text(host.original.as_ref()?.text.clone()) }, shipped))
    }

    /// The conversion that a copy is to have.
    fn conversion(&self, copy: &Crd, node: &Node, manifest: &Manifest, diagnostics: &mut Diagnostics) -> Option<Value> {
        let of_source = self.source_of(copy)?.document()["spec"].get("conversion");
        let own = copy.document()["spec"].get("conversion");
        let entry = node.get("spec").and_then(|spec| spec.entry("conversion"));
        let is_the_charts = manifest.template().zip(entry).is_some_and(|(template, entry)| {
            template.has_directive(entry) || template.block_around(entry.key_start as usize, &node.range()).is_some()
        });
        let Conversions { added, accepted } = self.shipment.conversions;
        match (of_source, own) {
            _ if is_the_charts => own.cloned(),
            // In a chart, the address of the service is the chart's.
            (Some(of_source), Some(own)) if manifest.is_template() => {
                let mut conversion = of_source.clone();
                for key in ["/webhook/clientConfig/service/name", "/webhook/clientConfig/service/namespace"] {
                    if let Some((slot, own)) = conversion.pointer_mut(key).zip(own.pointer(key)) {
                        slot.clone_from(own);
                    }
                }
                Some(conversion)
            }
            (Some(_), _) | (None, None) => of_source.cloned(),
            (None, Some(own)) if added.iter().any(|name| name.matches(copy.name())) => Some(own.clone()),
            // The source had it, and has dropped it.
            (None, Some(own)) if accepted.get(copy.name()) == Some(own) => None,
            (None, Some(own)) => {
                if copy.has_conversion_webhook() {
                    let message =
                        format!("the copy of {} has a conversion webhook, and its source has none", copy.name());
                    let warning = Diagnostic::of(code::COPY_HAS_OWN_WEBHOOK, message).about(copy.name(), ".");
                    let help = "delete it, or name the CRD under `conversionWebhooks` in the project's `changes`";
                    diagnostics.report(warning.at(copy.span("/spec/conversion")).help(help));
                }
                Some(own.clone())
            }
        }
    }
}

/// The copy's schemas are its source's but for white space, and those know where they come from.
fn as_shipped(copy: &Crd, source: &Crd) -> Crd {
    let mut crd = Crd::new(copy.document().clone(), source.schemas.clone());
    crd.take_places_of(copy);
    crd
}
