//! `crdforge validate`

use rayon::prelude::*;
use serde_json::json;

use super::abandon;
use super::console::Console;
use super::findings::{self, Format, counted};
use crate::crd::Crd;
use crate::files::manifest::Manifest;
use crate::server::size::{Budget, Size};
use crate::server::{self, Fault, Outcome};
use crate::text::diagnostic::Result;
use crate::text::yaml::Node;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  crdforge validate crds/
  crdforge validate crds/ 'examples/**/*.yaml' --format github
  helm template ./chart --include-crds | crdforge validate -")]
pub struct Args {
    /// Files, folders or globs of CRDs and custom resources, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// How to report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: Args, console: &mut Console) -> Result<()> {
    let manifests = findings::load(&args.paths, console)?;
    let crds: Vec<(&Crd, &Node)> = manifests.iter().flat_map(Manifest::crds_as_written).collect();
    let mut faults: Vec<Fault> = crds.par_iter().flat_map_iter(|(crd, node)| check(crd, node)).collect();
    let resources = server::resources(crds.iter().map(|(crd, _)| *crd), &manifests);
    faults.extend(resources.faults);

    for fault in &faults {
        findings::show(&fault.diagnostic, fault.resource.as_ref().unwrap_or(&fault.crd), args.format, console);
    }
    if args.format == Format::Json {
        let checked = json!({"crds": crds.len(), "resources": resources.checked, "skipped": resources.skipped});
        let report = json!({"findings": faults.iter().map(to_json).collect::<Vec<_>>(), "checked": checked});
        console.print(&format!("{report:#}\n"));
    } else if !crds.is_empty() {
        console.status(summary(crds.len(), resources.checked, resources.skipped, &faults));
    }
    abandon(manifests);
    Ok(())
}

fn check(crd: &Crd, written: &Node) -> Vec<Fault> {
    let mut faults = server::crd(crd);
    let too_large = Size::of(crd, Some(written), &Budget::default()).diagnostics(crd);
    faults.extend(too_large.into_iter().map(|diagnostic| Fault::of_whole(crd.name(), diagnostic)));
    faults
}

fn to_json(fault: &Fault) -> serde_json::Value {
    let Fault { crd, version, resource, path, outcome, diagnostic, .. } = fault;
    let mut entry = json!({"crd": crd, "version": version, "resource": resource, "path": path, "outcome": outcome});
    let details = findings::to_json(diagnostic);
    details.as_object().into_iter().flatten().for_each(|(key, value)| entry[key] = value.clone());
    entry
}

fn summary(crds: usize, resources: usize, skipped: usize, faults: &[Fault]) -> String {
    let nouns = [(Outcome::Refused, "refusal"), (Outcome::Pruned, "pruned field"), (Outcome::Warning, "warning")];
    let count = |outcome| faults.iter().filter(|fault| fault.outcome == outcome).count();
    let tallies: Vec<String> = nouns
        .into_iter()
        .filter(|(outcome, _)| count(*outcome) > 0)
        .map(|(outcome, noun)| counted(count(outcome), noun))
        .collect();
    let mut line = format!("Checked {}", counted(crds, "CRD"));
    if resources > 0 {
        line += &format!(" and {}", counted(resources, "resource"));
    }
    line += &format!(": {}.", if tallies.is_empty() { "all valid".to_owned() } else { tallies.join(", ") });
    if skipped > 0 {
        line += &format!(" Skipped {} with no CRD here.", counted(skipped, "document"));
    }
    line
}
