//! Files in the output folders that the project does not produce: which may be deleted, and which must be named.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::Run;
use crate::crd::{Crd, STAMP, Section};
use crate::files::input::has_manifest_extension;
use crate::files::manifest::Manifest;
use crate::files::plan::{Pending, real_path};
use crate::outputs::{reference, yaml_documents};
use crate::pipeline::job::{Destination, SourceKind};
use crate::pipeline::judge::{are_alike, is_whole};
use crate::pipeline::own_output::{MARK, is_marked};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::{Source, display_path};
use crate::types::go::DEEPCOPY_FILE;

/// A file in an output folder that the run neither writes nor reads.
struct Stray<'a> {
    path: PathBuf,
    source: Arc<Source>,
    /// `None` if it is not a manifest.
    manifest: Option<Manifest>,
    /// The CRDs of the targets that write to its folder.
    built_here: Vec<&'a Crd>,
    is_beside_go_output: bool,
}

/// The files to delete. Whatever else looks stale stays, and is reported.
pub fn find(run: &Run, plan: &[Pending], diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let mut stale = run.build.stale.clone();
    let strays = strays(run, plan);
    report_abandoned(run, plan, &strays, diagnostics);
    for stray in strays {
        if is_provably_ours(run, &stray) {
            stale.push(stray.path);
        } else if let Some(diagnostic) = second_definition(&stray).or_else(|| looks_stale(run, &stray)) {
            diagnostics.report(diagnostic);
        }
    }
    stale.sort();
    stale
}

/// Names the files that the project wrote for an output or a generator that it no longer has. They are not deleted,
/// since the project has no claim on their place any more.
fn report_abandoned(run: &Run, plan: &[Pending], strays: &[Stray], diagnostics: &mut Diagnostics) {
    let mut accounted_for: FxHashSet<PathBuf> = plan.iter().map(|pending| pending.target.clone()).collect();
    // Deepcopy code has a rule of its own, which looks only at the packages that `paths` names.
    let written = run.job.ledger.files().filter(|path| !path.ends_with(DEEPCOPY_FILE));
    let unplanned: Vec<PathBuf> = written.filter(|path| !accounted_for.contains(path)).collect();
    if unplanned.is_empty() {
        return;
    }
    accounted_for.extend(strays.iter().map(|stray| real_path(&stray.path)));
    accounted_for.extend(run.build.reads.iter().map(|read| real_path(&read.path)));
    accounted_for.extend(run.build.stale.iter().map(|path| real_path(path)));
    for path in unplanned.iter().filter(|path| !accounted_for.contains(*path)) {
        let message = format!("{} looks stale: the project wrote it, but no longer does", display_path(path));
        let help = "delete it, or keep it as your own by removing its line from the .sum file in .crdforge";
        diagnostics.report(Diagnostic::of(code::LOOKS_STALE, message).help(help));
    }
}

fn strays<'a>(run: &'a Run, plan: &[Pending]) -> Vec<Stray<'a>> {
    let planned: FxHashSet<PathBuf> = plan.iter().map(|pending| pending.file.path()).collect();
    // Real paths cost system calls, and most runs have no file that needs them.
    let claimed = std::cell::LazyCell::new(|| -> FxHashSet<PathBuf> {
        let read = run.build.reads.iter().map(|read| real_path(&read.path));
        let copies = run.build.stale.iter().map(|path| real_path(path));
        plan.iter().map(|pending| pending.target.clone()).chain(read).chain(copies).collect()
    });
    let mut strays: Vec<Stray> = Vec::new();
    for built in &run.build.targets {
        let target = &run.job.targets[built.index];
        for path in target.outputs.iter().flat_map(|output| files_of(&output.destination)) {
            if planned.contains(&path) || claimed.contains(&real_path(&path)) {
                continue;
            }
            if !strays.iter().any(|known| real_path(&known.path) == real_path(&path)) {
                let Ok(source) = Source::read(&path) else { continue };
                let manifest = Manifest::parse(Arc::clone(&source), &mut Diagnostics::default()).ok();
                strays.push(Stray {
                    path: path.clone(),
                    source,
                    manifest,
                    built_here: Vec::new(),
                    is_beside_go_output: false,
                });
            }
            if let Some(stray) = strays.iter_mut().rfind(|known| known.path == path) {
                stray.built_here.extend(built.crds());
                stray.is_beside_go_output |= matches!(target.source.value, SourceKind::Go { .. });
            }
        }
    }
    strays
}

