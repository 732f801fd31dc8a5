//! `validate --kubernetes` against the oracles, and the oracle for 1.34 against the real server.
//!
//! CRDFORGE_MUTATIONS sets the count for each test and version, CRDFORGE_SEED the seed, CRDFORGE_ORACLES the versions.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::apiserver::{Verdict, Write, server};
use crate::mutate::Mutator;
use crate::oracle;
use crate::validate::{REAL_SERVER, assert_agreement, fails_strictly, findings_with, is_refusal, mutants, setting};

/// Parts of the errors that docs/compatibility.md says we do not word as the server does.
const NOT_WORDED: [&str; 9] = [
    "is not an integer evaluating",
    "finalizers[0]: Invalid value: \"null\"",
    "is not a time that",
    "ownerReferences",
    "finalizer orphan",
    "invalid data, ",
    "internal error: ",
    "no such overload",
    "the type of its schema",
];
const WRITES_PER_CRD: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Create,
    Update,
}

/// Random CRDs that one version takes, and writes to them.
struct Workload {
    crds: Vec<Value>,
    writes: Vec<Write>,
}

impl Workload {
    fn new(version: &str, operation: Operation) -> Workload {
        let mut mutator = Mutator::new(setting("CRDFORGE_SEED", 1) as u64);
        let count = setting("CRDFORGE_MUTATIONS", 400);
        let wanted = count.div_ceil(WRITES_PER_CRD);
        let mut crds = Vec::new();
        while crds.len() < wanted {
            let candidates: Vec<Value> = (0..wanted).map(|_| mutator.ruled_crd()).collect();
            let verdicts = oracle::crd_verdicts(version, &candidates);
            assert!(verdicts.iter().any(|verdict| verdict.accepted), "{}", verdicts[0].message);
            crds.extend(candidates.into_iter().zip(verdicts).filter(|pair| pair.1.accepted).map(|pair| pair.0));
        }
        crds.truncate(wanted);
        // The tests share one real server, so each CRD needs a group of its own.
        let stem = if operation == Operation::Create { "created" } else { "updated" };
        for (index, crd) in crds.iter_mut().enumerate() {
            crd["spec"]["group"] = format!("{stem}{index}.example.com").into();
            crd["metadata"]["name"] = format!("widgets.{stem}{index}.example.com").into();
        }
        let mut writes = Vec::new();
        for index in 0..count {
            let crd = index / WRITES_PER_CRD;
            writes.push(match operation {
                Operation::Create => Write { crd, stored: None, object: mutator.resource(&crds[crd]) },
                Operation::Update => {
                    let (stored, object) = mutator.update(&crds[crd], &format!("w{index}"));
                    Write { crd, stored: Some(stored), object }
                }
            });
        }
        Workload { crds, writes }
    }

    fn show(&self, index: usize) -> String {
        let Write { crd, stored, object } = &self.writes[index];
        json!({"crd": self.crds[*crd], "writes": [{"stored": stored, "object": object}]}).to_string()
    }

