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
    capture(shell.env_remove("CRDFORGE_COMPAT"), b"")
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
        ("controller-gen-latest", "controller-gen", "v0.23.0"),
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
