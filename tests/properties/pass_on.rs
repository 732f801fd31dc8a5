//! `applyconfiguration` goes to a real controller-gen, and so does `object` if the user names one.
//!
//! Shell scripts stand in for it.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Run, Sandbox, capture, crdforge};

const CRDFORGE: &str = env!("CARGO_BIN_EXE_crdforge");
const RECORD: &str = r#"[ "$1" = --version ] || echo "$@" >> calls"#;
const ROLE: &str = "config/rbac/role.yaml";

struct Project {
    sandbox: Sandbox,
}

impl Project {
    fn new() -> Project {
        let sandbox = Sandbox::new();
        sandbox.write("go.mod", "module example.com/operator\n");
        sandbox.write("main.go", "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get\npackage main\n");
        Project { sandbox }
    }

    /// Another process writes it: one that we had open could not be run while a parallel test forks.
    fn install(&self, source: &str, folder: &str) {
        let script = r#"mkdir "$1" && cp "$0" "$1/controller-gen" && chmod +x "$1/controller-gen""#;
        capture(Command::new("sh").args(["-c", script, source, folder]).current_dir(self.sandbox.path("")), b"")
            .expect(0);
    }

    fn script(&self, folder: &str, body: &str) {
        self.sandbox.write("script", format!("#!/bin/sh\n{body}\n"));
        self.install("script", folder);
    }

    /// A link, a copy and a wrapper, each called controller-gen and each crdforge.
    fn impostors(&self) {
        std::fs::create_dir(self.sandbox.path("link")).unwrap();
        symlink(CRDFORGE, self.sandbox.path("link/controller-gen")).unwrap();
        self.install(CRDFORGE, "copy");
        self.script("wrapper", &format!("exec '{CRDFORGE}' \"$@\""));
    }

    fn command(&self, path: &str, words: &str) -> Command {
        let mut command = crdforge(&self.sandbox.path(""));
        let folders = path.split(':').map(|folder| self.sandbox.path(folder));
        command.env("PATH", std::env::join_paths(folders).unwrap()).args(words.split(' '));
        command
    }

    fn run(&self, path: &str, words: &str) -> Run {
        capture(&mut self.command(path, words), b"")
    }

    fn has(&self, file: &str) -> bool {
        self.sandbox.path(file).exists()
    }
}

#[test]
fn it_gets_only_the_words_that_are_meant_for_it() {
    let project = Project::new();
    project.script("real", RECORD);
    project.sandbox.write("overrides.yaml", "{}");
    let words = "--compat v0.19.0 --load-build-tags a,b rbac:roleName=r object:headerFile=h.txt paths=./... \
        typeOverrides=overrides.yaml output:rbac:dir=roles output:object:dir=code output:none applyconfiguration";
    project.run("real", &format!("--controller-gen controller-gen {words}")).expect(0);
    assert_eq!(
        project.sandbox.read("calls"),
        "--load-build-tags=a,b object:headerFile=h.txt paths=./... output:object:dir=code output:none applyconfiguration\n"
    );
    assert!(project.has("roles/role.yaml"));
}

#[test]
fn the_flag_beats_the_variable_which_beats_path() {
    let project = Project::new();
    for folder in ["flag", "variable", "path"] {
        project.script(folder, &format!("echo {folder}"));
    }
    let chosen = |words, variable| {
        capture(project.command("path", words).env("CRDFORGE_CONTROLLER_GEN", variable), b"").expect(0).stdout
    };
    assert_eq!(chosen("applyconfiguration --controller-gen flag/controller-gen", "variable/controller-gen"), "flag\n");
    assert_eq!(chosen("applyconfiguration", "variable/controller-gen"), "variable\n");
    assert_eq!(chosen("applyconfiguration", ""), "path\n");
    let missing = project.run("path", "applyconfiguration --controller-gen ./nowhere").expect(2);
    assert!(missing.stderr.contains("there is no program at ./nowhere"), "{missing:?}");
}

