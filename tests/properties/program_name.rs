//! The release that crdforge takes from its own name, and that of a program that it passes work on to.

use std::process::Command;

use crate::support::{Run, Sandbox, capture};

/// Runs a shell script in an empty Go module, where `$CRDFORGE` is the binary and `bin` is first on PATH.
fn shell(script: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module example.com/operator\n");
    sandbox.write("main.go", "package main\n");
    let mut shell = Command::new("sh");
    shell.current_dir(sandbox.path("")).args(["-ec", &format!("mkdir bin; PATH=$PWD/bin:$PATH; {script}")]);
    shell.env("CRDFORGE", env!("CARGO_BIN_EXE_crdforge"));
    capture(shell.env_remove("CRDFORGE_COMPAT").env_remove("CRDFORGE_CONTROLLER_GEN"), b"")
}

#[test]
fn the_name_or_a_link_on_the_way_gives_the_release() {
    for (name, call, release) in [
        ("controller-gen-v0.17.3", "bin/controller-gen-v0.17.3", "v0.17.3"),
        ("controller-gen-v0.17.3", "bin/controller-gen", "v0.17.3"),
        ("controller-gen-v0.17.3", "controller-gen", "v0.17.3"),
        ("controller-gen-v0.17.3", "cd bin; ./controller-gen", "v0.17.3"),
        ("controller-gen-v0.17.3", "controller-gen --compat v0.16.5", "v0.16.5"),
        ("controller-gen-v0.17.3", "CRDFORGE_COMPAT=v0.16.5 controller-gen", "v0.16.5"),
        ("controller-gen@v0.19.0_linux_amd64", "controller-gen", "v0.19.0"),
        ("controller-gen-0.18.0.exe", "controller-gen", "v0.18.0"),
        ("controller-gen-latest", "controller-gen", "v0.21.0"),
    ] {
        let run = shell(&format!("ln -s \"$CRDFORGE\" bin/{name}; ln -s {name} bin/controller-gen; {call} --version"));
        assert_eq!(run.expect(0).stdout, format!("Version: {release}\n"), "{name}: {call}");
    }
}

#[test]
fn a_release_that_cannot_be_matched_is_refused() {
    let run = shell("ln -s \"$CRDFORGE\" bin/controller-gen-v0.4.1; controller-gen-v0.4.1 webhook").expect(2);
    assert!(run.stderr.contains("controller-gen-v0.4.1: controller-gen release `v0.4.1` is not supported"), "{run:?}");
}

#[test]
fn passing_on_to_another_release_is_warned_of() {
    for (theirs, flags, is_warned) in [
        ("v0.19.0", "--compat v0.18.0", true),
        ("v0.19.0", "--compat v0.19.0", false),
        ("v0.19.0", "", false),
        ("(devel)", "--compat v0.18.0", false),
    ] {
        let script = format!("#!/bin/sh\ncase $1 in --version) echo \"Version: {theirs}\" ;; *) echo ran ;; esac");
        let install = format!("echo '{script}' >bin/controller-gen; chmod +x bin/controller-gen");
        let run = shell(&format!("{install}; \"$CRDFORGE\" {flags} applyconfiguration")).expect(0);
        assert_eq!(run.stdout, "ran\n");
        assert_eq!(run.stderr.contains("[passed-to-other-release]"), is_warned, "{theirs} {flags}: {run:?}");
    }
}
