//! A repository in kubebuilder's shape drops controller-gen with the one change that docs/migrating.md gives.

use std::path::Path;

use crate::release_site::{documented, run, shell};
use crate::support::{Sandbox, capture, copy};

/// The rule that the manual replaces. It takes the real program from PATH, where kubebuilder would build it.
const INSTALL_RULE: &str = "$(CONTROLLER_GEN): $(LOCALBIN)\n\tln -sf \"$$(command -v controller-gen)\" \"$@\"\n";
const GENERATED: &str = "api/v1/zz_generated.deepcopy.go config/crd/bases/shop.example.com_carts.yaml \
                         config/rbac/role.yaml config/webhook/manifests.yaml";

#[test]
fn a_fresh_clone_gives_a_zero_diff() {
    let repository = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/kubebuilder"), &repository.path(""));
    let version = run(&repository, "controller-gen --version").expect(0).stdout;
    let release = version.trim().strip_prefix("Version: ").unwrap();
    let make = format!("make manifests generate CONTROLLER_TOOLS_VERSION={release}");
    run(&repository, &format!("go mod tidy && {make} && rm -r bin && git init -q && git add -A")).expect(0);

    let makefile = repository.read("Makefile");
    assert!(makefile.contains(INSTALL_RULE));
    let rule = documented("migrating.md", "A kubebuilder Makefile", "make");
    repository.write("Makefile", makefile.replace(INSTALL_RULE, &rule));
    // The machine's own module cache has the layout of a proxy.
    let filled_cache = run(&repository, "go env GOMODCACHE").expect(0).stdout;
    let empty_cache = Sandbox::new();
    let binaries = Path::new(env!("CARGO_BIN_EXE_crdforge")).parent().unwrap().display();
    let fresh = |script: &str| {
        let mut command = shell(&repository, &format!("PATH={binaries}:$PATH; {script}"));
        command.env("GOMODCACHE", empty_cache.path("")).env("GOFLAGS", "-modcacherw");
        capture(command.env("GOPROXY", format!("file://{}/cache/download", filled_cache.trim())), b"").expect(0)
    };
    let made = fresh(&format!("git add Makefile && rm {GENERATED} && {make}"));
    assert_eq!(made.stderr, "");
    fresh("test bin/controller-gen -ef \"$(command -v crdforge)\"");
    assert_eq!(fresh("git diff; git ls-files --others --exclude=bin").stdout, "");

    // What only the controller imports is not downloaded.
    assert!(empty_cache.path("k8s.io/apimachinery@v0.32.2").exists());
    assert!(!empty_cache.path("github.com/spf13").exists());

    fresh("make manifests CONTROLLER_TOOLS_VERSION=v0.17.3");
    assert!(repository.read("config/crd/bases/shop.example.com_carts.yaml").contains("version: v0.17.3"));
}
