//! `validate` and `size` on the admission cases and on seeded mutations of them.

use serde_json::{Value, json};

use crate::mutate::{ADMISSION, Mutator, admission_cases};
use crate::support::{Run, Sandbox};

fn report(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("exit {}: {}", run.code, run.stderr))
}

#[test]
fn each_admission_case_gets_the_servers_verdict() {
    let (sandbox, cases) = (Sandbox::new(), admission_cases());
    assert_eq!(cases.len(), 127);
    let is_wrong = |(name, accepted, warned): &(String, bool, bool)| {
        let run = sandbox.run(&["validate", &format!("{ADMISSION}/{name}.yaml")]);
        run.code != i32::from(!accepted) || *warned && !run.stderr.contains("warning: ")
    };
    assert_eq!(cases.into_iter().filter(is_wrong).collect::<Vec<_>>(), []);
}

#[test]
fn each_version_gives_its_recorded_verdict() {
    let folder = std::path::Path::new(ADMISSION).with_file_name("versions");
    let table = std::fs::read_to_string(folder.join("verdicts.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let (header, rows) = rows.split_first().unwrap();
    assert_eq!((header.len(), rows.len()), (4, 22));
    let sandbox = Sandbox::new();
    for row in rows {
        let file = folder.join(format!("{}.json", row[0])).display().to_string();
        let report = report(&sandbox.run(&["validate", "--format=json", "--kubernetes=all", &file]));
        let takers = report["crds"][0]["installsOn"].as_array().unwrap();
        for (version, verdict) in header.iter().zip(row).skip(1) {
            assert_eq!(takers.contains(&json!(version)), *verdict == "accepted", "{} on {version}: {report:#}", row[0]);
        }
    }
}

#[test]
fn a_range_finds_just_what_its_versions_find_one_by_one() {
    let (sandbox, mut mutator) = (Sandbox::new(), Mutator::new(11));
    let mut objects = Vec::new();
    let mut stored = Vec::new();
    for index in 0..40 {
        let mut crd = mutator.ruled_crd();
        crd["spec"]["group"] = format!("g{index}.example.com").into();
        crd["metadata"]["name"] = format!("widgets.g{index}.example.com").into();
        for name in ["a", "b", "c"] {
            let (before, after) = mutator.update(&crd, name);
            stored.push(before);
            objects.push(after);
        }
        objects.push(crd);
    }
    sandbox.write("objects.json", format!("{:#}", json!(objects)));
    sandbox.write("stored.json", json!(stored).to_string());
    let run = |choice: &str| {
        let arguments = ["validate", "--format=json", "objects.json", "--stored=stored.json", "--kubernetes", choice];
        report(&sandbox.run(&arguments).expect(1))
    };
    let found_on = |report: &Value, version: &Value| {
        let mut found = Vec::new();
        for finding in report["findings"].as_array().unwrap() {
            if finding["kubernetes"].as_array().unwrap().contains(version) {
                found.push(["crd", "resource", "path", "code"].map(|key| finding[key].to_string()));
            }
        }
        found.sort();
        found
    };
    let joined = run("all");
    let versions = joined["checked"]["kubernetes"].as_array().unwrap();
    assert_ne!(found_on(&joined, &versions[0]), found_on(&joined, versions.last().unwrap()));
    for version in versions {
        assert_eq!(found_on(&joined, version), found_on(&run(version.as_str().unwrap()), version), "{version}");
    }
}

#[test]
fn the_verdict_is_the_same_in_yaml_and_json_and_with_one_thread() {
    let (sandbox, mut mutator) = (Sandbox::new(), Mutator::new(7));
    let mut objects: Vec<Value> = (0..300).map(|_| mutator.crd()).chain([Mutator::new(8).roomy_crd()]).collect();
    let last = objects[300].clone();
    objects.extend((0..100).map(|_| mutator.resource(&last)));
    sandbox.write("all.json", json!(objects).to_string());
    let documents = objects.iter().map(|object| format!("---\n{}", serde_yaml::to_string(object).unwrap()));
    sandbox.write("all.yaml", documents.collect::<String>());
    let messages = |file: &str, threads: &str| {
        let mut command = crate::support::crdforge(&sandbox.path(""));
        command.env("RAYON_NUM_THREADS", threads).args(["validate", "--format=json", file]);
        let report = report(&crate::support::capture(&mut command, b"").expect(1));
        let findings = report["findings"].as_array().unwrap().iter();
        findings
            .inspect(|finding| assert!(finding["line"].is_u64(), "{finding}"))
            .map(|finding| finding["message"].clone())
            .collect::<Vec<_>>()
    };
    let (mut from_json, mut from_yaml) = (messages("all.json", "1"), messages("all.yaml", "4"));
    assert_eq!(from_json, messages("all.json", "4"));
    from_json.sort_by_key(Value::to_string);
    from_yaml.sort_by_key(Value::to_string);
    from_json.iter().zip(&from_yaml).for_each(|(left, right)| assert_eq!(left, right));
    assert_eq!(from_json.len(), from_yaml.len());
}

#[test]
fn the_size_is_the_length_of_the_json() {
    let (sandbox, mut mutator) = (Sandbox::new(), Mutator::new(9));
    let crds: Vec<Value> = (0..200).map(|_| mutator.crd()).filter(|crd| !crd.to_string().contains("e+")).collect();
    crds.iter().enumerate().for_each(|(index, crd)| sandbox.write(&format!("{index}.json"), format!("{crd:#}")));
    let report = report(&sandbox.run(&["size", "--format=json", "."]).expect(0));
    assert_eq!(report["crds"].as_array().unwrap().len(), crds.len());
    for entry in report["crds"].as_array().unwrap() {
        let index: usize = entry["file"].as_str().unwrap().trim_end_matches(".json").parse().unwrap();
        let json = crds[index].to_string();
        assert_eq!(entry["bytes"], json.len() + 5 * json.matches(['<', '>', '&']).count(), "{json}");
    }
}

#[test]
fn witnesses_are_refused_or_pruned_only_under_the_new_crd() {
    let changes = std::path::Path::new(ADMISSION).with_file_name("changes");
    let table = std::fs::read_to_string(changes.join("verdicts.tsv")).unwrap();
    let mut tried = 0;
    for row in table.lines().map(|line| line.split('\t').collect::<Vec<_>>()) {
        let outcome = match row[3] {
            "rejected" => "refused",
            "pruned" => "pruned",
            _ => continue,
        };
        let file = |name: &str| changes.join(row[0]).join(name).display().to_string();
        let has = |name: &str| std::path::Path::new(&file(name)).exists();
        // These show only in a second request, or in another version than the one that is sent.
        let takes_more = has("update.yaml")
            || has("second-apply.yaml")
            || row[0].starts_with("storage-")
            || row[0].starts_with("version-added");
        if !has("witness.yaml") || takes_more {
            continue;
        }
        let validate = |crd| {
            Sandbox::new().run(&["validate", "--format=json", "--kubernetes=1.34", &file(crd), &file("witness.yaml")])
        };
        let before = validate("old.yaml");
        // The old CRD may prune a field that the new one keeps and counts.
        let was_pruned =
            outcome == "refused" && before.stdout.contains("\"pruned\"") && !before.stdout.contains("\"refused\"");
        assert!(was_pruned || !before.expect(0).stdout.contains("witness.yaml"), "{}", row[0]);
        let report: Value = serde_json::from_str(&validate("new.yaml").expect(1).stdout).unwrap();
        let on_witness =
            report["findings"].as_array().unwrap().iter().filter(|finding| finding["resource"].is_string());
        let outcomes: Vec<&Value> = on_witness.map(|finding| &finding["outcome"]).collect();
        assert!(!outcomes.is_empty() && outcomes.iter().all(|found| *found == outcome), "{}: {report:#}", row[0]);
        tried += 1;
    }
    assert!(tried >= 45, "{tried}");
}

#[test]
fn every_pattern_and_format_gets_a_definite_verdict() {
    let (sandbox, mut mutator) = (Sandbox::new(), Mutator::new(10));
    let schemas = (0..1000).map(|index| match index % 2 {
        0 => (format!("pattern{index}"), mutator.pattern_schema()),
        _ => (format!("format{index}"), mutator.format_schema()),
    });
    sandbox.write("crd.json", Mutator::holding(schemas.collect()).to_string());
    let report = report(&sandbox.run(&["validate", "--format=json", "crd.json"]).expect(1));
    let findings = report["findings"].as_array().unwrap();
    assert!((200..800).contains(&findings.len()), "{}", findings.len());
    for finding in findings.iter().filter(|finding| finding["outcome"] != "refused") {
        assert!(finding["message"].as_str().unwrap().contains("the format `k8s-"), "{finding}");
    }
}