#[test]
fn object_is_passed_on_only_to_one_that_is_named() {
    let project = Project::new();
    project.script("real", RECORD);
    project.sandbox.write("types.go", "package main\n\n// +kubebuilder:object:generate=true\ntype Spec struct{}\n");
    capture(project.command("real", "object").env("CRDFORGE_CONTROLLER_GEN", "controller-gen"), b"").expect(0);
    assert!(!project.has("zz_generated.deepcopy.go"));
    let unchecked = project.run("real", "--controller-gen controller-gen --check object").expect(2);
    assert!(unchecked.stderr.contains("[not-checked]"), "{unchecked:?}");

    project.run("real", "object applyconfiguration").expect(0);
    assert!(project.has("zz_generated.deepcopy.go"));
    assert_eq!(project.sandbox.read("calls"), "object\napplyconfiguration\n");
}

#[test]
fn without_one_it_prints_both_commands_and_writes_nothing() {
    let project = Project::new();
    let run = project
        .run(
            "empty",
            "--compat v0.16.5 rbac:roleName=r applyconfiguration paths=.;./... output:applyconfiguration:none",
        )
        .expect(2);
    assert!(run.stderr.contains("crdforge --compat=v0.16.5 rbac:roleName=r 'paths=.;./...'\n"), "{run:?}");
    assert!(
        run.stderr.contains("controller-gen applyconfiguration 'paths=.;./...' output:applyconfiguration:none\n"),
        "{run:?}"
    );
    assert!(!project.has(ROLE));
}

#[test]
fn crdforge_is_passed_over_under_any_disguise() {
    let project = Project::new();
    project.impostors();
    for path in ["link", "copy", "wrapper", "wrapper:copy:link:wrapper"] {
        let run = project.run(path, "rbac:roleName=r applyconfiguration").expect(2);
        assert!(
            run.stderr.contains("leads back to crdforge") && run.stderr.contains("crdforge rbac:roleName=r\n"),
            "{run:?}"
        );
    }
    capture(
        project.command("empty", "applyconfiguration").env("CRDFORGE_CONTROLLER_GEN", "wrapper/controller-gen"),
        b"",
    )
    .expect(2);
    assert!(!project.has(ROLE));
    project.script("real", RECORD);
    project.run("link:wrapper:copy:real", "rbac:roleName=r applyconfiguration").expect(0);
    assert_eq!(project.sandbox.read("calls"), "applyconfiguration\n");
    assert!(project.has(ROLE));
}

#[test]
fn under_its_name_the_version_has_its_form() {
    let project = Project::new();
    project.impostors();
    let mut command = Command::new(project.sandbox.path("link/controller-gen"));
    assert_eq!(capture(command.arg("--version").env("CRDFORGE_COMPAT", "v0.18.0"), b"").stdout, "Version: v0.18.0\n");
}

#[test]
fn a_failure_of_either_stops_the_other() {
    let project = Project::new();
    project.script("real", RECORD);
    project.run("real", "rbac:roleName=r applyconfiguration paths=./missing").expect(2);
    assert!(!project.has("calls"));
    project.script("failing", "echo broken >&2; exit 1");
    assert!(project.run("failing", "rbac:roleName=r applyconfiguration").expect(2).stderr.contains("broken"));
    assert!(!project.has(ROLE));
}

#[test]
fn check_never_runs_it() {
    let project = Project::new();
    project.script("real", RECORD);
    project.run("real", "--check rbac:roleName=r applyconfiguration").expect(1);
    project.sandbox.run(&["rbac:roleName=r"]).expect(0);
    let run = project.run("real", "--check rbac:roleName=r applyconfiguration").expect(0);
    assert!(run.stderr.contains("--check cannot check `applyconfiguration`"), "{run:?}");
    project.run("real", "--check applyconfiguration").expect(2);
    assert!(!project.has("calls"));
}
