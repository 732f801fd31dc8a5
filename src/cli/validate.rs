//! `crdforge validate`

use serde_json::{Value, json};

use super::abandon;
use super::console::Console;
use super::findings::{self, Format, counted};
use super::project::{self, Flags};
use crate::crd::{Crd, Kubernetes, KubernetesChoice};
use crate::files::input::{self, STANDARD_INPUT};
use crate::files::large::{Examined, LazyCrd};
use crate::files::manifest::Manifest;
use crate::files::unchecked;
use crate::server::size::{Budget, Size};
use crate::server::suite::{self, Suite};
use crate::server::{self, Fault, Outcome, Resources};
use crate::text::code;
use crate::text::diagnostic::Result;
use crate::text::yaml::Node;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  crdforge validate crds/
  crdforge validate crds/ 'examples/**/*.yaml' --format github
  crdforge validate crds/ tests/widgets.yaml
  crdforge validate crds/ --kubernetes 1.30-1.37
  crdforge validate crds/ examples/ --stored main:examples/
  helm template ./chart --include-crds | crdforge validate -")]
pub struct Args {
    /// Files, folders or globs of CRDs, custom resources and test suites, the same as REVISION:PATH in git, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Judge each resource as an update of the one with its name here; may be repeated
    #[arg(long, value_name = "PATH")]
    stored: Vec<String>,
    #[command(flatten)]
    project: project::Args,
    /// How to report
    #[arg(long, short, value_enum, default_value = "text")]
    format: Format,
}

/// All that one run found.
struct Report<'a> {
    kubernetes: KubernetesChoice,
    /// Each CRD with the chosen servers that would take it.
    crds: Vec<(&'a Crd, Vec<Kubernetes>)>,
    /// Its faults have moved to `faults`.
    resources: Resources,
    has_store: bool,
    tests: usize,
    faults: Vec<Fault>,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    let kubernetes = if args.project.is_named() {
        args.project.open(flags, console)?.kubernetes
    } else {
        flags.kubernetes_here(console)
    };
    let Examined { manifests, crds, results: faults, .. } =
        findings::examine(&args.paths, Manifest::parse, console, |crd, node, file| check(crd, node, file, kubernetes))?;

    // Standard input can be read only once, so if both lists name it they share what was read.
    let is_shared = |path: &&String| *path == STANDARD_INPUT && args.paths.contains(path);
    let (shared, own): (Vec<&String>, Vec<&String>) = args.stored.iter().partition(is_shared);
    let stored_files = console.collecting(|diagnostics| input::read_manifests(&own, diagnostics));
    let mut stored: Vec<&Manifest> = stored_files.iter().collect();
    if !shared.is_empty() {
        stored.extend(manifests.iter().filter(|manifest| manifest.source.name == "<stdin>"));
    }

    let mut report = Report::of(&crds, faults, &manifests, (!args.stored.is_empty()).then_some(&stored), kubernetes);
    let suites = console.collecting(|diagnostics| Suite::all_in(&manifests, diagnostics));
    report.tests = suites.iter().map(Suite::count).sum();
    report.faults.extend(suite::run_all(&suites, &crds, kubernetes));
    report.faults.retain(|fault| !console.allows(&fault.diagnostic));
    report.show(args.format, console);
    abandon(report);
    abandon((crds, manifests, stored_files));
    Ok(())
}

impl<'a> Report<'a> {
    /// `by_crd` has the faults of each of `given`.
    fn of(
        given: &'a [LazyCrd],
        by_crd: Vec<Vec<Fault>>,
        manifests: &'a [Manifest],
        stored: Option<&[&'a Manifest]>,
        kubernetes: KubernetesChoice,
    ) -> Report<'a> {
        let mut crds = Vec::new();
        let mut faults = Vec::new();
        for (crd, found) in given.iter().map(LazyCrd::outline).zip(by_crd) {
            let mut takers = kubernetes.servers();
            takers.retain(|server| !found.iter().any(|fault| fault.is_refusal_on(*server)));
            crds.push((crd, takers));
            faults.extend(found);
        }
        faults.extend(server::check_names(given.iter().map(LazyCrd::outline)));
        let mut resources = server::check_resources(given, manifests, stored, kubernetes);
        faults.append(&mut resources.faults);
        for diagnostic in unchecked::among(crds.iter().map(|(crd, _)| *crd), manifests) {
            faults.push(Fault::of_whole("", diagnostic));
        }
        Report { kubernetes, crds, resources, has_store: stored.is_some(), tests: 0, faults }
    }

