//! `crdforge patch` as a front door: one target, whose source is finished CRDs.

use std::path::PathBuf;

use crate::crd::Kubernetes;
use crate::pipeline::door::Door;
use crate::pipeline::job::{Destination, Job, Output, SourceKind, Syntax, Target};

/// Where the patched files go.
pub enum Goal {
    Folder(PathBuf),
    InPlace,
    Stdout,
}

pub fn job(paths: Vec<String>, overrides: Option<PathBuf>, goal: Goal, kubernetes: Option<Kubernetes>) -> Job {
    let destination = match goal {
        Goal::Folder(folder) => Destination::Folder(folder, Syntax::Yaml),
        Goal::InPlace => Destination::InPlace,
        Goal::Stdout => Destination::Stdout,
    };
    let target = Target::new(SourceKind::Crds(paths), overrides, vec![Output::to(destination)]);
    Job { kubernetes, ..Job::new(Door::Patch, vec![target]) }
}
