//! Asks an oracle: one Kubernetes version's own validation code, which oracle/build.sh builds as `oracle-1.NN`.

use std::process::Command;

use serde_json::{Value, json};

use crate::apiserver::{Verdict, Write};
use crate::support::capture;

/// The oldest and the newest version.
const COMPARED_BY_DEFAULT: &str = "1.29,1.38";

/// The versions to compare with. CRDFORGE_ORACLES lists others, with commas between them.
pub fn versions() -> Vec<String> {
    let listed = std::env::var("CRDFORGE_ORACLES").unwrap_or_else(|_| COMPARED_BY_DEFAULT.to_owned());
    listed.split(',').map(str::to_owned).collect()
}

/// One answer for each question. oracle/main.go has their forms.
pub fn ask(version: &str, questions: &[Value]) -> Vec<Value> {
    let lines: String = questions.iter().map(|question| format!("{question}\n")).collect();
    let run = capture(&mut Command::new(format!("oracle-{version}")), lines.as_bytes()).expect(0);
    let answers: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(answers.len(), questions.len());
    answers
}

/// Would each CRD be created, with strict field validation?
pub fn crd_verdicts(version: &str, crds: &[Value]) -> Vec<Verdict> {
    let questions: Vec<Value> = crds.iter().map(|crd| json!({ "crd": crd })).collect();
    ask(version, &questions).iter().map(verdict).collect()
}

/// What comes of one write.
pub struct Verdicts {
    /// With unknown fields ignored.
    pub lenient: Verdict,
    pub strict: Verdict,
    /// The parts of the lenient refusal.
    pub causes: Vec<String>,
}

/// What would come of each write? The version must take all the CRDs, and `writes` must be in their order.
pub fn write_verdicts(version: &str, crds: &[Value], writes: &[Write]) -> Vec<Verdicts> {
    assert!(writes.is_sorted_by_key(|write| write.crd));
    let mut questions = Vec::new();
    for of_one_crd in writes.chunk_by(|one, next| one.crd == next.crd) {
        let listed: Vec<Value> =
            of_one_crd.iter().map(|write| json!({"object": write.object, "stored": write.stored})).collect();
        questions.push(json!({"crd": crds[of_one_crd[0].crd], "writes": listed}));
    }
    let mut verdicts = Vec::new();
    for answer in ask(version, &questions) {
        assert_eq!(answer["refusal"], "");
        for written in answer["writes"].as_array().unwrap() {
            let strict = match written.get("pruned") {
                Some(paths) => Verdict { accepted: false, message: format!("unknown: {paths}"), object: Value::Null },
                None => verdict(written),
            };
            let causes = serde_json::from_value(written["causes"].clone()).unwrap_or_default();
            verdicts.push(Verdicts { lenient: verdict(written), strict, causes });
        }
    }
    verdicts
}

fn verdict(answer: &Value) -> Verdict {
    let message = answer["refusal"].as_str().unwrap().to_owned();
    Verdict { accepted: message.is_empty(), message, object: answer["object"].clone() }
}
