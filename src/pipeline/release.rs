//! Which controller-gen release a job matches, and how that is found where nobody names it.
//!
//! A repository gives two kinds of clue: a *pin* says which release it installs, and a *stamp* on a CRD says which one wrote
//! that file. `init` goes by the same clues.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;

use super::existing;
use super::job::{Job, Packages, SourceKind};
use crate::crd::STAMP;
use crate::files::input::has_manifest_extension;
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, Span};
use crate::types::compat::Release;
use crate::types::go::pinned_controller_gen;

/// The value of `--compat`, or of `compat:` in the project file.
#[derive(Clone, Copy, Default)]
pub enum Compat {
    Named(Release),
    /// It warns if there is no clue, and fails on one that names no known release.
    Auto,
    /// As `Auto`, but the newest release will do.
    #[default]
    Unchosen,
}

/// A version of controller-gen that the repository mentions. It need not be a release that we know.
pub struct Clue {
    version: String,
    span: Span,
}

impl Compat {
    pub fn parse(name: &str) -> Result<Compat> {
        if name == "auto" { Ok(Compat::Auto) } else { Release::parse(name).map(Compat::Named) }
    }

    pub fn named(self) -> Option<Release> {
        if let Compat::Named(release) = self { Some(release) } else { None }
    }
}

impl Clue {
    pub fn release(&self) -> Result<Release> {
        if self.version == Release::NEXT.stamp() {
            return Ok(Release::NEXT);
        }
        Release::parse(&self.version).map_err(|error| error.at(self.span.clone()))
    }

    /// The pin among the tools of the module that holds `folder`.
    pub fn in_go_mod(folder: &Path) -> Result<Option<Clue>> {
        Ok(pinned_controller_gen(folder)?.map(|pin| Clue { version: pin.version.into(), span: pin.span }))
    }

    /// A pin such as `CONTROLLER_TOOLS_VERSION ?= v0.19.0` or `go install …/controller-gen@v0.19.0`.
    pub fn in_script(script: &Arc<Source>) -> Option<Clue> {
        static PIN: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?-u)(?:(?:controller[-_](?:gen|tools))|(?:CONTROLLER_(?:GEN|TOOLS)))[\w/-]*[ \t]*(?:@|[:?]?=)[ \t]*"?(v?0\.\d+\.\d+)"#;
            Regex::new(pattern).expect("it is valid")
        });
        let is_in_comment = |at: usize| script.text[..at].rsplit('\n').next().is_some_and(|line| line.contains('#'));
        let versions = PIN.captures_iter(&script.text).filter_map(|found| found.get(1));
        let version = versions.into_iter().find(|version| !is_in_comment(version.start()))?;
        Some(Clue { version: version.as_str().to_owned(), span: script.span(version.range()) })
    }

    /// The stamps in a manifest, each with the API group of its CRD. The file is only searched, since to parse it would
    /// take as long as to generate it.
    pub fn stamps_in(manifest: &Arc<Source>) -> Vec<(Text, Clue)> {
        let text = &manifest.text;
        let mut stamps = Vec::new();
        for at in memchr::memmem::find_iter(text.as_bytes(), STAMP) {
            let Some(version) = value_at(text, at + STAMP.len()) else { continue };
            let mut keys = memchr::memmem::find_iter(&text.as_bytes()[at..], "group");
            let group = keys.find_map(|key| value_at(text, at + key + "group".len())).map_or("", |range| &text[range]);
            stamps
                .push((group.into(), Clue { version: text[version.clone()].to_owned(), span: manifest.span(version) }));
        }
        stamps
    }
}

/// The word after the key of YAML or JSON that ends at `key_end`.
fn value_at(text: &str, key_end: usize) -> Option<std::ops::Range<usize>> {
    let value = text[key_end..].trim_start_matches(['"', '\'']).strip_prefix(':')?.trim_start_matches([' ', '"', '\'']);
    let length = value.find(|letter: char| letter.is_whitespace() || "\"',}".contains(letter)).unwrap_or(value.len());
    let start = text.len() - value.len();
    (length > 0).then_some(start..start + length)
}

