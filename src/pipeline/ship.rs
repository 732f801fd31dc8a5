//! Gives what a source has made to the target's outputs, each in its own form.

use std::path::Path;

use super::amend::Amender;
use super::build::{BuiltTarget, Engines};
use super::job::Output;
use super::source::Sources;
use super::{gates, judge};
use crate::crd::Crd;
use crate::files::staged::OutputFile;
use crate::generators::{GeneratedFile, Unit};
use crate::outputs::stale::{Claim, Territory};
use crate::outputs::{Shipment, generated};
use crate::overrides::gates::Channel;
use crate::overrides::{Ending, Engine, Shortener};
use crate::text::diagnostic::Diagnostics;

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
}

/// The units that an output does not exclude, each with its CRDs as that output wants them.
type Shaped<'a> = Vec<(&'a Unit, Vec<Crd>)>;

impl Delivery {
    fn add(&mut self, output: &Output, files: Vec<OutputFile>) {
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
    /// For roles, webhook configurations and Go code.
    pub fn ship_files(&self, all: &[GeneratedFile], delivery: &mut Delivery, diagnostics: &mut Diagnostics) {
        let job = self.job;
        for output in &job.targets[self.target].outputs {
            let folder = output.path.as_deref();
            for file in all.iter().filter(|file| job.door.ships_its_sources() || file.package.is_some()) {
                let path = generated::place(file, folder).path();
                let territory = Territory::new(&path, 0, file.content, Claim::Everything);
                delivery.territories.extend((!output.is_printed).then_some(territory));
            }

            // Several packages' code may go to one place, where their order shows.
            let mut files: Vec<&GeneratedFile> = all.iter().filter(|file| !file.text.is_empty()).collect();
            if let (Some(program), [first, _, ..]) = (self.program(), &files[..])
                && first.package.is_some()
                && (folder.is_some() || output.is_printed)
            {
                generated::sort_as_loaded(&mut files, program, job.release);
                if folder.is_some() && job.door.lets_the_last_file_win() {
                    diagnostics.report(generated::overwritten(files.len(), &generated::place(files[0], folder).path()));
                    files.drain(..files.len() - 1);
                }
            }
            delivery.add(output, files.into_iter().map(|file| generated::place(file, folder)).collect());
        }
    }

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
        diagnostics.report_all(target.amendments.idle_exclusions(&built.units, |_| false));
        Amender::new(&target.amendments, &built.units, reader, diagnostics).apply(&mut built.units, diagnostics);
        let units = &built.units;
        let mut all_shaped = Vec::new();
        for output in &target.outputs {
            let amender = Amender::new(&output.amendments, units, reader, diagnostics);
            let engine = engines.of(output.overrides.as_ref());
            // The tags have been read, and only the output's own overrides can add a gate.
            engine.set_channel(target.channel.clone().map(|channel| Channel { tags: Vec::new(), ..channel }));
            all_shaped.push(shape(output, units, &amender, engine, diagnostics));
        }

        // Judging and rendering take about as long as each other, so they run side by side.
        let mut of_rendering = Diagnostics::default();
        let render = || {
            let outputs = target.outputs.iter().zip(all_shaped).enumerate();
            let shipped = outputs.filter_map(|(index, (output, shaped))| {
                Some(Shipped { output: index, crds: self.render(output, units, shaped, delivery, &mut of_rendering)? })
            });
            shipped.collect::<Vec<_>>()
        };
        let (faults, mut shipped) = rayon::join(|| judge::faults_of(job, target, units), render);
        diagnostics.report_all(of_rendering);
        if !job.door.ships_its_sources() {
            return diagnostics.report_all(judge::as_given(job, units, faults));
        }

        let at_install = Amender::new(&target.at_install, units, reader, diagnostics);
        built.installed = units.iter().flat_map(|unit| unit.crds.clone()).collect();
        for crd in built.installed.iter_mut().chain(shipped.iter_mut().flat_map(|shipped| &mut shipped.crds)) {
            diagnostics.report_err(at_install.apply_to(crd));
        }
        built.shipped = shipped;
        diagnostics.report_all(judge::as_shipped(job, built, &faults));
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
        };
        let rendered = output.destination.render(&shipment, diagnostics);
        let rendered = diagnostics.report_err(rendered.map_err(|error| error.or_at(output.place.clone())))?;
        let keeps_text = rendered.shipped.is_none() && rendered.files.iter().any(|file| file.edit_of.is_some());
        delivery.add(output, rendered.files);
        if !self.job.door.ships_its_sources() {
            return None;
        }

        // A folder gets a source's own text, and with it whatever kubectl cannot read there.
        let edits = shaped.iter().filter_map(|(unit, _)| unit.edit()).filter(|_| keeps_text);
        diagnostics.report_all(edits.flat_map(|edit| edit.manifest.obstacles_to_kubectl()));

        let crds = || units.iter().flat_map(|unit| &unit.crds);
        let territory = Territory {
            groups: crds().map(|crd| crd.group().to_owned()).collect(),
            exclude: output.amendments.exclude.iter().filter_map(|it| glob::Pattern::new(&it.value).ok()).collect(),
            withdrawn: crds().filter(|crd| output.amendments.excludes(crd)).map(|crd| crd.name().to_owned()).collect(),
            ..output.destination.territory(&shipment)
        };
        diagnostics.report_all(output.amendments.idle_exclusions(units, |pattern| territory.has_match(pattern)));
        delivery.territories.push(territory);
        if output.destination.is_documentation() {
            return None;
        }
        Some(rendered.shipped.unwrap_or_else(|| shaped.into_iter().flat_map(|(_, crds)| crds).collect()))
    }
}

/// `engine` has the output's own overrides.
fn shape<'a>(
    output: &Output,
    units: &'a [Unit],
    amender: &Amender,
    engine: &mut Engine,
    diagnostics: &mut Diagnostics,
) -> Shaped<'a> {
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
        for crd in &mut crds {
            if output.options.drops_descriptions {
                for schema in crd.schemas.iter_mut().flatten() {
                    *schema = shortener.all(schema);
                }
            }
            diagnostics.report_err(amender.apply_to(crd));
        }
        if !crds.is_empty() || unit.crds.is_empty() {
            shaped.push((unit, crds));
        }
    }
    shaped
}
