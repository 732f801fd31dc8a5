//! Compares `applyconfiguration` with the `controller-gen` on PATH, and compiles the result against the real client-go.
//!
//! crdforge runs with no Go to be found. `CRDFORGE_SEEDS=1000..3000` tries other generated packages.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use regex::Regex;

use crate::apply_packages::{LIBRARY, MODULE, package};
use crate::controller_gen::{controller_gen, difference, minor_version, release, seeds};
use crate::support::{Run, Sandbox, capture, crdforge};

/// Builds a resource, sends it through the embedded schema, and reads a manager's fields back.
const CLIENT: &str = r#"package main

import (
	"encoding/json"
	"fmt"

	api "example.com/forge/api/ours/v1"
	builders "example.com/forge/client/ours/v1"
	_ "example.com/forge/client/theirs/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func main() {
	built := builders.Package("p", "n").WithSpec(builders.Spec().WithText("t").WithOffset(-1).WithWords("a"))
	data, _ := json.Marshal(built)
	var stored api.Package
	json.Unmarshal(data, &stored)
	owned := &metav1.FieldsV1{}
	json.Unmarshal([]byte(`{"f:spec":{"f:offset":{},"f:text":{}}}`), owned)
	stored.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "m", Operation: "Apply", FieldsType: "FieldsV1", FieldsV1: owned}}
	extracted, err := builders.ExtractPackage(&stored, "m")
	if err != nil {
		panic(err)
	}
	data, _ = json.Marshal(extracted.Spec)
	fmt.Println(string(data))
}
"#;

/// Each type here makes controller-gen fail, or write code that is of no use.
const TRAPS: &str = r#"// +groupName=example.com
// +kubebuilder:ac:generate=true
// +kubebuilder:ac:output:package=../../../client
package v1

import (
	library "example.com/forge/library/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// +kubebuilder:resource:path=packages
type Package struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec `json:"spec"`
}

func (it *Package) DeepCopyObject() runtime.Object { return it }

type Spec struct {
	library.Template `json:",inline"`
	library.Plain    `json:",inline"`
	library.Optional `json:"optional"`
	Offset           int8      `json:"offset"`
	Letter           rune      `json:"letter,omitempty"`
	First            *[]hidden `json:"first,omitempty"`
	Second           *[]hidden `json:"second,omitempty"`
}

type hidden struct {
	// +kubebuilder:default="a`b"
	Quoted string `json:"quoted"`
}
"#;

fn go(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    // Without the scratch folder's name in them, the results of one run are cached for the next.
    let mut command = Command::new("go");
    capture(command.current_dir(sandbox.path("")).env("GOFLAGS", "-trimpath -mod=mod").args(arguments), b"")
}

/// With the client-go that the release's code is written for.
fn module(packages: impl Iterator<Item = (String, String)>) -> Sandbox {
    let sandbox = Sandbox::new();
    let minor = (minor_version(&release()) + 15).min(37);
    sandbox.write("go.mod", format!("module {MODULE}\n\ngo 1.26.0\n\nrequire k8s.io/client-go v0.{minor}.0\n"));
    sandbox.write("library/v1/types.go", LIBRARY);
    for (path, text) in packages {
        sandbox.write(&path, text);
    }
    go(&sandbox, &["build", "./..."]).expect(0);
    sandbox
}

fn without_go(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = crdforge(&sandbox.path(""));
    command.env("PATH", "").env("GOMODCACHE", go(sandbox, &["env", "GOMODCACHE"]).stdout.trim());
    capture(command.args(["--verbose", "--compat", &release()]).args(arguments), b"").expect(0)
}

/// Removes the generated files, and gives their texts by path.
fn take_generated(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let pattern = format!("{}/api/**/*.go", glob::Pattern::escape(&sandbox.path("").display().to_string()));
    let mut files = BTreeMap::new();
    for path in glob::glob(&pattern).unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(&path).unwrap();
        if text.contains("DO NOT EDIT") {
            files.insert(path.display().to_string(), text);
            std::fs::remove_file(path).unwrap();
        }
    }
    files
}

#[test]
fn generated_packages_match_and_compile_unless_a_warning_says_otherwise() {
    let files = |seed| package(seed).map(|(name, text)| (format!("api/p{seed}/v1/{name}"), text));
    let sandbox = module(seeds(0, 8).flat_map(files));
    sandbox.write("header.txt", "/*\nCopyright YEAR Somebody.\n*/");
    let generator = "applyconfiguration:headerFile=header.txt";
    let packages_in = |text: &str| -> BTreeSet<String> {
        Regex::new(r"api/p\d+/").unwrap().find_iter(text).map(|found| found.as_str().to_owned()).collect()
    };

    // controller-gen fails on some packages, and a failure may keep it from the rest.
    let mut compared = BTreeSet::new();
    let mut theirs = BTreeMap::new();
    for seed in seeds(0, 8) {
        let run = controller_gen(&sandbox.path(""), &[generator, &format!("paths=./api/p{seed}/v1")]);
        let written = take_generated(&sandbox);
        if run.code == 0 {
            compared.insert(format!("api/p{seed}/"));
            theirs.extend(written);
        }
    }
    println!("compared {} of {} packages, with {} files", compared.len(), seeds(0, 8).count(), theirs.len());
    assert!(compared.len() * 2 > seeds(0, 8).count());

    let run = without_go(&sandbox, &[generator, "paths=./api/..."]);
    let built = go(&sandbox, &["build", "./..."]);
    let warned =
        run.stderr.split("warning:").filter(|warning| warning.contains("will not compile")).collect::<String>();
    assert_eq!(packages_in(&warned), packages_in(&built.stderr), "{}\n{}", run.stderr, built.stderr);
    let mut ours = take_generated(&sandbox);
    ours.retain(|path, _| compared.iter().any(|package| path.contains(package)));
    if let Some(difference) = difference(&theirs, &ours) {
        panic!("{difference}");
    }

    // A project's code always compiles, and is formatted.
    sandbox.write("crdforge.yaml", "generators: {applyconfiguration: {}, paths: ./api/...}");
    without_go(&sandbox, &["generate"]);
    go(&sandbox, &["build", "./..."]).expect(0);
    let unformatted = capture(Command::new("gofmt").current_dir(sandbox.path("")).args(["-l", "api"]), b"").expect(0);
    assert!(unformatted.stdout.lines().all(|path| path.ends_with("/types.go")), "{}", unformatted.stdout);
}

#[test]
fn a_projects_builders_work_where_controller_gens_do_not() {
    let sandbox =
        module(["ours", "theirs"].map(|name| (format!("api/{name}/v1/types.go"), TRAPS.to_owned())).into_iter());
    sandbox.write("crdforge.yaml", "generators: {applyconfiguration: {}, paths: ./api/...}");
    without_go(&sandbox, &["generate"]);
    go(&sandbox, &["vet", "./client/..."]).expect(0);
    if minor_version(&release()) >= 21 {
        sandbox.write("main.go", CLIENT);
        assert_eq!(go(&sandbox, &["run", "."]).expect(0).stdout, "{\"metadata\":{},\"text\":\"t\",\"offset\":-1}\n");
    }
}
