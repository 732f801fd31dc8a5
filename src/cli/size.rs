//! `crdforge size`

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::console::Console;
use super::findings::{self, Format};
use super::project::{self, Flags};
use super::{abandon, size_chart};
use crate::crd::KubernetesChoice;
use crate::files::large::{Examined, READ_BEFORE};
use crate::files::manifest::Manifest;
use crate::frontends::fit::{self, Fitted, Form, Subject};
use crate::outputs;
use crate::server::size::{Budget, Helm, Report, Size};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result, grouped};
use crate::text::source::display_path;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  crdforge size crds/
  crdforge size crds/widgets.yaml --budget 100000
  crdforge size crds/ samples/ --fit > fit.yaml
  crdforge size --fit > fit.yaml && mv fit.yaml schemapatch-config.yaml
  kubectl get crd -o yaml | crdforge size -")]
pub struct Args {
    /// Files, folders or globs of CRDs and samples, or - for standard input [default: the project's]
    #[arg(value_name = "PATH", conflicts_with = "project")]
    paths: Vec<String>,
    #[command(flatten)]
    project: project::Args,
    /// The most bytes of JSON that a CRD may have
    #[arg(long, value_name = "BYTES")]
    budget: Option<u64>,
    /// Print the overrides that bring every CRD within --budget, or else within what client-side apply takes
    #[arg(long, conflicts_with = "format")]
    fit: bool,
    /// How to report
    #[arg(long, short, value_enum, default_value = "text")]
    format: Format,
}

/// All that is shown without `--fit`.
struct Measured {
    reports: Vec<Report>,
    helm: Helm,
    diagnostics: Vec<Diagnostic>,
}

impl Args {
    /// `--budget` takes the place of the project's limits. With `--fit` it takes that of client-side apply too.
    fn budget_over(&self, of_project: Budget) -> Budget {
        match self.budget {
            Some(bytes) => {
                let server_side_apply = self.fit || of_project.server_side_apply;
                Budget { per_crd: Some(bytes), server_side_apply, helm: of_project.helm, ..Budget::default() }
            }
            None => of_project,
        }
    }
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    if args.paths.is_empty() { of_project(&args, flags, console) } else { of_files(&args, flags, console) }
}

fn of_files(args: &Args, flags: Flags, console: &mut Console) -> Result<()> {
    let budget = args.budget_over(Budget::default());
    if args.fit {
        let manifests = findings::examine(&args.paths, Manifest::parse, console, |_, _, _| ())?.manifests;
        // The rules would pass over the CRDs of a file that could not be read.
        if !console.has_errors() {
            let fitted = fit_files(&manifests, &budget, flags.kubernetes_here(console));
            show_fitted(fitted, "apply them with `crdforge patch --config FILE`", console);
        }
        abandon(manifests);
        return Ok(());
    }

    let Examined { results: reports, sources_of_crds: sources, manifests, crds } =
        findings::examine(&args.paths, findings::parse_with_types, console, |crd, node, _| {
            Report::of(crd, Some(node), &budget)
        })?;
    let helm = Helm::estimate(&Vec::from_iter(sources.iter().map(|source| source.text.as_str())), &budget);
    let mut measured = Measured::of(reports, helm, &budget);
    measured.diagnostics.extend(sources.iter().filter_map(|it| outputs::helm::too_large(&it.name, it.text.len())));

    let wants_remedies = args.format == Format::Json && measured.reports.iter().any(|it| it.size.excess() > 0);
    let fitted = wants_remedies.then(|| fit_files(&manifests, &budget, flags.kubernetes));
    measured.show(args.format, fitted, console);
    abandon((manifests, crds));
    Ok(())
}