    fn show(&self, format: Format, console: &mut Console) {
        if format == Format::Text {
            console.report_all(self.faults.iter().map(|fault| fault.diagnostic.clone()));
        } else {
            for fault in &self.faults {
                findings::show(&fault.diagnostic, fault.resource.as_ref().unwrap_or(&fault.crd), format, console);
            }
        }
        if format == Format::Json {
            console.print(&format!("{:#}\n", self.to_json()));
        } else if !self.crds.is_empty() {
            self.show_takers(console);
            console.status(self.summary(console));
        }
    }

    /// Says where each CRD installs, if that is on only a part of the range.
    fn show_takers(&self, console: &Console) {
        let servers = self.kubernetes.servers();
        for (crd, takers) in self.crds.iter().filter(|(_, takers)| *takers != servers && !takers.is_empty()) {
            console.status(format!("{} installs only on Kubernetes {}.", crd.name(), Kubernetes::list(takers)));
        }
    }

    fn summary(&self, console: &Console) -> String {
        let Resources { checked, updates, skipped, .. } = self.resources;
        let mut line = format!("Checked {}", counted(self.crds.len(), "CRD"));
        if checked > 0 {
            line += &format!(" and {}", counted(checked, "resource"));
        }
        if self.has_store {
            line += &format!(" ({})", counted(updates, "update"));
        }
        if self.tests > 0 {
            line += &format!(" and {}", counted(self.tests, "test"));
        }
        line += &format!(" on Kubernetes {}", Kubernetes::list(&self.kubernetes.servers()));
        let nouns = [
            (Outcome::Refused, "refusal"),
            (Outcome::Pruned, "pruned field"),
            (Outcome::Warning, "warning"),
            (Outcome::Note, "note"),
        ];
        let (failed, others): (Vec<&Fault>, Vec<&Fault>) =
            self.faults.iter().partition(|fault| fault.diagnostic.code == Some(code::TEST_FAILED));
        let mut tallies = Vec::from_iter((!failed.is_empty()).then(|| counted(failed.len(), "failed test")));
        for (outcome, noun) in nouns {
            let count = others.iter().filter(|fault| fault.outcome == outcome).count();
            if count > 0 {
                tallies.push(counted(count, noun));
            }
        }
        if self.faults.iter().all(|fault| fault.outcome == Outcome::Note) {
            // What was said while the files were read is not among the faults.
            let verdict =
                if console.failed() { "the CRDs that were read are valid, but see above" } else { "all valid" };
            tallies.insert(0, verdict.to_owned());
        }
        line += &format!(": {}.", tallies.join(", "));
        if skipped > 0 {
            line += &format!(" Skipped {} with no CRD here.", counted(skipped, "document"));
        }
        line
    }

    fn to_json(&self) -> Value {
        let Resources { checked, updates, skipped, .. } = self.resources;
        let findings: Vec<Value> = self.faults.iter().map(|fault| self.finding_to_json(fault)).collect();
        let mut report =
            json!({"findings": null, "checked": {"crds": self.crds.len(), "resources": checked, "skipped": skipped}});
        // `json!` would copy the findings.
        report["findings"] = findings.into();
        if self.has_store {
            report["checked"]["updates"] = updates.into();
        }
        report["checked"]["tests"] = self.tests.into();
        report["checked"]["kubernetes"] = names(&self.kubernetes.servers());
        let entry = |(crd, takers): &(&Crd, Vec<_>)| json!({"name": crd.name(), "installsOn": names(takers)});
        report["crds"] = self.crds.iter().map(entry).collect();
        report
    }

    fn finding_to_json(&self, fault: &Fault) -> Value {
        let Fault { crd, version, resource, path, outcome, diagnostic, .. } = fault;
        let mut entry = json!({"crd": crd, "version": version, "resource": resource, "path": path, "outcome": outcome});
        if let Value::Object(details) = findings::to_json(diagnostic) {
            for (key, value) in details {
                entry[key] = value;
            }
        }
        entry["serverMessages"] = fault.server_messages.clone().into();
        let mut servers = self.kubernetes.servers();
        servers.retain(|server| fault.holds_on(*server));
        entry["kubernetes"] = names(&servers);
        entry
    }
}

fn check(crd: &Crd, written: &Node, manifest: &Manifest, kubernetes: KubernetesChoice) -> Vec<Fault> {
    let mut faults = server::check_crd(crd, kubernetes);
    faults.retain(|fault| !manifest.is_about_a_directive(&fault.diagnostic));
    for diagnostic in Size::of(crd, Some(written), &Budget::default()).diagnostics(crd) {
        faults.push(Fault::of_whole(crd.name(), diagnostic));
    }
    faults
}

fn names(versions: &[Kubernetes]) -> Value {
    versions.iter().map(Kubernetes::to_string).collect()
}
