//! Runs the lint rules on all that a job has built.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::{Build, BuiltTarget};
use super::job::{Job, SourceKind};
use crate::crd::Crd;
use crate::files::manifest::Rewrite;
use crate::generators;
use crate::server;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::yaml::Node;
use crate::types::go;

impl Build {
    /// Each finding about a CRD has a subject. A line of the source is reported once for each CRD that it is part of, and at
    /// the first path that leads to it.
    pub fn lint(&self, job: &Job) -> Vec<Diagnostic> {
        let mut findings = Vec::new();
        for built in &self.targets {
            let program = match &job.targets[built.index].source.value {
                SourceKind::Go { packages, .. } => self.programs.iter().find(|(known, _)| known == packages),
                _ => None,
            };
            let variants = built.shipped.iter().filter(|it| job.targets[built.index].outputs[it.output].is_a_variant());
            let crds: Vec<&Crd> = built.installed.iter().chain(variants.flat_map(|shipped| &shipped.crds)).collect();
            let written = nodes_by_position(built);
            findings.par_extend(crds.into_par_iter().flat_map_iter(|crd| {
                let mut of_crd = server::lint::check(crd, written.get(&position(crd)).copied());
                if let Some((_, program)) = program {
                    of_crd.extend(go::lint(program, job.release, crd));
                }
                in_order(of_crd)
            }));
        }
        let all_crds = self.crds();
        for (packages, program) in &self.programs {
            let targets = self.targets.iter().filter(|built| job.targets[built.index].reads(packages));
            let crds: Vec<&Crd> = targets.flat_map(|built| &built.units).flat_map(|unit| &unit.crds).collect();
            findings.extend(go::allow_lists(program, &crds));
            findings.extend(generators::near_misses(program, job.release, &all_crds));
        }
        let mut seen = FxHashSet::default();
        findings.retain(|finding| {
            let crd = finding.subject.as_ref().map(|subject| subject.crd.clone());
            seen.insert((crd, finding.message.clone(), finding.position()))
        });
        findings
    }
}

/// The findings for a CRD that is applied just as it is written in a file.
pub fn of_manifest(crd: &Crd, written: &Node) -> Vec<Diagnostic> {
    in_order(server::lint::check(crd, Some(written)))
}

/// Makes one finding of the empty values that a generator writes into every CRD. It is for what no allowance covers.
pub fn fold_boilerplate(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    const MOST_UNFOLDED: usize = 3;
    let mut crds_by_message: FxHashMap<String, FxHashSet<String>> = FxHashMap::default();
    for finding in findings.iter().filter(|finding| finding.code == Some(code::DROPPED_ON_INSTALL)) {
        crds_by_message
            .entry(finding.message.clone())
            .or_default()
            .extend(finding.subject.as_ref().map(|it| it.crd.clone()));
    }
    let mut told = FxHashSet::default();
    findings.retain_mut(|finding| {
        let count = crds_by_message.get(&finding.message).map_or(0, FxHashSet::len);
        if count <= MOST_UNFOLDED {
            return true;
        }
        let is_first = told.insert(finding.message.clone());
        finding.message += &format!(" (in {count} CRDs)");
        finding.help = Some(format!("remove it where the CRDs are generated, or allow `{}`", code::DROPPED_ON_INSTALL));
        is_first
    });
    findings
}

fn in_order(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    findings.sort_by_cached_key(Diagnostic::position);
    findings
}

/// The name of a file, and an offset in it.
type Position = Option<(String, u32)>;

fn position(crd: &Crd) -> Position {
    crd.span("").map(|span| (span.source.name.clone(), span.start))
}

/// The YAML that each CRD was read from, if the outputs keep its lines.
fn nodes_by_position(built: &BuiltTarget) -> FxHashMap<Position, &Node> {
    let edits = built.units.iter().filter_map(|unit| unit.edit()).filter(|edit| edit.rewrite == Rewrite::ChangedLines);
    edits.flat_map(|edit| edit.manifest.crds_as_written()).map(|(original, node)| (position(original), node)).collect()
}
