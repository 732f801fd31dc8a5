//! Which controller-gen release a job matches, and how `auto` finds it.

use std::collections::BTreeSet;

use super::existing;
use super::job::{Job, Packages, SourceKind};
use crate::crd::{Crd, STAMP, Section};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Span;
use crate::types::compat::Release;
use crate::types::go::pinned_controller_gen;

/// The value of `--compat`, or of `compat:` in the project file.
#[derive(Clone, Copy)]
pub enum Compat {
    Named(Release),
    Auto,
}

/// A version of controller-gen that the project mentions. It need not be a release that we know.
struct Mention {
    version: String,
    span: Option<Span>,
}

impl Compat {
    pub const DEFAULT: Compat = Compat::Named(Release::DEFAULT);

    pub fn parse(name: &str) -> Result<Compat> {
        if name == "auto" { Ok(Compat::Auto) } else { Release::parse(name).map(Compat::Named) }
    }

    pub fn named(self) -> Option<Release> {
        match self {
            Compat::Named(release) => Some(release),
            Compat::Auto => None,
        }
    }
}

impl Mention {
    fn release(&self) -> Result<Release> {
        if self.version == Release::NEXT.stamp() {
            return Ok(Release::NEXT);
        }
        Release::parse(&self.version).map_err(|error| error.at(self.span.clone()))
    }
}

impl Job {
    /// The same job, for the release that `compat` stands for.
    pub fn matching(self, compat: Compat, diagnostics: &mut Diagnostics) -> Result<Job> {
        let release = match compat {
            Compat::Named(release) => release,
            Compat::Auto => self.find_release(diagnostics)?,
        };
        Ok(Job { release, ..self })
    }

    fn find_release(&self, diagnostics: &mut Diagnostics) -> Result<Release> {
        let pin = pinned_controller_gen(&self.root)?;
        let pin = pin.map(|pin| Mention { version: pin.version.into(), span: Some(pin.span) });
        // A pin of a commit names no release, and the stamps may know better.
        if let Some(Ok(release)) = pin.as_ref().map(Mention::release) {
            return Ok(release);
        }
        let stamps = self.own_stamps();
        // The file of a kind that is long gone keeps its old stamp, so the newest counts.
        if let Some(newest) = stamps.iter().filter_map(|stamp| stamp.release().ok()).max() {
            return Ok(newest);
        }
        if let Some(unknown) = pin.as_ref().or(stamps.first()) {
            return unknown.release();
        }
        let setting = self.door.compat_setting();
        let message = format!(
            "`{setting} auto` finds no controller-gen among go.mod's tools and no stamp on this project's CRDs, so it takes {}",
            Release::DEFAULT
        );
        let help = format!("name the release, as in `{setting} {}`", Release::DEFAULT);
        diagnostics.report(Diagnostic::of(code::RELEASE_NOT_FOUND, message).help(help));
        Ok(Release::DEFAULT)
    }

    /// The stamps on the project's own CRDs: those in the job's outputs, or else those anywhere below its root.
    fn own_stamps(&self) -> Vec<Mention> {
        let groups = self.api_groups();
        let is_stamped = |text: &str| text.contains(STAMP);
        let mut in_outputs: Vec<Crd> =
            self.targets.iter().flat_map(|target| existing::in_outputs(target, is_stamped)).collect();
        // With no Go API to go by, only the outputs are known to be the project's own.
        if groups.is_empty() {
            return stamps_on(&in_outputs);
        }
        in_outputs.retain(|crd| groups.contains(crd.group()));
        let stamps = stamps_on(&in_outputs);
        if !stamps.is_empty() {
            return stamps;
        }
        let may_be_own = |text: &str| is_stamped(text) && groups.iter().any(|group| text.contains(group.as_str()));
        let mut anywhere = existing::at(&self.root, may_be_own);
        anywhere.retain(|crd| groups.contains(crd.group()));
        stamps_on(&anywhere)
    }

    /// The groups of the job's Go packages. A job that reads only controllers gets those of the whole module.
    fn api_groups(&self) -> BTreeSet<Text> {
        let mut groups = BTreeSet::new();
        for target in &self.targets {
            if let SourceKind::Go { packages, .. } = &target.source.value {
                groups.extend(self.groups_in(packages));
            }
        }
        if groups.is_empty() { self.groups_in(&Packages::new(&["./...".to_owned()], None)) } else { groups }
    }

    fn groups_in(&self, packages: &Packages) -> BTreeSet<Text> {
        // The build loads its packages again, and reports their faults then.
        let program =
            self.loader.load(&self.root, &packages.patterns, &packages.build_tags, &mut Diagnostics::default());
        let markers =
            program.roots.iter().flat_map(|root| root.package.markers(&["groupName"], Release::DEFAULT, |_| true));
        markers.flatten().map(|marker| marker.text()).collect()
    }
}

fn stamps_on(crds: &[Crd]) -> Vec<Mention> {
    let stamp_on = |crd: &Crd| {
        let version = crd.metadata(Section::Annotations, STAMP)?.to_owned();
        Some(Mention { version, span: crd.span("/metadata/annotations") })
    };
    crds.iter().filter_map(stamp_on).collect()
}
