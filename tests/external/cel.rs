//! Random CEL rules, judged by `validate` and by a real API server or each version's oracle.
//!
//! CRDFORGE_MUTATIONS is the number of rules in all, which the four random tests share. CRDFORGE_SEED is the seed,
//! and CRDFORGE_ORACLES lists the versions.

use serde_json::{Value, json};

use crate::apiserver::{Verdict, Write, server};
use crate::cel_grammar::Grammar;
use crate::oracle;
use crate::validate::{REAL_SERVER, assert_agreement, findings_with, is_refusal, setting};

const RULE_LIMIT: u64 = 10_000_000;
const SPEC: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

/// Who says what is right.
enum Judge {
    RealServer,
    /// With its version.
    Oracle(String),
}

impl Judge {
    fn all() -> Vec<Judge> {
        std::iter::once(Judge::RealServer).chain(oracle::versions().into_iter().map(Judge::Oracle)).collect()
    }

    fn name(&self) -> &str {
        match self {
            Judge::RealServer => "the real server",
            Judge::Oracle(version) => version,
        }
    }

    fn verdicts(&self, trials: &[Trial]) -> Vec<Verdict> {
        match self {
            Judge::RealServer => server().crd_verdicts(&crds_of(trials)),
            Judge::Oracle(version) => oracle::crd_verdicts(version, &crds_of(trials)),
        }
    }

    /// What `validate` says for this judge's version.
    fn our_findings(&self, trials: &[Trial]) -> Vec<Vec<Value>> {
        let version = match self {
            Judge::RealServer => REAL_SERVER,
            Judge::Oracle(version) => version,
        };
        findings_with(&["--kubernetes", version], &crds_of(trials), &[], &[])
    }
}

/// A rule with the CRD that holds it.
#[derive(Clone)]
struct Trial {
    rule: Value,
    crd: Value,
}

fn crd(spec: Value) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "rules.cel.example.com"},
        "spec": {
            "group": "cel.example.com",
            "scope": "Namespaced",
            "names": {"plural": "rules", "kind": "Rule"},
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}},
            }],
        },
    })
}

impl Trial {
    /// `surround` puts the schema that has the rule in its place.
    fn new(mut schema: Value, rule: Value, surround: impl FnOnce(Value) -> Value) -> Trial {
        schema["x-kubernetes-validations"] = json!([rule]);
        Trial { rule, crd: crd(surround(schema)) }
    }

    fn on_default(grammar: &mut Grammar, rule: Value) -> Trial {
        let mut schema = grammar.schema(0.0);
        schema["default"] = grammar.data();
        Trial::new(schema, rule, |schema| schema)
    }
}

fn trials(salt: u64, mut make: impl FnMut(&mut Grammar) -> Trial) -> Vec<Trial> {
    let mut rng = fastrand::Rng::with_seed(setting("CRDFORGE_SEED", 1) as u64 * 4 + salt);
    let mut grammar = Grammar::new(&mut rng);
    (0..setting("CRDFORGE_MUTATIONS", 400).div_ceil(4)).map(|_| make(&mut grammar)).collect()
}

/// One in four reads `oldSelf`.
fn condition(grammar: &mut Grammar) -> String {
    grammar.expression('b', 3).replacen("self.", "oldSelf.", usize::from(grammar.rng.u8(..4) == 0))
}

fn crds_of(trials: &[Trial]) -> Vec<Value> {
    trials.iter().map(|trial| trial.crd.clone()).collect()
}

fn compare_with_all(what: &str, trials: Vec<Trial>) {
    for judge in Judge::all() {
        compare(what, &judge, trials.clone());
    }
}

/// Compares verdicts, and returns the server's message and our findings for each trial that we decided.
fn compare(what: &str, judge: &Judge, trials: Vec<Trial>) -> Vec<(Trial, String, Vec<Value>)> {
    let (count, ours) = (trials.len(), judge.our_findings(&trials));
    let is_decided = |found: &[Value]| found.is_empty() || found.iter().any(is_refusal);
    let (trials, ours): (Vec<_>, Vec<_>) = trials.into_iter().zip(ours).filter(|(_, found)| is_decided(found)).unzip();
    print!("{what} on {}: {} undecided, ", judge.name(), count - trials.len());
    assert!(trials.len() * 100 >= count * 97, "too many are undecided");
    let verdicts = judge.verdicts(&trials);
    assert_agreement(&verdicts, &ours, is_refusal, |index| trials[index].rule.to_string());
    trials.into_iter().zip(verdicts).zip(ours).map(|((trial, verdict), ours)| (trial, verdict.message, ours)).collect()
}

