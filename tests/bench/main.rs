//! The benchmark. docs/evidence.md says how to run it and holds its figures.
//!
//! `cargo bench -- [compare] [commands] [scaling] [memory] [--table FILE --checkouts DIR [--rows A,B]] [--crds DIR]
//! [--builders PACKAGE] [--axis WORD] [--binary FILE]`

mod growth;
mod measure;
mod synthetic;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use measure::{Job, Samples};

/// The program that is measured: that of `--binary`, or else the one that cargo has built.
static CRDFORGE: LazyLock<String> = LazyLock::new(|| {
    let named = std::env::args().skip_while(|word| word != "--binary").nth(1);
    let path = std::path::absolute(named.as_deref().unwrap_or(env!("CARGO_BIN_EXE_crdforge"))).unwrap();
    path.display().to_string()
});
const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ROUNDS: usize = 7;
/// Our runs are short enough for noise to matter, so each round has several.
const REPEATS: usize = 5;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    measure::serve(&arguments);
    if !arguments.iter().any(|word| word == "--bench") {
        return;
    }
    let option = |name: &str| arguments.iter().position(|word| word == name).map(|at| arguments[at + 1].as_str());
    let named = |section: &str| arguments.iter().any(|word| word == section);
    let wanted = |section: &str| named(section) || !["compare", "commands", "scaling", "memory"].into_iter().any(named);
    let scratch = tempfile::tempdir().unwrap();
    if wanted("compare") {
        println!(
            "\n| Project | controller-gen | crdforge | Ratio | Best to worst tenth | I/O floor | Memory, theirs | Ours |\n|---|---|---|---|---|---|---|---|"
        );
        let module = synthetic::go_module(&scratch.path().join("compare"), 30, 20);
        compare("synthetic", &module, "crd paths=./api/... output:dir={out}", scratch.path());
        compare("synthetic, `object`", &module, "object paths=./api/... output:dir={out}", scratch.path());
        let table = option("--table").map(|path| std::fs::read_to_string(path).unwrap()).unwrap_or_default();
        for row in table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
            let checkouts = Path::new(option("--checkouts").expect("--table needs --checkouts"));
            let folder = checkouts.join(row[0]).join(row[3]);
            let is_named = |name: &str| option("--rows").map(|rows| rows.split(',').any(|wanted| wanted == name));
            if is_named(row[0]).unwrap_or(true) {
                compare(row[0], &folder, row[5], scratch.path());
            }
            // `ROW:object` asks for the deepcopy code of the row's packages.
            if is_named(&format!("{}:object", row[0])) == Some(true) {
                let paths: Vec<&str> = row[5].split(' ').filter(|word| word.starts_with("paths=")).collect();
                let arguments = format!("object {} output:dir={{out}}", paths.join(" "));
                compare(&format!("{}, `object`", row[0]), &folder, &arguments, scratch.path());
            }
        }
    }
    if wanted("compare")
        && let Some(package) = option("--builders")
    {
        compare("`applyconfiguration`", Path::new(package), "applyconfiguration paths=.", scratch.path());
    }
    if wanted("commands") {
        commands(option("--crds"), scratch.path());
    }
    if wanted("scaling") {
        growth::scaling(option("--axis").unwrap_or_default(), scratch.path());
    }
    if wanted("memory") {
        growth::memory(scratch.path());
    }
}

fn crdforge(folder: &Path, arguments: &str) -> Job {
    Job::new(folder, &CRDFORGE, arguments.split(' '))
}

fn bytes_in(folder: &Path) -> f64 {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len() as f64).sum()
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = glob::glob(folder.join("**/*").to_str().unwrap()).unwrap().flatten().filter(|path| path.is_file());
    paths.map(|path| (path.strip_prefix(folder).unwrap().into(), std::fs::read(path).unwrap())).collect()
}

