//! Compares `crd` and `schemapatch` with the `controller-gen` on PATH, whichever release it is.
//!
//! `CRDFORGE_SEEDS=1000..3000` tries other generated packages, and `CRDFORGE_KEEP=DIR` leaves them in DIR.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::controller_gen_packages::{Api, SHARED, api};
use crate::support::{Run, Sandbox, capture, crdforge};

/// The newest Kubernetes that Go 1.23 builds, which older releases need.
const GO_MOD: &str = "module example.com/generated\n\ngo 1.23.0\n\nrequire (\n\tk8s.io/api v0.32.2\n\
    \tk8s.io/apiextensions-apiserver v0.32.2\n\tk8s.io/apimachinery v0.32.2\n)\n";

/// Source text that some releases fail on, and what they get instead.
struct Substitute {
    /// The minor versions of those releases.
    minors: Range<u32>,
    text: &'static str,
    instead: &'static str,
}

const fn substitute(minors: Range<u32>, text: &'static str, instead: &'static str) -> Substitute {
    Substitute { minors, text, instead }
}

const SUBSTITUTES: &[Substitute] = &[
    substitute(0..17, "Word =", "Word"),
    substitute(0..17, ", optionalOldSelf=false", ""),
    substitute(0..16, ",reason=FieldValueForbidden", ""),
    substitute(0..16, ",fieldPath=\".a\"", ""),
    substitute(0..15, "messageExpression", "message"),
    substitute(0..16, "v0.32.2", "v0.29.0"),
    substitute(0..15, "go 1.23.0", "go 1.21"),
    // It panics on a marker for items that holds a list.
    substitute(15..16, "+kubebuilder:validation:items:Enum", "One of "),
    // It takes a named slice for an array, even one that is written as a string.
    substitute(23..24, "json.RawMessage", "json.Number"),
    substitute(23..24, "net.IP", "net.Flags"),
];

pub fn controller_gen(folder: &Path, arguments: &[&str]) -> Run {
    capture(Command::new("controller-gen").current_dir(folder).args(arguments), b"")
}

/// The value of `--compat` for the controller-gen on PATH.
pub fn release() -> String {
    let version = controller_gen(Path::new("."), &["--version"]).expect(0).stdout;
    version.trim().trim_start_matches("Version: ").replace("(devel)", "next")
}

/// `next` counts as the newest.
pub fn minor_version(release: &str) -> u32 {
    release.split('.').nth(1).map_or(23, |minor| minor.parse().unwrap())
}

fn files(folder: &Path) -> BTreeMap<String, String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap()))
        .collect()
}

pub fn difference(theirs: &BTreeMap<String, String>, ours: &BTreeMap<String, String>) -> Option<String> {
    let joined =
        |files: &BTreeMap<String, String>| files.iter().map(|(name, text)| format!("{name}\n{text}")).collect();
    let (theirs, ours): (String, String) = (joined(theirs), joined(ours));
    let diff = || {
        similar::TextDiff::from_lines(&theirs, &ours).unified_diff().header("controller-gen", "crdforge").to_string()
    };
    (theirs != ours).then(diff)
}

pub fn seeds(part: u64, parts: u64) -> impl Iterator<Item = u64> {
    let given = std::env::var("CRDFORGE_SEEDS").ok().map(|range| {
        let (first, last) = range.split_once("..").expect("CRDFORGE_SEEDS is FIRST..END");
        first.parse().unwrap()..last.parse().unwrap()
    });
    let range: Range<u64> = given.unwrap_or(0..200);
    range.filter(move |seed| seed % parts == part)
}

/// Laid out as controller-gen lays out what it patches, so that whole files compare.
fn manifest(Api { group, kind, versions }: &Api) -> String {
    let mut text = format!(
        "# A licence.\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: things.{group}\n\
         spec:\n  group: \"{group}\" # quoted\n  names:\n    kind: '{kind}'\n  versions:\n"
    );
    for (name, _) in versions {
        text += &format!("    - name: {name}\n      served: true\n");
        text += if *name == "v1" {
            "      schema:\n        openAPIV3Schema:\n          type: string\n      storage: true\n"
        } else {
            ""
        };
    }
    text
}