/// The schema itself, or the items or values of a collection with or without a bound.
fn surrounded(schema: Value, choice: u8) -> Value {
    match choice {
        0 => json!({"type": "array", "maxItems": 3, "items": schema}),
        1 => json!({"type": "object", "maxProperties": 7, "additionalProperties": schema}),
        2 => json!({"type": "array", "items": schema}),
        _ => schema,
    }
}

#[test]
fn well_typed_and_mutated_rules_get_the_servers_verdict() {
    compare_with_all(
        "rules",
        trials(0, |grammar| {
            let mut text = condition(grammar);
            if grammar.rng.u8(..3) > 0 {
                text = grammar.mutate(&text);
            }
            let mut rule = json!({"rule": text});
            match grammar.rng.u8(..10) {
                0 => rule["optionalOldSelf"] = grammar.rng.bool().into(),
                1 => rule["messageExpression"] = grammar.expression('s', 2).into(),
                2 => rule["fieldPath"] = grammar.mutate(".byName['a.b'].inner.text").into(),
                _ => {}
            }
            let choice = grammar.rng.u8(..12);
            Trial::new(grammar.schema(0.1), rule, |schema| surrounded(schema, choice))
        }),
    );
}

#[test]
fn costs_are_exact_to_the_unit() {
    for judge in Judge::all() {
        compare_costs(&judge);
    }
}

/// Each rule is padded up to the last cost that we allow, and then by one unit more.
fn compare_costs(judge: &Judge) {
    let padded = |trial: &Trial, items: u64| {
        let mut crd = trial.crd.clone();
        let spec = crd.pointer_mut(SPEC).unwrap();
        let inner = ["items", "additionalProperties"].into_iter().find(|key| spec.get(key).is_some());
        let schema = if let Some(key) = inner { &mut spec[key] } else { spec };
        schema["properties"]["padding"] = json!({"type": "array", "maxItems": items, "items": {"type": "integer"}});
        Trial { rule: json!([trial.rule, items]), crd }
    };
    let rules = trials(1, |grammar| {
        let rule = json!({"rule": format!("{} || 1 in self.padding", grammar.expression('b', 4))});
        let choice = grammar.rng.u8(..20);
        Trial::new(grammar.schema(0.05), rule, |schema| surrounded(schema, choice))
    });
    let costs = |items| {
        let found = judge.our_findings(&rules.iter().map(|trial| padded(trial, items)).collect::<Vec<_>>());
        let cost = |found: Vec<Value>| {
            let cost = found[0]["message"].as_str()?.split_once("estimated cost is ")?.1.split(' ').next()?;
            cost.replace(',', "").parse::<u64>().ok()
        };
        found.into_iter().map(cost).collect::<Vec<_>>()
    };
    let mut pairs = Vec::new();
    for ((trial, cost), next) in rules.iter().zip(costs(RULE_LIMIT)).zip(costs(RULE_LIMIT + 1)) {
        let most = cost.zip(next).and_then(|(cost, next)| {
            let runs = next - cost;
            Some(RULE_LIMIT.checked_sub(cost - runs * RULE_LIMIT)? / runs)
        });
        pairs.extend(most.map_or(vec![0], |most| vec![most, most + 1]).into_iter().map(|items| padded(trial, items)));
    }
    compare("costs", judge, pairs);
}

