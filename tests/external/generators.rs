//! Compares `rbac`, `webhook` and plurals with the `controller-gen` on PATH, whichever release it is.

use std::collections::BTreeSet;
use std::process::Command;

use fastrand::Rng;

use crate::support::{Sandbox, capture};

/// A package imports only those after it.
const PACKAGES: &[&str] = &["", "hooks/pods", "api/v2", "hooks", "util", "api/v1", "hooks-old", "hooks/jobs"];

/// The real program's standard output.
fn real(sandbox: &Sandbox, words: &[&str]) -> String {
    capture(Command::new("controller-gen").args(words).current_dir(sandbox.path("")), b"").expect(0).stdout
}

/// What the real program prints, and what crdforge prints as its release.
fn both(sandbox: &Sandbox, words: &[&str]) -> (String, String) {
    let release = real(sandbox, &["--version"]).replace("Version: ", "--compat=").replace("(devel)", "next");
    let words = [words, &["output:stdout"]].concat();
    (real(sandbox, &words), sandbox.run(&[&words[..], &[release.trim()]].concat()).expect(0).stdout)
}

fn pick<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    rng.choice(choices.split(' ').collect::<Vec<_>>()).unwrap()
}

fn several(rng: &mut Rng, choices: &str) -> String {
    let items: Vec<&str> = (0..rng.usize(1..4)).map(|_| pick(rng, choices)).collect();
    if rng.u8(..4) == 0 { format!("{{{}}}", items.join(",")) } else { items.join(";") }
}

/// Whether the real program's help names an argument.
fn knows(help: &str, argument: &str) -> bool {
    help.contains(&format!("\"name\":\"{argument}\""))
}

/// Each of these arguments now and then, if the release has it.
fn extras(rng: &mut Rng, arguments: &[(&str, &str)], help: &str) -> String {
    let known = arguments.iter().filter(|(name, _)| knows(help, name));
    let sometimes = |(name, values): &(&str, &str)| match rng.u8(..4) {
        0 => format!(",{name}={}", pick(rng, values)),
        _ => String::new(),
    };
    known.map(sometimes).collect()
}

/// A list of groups or URLs shares no item with another: controller-gen can lose such rules at random.
fn rule(rng: &mut Rng, help: &str) -> String {
    let subject = match rng.u8(..6) {
        0 => format!("urls={}", pick(rng, "/metrics /healthz /logs/* /b;/a")),
        _ => format!(
            "groups={},resources={}",
            pick(rng, "core \"\" apps apps.example.com batch * y;x"),
            several(rng, "pods pods/status pods-x jobs * \"on\"")
        ),
    };
    let arguments = [("namespace", "a b \"\""), ("resourceNames", "n 1;m"), ("roleName", "other manager")];
    format!("kubebuilder:rbac:{subject},verbs={}{}", several(rng, "get get list *"), extras(rng, &arguments, help))
}

fn webhook(rng: &mut Rng, help: &str) -> String {
    let arguments = [
        ("matchPolicy", "exact Equivalent"),
        ("timeoutSeconds", "0 1 30"),
        ("reinvocationPolicy", "never IfNeeded always"),
        ("serviceName", "hooks"),
        ("serviceNamespace", "ops"),
        ("servicePort", "0 9443"),
        ("webhookVersions", "v1 v1;v1"),
        (
            "patch",
            r#"`{"timeoutSeconds":9,"failurePolicy":null}` `{"rules":[{"scope":"Cluster"},{"resources":["x"]}]}`
 `{"clientConfig":{"$patch":"replace","url":"u"}}` `{"clientConfig":{"$patch":"delete"},"objectSelector":{"$patch":"delete"}}`
 `{"clientConfig":{"$retainKeys":["caBundle"],"caBundle":"YQ=="}}` `{"$deleteFromPrimitiveList/admissionReviewVersions":["v0"]}`
 `{"namespaceSelector":{"$patch":"replace","matchLabels":{"a":"b"}},"matchConditions":[{"$patch":"replace"},{"name":"b"}]}`
 `{"objectSelector":{"matchLabels":{"b":"1","a":"on"}},"namespaceSelector":{"matchExpressions":[{"key":"k","values":[]}]}}`
 `{"matchConditions":[{"name":"z","expression":"a<b"},{"name":"a"}],"clientConfig":{"service":{"port":1}}}`"#,
        ),
    ];
    format!(
        "kubebuilder:webhook:name=h{}.example.com,mutating={},{},failurePolicy={},sideEffects={},groups={},resources={},\
         verbs={},versions={},admissionReviewVersions={}{}",
        rng.u32(..),
        rng.bool(),
        if knows(help, "url") && rng.u8(..4) == 0 { "url=\"https://example.com:1/c\"" } else { "path=/a" },
        pick(rng, "fail Ignore retry"),
        pick(rng, "None noneOnDryRun"),
        pick(rng, "core;apps \"\" * {}"),
        several(rng, "pods pods/status *"),
        several(rng, "create UPDATE delete connect * patch"),
        several(rng, "v1 v1beta1 *"),
        several(rng, "v1 v1beta1"),
        extras(rng, &arguments, help).replace('\n', ""),
    )
}

