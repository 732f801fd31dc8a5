//! The witnesses of `diff`, each put to a real API server as its trial says.
//!
//! The old CRD and the new are installed side by side, in two groups.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::apiserver::server;
use crate::changes::{cel_pairs, compare, corpus, crd, random_pair};
use crate::support::{Sandbox, capture};

/// A CRD, moved to another group.
fn regrouped(crd: &Value, group: &str) -> Value {
    let mut crd = crd.clone();
    crd["metadata"]["name"] = format!("{}.{group}", crd["spec"]["names"]["plural"].as_str().unwrap()).into();
    crd["spec"]["group"] = group.into();
    crd
}

/// A client that sends one change's resources to one CRD.
struct Client<'a> {
    crd: &'a Value,
    change: &'a Value,
}

impl Client<'_> {
    fn addressed(&self, resource: &Value) -> Value {
        let (_, version) = resource["apiVersion"].as_str().unwrap().split_once('/').unwrap();
        let mut resource = resource.clone();
        resource["apiVersion"] = format!("{}/{version}", self.crd["spec"]["group"].as_str().unwrap()).into();
        resource
    }

    /// What the server answers, or `None` if it refuses.
    fn kubectl(&self, arguments: &str, resource: &Value) -> Option<Value> {
        let mut command = server().kubectl();
        command.args(arguments.split(' ')).args(["--filename=-", "--output=json"]);
        let run = capture(&mut command, resource.to_string().as_bytes());
        (run.code == 0).then(|| serde_json::from_str(&run.stdout).unwrap())
    }

    fn replace(&self, stored: &Value, mut resource: Value) -> Option<Value> {
        resource["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
        self.kubectl(&format!("replace --validate=false{}", self.subresource()), &resource)
    }

    fn subresource(&self) -> &'static str {
        if self.change["trial"]["writesStatus"] == true { " --subresource=status" } else { "" }
    }

    /// The resource at the end of the trial, or `None` if the server refuses a step.
    fn play(&self) -> Option<Value> {
        let trial = &self.change["trial"];
        let witness = self.addressed(&self.change["witness"]);
        if trial["procedure"] == "create" && self.subresource().is_empty() {
            let verdict = server().resource_verdicts(&[(self.crd, &witness)], "Ignore").remove(0);
            return verdict.accepted.then_some(verdict.object);
        }
        let last = self.play_in_steps(&witness);
        let mut delete = server().kubectl();
        capture(delete.args(["delete", "--wait=false", "--filename=-"]), witness.to_string().as_bytes());
        last
    }

    fn play_in_steps(&self, witness: &Value) -> Option<Value> {
        let trial = &self.change["trial"];
        let apply = |manager: &str, subresource: &str, resource: &Value| {
            self.kubectl(&format!("apply --server-side --field-manager={manager}{subresource}"), resource)
        };
        if trial["procedure"] == "apply" {
            apply("first", "", witness)?;
            apply("first", self.subresource(), witness)?;
            return apply("second", self.subresource(), &self.addressed(&trial["second"]));
        }
        let mut stored = self.kubectl("create --validate=false", witness)?;
        if !self.subresource().is_empty() {
            stored = self.replace(&stored, witness.clone())?;
        }
        match trial["procedure"].as_str().unwrap() {
            "update" => self.replace(&stored, self.addressed(&trial["second"])),
            "rewrite" => {
                let mut other = witness.clone();
                other["apiVersion"] = format!("group/{}", self.change["version"].as_str().unwrap()).into();
                // The old CRD does not serve that version, so no client rewrites anything there.
                let Some(mut as_read) = self.kubectl("get", &self.addressed(&other)) else { return Some(stored) };
                as_read["metadata"]["labels"] = json!({ "rewritten": "yes" });
                self.replace(&stored, as_read)?;
                self.kubectl("get", witness)
            }
            _ => Some(stored),
        }
    }
}

/// A resource without what differs between any two.
fn content(mut resource: Value) -> Value {
    resource.as_object_mut().unwrap().retain(|key, _| key != "apiVersion" && key != "metadata");
    resource
}

/// Puts every witness of some pairs to the server, and returns the procedure of each.
fn confirm(name: &str, pairs: &[(Value, Value)]) -> Vec<String> {
    let mut cases = Vec::new();
    for (index, ((old, new), mut changes)) in pairs.iter().zip(compare(&Sandbox::new(), pairs)).enumerate() {
        let is_installable = changes.iter().all(|change| change["rule"] != "crd-refused");
        changes.retain(|change| change["certainty"] == "shown");
        if is_installable && !changes.is_empty() {
            let crds =
                [("old", old), ("new", new)].map(|(side, crd)| regrouped(crd, &format!("{side}{index}.{name}.test")));
            cases.push((crds, changes));
        }
    }
    server().install(&cases.iter().flat_map(|(crds, _)| crds.clone()).collect::<Vec<_>>());
    let mut procedures = Vec::new();
    let mut wrong = Vec::new();
    for (crds, changes) in &cases {
        for change in changes {
            let [before, after] = crds.each_ref().map(|crd| Client { crd, change }.play().map(content));
            let is_refusal = change["trial"]["effect"] == "refused";
            if before.is_none() || before == after || after.is_none() != is_refusal {
                wrong.push(format!("{change}\n  before: {before:?}\n  after: {after:?}"));
            }
            let status = if change["trial"]["writesStatus"] == true { " status" } else { "" };
            procedures.push(format!("{}{status}", change["trial"]["procedure"].as_str().unwrap()));
        }
    }
    assert!(wrong.is_empty(), "{} of {} are wrong:\n{}", wrong.len(), procedures.len(), wrong.join("\n"));
    println!("the server confirmed {} witnesses of {name} pairs", procedures.len());
    procedures
}

#[test]
fn the_server_confirms_the_witnesses_of_the_corpus() {
    let procedures = confirm("corpus", &corpus().0);
    for procedure in ["create", "create status", "update", "apply", "rewrite"] {
        assert!(procedures.iter().any(|used| used == procedure), "no witness uses {procedure}");
    }
}

#[test]
fn the_server_confirms_the_witnesses_of_cel_rules() {
    let (pairs, _) = cel_pairs("breaking");
    assert_eq!(confirm("cel", &pairs).len(), pairs.len());
}

/// `CRDFORGE_SEED` and `CRDFORGE_PAIRS` make a longer run.
#[test]
fn the_server_confirms_the_witnesses_of_random_pairs() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(setting("CRDFORGE_SEED", 2));
    let pair =
        |index| <[Value; 2]>::from(random_pair(&mut rng)).map(|value| crd(&format!("w{index}.test"), &value)).into();
    let pairs: Vec<(Value, Value)> = (0..setting("CRDFORGE_PAIRS", 150)).map(pair).collect();
    let olds: Vec<Value> = pairs.iter().map(|(old, _)| old.clone()).collect();
    let valid = pairs.iter().zip(server().crd_verdicts(&olds)).filter(|(_, old)| old.accepted);
    let valid: Vec<(Value, Value)> = valid.map(|(pair, _)| pair.clone()).collect();
    assert!(confirm("random", &valid).len() * 5 > pairs.len());
}
