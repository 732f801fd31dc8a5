//! controller-gen's own command line as a front door.

pub mod help;
mod invocation;

pub use invocation::{Invocation, Output};

use super::door::Door;
use super::job::{self, Destination, Job, Packages, SourceKind, Syntax, Target};
use crate::text::diagnostic::Result;
use crate::text::source::Source;
use crate::text::yaml::Node;
use crate::types::compat::Release;

impl Invocation {
    /// A target for each native generator. They all name the same packages, which are then read once.
    pub fn job(&self, release: Release, build_tags: Option<&[String]>) -> Result<Job> {
        let mut targets = Vec::new();
        for call in &self.calls {
            let Some(native) = &call.generator.native else { continue };
            let generator =
                (native.read_options)(&Node::from_value(&call.arguments), &Source::new("the command line", ""))?;
            let outputs = match &call.output {
                Output::Nothing => Vec::new(),
                Output::Stdout => vec![job::Output::to(Destination::Stdout)],
                Output::Folder(folder) => vec![job::Output::to(Destination::Folder(folder.clone(), Syntax::Yaml))],
            };
            let source = SourceKind::Go { packages: Packages::new(&self.paths, build_tags), generator };
            targets.push(Target::new(source, self.overrides.clone(), outputs));
        }
        Ok(Job { release, ..Job::new(Door::ControllerGen, targets) })
    }
}
