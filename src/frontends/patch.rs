//! `crdforge patch` as a front door: one target, whose source is finished CRDs.

use std::path::PathBuf;

use crate::crd::Kubernetes;
use crate::pipeline::door::Door;
use crate::pipeline::job::{Job, Output, SourceKind, Target};

pub fn job(paths: Vec<String>, overrides: Option<PathBuf>, output: Output, kubernetes: Option<Kubernetes>) -> Job {
    let target = Target::new(SourceKind::Crds(paths), overrides, vec![output]);
    Job { kubernetes, ..Job::new(Door::Patch, vec![target]) }
}
