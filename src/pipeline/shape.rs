//! Gives each output its own form of a target's CRDs, and works out the form that is installed.

use super::amend::Amender;
use super::gates;
use super::job::{Destination, Output};
use crate::crd::Crd;
use crate::generators::Unit;
use crate::outputs::as_rendered;
use crate::overrides::{Ending, Engine, Shortener};
use crate::text::diagnostic::Diagnostics;

/// A target's CRDs as one output wants them.
pub struct Shaped<'a> {
    pub output: &'a Output,
    /// The units that it does not exclude, each with its CRDs.
    pub units: Vec<(&'a Unit, Vec<Crd>)>,
}

impl<'a> Shaped<'a> {
    /// `engine` has the output's own overrides.
    pub fn new(
        output: &'a Output,
        units: &'a [Unit],
        amender: &Amender,
        engine: &mut Engine,
        diagnostics: &mut Diagnostics,
    ) -> Self {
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
                if output.drops_descriptions {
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
        Shaped { output, units: shaped }
    }

    pub fn crds(&self) -> impl Iterator<Item = &Crd> {
        self.units.iter().flat_map(|(_, crds)| crds)
    }

    /// Whether it may define another API than its target does.
    pub fn is_a_variant(&self) -> bool {
        self.output.overrides.is_some() || !self.output.amendments.patches.is_empty()
    }

    /// Its CRDs as they reach a cluster. `at_install` has what the installer does to them.
    pub fn installed(&self, at_install: &Amender, diagnostics: &mut Diagnostics) -> Vec<Crd> {
        let mut crds = installed(self.crds(), at_install, diagnostics);
        if let Destination::Helm(_, options) = &self.output.destination {
            let directives: Vec<&str> = options.directives.iter().map(String::as_str).collect();
            crds = crds.iter().map(|crd| as_rendered(crd, &directives)).collect();
        }
        crds
    }
}

pub fn installed<'a>(
    crds: impl Iterator<Item = &'a Crd>,
    at_install: &Amender,
    diagnostics: &mut Diagnostics,
) -> Vec<Crd> {
    let mut crds: Vec<Crd> = crds.cloned().collect();
    for crd in &mut crds {
        diagnostics.report_err(at_install.apply_to(crd));
    }
    crds
}
