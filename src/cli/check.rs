//! `crdforge check`

use serde_json::{Value, json};

use super::abandon;
use super::console::Console;
use super::drift::Drift;
use super::findings::{Format, counted};
use super::project::{self, BaseArgs, Flags, show_breaks_since_base, show_changes, without_waivers};
use crate::changes::report;
use crate::frontends::project::{Comparison, Plan, Run};
use crate::pipeline::lint;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  crdforge check --strict
  crdforge check --base origin/main --format github")]
pub struct Args {
    #[command(flatten)]
    project: project::Args,
    #[command(flatten)]
    base: BaseArgs,
    /// How to report
    #[arg(long, short, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(Args { project: args, base, format }: Args, flags: Flags, console: &mut Console) -> Result<()> {
    console.is_checking = true;
    console.report_as(format);
    let Some(mut run) = args.start(base, flags, console)? else { return Ok(()) };
    let mut diagnostics = Diagnostics::default();
    let plan = run.plan_outputs(false, &mut diagnostics);
    let tests = run.check_samples(&mut diagnostics);
    console.report_all(diagnostics);

    check_files(&plan, &args, format, console);
    check_api(&run, &args, format, console);
    if run.project.file.lint != Some(false) {
        let mut findings = run.build.lint(&run.job);
        findings.retain(|finding| !console.allows(finding));
        console.report_all(if console.is_verbose() { findings } else { lint::fold_boilerplate(findings) });
    } else {
        console.forget_lint_allowances();
    }
    console.report_unused_allowances();

    if !console.failed() {
        let kept = run.job.kept.count();
        let kept = if kept == 0 { String::new() } else { format!(", with {}", counted(kept, "kept difference")) };
        console.status(format!("{} up to date{kept}", counted(plan.files.len(), "file")));
        if tests > 0 {
            console.status(format!("{} passed", counted(tests, "test")));
        }
        if let Some((base, _)) = &run.review.since_base {
            console.status(format!("nothing breaks since {base} without a waiver"));
        }
    }
    abandon((run, plan));
    Ok(())
}

fn check_files(plan: &Plan, args: &project::Args, format: Format, console: &mut Console) {
    let mut drift = Drift::of(&plan.files);
    if !console.is_verbose() {
        drift.shorten(&args.command("check --verbose"));
    }
    let help = format!("run {}", args.command("generate"));
    if format != Format::Json {
        drift.show(console);
    }
    if format != Format::Text {
        console.report_all(drift.findings().map(|finding| finding.help(&help)));
    } else if drift.count() > 0 {
        let finding = Diagnostic::of(code::OUT_OF_DATE, format!("{} out of date", counted(drift.count(), "file")));
        console.report(finding.help(help));
    }

    for finding in &plan.stale {
        let message = format!("stale: {}", finding.message);
        console.report(Diagnostic { message, ..finding.clone() }.help(args.help_for_stale()));
    }
}

fn check_api(run: &Run, args: &project::Args, format: Format, console: &mut Console) {
    let review = &run.review;
    // A project that had snapshots at its base has lost them.
    let keeps_snapshots = run.project.keeps_snapshots() || review.since_base.is_some();
    let unaccepted = if keeps_snapshots { &review.since_accepted.comparisons[..] } else { &[] };
    if format == Format::Json {
        console.add_to_json("changes", changes_to_json(unaccepted));
        let of_base = review.since_base.as_ref();
        let of_base =
            of_base.map(|(name, it)| json!({ "revision": name, "changes": changes_to_json(&it.comparisons) }));
        console.add_to_json("base", of_base.into());
    } else {
        let format = if format == Format::Github { report::Format::Github } else { report::Format::Text };
        show_changes(unaccepted, format, console);
        show_breaks_since_base(run, format, console);
    }
    if !keeps_snapshots {
        return;
    }

    let help = format!("if the changes are meant, run {}", args.command("accept"));
    if review.since_accepted.changes().next().is_some() {
        let lacks_all = review.accepted.files.is_empty();
        let message =
            if lacks_all { "the project's snapshots are missing" } else { "the API differs from its snapshots" };
        console
            .report(Diagnostic::of(code::NOT_ACCEPTED, message).help(help.clone() + project::remark_on_waivers(run)));
    }
    for path in &review.since_accepted.unrecorded {
        console
            .report(Diagnostic::of(code::NOT_ACCEPTED, format!("the output {path} has no snapshots yet")).help(&help));
    }
    // Without a base, it is `accept` that asks for the waivers.
    let blocking = review.blocking();
    if review.since_base.is_some() && !blocking.is_empty() {
        console.report(without_waivers(&blocking, &run.project, ""));
    }
}

/// The entries of `diff --format json`, each with the variant that it is about.
fn changes_to_json(comparisons: &[Comparison]) -> Value {
    let mut all = Vec::new();
    for comparison in comparisons {
        for mut entry in report::to_json(&comparison.changes) {
            entry["variant"] = if comparison.name.is_empty() { Value::Null } else { comparison.name.as_str().into() };
            all.push(entry);
        }
    }
    all.into()
}