/// Both programs in turn, each time into an empty folder.
fn compare(name: &str, folder: &Path, arguments: &str, scratch: &Path) {
    // No output rule moves apply configurations.
    let out = if arguments.contains("{out}") { scratch.join("out") } else { folder.join("applyconfiguration") };
    let job = |program: &str| {
        let words = arguments.split(' ').filter(|word| !word.starts_with("typeOverrides="));
        let words = words.chain((program == *CRDFORGE).then_some("--compat=v0.21.0"));
        Job::new(folder, program, words.map(|word| word.replace("{out}", out.to_str().unwrap()))).emptying(out.clone())
    };
    let (theirs, ours) = (job("controller-gen"), job(&CRDFORGE));
    let (mut of_theirs, mut of_ours) = (Samples::default(), Samples::default());
    theirs.run();
    let expected = files_in(&out);
    for _ in 0..ROUNDS {
        of_theirs.0.push(theirs.run());
        of_ours.0.extend(ours.repeat(REPEATS).0);
    }
    assert!(!expected.is_empty() && files_in(&out) == expected, "{name}: the outputs differ");
    let (theirs, ours) = (of_theirs.median(), of_ours.median());
    let [best, worst] = [0.1, 0.9].map(|share| theirs.milliseconds / of_ours.at(share).milliseconds);
    let (ratio, floor) = (theirs.milliseconds / ours.milliseconds, floor(folder, arguments, &out, scratch));
    println!(
        "| {name} | {} | {} | {ratio:.0} | {best:.0} to {worst:.0} | {floor:.1} ms | {} | {} |",
        theirs.time(),
        ours.time(),
        theirs.memory(),
        ours.memory()
    );
}

/// What `cat` takes to read the named packages, and `cp` to write the output.
fn floor(folder: &Path, arguments: &str, out: &Path, scratch: &Path) -> f64 {
    let patterns =
        arguments.split(' ').filter_map(|word| word.strip_prefix("paths=")).flat_map(|paths| paths.split(';'));
    let globs = patterns.map(|pattern| folder.join(pattern.replace("...", "**")).join("*.go"));
    let sources = globs
        .flat_map(|pattern| glob::glob(pattern.to_str().unwrap()).unwrap())
        .map(|path| path.unwrap().display().to_string());
    let read =
        Job::new(folder, "cat", sources.filter(|path| !path.ends_with("_test.go") && !path.contains("/vendor/")));
    let write = Job::new(scratch, "cp", ["-r", out.to_str().unwrap(), "copy"]).emptying(scratch.join("copy"));
    read.median(ROUNDS * REPEATS).milliseconds + write.median(ROUNDS * REPEATS).milliseconds
}

/// The commands that take a folder of CRDs.
fn on_crds(folder: &Path, crds: &str) -> [(&'static str, Job); 5] {
    let job = |arguments: &[&str]| Job::new(folder, &CRDFORGE, arguments.iter().copied());
    std::fs::write(folder.join("mask.yaml"), synthetic::MASK).unwrap();
    let patch = job(&["patch", crds, "--config", "mask.yaml", "--out", "masked"]).emptying(folder.join("masked"));
    [
        ("patch", patch),
        ("diff", job(&["diff", crds, "masked", "--fail-on", "never"])),
        ("validate", job(&["validate", crds])),
        ("lint", job(&["lint", crds]).with_any_findings()),
        ("size", job(&["size", crds]).with_any_findings()),
    ]
}

fn commands(crds: Option<&str>, scratch: &Path) {
    println!("\n| Command | Input | Time | Speed |\n|---|---|---|---|");
    println!("| `check` | the example | {} | |", crdforge(Path::new(ROOT), "check").median(ROUNDS * REPEATS).time());
    let folder = synthetic::templates(&scratch.join("commands"), 5, 1);
    crdforge(&folder, "generate").run();
    let crds = crds.map_or(folder.join("crds"), |crds| std::path::absolute(crds).unwrap());
    let megabytes = |folder: &Path| bytes_in(folder) / 1e6;
    for (name, job) in on_crds(&folder, crds.to_str().unwrap()) {
        let sample = job.median(ROUNDS * REPEATS);
        let size = megabytes(&crds) + if name == "diff" { megabytes(&folder.join("masked")) } else { 0.0 };
        println!("| `{name}` | {size:.1} MB | {} | {:.0} MB/s |", sample.time(), size / sample.milliseconds * 1e3);
    }
    let [old, new] = ["old", "new"].map(|name| synthetic::unlike_any_other(&folder, name, 5_000_000));
    let unified = |fail_on| Job::new(&folder, &CRDFORGE, ["diff", &old, &new, "-f", "unified", "--fail-on", fail_on]);
    let judged = unified("breaking").with_any_findings().median(3);
    println!("| `diff --format unified` | two wholly different 5 MB files | {} | |", judged.time());
    println!("| the same with `--fail-on never`, which judges nothing | | {} | |", unified("never").median(3).time());
}
