//! Compares `object` with the `controller-gen` on PATH, whichever release it is, and compiles the result.
//!
//! crdforge runs with no Go to be found. `CRDFORGE_SEEDS=1000..3000` tries other generated packages.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use regex::Regex;

use crate::controller_gen::{controller_gen, difference, release, seeds};
use crate::object_packages::{LIBRARIES, LIBRARY, MODULE, header, package};
use crate::support::{Run, Sandbox, capture, copy, crdforge};

const FILE: &str = "zz_generated.deepcopy.go";

/// With a stand-in for apimachinery, so that nothing is downloaded and little is compiled.
fn module() -> Sandbox {
    let sandbox = Sandbox::new();
    let requirement = "require k8s.io/apimachinery v0.0.0\n\nreplace k8s.io/apimachinery => ./_stand_in\n";
    sandbox.write("go.mod", format!("module {MODULE}\n\ngo 1.21\n\n{requirement}"));
    sandbox.write("_stand_in/go.mod", "module k8s.io/apimachinery\n\ngo 1.21\n");
    sandbox.write(
        "_stand_in/pkg/runtime/object.go",
        "package runtime\n\ntype Object interface{ DeepCopyObject() Object }\n",
    );
    sandbox
}

fn without_go(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = crdforge(&sandbox.path(""));
    command.env("PATH", "").env("GOENV", "off").env_remove("GOROOT");
    capture(command.args(["--compat", &release()]).args(arguments), b"").expect(0)
}

fn go(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    // Without the scratch folder's name in them, the results of one run are cached for the next.
    capture(Command::new("go").current_dir(sandbox.path("")).env("GOFLAGS", "-trimpath").args(arguments), b"")
}

/// Removes the generated files, and gives their texts by path.
fn take_generated(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let pattern = format!("{}/**/{FILE}", glob::Pattern::escape(&sandbox.path("").display().to_string()));
    let mut files = BTreeMap::new();
    for path in glob::glob(&pattern).unwrap().map(Result::unwrap) {
        files.insert(path.display().to_string(), std::fs::read_to_string(&path).unwrap());
        std::fs::remove_file(path).unwrap();
    }
    files
}

/// Leaves the files in place, and gives crdforge's run.
#[track_caller]
fn assert_same_files(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let run = without_go(sandbox, &[&["--verbose"], arguments].concat());
    let ours = take_generated(sandbox);
    controller_gen(&sandbox.path(""), arguments).expect(0);
    let theirs = take_generated(sandbox);
    assert!(!theirs.is_empty());
    if let Some(difference) = difference(&theirs, &ours) {
        panic!("{difference}");
    }
    for (path, text) in ours {
        std::fs::write(path, text).unwrap();
    }
    run
}

#[test]
fn generated_packages_match_and_compile_unless_a_warning_says_otherwise() {
    let sandbox = module();
    for (folder, name) in LIBRARIES {
        let text = format!("// +kubebuilder:object:generate=true\npackage {name}\n{LIBRARY}");
        sandbox.write(&format!("{folder}/types.go"), text);
    }
    for seed in seeds(0, 1) {
        for (name, text) in package(seed) {
            sandbox.write(&format!("api/p{seed}/{name}"), text);
        }
    }
    let run = assert_same_files(&sandbox, &["object", "paths=./..."]);

    let packages_in = |text: &str| -> BTreeSet<String> {
        Regex::new(r"api/p\d+").unwrap().find_iter(text).map(|found| found.as_str().to_owned()).collect()
    };
    let built = go(&sandbox, &["build", "./..."]);
    assert!(!built.stderr.contains("types.go") && !built.stderr.contains("more.go"), "{}", built.stderr);
    assert_eq!(packages_in(&run.stderr), packages_in(&built.stderr), "{}\n{}", run.stderr, built.stderr);
    assert!(built.stderr.lines().all(|line| line.starts_with("api/p") || line.starts_with(['#', '\t'])), "{built:?}");

    let to_stdout = ["object", "paths=./...", "output:stdout"];
    assert!(without_go(&sandbox, &to_stdout).stdout == controller_gen(&sandbox.path(""), &to_stdout).expect(0).stdout);

    // In a project the code compiles, or the run stops at the type that cannot be copied.
    sandbox.write("crdforge.yaml", "generators: {object: {}, paths: ./...}");
    let refusing = capture(crdforge(&sandbox.path("")).args(["generate", "--verbose"]), b"");
    assert!(
        refusing.stderr.lines().all(|line| !line.starts_with("error") || line.contains("[uncopyable-type]")),
        "{refusing:?}"
    );
    let refused = if refusing.code == 0 { BTreeSet::new() } else { packages_in(&refusing.stderr) };
    assert!(refused.len() < packages_in(&run.stderr).len().max(1), "{}", refusing.stderr);
    for package in refused {
        std::fs::remove_dir_all(sandbox.path(&package)).unwrap();
    }
    without_go(&sandbox, &["generate"]);
    go(&sandbox, &["build", "./..."]).expect(0);
}