fn module(root: &Path, apis: &[(u64, Api)]) {
    let minor = minor_version(&release());
    let write = |name: String, text: &str| {
        let mut text = text.to_owned();
        for substitute in SUBSTITUTES.iter().filter(|substitute| substitute.minors.contains(&minor)) {
            text = text.replace(substitute.text, substitute.instead);
        }
        std::fs::create_dir_all(root.join(&name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), text).unwrap();
    };
    write("go.mod".to_owned(), GO_MOD);
    write("shared/types.go".to_owned(), SHARED);
    for (seed, api) in apis {
        api.versions.iter().for_each(|(version, source)| write(format!("api/p{seed}/{version}/types.go"), source));
        for folder in ["manifests".to_owned(), format!("api/p{seed}")] {
            write(format!("{folder}/{}_things.yaml", api.group), &manifest(api));
        }
    }
    download(root);
}

fn download(root: &Path) {
    capture(Command::new("go").current_dir(root).args(["list", "-mod=mod", "-deps", "./..."]), b"").expect(0);
}

/// Its `schemapatch` quotes the keys that it adds, leaves words bare that kubectl reads as booleans,
/// and loses the line break that a text starts with.
fn without_deliberate_differences(text: &str) -> String {
    let words = ["schema", "openAPIV3Schema", "y", "Y", "n", "on", "yes", "No", "OFF"];
    static BLANK_START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\|2[+-]?\n)\n+").unwrap());
    words
        .iter()
        .fold(BLANK_START.replace_all(text, "$1").into_owned(), |text, word| text.replace(&format!("\"{word}\""), word))
}

/// Each schema that has `allOf` becomes the set of what it and its branches state.
fn ungrouped(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(ungrouped).collect(),
        Value::Object(keywords) if keywords.contains_key("allOf") => {
            let branches = keywords["allOf"].as_array().unwrap().iter().flat_map(|branch| branch.as_object().unwrap());
            let stated = keywords.iter().filter(|(name, _)| *name != "allOf").chain(branches);
            let stated: BTreeSet<String> =
                stated.map(|(name, value)| format!("{name}: {}", ungrouped(value))).collect();
            stated.into_iter().collect()
        }
        Value::Object(keywords) => keywords.iter().map(|(name, value)| (name.clone(), ungrouped(value))).collect(),
        scalar => scalar.clone(),
    }
}

/// Where several embedded structs clash, the branches of `allOf` may be grouped differently.
fn differs_in_grouping(theirs: &BTreeMap<String, String>, ours: &BTreeMap<String, String>) -> bool {
    let same = |(theirs, ours): (&String, &String)| {
        let read = |text: &str| serde_yaml::from_str::<Value>(text).ok();
        read(theirs)
            .zip(read(ours))
            .is_some_and(|(theirs, ours)| theirs != ours && ungrouped(&theirs) == ungrouped(&ours))
    };
    theirs.keys().eq(ours.keys()) && !ours.is_empty() && theirs.values().zip(ours.values()).all(same)
}

