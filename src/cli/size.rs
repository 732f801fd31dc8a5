//! `crdforge size`

use rayon::prelude::*;
use serde_json::{Value, json};

use super::console::Console;
use super::findings::{self, Format};
use super::size_chart;
use crate::files::manifest::Manifest;
use crate::server::size::{Budget, Helm, Report};
use crate::text::diagnostic::{Diagnostic, Result};
use crate::types::recognise::recognise;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  crdforge size crds/
  crdforge size crds/widgets.yaml --budget 100000
  kubectl get crd -o yaml | crdforge size -")]
pub struct Args {
    /// Files, folders or globs of CRDs, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Fail if a CRD has more bytes of JSON than this
    #[arg(long, value_name = "BYTES")]
    budget: Option<u64>,
    /// How to report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(args: Args, console: &mut Console) -> Result<()> {
    let mut manifests = findings::load(&args.paths, console)?;
    let roots =
        manifests.iter_mut().flat_map(|manifest| &mut manifest.crds).flat_map(|crd| crd.schemas.iter_mut().flatten());
    roots.collect::<Vec<_>>().into_par_iter().for_each(|root| drop(recognise(root, None, &[])));
    let budget = Budget { per_crd: args.budget, ..Budget::default() };
    let crds: Vec<_> = manifests.iter().flat_map(Manifest::crds_as_written).collect();
    let with_crds = manifests.iter().filter(|manifest| !manifest.crds.is_empty());
    let texts: Vec<&str> = with_crds.map(|manifest| manifest.source.text.as_str()).collect();
    let measure = || crds.par_iter().map(|(crd, node)| Report::of(crd, node, &budget)).collect::<Vec<_>>();
    let (mut reports, helm) = rayon::join(measure, || Helm::estimate(&texts));
    reports.sort_by_key(|report| std::cmp::Reverse(report.size.weight.bytes));

    let mut diagnostics: Vec<Diagnostic> = reports.iter().flat_map(|report| diagnostics(report, args.format)).collect();
    diagnostics.extend(helm.diagnostic(&budget));
    for source in manifests.iter().filter(|manifest| !manifest.crds.is_empty()).map(|manifest| &manifest.source) {
        diagnostics.extend(crate::outputs::helm::too_large(&source.name, source.text.len()));
    }
    match args.format {
        Format::Text if !reports.is_empty() => console.print_styled(&size_chart::draw(&reports, &helm)),
        Format::Json => {
            let findings: Vec<Value> = diagnostics.iter().map(findings::to_json).collect();
            console.print(&format!("{:#}\n", json!({"crds": reports, "helm": helm, "findings": findings})));
        }
        _ => {}
    }
    diagnostics.iter().for_each(|diagnostic| findings::show(diagnostic, "CRD size", args.format, console));
    Ok(())
}

/// Their help points to this command. An annotation has no chart beside it, so it gets the remedies instead.
fn diagnostics(report: &Report, format: Format) -> Vec<Diagnostic> {
    let remedies: Vec<String> =
        report.remedies.iter().map(|remedy| format!("{}\n{}", remedy.effect, remedy.config)).collect();
    let help = Some(remedies.join("\n")).filter(|help| format == Format::Github && !help.is_empty());
    report.diagnostics.iter().map(|diagnostic| Diagnostic { help: help.clone(), ..diagnostic.clone() }).collect()
}