#[test]
fn a_project_copies_what_controller_gen_breaks_on() {
    let sandbox = module();
    sandbox.write("crdforge.yaml", "generators: {object: {}, paths: .}");
    sandbox.write(
        "other/types.go",
        "package other\n\ntype Set[T comparable] map[T]struct{}\ntype Bare struct{ Words []string }\n",
    );
    let program = format!(
        r#"// +kubebuilder:object:generate=true
package main

import (
	"fmt"
	"time"

	"{MODULE}/other"
)

type Named[T any] struct{{ Names []string }}
type hidden struct{{ Size *int }}
type Whole struct {{
	Set       other.Set[string]
	Bare      *other.Bare
	When      time.Time
	Anonymous struct{{ Sizes []int }}
	Hidden    map[string]hidden
	Named     []Named[int]
	_         []int
}}

func main() {{
	size := 1
	first := Whole{{Set: other.Set[string]{{"a": {{}}}}, Bare: &other.Bare{{Words: []string{{"b"}}}}, Hidden: map[string]hidden{{"c": {{&size}}}}}}
	first.Anonymous.Sizes, first.Named = []int{{2}}, []Named[int]{{{{Names: []string{{"d"}}}}}}
	second := first.DeepCopy()
	delete(first.Set, "a")
	size, first.Bare.Words[0], first.Anonymous.Sizes[0], first.Named[0].Names[0] = 0, "", 0, ""
	fmt.Println(second.Set, *second.Bare, second.Anonymous, *second.Hidden["c"].Size, second.Named)
}}
"#
    );
    sandbox.write("main.go", program);
    without_go(&sandbox, &["generate", "--strict"]);
    assert_eq!(go(&sandbox, &["run", "."]).expect(0).stdout, "map[a:{}] {[b]} {[2]} 1 [{[d]}]\n");
}

#[test]
fn headers_are_formatted_alike() {
    let sandbox = module();
    sandbox.write("types.go", "package api\n\n// +kubebuilder:object:generate=true\ntype Empty struct{}\n");
    for seed in seeds(0, 5) {
        sandbox.write("header.txt", header(seed));
        println!("seed {seed}: {:?}", header(seed));
        assert_same_files(&sandbox, &["object:headerFile=header.txt,year=2031", "paths=."]);
    }
}

/// Every type of the built-in outline, in every place where a type can stand.
#[test]
fn the_outline_of_the_standard_library_gives_the_same_code() {
    let sandbox = module();
    let declaration = Regex::new(r"(?m)^type (\w+) (.*)").unwrap();
    let private_field = Regex::new(r"[{;] [a-z]").unwrap();
    for section in include_str!("../../src/types/go/outline.txt").split("\n== ").skip(1) {
        let (path, source) = section.split_once('\n').unwrap();
        let mut types = String::new();
        for (_, [name, definition]) in declaration.captures_iter(source).map(|found| found.extract()) {
            if path == "unsafe" || definition.starts_with("interface") || definition.starts_with("func") {
                continue;
            }
            types += &format!("type Uses{name} struct {{ A std.{name}; B *std.{name}; C []std.{name} }}\n");
            types += &format!("type Holds{name} struct {{ Inner struct {{ A std.{name} }} }}\n");
            // controller-gen refuses an alias of a number as a map's value, and a field that is an interface.
            if !definition.starts_with('=') {
                types += &format!("type MapOf{name} map[string]std.{name}\n");
            }
            if !private_field.is_match(definition) && !definition.contains(" any ") {
                types += &format!("type Like{name} std.{name}\n");
            }
        }
        let head = format!("// +kubebuilder:object:generate=true\npackage api\n\nimport std \"{path}\"\n");
        sandbox.write(&format!("uses/{path}/types.go"), format!("{head}\n{types}"));
    }
    assert_same_files(&sandbox, &["object", "paths=./..."]);
}

/// controller-gen refuses these types, so a Go program checks that their copies are equal and share no memory.
#[test]
fn what_only_crdforge_copies_is_copied_deeply() {
    let sandbox = module();
    copy(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/object-arrays"), &sandbox.path(""));
    without_go(&sandbox, &["object", "paths=."]);
    assert_eq!(go(&sandbox, &["run", "."]).expect(0).stdout, "equal and apart\n");
    let formatted = capture(Command::new("gofmt").arg(sandbox.path(FILE)), b"").expect(0);
    assert_eq!(formatted.stdout, sandbox.read(FILE));
}