    /// The server walks an object's fields in a random order, so the order of its causes does not count.
    fn compare_texts(&self, version: &str, ours: &[Vec<Value>], theirs: &[oracle::Verdicts]) {
        let mut compared = 0;
        let mut wrong = Vec::new();
        for (index, (findings, verdicts)) in ours.iter().zip(theirs).enumerate() {
            let messages = findings.iter().flat_map(|finding| finding["serverMessages"].as_array().unwrap());
            let ours: BTreeSet<&str> = messages.map(|message| message.as_str().unwrap()).collect();
            let theirs: BTreeSet<&str> = verdicts.causes.iter().map(String::as_str).collect();
            if theirs.is_empty() || ours.union(&theirs).any(|text| NOT_WORDED.iter().any(|part| text.contains(part))) {
                continue;
            }
            compared += theirs.len();
            if ours != theirs && !self.is_sometimes_refused_with(version, index, &ours) {
                wrong.push(format!(
                    "{}\n  only ours: {:?}\n  only theirs: {:?}",
                    self.show(index),
                    &ours - &theirs,
                    &theirs - &ours
                ));
            }
        }
        print!("{compared} error texts, ");
        assert!(compared > 0 && wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
    }

    /// The server's own text can vary: `==` takes the fields in a random order, and stops at the first that differs or is
    /// unreadable. So this repeats one write, and looks for exactly these causes among the answers.
    fn is_sometimes_refused_with(&self, version: &str, index: usize, causes: &BTreeSet<&str>) -> bool {
        const REPEATS: usize = 500;
        let Write { crd, stored, object } = &self.writes[index];
        let repeated: Vec<Write> =
            (0..REPEATS).map(|_| Write { crd: 0, stored: stored.clone(), object: object.clone() }).collect();
        let answers = oracle::write_verdicts(version, &self.crds[*crd..=*crd], &repeated);
        answers.iter().any(|answer| answer.causes.iter().map(String::as_str).collect::<BTreeSet<_>>() == *causes)
    }

    fn compare_with_oracle(&self, version: &str) {
        let objects: Vec<Value> = self.writes.iter().map(|write| write.object.clone()).collect();
        let stored: Vec<Value> = self.writes.iter().filter_map(|write| write.stored.clone()).collect();
        let ours = findings_with(&["--kubernetes", version], &objects, &self.crds, &stored);
        let theirs = oracle::write_verdicts(version, &self.crds, &self.writes);
        self.compare_texts(version, &ours, &theirs);
        let (lenient, strict): (Vec<_>, Vec<_>) = theirs.into_iter().map(|both| (both.lenient, both.strict)).unzip();
        assert_agreement(&lenient, &ours, is_refusal, |index| self.show(index));
        print!("  strictly: ");
        assert_agreement(&strict, &ours, fails_strictly, |index| self.show(index));
    }
}

/// Changes to the document and its schemas, with some rules, patterns and formats among them.
fn mutated_crds() -> Vec<Value> {
    mutants(|mutator| match mutator.rng.u8(..10) {
        0 => Mutator::holding(json!({"a": mutator.pattern_schema()})),
        1 => Mutator::holding(json!({"a": mutator.format_schema()})),
        2 => mutator.ruled_crd(),
        _ => mutator.crd(),
    })
}

#[test]
fn mutated_crds_get_each_versions_verdict() {
    let crds = mutated_crds();
    for version in oracle::versions() {
        print!("CRDs on {version}: ");
        let ours = findings_with(&["--kubernetes", &version], &crds, &[], &[]);
        assert_agreement(&oracle::crd_verdicts(&version, &crds), &ours, is_refusal, |index| crds[index].to_string());
    }
}

#[test]
fn random_resources_get_each_versions_verdict() {
    for version in oracle::versions() {
        print!("resources on {version}: ");
        Workload::new(&version, Operation::Create).compare_with_oracle(&version);
    }
}

#[test]
fn random_updates_get_each_versions_verdict() {
    for version in oracle::versions() {
        print!("updates on {version}: ");
        Workload::new(&version, Operation::Update).compare_with_oracle(&version);
    }
}

fn assert_same_verdicts(real: &[Verdict], oracle: &[Verdict], show: impl Fn(usize) -> String) {
    assert_eq!(real.len(), oracle.len());
    for (index, (real, oracle)) in real.iter().zip(oracle).enumerate() {
        let (input, real_reason, oracle_reason) = (|| show(index), &real.message, &oracle.message);
        assert!(real.accepted == oracle.accepted, "{}\n  server: {real_reason}\n  oracle: {oracle_reason}", input());
    }
    println!("{} tried, {} accepted", real.len(), real.iter().filter(|verdict| verdict.accepted).count());
}

#[test]
fn the_oracle_judges_crds_as_the_real_server_does() {
    let crds = mutated_crds();
    let oracle = oracle::crd_verdicts(REAL_SERVER, &crds);
    assert_same_verdicts(&server().crd_verdicts(&crds), &oracle, |index| crds[index].to_string());
}

#[test]
fn the_oracle_judges_resources_as_the_real_server_does() {
    let workload = Workload::new(REAL_SERVER, Operation::Create);
    let Workload { crds, writes } = &workload;
    server().install(crds);
    let requests: Vec<(&Value, &Value)> = writes.iter().map(|write| (&crds[write.crd], &write.object)).collect();
    let oracle = oracle::write_verdicts(REAL_SERVER, crds, writes);
    let (lenient, strict): (Vec<_>, Vec<_>) = oracle.into_iter().map(|both| (both.lenient, both.strict)).unzip();
    assert_same_verdicts(&server().resource_verdicts(&requests, "Ignore"), &lenient, |index| workload.show(index));
    assert_same_verdicts(&server().resource_verdicts(&requests, "Strict"), &strict, |index| workload.show(index));
}

#[test]
fn the_oracle_judges_updates_as_the_real_server_does() {
    let workload = Workload::new(REAL_SERVER, Operation::Update);
    let Workload { crds, writes } = &workload;
    let oracle = oracle::write_verdicts(REAL_SERVER, crds, writes);
    let lenient: Vec<Verdict> = oracle.into_iter().map(|both| both.lenient).collect();
    assert_same_verdicts(&server().update_verdicts(crds, writes), &lenient, |index| workload.show(index));
}
