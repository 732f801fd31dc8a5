//! Gives a target's CRDs to its outputs, each in its own form.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::amend::Amender;
use super::build::{BuiltTarget, Engines};
use super::frontend::Frontend;
use super::job::Output;
use super::source::Sources;
use super::{gates, judge};
use crate::crd::Crd;
use crate::files::staged::{Content, Original, OutputFile};
use crate::generators::Unit;
use crate::outputs::stale::Territory;
use crate::outputs::{Shipment, helm, kept};
use crate::overrides::gates::Channel;
use crate::overrides::{Ending, Engine, Shortener};
use crate::text::diagnostic::Diagnostics;
use crate::text::name_pattern::NamePattern;
use crate::text::repository::real_path;

/// What the outputs of one target have made.
#[derive(Default)]
pub struct Delivery {
    pub files: Vec<OutputFile>,
    /// The files for standard output.
    pub printed: Vec<OutputFile>,
    pub territories: Vec<Territory>,
}

/// The CRDs of one output, as they reach a cluster.
pub struct Shipped {
    /// Its index among the target's outputs.
    pub output: usize,
    pub crds: Vec<Crd>,
    /// The names of those with a kept difference.
    pub kept: FxHashSet<String>,
}

/// The units that an output does not exclude, each with its CRDs as that output wants them.
type Shaped<'a> = Vec<(&'a Unit, Vec<Crd>)>;

impl Delivery {
    pub(super) fn add(&mut self, output: &Output, files: Vec<OutputFile>) {
        if output.is_printed { &mut self.printed } else { &mut self.files }.extend(files);
    }

    /// Lets go of the texts that the files are edits of.
    pub fn forget_originals(&mut self) {
        for original in self.files.iter_mut().chain(&mut self.printed).filter_map(|file| file.edit_of.as_mut()) {
            original.source = None;
        }
    }
}

impl Sources<'_, '_> {
    /// Amends a target's CRDs, shapes them for each output, and then renders and judges them.
    pub fn ship_crds(
        &self,
        built: &mut BuiltTarget,
        engines: &mut Engines,
        delivery: &mut Delivery,
        diagnostics: &mut Diagnostics,
    ) {
        let (job, reader) = (self.job, self.reader);
        let target = &job.targets[self.target];
        diagnostics.report_all(target.amendments.idle_names(&built.units, |_| false));
        built.units.retain_mut(|unit| unit.is_left_after(|crds| crds.retain(|crd| !target.amendments.excludes(crd))));
        let is_shipped = |crd: &Crd| target.outputs.iter().any(|output| !output.amendments.excludes(crd));
        let amender = Amender { job, amendments: &target.amendments, reader, is_shipped: &is_shipped };
        amender.apply(built.units.iter_mut().flat_map(|unit| &mut unit.crds).collect(), diagnostics);

        let units = &built.units;
        let mut all_shaped = Vec::new();
        for output in &target.outputs {
            let engine = engines.of(output.overrides.as_ref());
            // The tags have been read, and only the output's own overrides can add a gate.
            engine.set_channel(target.channel.clone().map(|channel| Channel { tags: Vec::new(), ..channel }));
            let mut shaped = shape(output, units, engine);
            let amender = Amender { job, amendments: &output.amendments, reader, is_shipped: &|_| true };
            amender.apply(shaped.iter_mut().flat_map(|(_, crds)| crds).collect(), diagnostics);
            let kept = self.keep_differences(output, &mut shaped, diagnostics);
            all_shaped.push((shaped, kept));
        }

        // Judging and rendering take about as long as each other, so they run side by side.
        let mut of_rendering = Diagnostics::default();
        let render = || {
            let outputs = target.outputs.iter().zip(all_shaped).enumerate();
            let shipped = outputs.filter_map(|(index, (output, (shaped, kept)))| {
                let crds = self.render(output, units, shaped, delivery, &mut of_rendering)?;
                Some(Shipped { output: index, crds, kept })
            });
            shipped.collect::<Vec<_>>()
        };
        let (faults, shipped) = rayon::join(|| judge::faults_of(job, target, units), render);
        diagnostics.report_all(of_rendering);
        if !job.frontend.ships_its_sources() {
            return diagnostics.report_all(judge::as_given(job, units, faults));
        }

        diagnostics.report_all(target.at_install.idle_names(units, |_| false));
        built.installed = units.iter().flat_map(|unit| unit.crds.clone()).collect();
        (built.shipped, built.faults) = (shipped, faults);
    }