fn package(rng: &mut Rng, index: usize, help: &str) -> String {
    let mut markers = |most: usize| -> String {
        let marker = |_| format!("// +{}\n", if rng.u8(..4) == 0 { webhook(rng, help) } else { rule(rng, help) });
        (0..most).map(marker).collect()
    };
    let [top, function, doc, body, kind, end] = [1, 3, 1, 1, 2, 1].map(&mut markers);
    let imported = PACKAGES[index + 1..].iter().filter(|_| rng.u8(..3) == 0);
    let imports: String = imported.map(|path| format!("import _ \"example.com/m/{path}\"\n")).collect();
    let name = format!("// +kubebuilder:webhookconfiguration:mutating={},name=c{index}\n", rng.bool());
    let name = if rng.u8(..4) == 0 { &name } else { "" };
    format!(
        "{top}package p\n\n{imports}\n{function}\n{doc}func F() {{\n{body}}}\n\n{kind}\n// T.\ntype T int\n\n{end}{name}"
    )
}

#[test]
fn rbac_and_webhook_on_generated_modules() {
    let help = real(&Sandbox::new(), &["rbac:roleName=r", "webhook", "-wwww"]);
    for seed in 0..40 {
        let (sandbox, rng) = (Sandbox::new(), &mut Rng::with_seed(seed));
        sandbox.write("go.mod", "module example.com/m\n\ngo 1.21\n");
        sandbox.write("header.txt", "# Copyright YEAR, NOTYEAR\n");
        sandbox.write("api/nested/go.mod", "module example.com/nested\n\ngo 1.21\n");
        sandbox.write("api/nested/p.go", package(rng, PACKAGES.len() - 1, &help));
        for (index, folder) in PACKAGES.iter().enumerate() {
            sandbox.write(&format!("./{folder}/p.go"), package(rng, index, &help));
        }
        let paths = pick(
            rng,
            "./... ./... ./hooks/... ./api/...;./hooks/...;. ./hooks;example.com/m/api/v2;example.com/m/util",
        );
        let paths = format!("paths={paths}");
        // Header files came in the same release as `url`.
        let words = match knows(&help, "url") {
            true => ["rbac:roleName=manager,headerFile=header.txt,year=2031", "webhook:headerFile=header.txt", &paths],
            false => ["rbac:roleName=manager", "webhook", &paths],
        };
        let (theirs, ours) = both(&sandbox, &words);
        assert!(theirs.contains("kind: ClusterRole"));
        assert!(
            theirs == ours,
            "seed {seed}, {paths}:\n{}",
            similar::TextDiff::from_lines(&theirs, &ours).unified_diff()
        );
    }
}

/// Every word of our tables in several forms, every pair of last letters, and compounds of them.
fn kind_names() -> BTreeSet<String> {
    let tables = include_str!("../../src/generators/plural/words.rs");
    let quoted = tables.split('"').skip(1).step_by(2).flat_map(str::split_whitespace).filter(|word| *word != "\\");
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..].to_lowercase();
    let forms = |word: &str| [capital(word), word.to_uppercase(), format!("Q{word}"), format!("{}s", capital(word))];
    let mut names: Vec<String> = quoted.flat_map(forms).collect();
    names.extend(('a'..='z').flat_map(|first| ('a'..='z').map(move |last| format!("Q{first}{last}"))));
    let rng = &mut Rng::with_seed(0);
    for _ in 0..600 {
        let [first, last] = [(); 2].map(|()| names[rng.usize(..names.len())].clone());
        names.push(format!(
            "{}{}{last}{}",
            pick(rng, &format!("{first} API K8s")),
            pick(rng, "   _ 2"),
            pick(rng, "      s 3")
        ));
    }
    names.into_iter().chain(["IDs", "UserIDs", "ExternalIPs", "Été"].map(str::to_owned)).collect()
}

#[test]
fn plurals_of_many_kinds() {
    let (sandbox, names) = (Sandbox::new(), kind_names());
    let meta = "package v1\n\ntype TypeMeta struct{}\n\ntype ObjectMeta struct{}\n";
    sandbox.write("go.mod", "module k8s.io/apimachinery\n\ngo 1.21\n");
    sandbox.write("pkg/apis/meta/v1/types.go", meta);
    let head = "// +groupName=example.com\npackage v1\n\nimport m \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n";
    let kind = |name| {
        format!("\ntype {name} struct {{\n\tm.TypeMeta `json:\",inline\"`\n\tm.ObjectMeta `json:\"metadata\"`\n}}\n")
    };
    sandbox.write("v1/types.go", head.to_owned() + &names.iter().map(kind).collect::<String>());
    let (theirs, ours) = both(&sandbox, &["crd", "paths=./v1"]);
    // Before v0.9 each CRD also has an empty status, with empty names.
    let is_named = |(kind, _): &(String, String)| kind != "\"\"";
    let plurals = |text: &str| {
        let values = |key| text.lines().filter_map(move |line| line.strip_prefix(key)).map(str::to_owned);
        values("    kind: ").zip(values("    plural: ")).filter(is_named).collect::<BTreeSet<_>>()
    };
    let (theirs, ours) = (plurals(&theirs), plurals(&ours));
    println!("{} kinds", names.len());
    assert_eq!(theirs.len(), names.len());
    assert_eq!(Vec::from_iter(theirs.difference(&ours)), Vec::from_iter(ours.difference(&theirs)));
}