fn fit_files(examined: &[Manifest], budget: &Budget, kubernetes: KubernetesChoice) -> Fitted {
    // A rule for a type must leave the CRDs that fit alone, so all of them are needed at once.
    let parse_again =
        |file: &Manifest| findings::parse_with_types(Arc::clone(&file.source), &mut Diagnostics::default());
    let manifests: Vec<Manifest> = examined.par_iter().map(|file| parse_again(file).expect(READ_BEFORE)).collect();
    let written: Vec<_> = manifests.iter().flat_map(Manifest::crds_as_written).collect();
    let forms = written.into_par_iter().map(|(crd, node)| {
        let [as_written, as_read] = [Some(node), None].map(|node| Size::of(crd, node, budget).weight.bytes);
        Form { crd: crd.to_edit(), extra_bytes: as_written.saturating_sub(as_read) }
    });
    fit::fit(&Subject::all(forms.collect(), &manifests, budget, kubernetes), None)
}

fn of_project(args: &Args, flags: Flags, console: &mut Console) -> Result<()> {
    let project = args.project.open(flags, console)?;
    let Some((mut job, build)) = project::build_quietly(&project, console)? else { return Ok(()) };
    job.budget = args.budget_over(job.budget);
    if args.fit {
        let (fitted, path) = console.collecting(|diagnostics| fit::of_project(&project, job, &build, diagnostics))?;
        if !console.failed() {
            show_fitted(fitted, &format!("they replace {}", display_path(&path)), console);
        }
    } else {
        let crds = build.crds();
        let texts: Vec<String> = crds.par_iter().map(|crd| outputs::yaml_documents(&[crd], job.release)).collect();
        let helm = Helm::estimate(&Vec::from_iter(texts.iter().map(String::as_str)), &job.budget);
        let reports = crds.par_iter().map(|crd| Report::of(crd, None, &job.budget)).collect();
        Measured::of(reports, helm, &job.budget).show(args.format, None, console);
    }
    abandon(build);
    Ok(())
}

/// `next_step` says what to do with the rules.
fn show_fitted(fitted: Fitted, next_step: &str, console: &mut Console) {
    console.print(&fitted.overrides);
    for outcome in &fitted.outcomes {
        console.status(format!(
            "{}: {} -> {} bytes of JSON",
            outcome.name,
            grouped(outcome.before),
            grouped(outcome.after)
        ));
    }
    if fitted.outcomes.is_empty() {
        console.status("every CRD fits as it is");
    } else {
        console.status(format!("the overrides are on standard output; {next_step}"));
        console.status("they leave little room for new fields; for more, pass a smaller --budget");
    }
    console.report_all(fitted.outcomes.into_iter().filter_map(|outcome| outcome.finding));
}

impl Measured {
    fn of(mut reports: Vec<Report>, helm: Helm, budget: &Budget) -> Measured {
        reports.sort_by_key(|report| std::cmp::Reverse(report.size.weight.bytes));
        let mut diagnostics: Vec<Diagnostic> = reports.iter().flat_map(|report| report.diagnostics.clone()).collect();
        diagnostics.extend(helm.diagnostic(budget));
        Measured { reports, helm, diagnostics }
    }

    fn show(&self, format: Format, fitted: Option<Fitted>, console: &mut Console) {
        match format {
            Format::Text if !self.reports.is_empty() => {
                console.print_styled(&size_chart::draw(&self.reports, &self.helm))
            }
            Format::Json => console.print(&format!("{:#}\n", self.to_json(fitted))),
            _ => {}
        }
        for diagnostic in &self.diagnostics {
            findings::show(diagnostic, "CRD size", format, console);
        }
    }

    fn to_json(&self, fitted: Option<Fitted>) -> Value {
        let outcomes = fitted.map(|fitted| fitted.outcomes).unwrap_or_default();
        let mut crds = Vec::new();
        for report in &self.reports {
            let outcome = outcomes.iter().find(|outcome| outcome.name == report.name);
            let mut entry = json!(report);
            entry["remedies"] = json!(Vec::from_iter(outcome.and_then(|outcome| outcome.remedy())));
            crds.push(entry);
        }
        let findings: Vec<Value> = self.diagnostics.iter().map(findings::to_json).collect();
        json!({"crds": crds, "helm": self.helm, "findings": findings})
    }
}