    /// Returns the names of the CRDs that it has changed.
    fn keep_differences(
        &self,
        output: &Output,
        shaped: &mut Shaped,
        diagnostics: &mut Diagnostics,
    ) -> FxHashSet<String> {
        let mut changed = FxHashSet::default();
        let Some(path) = &output.path else { return changed };
        if self.job.kept.is_empty() {
            return changed;
        }
        shaped.retain_mut(|(unit, crds)| {
            crds.retain_mut(|crd| {
                let kept = self.job.kept.of(path, crd.name());
                if kept.has(kept::crd::WRITTEN) {
                    return !kept.may_lack(kept::crd::WRITTEN);
                }
                if kept::crd::apply(&kept, crd, diagnostics) {
                    changed.insert(crd.name().to_owned());
                }
                true
            });
            !crds.is_empty() || unit.crds.is_empty()
        });
        changed
    }

    /// Returns the CRDs that the output ships, unless it ships none or has failed.
    fn render(
        &self,
        output: &Output,
        units: &[Unit],
        shaped: Shaped,
        delivery: &mut Delivery,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Crd>> {
        let shipment = Shipment {
            path: output.path.as_deref().unwrap_or(Path::new("")),
            options: &output.options,
            units: &shaped,
            release: self.job.release,
            kubernetes: self.job.kubernetes.unwrap_or_default(),
            program: self.program(),
            reader: self.reader,
            is_an_output: &|path| {
                let path = real_path(path);
                self.job.outputs_around(&path).any(|(_, place)| place == path)
            },
            conversions: &self.job.conversions,
            kept: &self.job.kept,
        };
        let rendered = output.destination.render(&shipment, diagnostics);
        let mut rendered = diagnostics.report_err(rendered.map_err(|error| error.or_at(output.place.clone())))?;
        let may_be_in_a_chart = self.job.frontend != Frontend::ControllerGen && !output.is_printed;
        for file in &mut rendered.files {
            let is_read_as_template = |original: &Original| {
                shaped.iter().filter_map(|(unit, _)| unit.edit()).any(|it| {
                    it.file.path == original.path && (it.manifest.is_template() || it.manifest.crds.is_empty())
                })
            };
            if !may_be_in_a_chart || matches!(file.content, Content::Marked { .. }) {
                continue;
            }
            let is_template = rendered.are_templates
                || (file.text.contains("{{") && file.edit_of.as_ref().is_some_and(is_read_as_template));
            let fitted = helm::fit_into_chart(file, is_template, diagnostics);
            diagnostics.report_err(fitted.map_err(|error| error.or_at(output.place.clone())));
        }
        let keeps_text = rendered.shipped.is_none() && rendered.files.iter().any(|file| file.edit_of.is_some());
        delivery.add(output, rendered.files);
        if !self.job.frontend.ships_its_sources() {
            return None;
        }

        // A folder gets a source's own text, and with it whatever kubectl cannot read there.
        if keeps_text {
            let edits = shaped.iter().filter_map(|(unit, _)| unit.edit());
            diagnostics.report_all(edits.flat_map(|edit| edit.manifest.obstacles_to_kubectl()));
        }

        let crds = || units.iter().flat_map(|unit| &unit.crds);
        let territory = Territory {
            groups: crds().map(|crd| crd.group().to_owned()).collect(),
            kinds: crds().map(|crd| crd.kind().to_owned()).collect(),
            exclude: output.amendments.exclude.iter().map(|it| NamePattern::new(&it.value)).collect(),
            withdrawn: crds().filter(|crd| output.amendments.excludes(crd)).map(|crd| crd.name().to_owned()).collect(),
            ..output.destination.territory(&shipment)
        };
        diagnostics.report_all(output.amendments.idle_names(units, |pattern| territory.has_match(pattern)));
        delivery.territories.push(territory);
        if output.destination.is_documentation() {
            return None;
        }
        Some(rendered.shipped.unwrap_or_else(|| shaped.into_iter().flat_map(|(_, crds)| crds).collect()))
    }
}

/// `engine` has the output's own overrides.
fn shape<'a>(output: &Output, units: &'a [Unit], engine: &mut Engine) -> Shaped<'a> {
    let mut shortener = Shortener::new(0, Ending::Cut);
    let mut shaped = Vec::new();
    for unit in units {
        let mut crds: Vec<Crd> = unit.crds.iter().filter(|crd| !output.amendments.excludes(crd)).cloned().collect();
        if output.overrides.is_some() {
            for crd in &mut crds {
                engine.apply(crd);
            }
            if let Some(channel) = engine.channel() {
                gates::settle(channel, &mut crds);
            }
        }
        if output.options.drops_descriptions {
            for schema in crds.iter_mut().flat_map(Crd::schemas_mut) {
                *schema = shortener.all(schema);
            }
        }
        if !crds.is_empty() || unit.crds.is_empty() {
            shaped.push((unit, crds));
        }
    }
    shaped
}