/// The oracle says what a rule costs on a value. The rule is then padded up to the limit, and by one unit more.
#[test]
fn run_time_costs_are_exact_to_the_unit() {
    const RUN_LIMIT: usize = 1_000_000;
    const NEEDLE: usize = 9_900;
    // To search a text costs a tenth of its length times a tenth of the needle's, and to search a list costs its length.
    const PADDING: &str = "(self.haystack.contains(self.needle) || 1 in self.fine)";
    let mut rng = fastrand::Rng::with_seed(setting("CRDFORGE_SEED", 1) as u64);
    let mut grammar = Grammar::new(&mut rng);
    let mut candidates = Vec::new();
    for index in 0..setting("CRDFORGE_MUTATIONS", 400).div_ceil(4) {
        let mut schema = grammar.schema(0.0);
        schema["properties"]["haystack"] = json!({"type": "string", "maxLength": 10_200});
        schema["properties"]["needle"] = json!({"type": "string", "enum": ["b".repeat(NEEDLE)]});
        schema["properties"]["fine"] = json!({"type": "array", "maxItems": 2_000, "items": {"type": "integer"}});
        let rule = json!({"rule": format!("[{}, {PADDING}].size() == 2", grammar.expression('b', 4))});
        let mut trial = Trial::new(schema, rule, |schema| schema);
        trial.crd["spec"]["group"] = format!("run{index}.example.com").into();
        trial.crd["metadata"]["name"] = format!("rules.run{index}.example.com").into();
        candidates.push((trial, grammar.data()));
    }
    let padded = |trial: &Trial, data: &Value, padding: usize| {
        let mut spec = data.clone();
        spec["needle"] = "b".repeat(NEEDLE).into();
        spec["haystack"] = "a".repeat(padding / (NEEDLE / 10) * 10).into();
        spec["fine"] = vec![0; padding % (NEEDLE / 10)].into();
        let api_version = format!("{}/v1", trial.crd["spec"]["group"].as_str().unwrap());
        json!({"apiVersion": api_version, "kind": "Rule", "metadata": {"name": "a"}, "spec": spec})
    };
    for version in oracle::versions() {
        let question = |(trial, data): &(Trial, Value)| json!({"crd": trial.crd, "writes": [{"object": padded(trial, data, 0), "wantsCost": true}]});
        let answers = oracle::ask(&version, &candidates.iter().map(question).collect::<Vec<_>>());
        let (mut crds, mut writes, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        for ((trial, data), answer) in
            candidates.iter().zip(answers).filter(|(_, answer)| answer["writes"][0]["refusal"] == "")
        {
            let room = RUN_LIMIT - answer["writes"][0]["cost"].as_u64().unwrap() as usize;
            for padding in [room, room + 1] {
                writes.push(Write { crd: crds.len(), stored: None, object: padded(trial, data, padding) });
                rules.push(&trial.rule);
            }
            crds.push(trial.crd.clone());
        }
        let objects: Vec<Value> = writes.iter().map(|write| write.object.clone()).collect();
        let ours = findings_with(&["--kubernetes", &version], &objects, &crds, &[]);
        let theirs: Vec<Verdict> =
            oracle::write_verdicts(&version, &crds, &writes).into_iter().map(|it| it.lenient).collect();
        print!("run-time costs on {version}: ");
        assert_agreement(&theirs, &ours, is_refusal, |index| rules[index].to_string());
    }
}

#[test]
fn defaults_pass_and_fail_the_same_rules() {
    let all = trials(2, |grammar| {
        let text = condition(grammar);
        Trial::on_default(grammar, json!({"rule": text}))
    });
    for judge in Judge::all() {
        // A rule that is too new for a version says nothing about its results. The test of verdicts has those.
        let is_too_new = |found: &[Value]| found.iter().any(|finding| finding["code"] == "cel-unavailable");
        let judged = all.iter().zip(judge.our_findings(&all));
        let runnable = judged.filter(|(_, found)| !is_too_new(found)).map(|(trial, _)| trial.clone());
        compare("defaults", &judge, runnable.collect());
    }
}

/// A message shows the very value of an expression.
#[test]
fn messages_have_the_same_text() {
    let outcomes = compare(
        "messages",
        &Judge::RealServer,
        trials(3, |grammar| {
            let letter = char::from(*grammar.rng.choice(b"sssssiiidbDTu").unwrap());
            let shown = format!("'<%s>'.format([{}])", grammar.expression(letter, 3));
            let rule = json!({"rule": (grammar.rng.u8(..4) == 0).to_string(), "messageExpression": shown});
            Trial::on_default(grammar, rule)
        }),
    );
    let value =
        |message: &str| Some(message.replace("<input>", "").split_once(": <")?.1.rsplit_once('>')?.0.to_owned());
    let mut compared = 0;
    for (trial, theirs, ours) in outcomes.iter().filter(|(_, message, _)| !message.is_empty()) {
        let ours = ours[0]["message"].as_str().unwrap();
        assert_eq!(value(ours), value(theirs), "{}\n{ours}\n{theirs}", trial.rule);
        compared += usize::from(value(theirs).is_some());
    }
    assert!(compared * 4 > outcomes.len());
}

#[test]
fn odd_rules_get_the_servers_verdict() {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut grammar = Grammar::new(&mut rng);
    let nested =
        |open: &str, close: &str, depth| format!("{}self.count{} != 5", open.repeat(depth), close.repeat(depth));
    let deep = [248, 249, 250].into_iter().flat_map(|depth| {
        [
            nested("(", ")", depth),
            nested("", " + 1", depth),
            nested("int(", ")", depth),
            nested("1 + (", ")", depth / 2),
        ]
    });
    let rules = include_str!("cel_rules.txt").lines().map(str::to_owned).chain(deep);
    compare_with_all("odd rules", rules.map(|rule| Trial::on_default(&mut grammar, json!({"rule": rule}))).collect());
}