/// The files where a destination puts its own. Links are not ours, whatever they lead to.
fn files_of(destination: &Destination) -> Vec<PathBuf> {
    let (folder, depth) = match destination {
        Destination::Folder(folder, _) | Destination::Helm(folder, _) | Destination::Reference(folder) => (folder, 1),
        Destination::JsonSchema(folder) => (folder, 2),
        _ => return Vec::new(),
    };
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let is_of_its_kind = |path: &PathBuf| match destination {
        Destination::JsonSchema(_) => path.extension().is_some_and(|extension| extension == "json"),
        Destination::Reference(_) => reference::is_page(path),
        _ => has_manifest_extension(path),
    };
    let entries = WalkDir::new(folder).min_depth(depth).max_depth(depth).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).filter(is_of_its_kind).collect()
}

fn is_provably_ours(run: &Run, stray: &Stray) -> bool {
    let ledger = &run.job.ledger;
    if !ledger.is_on_disk() {
        return is_just_what_was_accepted(run, stray);
    }
    // A marked file that was renamed or copied whole holds nothing that we did not write.
    ledger.proves(&stray.path, &stray.source.text)
        || (is_marked(&stray.source) && ledger.knows_text(&stray.source.text))
}

/// The proof in a project that has no ledger yet: the file has our name for it and our header or stamp, its bytes are
/// those that we write for its CRD, and that CRD is one that the snapshots record and no target builds any more.
fn is_just_what_was_accepted(run: &Run, stray: &Stray) -> bool {
    let Some([crd]) = stray.manifest.as_ref().map(|manifest| &manifest.crds[..]) else { return false };
    let header = match crd.metadata(Section::Annotations, STAMP) {
        _ if is_marked(&stray.source) => format!("# {MARK}\n"),
        Some(_) if stray.is_beside_go_output => String::new(),
        _ => return false,
    };
    stray.path.ends_with(crd.file_name())
        && stray.source.text == header + &yaml_documents(&[crd], run.job.release)
        && stray.built_here.iter().all(|built| built.name() != crd.name())
        && run.review.accepted().any(|accepted| are_alike(accepted, crd))
}

/// `kubectl apply -f FOLDER` takes every file, and the last one of a name wins.
fn second_definition(stray: &Stray) -> Option<Diagnostic> {
    let manifest = stray.manifest.as_ref().filter(|manifest| !manifest.is_template())?;
    let contradicts = |crd: &&Crd| {
        let mut namesakes = stray.built_here.iter().filter(|built| built.name() == crd.name()).peekable();
        is_whole(crd) && namesakes.peek().is_some() && !namesakes.any(|built| are_alike(built, crd))
    };
    let crd = manifest.crds.iter().find(contradicts)?;
    let message = format!("{} is defined twice in an output folder, in different ways", crd.name());
    let help = format!("delete {}, or make it an output too", stray.source.name);
    Some(Diagnostic::of(code::DEFINED_TWICE, message).at(crd.span("")).about(crd.name(), ".").help(help))
}

fn looks_stale(run: &Run, stray: &Stray) -> Option<Diagnostic> {
    let name = &stray.source.name;
    let is_our_group = |group: &str| {
        let built = run.build.targets.iter().flat_map(|built| built.crds());
        built.chain(run.review.accepted()).any(|crd| crd.group() == group)
    };
    let single = stray.manifest.as_ref().filter(|manifest| manifest.resources().next().is_none());
    let reason = match single.map(|manifest| &manifest.crds[..]) {
        _ if run.job.ledger.lists(&stray.path) => "no target writes it any more, but it has been edited".to_owned(),
        Some([crd]) if is_whole(crd) && is_our_group(crd.group()) && is_named_like_an_output(stray, crd) => {
            match stray.built_here.iter().any(|built| built.name() == crd.name()) {
                true => format!("{} is written to another file", crd.name()),
                false => format!("no target builds {}", crd.name()),
            }
        }
        // Another project may write to the same folder, with the same mark.
        _ if is_marked(&stray.source) && mentions_a_group_of(run, &stray.source.text) => {
            "no target writes it".to_owned()
        }
        _ => return None,
    };
    let warning = Diagnostic::of(code::LOOKS_STALE, format!("{name} looks stale: {reason}"));
    Some(warning.help("nothing shows that crdforge wrote it as it is, so delete it yourself, or move it"))
}

/// A hand-written CRD under a name of its own may rightly stand beside the generated ones.
fn is_named_like_an_output(stray: &Stray, crd: &Crd) -> bool {
    is_marked(&stray.source) || Path::new(&crd.file_name()).file_stem() == stray.path.file_stem()
}

/// For the outputs that are no plain manifests: Helm templates and JSON Schemas.
fn mentions_a_group_of(run: &Run, text: &str) -> bool {
    let mut crds = run.build.targets.iter().flat_map(|built| built.crds()).chain(run.review.accepted());
    crds.any(|crd| text.contains(&format!("group: {}\n", crd.group())) || text.contains(&format!("\"{}/", crd.group())))
}
