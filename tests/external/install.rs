//! The install script and the Makefile rule, as docs/install.md gives them.

use crate::release_site::{REPOSITORY, Site, TAG, documented, run, stub};
use crate::support::Sandbox;

/// A block of the page, aimed at the site. The page must name the current version.
fn from_the_manual(site: &Site, heading: &str, language: &str) -> String {
    let block = documented("install.md", heading, language);
    assert!(block.contains(TAG), "docs/install.md does not name {TAG}");
    block.replace("https://github.com/OWNER/crdforge", &format!("{}/{REPOSITORY}", site.url))
}

fn pose_as(folder: &Sandbox, system: &str, processor: &str) {
    stub(folder, "uname", &format!("case $1 in -s) echo {system} ;; -m) echo {processor} ;; esac"));
}

#[test]
fn the_script_installs_the_program_for_this_machine() {
    let (site, folder) = (Site::new(), Sandbox::with_example());
    for (system, processor, target) in [
        ("Linux", "x86_64", "x86_64-unknown-linux-musl"),
        ("Linux", "aarch64", "aarch64-unknown-linux-musl"),
        ("Darwin", "arm64", "aarch64-apple-darwin"),
    ] {
        pose_as(&folder, system, processor);
        run(&folder, &from_the_manual(&site, "The install script", "sh")).expect(0);
        assert!(run(&folder, "bin/crdforge check").expect(0).stderr.starts_with(target));
        assert_eq!(run(&folder, "ls -A bin").stdout, "crdforge\n");
    }
    let mirror = site.files.path(&Site::release_path()).display().to_string();
    run(&folder, &format!("sh {mirror}/install.sh file://{mirror}/ 'my tools/cf' && 'my tools/cf' --version"))
        .expect(0);
}

#[test]
fn a_failure_leaves_the_installed_program() {
    let (site, folder) = (Site::new(), Sandbox::new());
    folder.write("bin/crdforge", "the old one");
    let fails = |arguments: &str, code: i32, reason: &str| {
        let failed = run(&folder, &format!("sh {}/install.sh {arguments}", env!("CARGO_MANIFEST_DIR"))).expect(code);
        assert!(failed.stderr.contains(reason), "{failed:?}");
        assert_eq!(run(&folder, "ls -A bin; cat bin/crdforge").stdout, "crdforge\nthe old one");
    };
    let url = site.release_url();
    fails("", 1, "usage");
    fails(&format!("{url} bin"), 1, "bin is a folder");
    fails(&format!("{url}9"), 3, "check the version");
    site.corrupt_archives();
    fails(&url, 1, "does not match its checksum");
    run(&site.files, &format!("rm {}/*.tar.gz", Site::release_path())).expect(0);
    fails(&url, 1, ".tar.gz; check the version");
    pose_as(&folder, "FreeBSD", "riscv64");
    fails(&url, 3, "this release has no crdforge-riscv64-FreeBSD.tar.gz");
}

#[test]
fn the_makefile_rule_downloads_once_for_each_version() {
    let (site, folder) = (Site::new(), Sandbox::with_example());
    folder.write("Makefile", from_the_manual(&site, "In a Makefile", "make"));
    assert!(run(&folder, "make crds").expect(0).stderr.contains("up to date"));
    site.corrupt_archives();
    run(&folder, "make crds").expect(0);
    assert!(run(&folder, "make crds CRDFORGE_VERSION=v99.0.0").expect(2).stderr.contains("404"));
}
