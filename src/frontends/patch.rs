//! `crdforge patch` as a frontend: one target, whose source is finished CRDs.

use std::path::PathBuf;

use crate::crd::Kubernetes;
use crate::pipeline::frontend::Frontend;
use crate::pipeline::job::{Job, Output, SourceKind, Target};

pub fn job(paths: Vec<String>, overrides: Option<PathBuf>, output: Output, kubernetes: Option<Kubernetes>) -> Job {
    let target = Target::new(SourceKind::Crds(paths), overrides, vec![output]);
    Job { kubernetes, ..Job::new(Frontend::Patch, vec![target]) }
}
