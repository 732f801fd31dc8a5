//! The tables of how time and memory grow with the input.

use std::path::{Path, PathBuf};

use crate::measure::{Job, Samples};
use crate::{ROUNDS, bytes_in, crdforge, on_crds, synthetic};

type Jobs = Vec<(&'static str, Job)>;

/// One way for input to grow. `jobs` makes a project of some scale in a folder.
struct Axis {
    name: &'static str,
    jobs: fn(&Path, usize) -> Jobs,
}

const AXES: &[Axis] = &[
    Axis {
        name: "CRDs with PodSpec: 100 to 1,000",
        jobs: |folder, scale| all_commands(synthetic::templates(folder, 100 * scale, 1)),
    },
    Axis {
        name: "Go types: 1,000 to 10,000",
        jobs: |folder, scale| all_commands(synthetic::go_module(folder, 10, 100 * scale)),
    },
    Axis {
        name: "PodSpecs in one file: 2 to 20",
        jobs: |folder, scale| all_commands(synthetic::templates(folder, 1, 2 * scale)),
    },
    Axis {
        name: "Failing resources in one file: 2,000 to 20,000",
        jobs: |folder, scale| {
            synthetic::failing_resources(folder, 2000 * scale);
            vec![("validate", crdforge(folder, "validate crd.yaml resources.yaml").with_any_findings())]
        },
    },
    Axis {
        name: "Breaking changes and waivers: 200 to 2,000",
        jobs: |folder, scale| {
            synthetic::waived_changes(folder, 200 * scale);
            vec![("diff", crdforge(folder, "diff old.yaml api --project crdforge.yaml"))]
        },
    },
    Axis {
        name: "Changed CEL rules on one object: 100 to 1,000",
        jobs: |folder, scale| {
            synthetic::changed_rules(folder, 100 * scale);
            vec![("diff", crdforge(folder, "diff old.yaml new.yaml").with_any_findings())]
        },
    },
    Axis {
        name: "Changed values of one enum: 2,000 to 20,000",
        jobs: |folder, scale| {
            synthetic::changed_enum(folder, 2000 * scale);
            vec![("diff", crdforge(folder, "diff old.yaml new.yaml").with_any_findings())]
        },
    },
    Axis {
        name: "New kinds in a copy: 40 to 400",
        jobs: |folder, scale| {
            synthetic::new_kinds(folder, 40 * scale);
            vec![("check", crdforge(folder, "check").with_any_findings())]
        },
    },
    Axis {
        name: "Kept differences: 500 to 5,000",
        jobs: |folder, scale| {
            synthetic::edited_crds(folder, 500 * scale);
            let init = crdforge(folder, "init --force").emptying(folder.join("snapshots"));
            vec![("init", init), ("check", crdforge(folder, "check"))]
        },
    },
    Axis {
        name: "Fields and path rules: 200 to 2,000",
        jobs: |folder, scale| {
            synthetic::path_rules(folder, 200 * scale);
            vec![("generate", generate(folder))]
        },
    },
    Axis {
        name: "Other files in an output folder: 500 to 5,000",
        jobs: |folder, scale| {
            synthetic::neighbours(folder, 500 * scale);
            vec![("generate", crdforge(folder, "generate")), ("check", crdforge(folder, "check"))]
        },
    },
    Axis {
        name: "Targets: 100 to 1,000",
        jobs: |folder, scale| {
            synthetic::targets(folder, 100 * scale);
            ["generate", "accept", "check"].map(|command| (command, crdforge(folder, command))).into()
        },
    },
    Axis {
        name: "Unknown fields in one resource: 1,000 to 10,000",
        jobs: |folder, scale| {
            synthetic::unknown_fields(folder, 1000 * scale);
            vec![("validate", crdforge(folder, "validate crd.yaml resource.yaml").with_any_findings())]
        },
    },
    Axis {
        name: "Changed fields: 500 to 5,000",
        jobs: |folder, scale| {
            synthetic::changed_fields(folder, 500 * scale);
            vec![("init --infer", crdforge(folder, "init --force --infer new.yaml --from old.yaml"))]
        },
    },
];

fn generate(folder: &Path) -> Job {
    crdforge(folder, "generate").emptying(folder.join("crds"))
}

/// In this order, since each reads what an earlier one wrote.
fn all_commands(folder: PathBuf) -> Jobs {
    let mut jobs = vec![("generate", generate(&folder))];
    jobs.extend(["accept", "check"].map(|command| (command, crdforge(&folder, command).with_any_findings())));
    jobs.extend(on_crds(&folder, "crds"));
    jobs
}

/// `wanted` is a part of the names of the axes to measure.
pub fn scaling(wanted: &str, scratch: &Path) {
    println!(
        "\n| Ten times the | Command | Small | Large | Time grows | In the slowest run | Memory grows |\n|---|---|---|---|---|---|---|"
    );
    for axis in AXES.iter().filter(|axis| axis.name.contains(wanted)) {
        let [small, large] = [1, 10].map(|scale| {
            let place = tempfile::tempdir_in(scratch).unwrap();
            let jobs = (axis.jobs)(place.path(), scale);
            jobs.into_iter().map(|(name, job)| (name, job.repeat(ROUNDS))).collect::<Vec<(&str, Samples)>>()
        });
        for ((name, small), (_, large)) in small.iter().zip(&large) {
            let slowest = large.at(1.0);
            let (small, large) = (small.median(), large.median());
            println!(
                "| {} | `{name}` | {}, {} | {}, {} | {:.1} | {:.1} | {:.1} |",
                axis.name,
                small.time(),
                small.memory(),
                large.time(),
                large.memory(),
                large.milliseconds / small.milliseconds,
                slowest.milliseconds / small.milliseconds,
                large.mebibytes / small.mebibytes,
            );
        }
    }
}

pub fn memory(scratch: &Path) {
    println!("\n| Command, on 500 CRDs | Input | Peak memory | Ratio |\n|---|---|---|---|");
    let place = tempfile::tempdir_in(scratch).unwrap();
    let folder = synthetic::templates(place.path(), 500, 1);
    generate(&folder).run();
    crdforge(&folder, "accept").run();
    let check = ("check", crdforge(&folder, "check").with_any_findings());
    for (name, job) in on_crds(&folder, "crds").into_iter().chain([check]) {
        let peak = job.repeat(3).at(1.0);
        let masked = if name == "diff" { bytes_in(&folder.join("masked")) } else { 0.0 };
        let input = (bytes_in(&folder.join("crds")) + masked) / f64::from(1 << 20);
        println!("| `{name}` | {input:.0} MiB | {} | {:.1} |", peak.memory(), peak.mebibytes / input);
    }
}