/// The file of a kind that is long gone keeps its old stamp, so of several the newest counts.
pub fn newest(clues: &[Clue]) -> Option<Release> {
    clues.iter().filter_map(|clue| clue.release().ok()).max()
}

impl Job {
    /// The same job, for the release that `compat` stands for.
    pub fn matching(self, compat: Compat, diagnostics: &mut Diagnostics) -> Result<Job> {
        let release = match compat {
            Compat::Named(release) => release,
            Compat::Auto | Compat::Unchosen => self.find_release(compat, diagnostics)?,
        };
        Ok(Job { release, ..self })
    }

    fn find_release(&self, compat: Compat, diagnostics: &mut Diagnostics) -> Result<Release> {
        let is_asked_for = matches!(compat, Compat::Auto);
        if !is_asked_for && !self.reads_go() && !self.targets.is_empty() {
            return Ok(Release::NEWEST);
        }

        // A pin of a commit names no release, so the search goes on. The last place takes the longest.
        let in_go_mod = Vec::from_iter(Clue::in_go_mod(&self.root)?);
        let in_makefile =
            || Vec::from_iter(Source::read(&self.root.join("Makefile")).ok().as_ref().and_then(Clue::in_script));
        let in_outputs = || {
            self.own_stamps(self.targets.iter().flat_map(|it| &it.outputs).filter_map(|it| it.path.as_deref()), true)
        };
        let anywhere = || {
            if self.reads_go() || is_asked_for {
                self.own_stamps([self.root.as_path()].into_iter(), false)
            } else {
                Vec::new()
            }
        };
        let mut clues = in_go_mod;
        for search in [&in_outputs as &dyn Fn() -> Vec<Clue>, &in_makefile, &anywhere] {
            if newest(&clues).is_none() {
                clues.extend(search());
            }
        }
        if let Some(release) = newest(&clues) {
            return Ok(release);
        }

        let problem = match clues.first() {
            Some(unknown) if is_asked_for => return unknown.release(),
            Some(unknown) => format!("controller-gen {} is no release that crdforge knows", unknown.version),
            None if is_asked_for => {
                "no go.mod, Makefile or CRD of this project names a controller-gen release".to_owned()
            }
            None => return Ok(Release::NEWEST),
        };
        let warning = Diagnostic::of(code::RELEASE_NOT_FOUND, format!("{problem}, so it takes {}", Release::NEWEST));
        let help = format!("name the release, as in `{} {}`", self.frontend.compat_setting(), Release::NEWEST);
        diagnostics.report(warning.at(clues.first().map(|clue| clue.span.clone())).help(help));
        Ok(Release::NEWEST)
    }

    /// The stamps on the CRDs of the job's API groups in these files or folders. With no Go API to go by, only outputs are
    /// known to be the project's own.
    fn own_stamps<'a>(&self, places: impl Iterator<Item = &'a Path>, are_outputs: bool) -> Vec<Clue> {
        let files_at =
            |place: &Path| existing::files_below(place, |path| path == place || has_manifest_extension(path));
        let files: Vec<PathBuf> = places.flat_map(files_at).collect();
        let stamps_in = |path: &PathBuf| Source::read(path).map(|source| Clue::stamps_in(&source)).unwrap_or_default();
        let stamps: Vec<(Text, Clue)> = files.par_iter().flat_map_iter(stamps_in).collect();
        if stamps.is_empty() {
            return Vec::new();
        }
        let groups = self.api_groups();
        let is_own = |group: &Text| groups.contains(group) || (groups.is_empty() && are_outputs);
        stamps.into_iter().filter(|(group, _)| is_own(group)).map(|(_, stamp)| stamp).collect()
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
            program.roots.iter().flat_map(|root| root.package.markers(&["groupName"], Release::NEWEST, |_| true));
        markers.flatten().map(|marker| marker.text()).collect()
    }

    pub fn reads_go(&self) -> bool {
        self.targets.iter().any(|target| matches!(target.source.value, SourceKind::Go { .. }))
    }
}