/// controller-gen does all packages in one run, and writes even those that it finds fault with.
fn compare(part: u64, generator: &str) {
    let sandbox = Sandbox::new();
    let root = std::env::var_os("CRDFORGE_KEEP").map_or(sandbox.path(""), PathBuf::from).join(part.to_string());
    let minor = minor_version(&release());
    let apis: Vec<(u64, Api)> =
        seeds(part, 5).map(|seed| (seed, api(seed, minor, generator.starts_with("schemapatch")))).collect();
    module(&root, &apis);
    let real = controller_gen(&root, &[generator, "paths=./api/...", "output:dir=theirs"]);
    let (written, release) = (files(&root.join("theirs")), release());
    assert!(!written.is_empty() && !real.stderr.contains("goroutine "), "{}", real.stderr);
    let (mut same, mut regrouped, mut refused, mut failures) = (0, 0, 0, Vec::new());
    for (seed, api) in &apis {
        let own_generator = generator.replace("manifests=manifests", &format!("manifests=api/p{seed}"));
        let arguments = [own_generator, format!("paths=./api/p{seed}/..."), format!("output:dir=ours/p{seed}")];
        let run = capture(crdforge(&root).args(["--compat", &release]).args(arguments), b"");
        let complaint = real.stderr.lines().find(|line| line.contains(&format!("/p{seed}/")));
        // crdforge takes a map of maps under every release, and v0.6 has no output to compare with.
        if minor < 7 && complaint.is_some_and(|line| line.contains("map values must be a named type")) {
            continue;
        }
        let theirs = written.iter().filter(|(name, _)| name.starts_with(&api.group));
        let (mut theirs, mut ours): (BTreeMap<_, _>, _) = (
            theirs.map(|(name, text)| (name.clone(), text.clone())).collect(),
            files(&root.join(format!("ours/p{seed}"))),
        );
        if generator.starts_with("schemapatch") {
            theirs.values_mut().chain(ours.values_mut()).for_each(|text| *text = without_deliberate_differences(text));
        }
        let failure = match (complaint, run.code) {
            (None, 0) => difference(&theirs, &ours),
            (Some(_), 2) => None,
            (Some(complaint), 0) => Some(format!("only controller-gen fails: {complaint}")),
            (_, code) => {
                Some(format!("crdforge exits {code}: {}", &run.stderr[run.stderr.find("error").unwrap_or(0)..]))
            }
        };
        match failure {
            Some(_) if complaint.is_none() && differs_in_grouping(&theirs, &ours) => regrouped += 1,
            Some(failure) => {
                failures.push(format!("seed {seed}: {}", failure.lines().take(24).collect::<Vec<_>>().join("\n")))
            }
            None if run.code == 0 => same += 1,
            None => refused += 1,
        }
    }
    println!(
        "{release} {generator}: {same} the same, {regrouped} regrouped, {refused} refused by both, {} differ",
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(regrouped * 15 <= same, "allOf is grouped differently too often");
    assert!(same > refused, "too few packages are valid to prove much");
}

#[test]
fn crd_on_generated_packages() {
    compare(0, "crd:allowDangerousTypes=true");
}

#[test]
fn crd_with_embedded_metadata() {
    compare(1, "crd:allowDangerousTypes=true,generateEmbeddedObjectMeta=true,maxDescLen=-1");
}

#[test]
fn crd_with_short_descriptions() {
    compare(2, "crd:allowDangerousTypes=true,maxDescLen=37");
}

#[test]
fn schemapatch_on_generated_packages() {
    compare(3, "schemapatch:manifests=manifests");
}

#[test]
fn schemapatch_with_short_descriptions() {
    compare(4, "schemapatch:manifests=manifests,maxDescLen=90,generateEmbeddedObjectMeta=true");
}

fn copy(from: &Path, to: &Path) {
    capture(Command::new("cp").arg("-R").arg(from.join(".")).arg(to), b"").expect(0);
}

/// Once with the stand-ins, once with the real Kubernetes types. Releases before v0.20 refuse these fixtures.
#[test]
fn crd_on_the_fixtures() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let release = release();
    for name in ["go-constructs", "go-markers"] {
        let (vendored, real) = (Sandbox::new(), Sandbox::new());
        copy(&fixtures.join("go-module"), &vendored.path(""));
        real.write("go.mod", GO_MOD.replace("generated", "widgets"));
        for root in [vendored.path(""), real.path("")] {
            copy(&fixtures.join(name), &root);
            if !root.join("vendor").exists() {
                download(&root);
            }
            let arguments = ["crd:allowDangerousTypes=true", "paths=./api/..."];
            controller_gen(&root, &[&arguments[..], &["output:dir=theirs"]].concat()).expect(0);
            capture(crdforge(&root).args(["--compat", &release]).args(arguments).arg("output:dir=ours"), b"").expect(0);
            let mismatch = difference(&files(&root.join("theirs")), &files(&root.join("ours")));
            assert!(mismatch.is_none(), "{name}\n{}", mismatch.unwrap_or_default());
        }
        if release == "v0.21.0" {
            let checked_in = files(&vendored.path("crds"));
            assert_eq!(files(&vendored.path("theirs")), checked_in, "the CRDs of {name} are out of date");
        }
    }
}
