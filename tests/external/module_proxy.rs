//! A Go module proxy in a folder, so that `go` can download made-up modules with no network.

use std::process::Command;

use crate::support::{Sandbox, capture};

pub struct Proxy {
    folder: Sandbox,
}

impl Proxy {
    pub fn new() -> Proxy {
        let proxy = Proxy { folder: Sandbox::new() };
        proxy.git(&["init", "--quiet"]);
        proxy
    }

    /// The value of GOPROXY.
    pub fn url(&self) -> String {
        format!("file://{}", self.folder.path("served").display())
    }

    /// `files` are names and texts, beside go.mod.
    pub fn publish(&self, module: &str, version: &str, go_mod: &str, files: &[(&str, String)]) {
        let served = format!("served/{module}/@v/{version}");
        self.folder.write(&format!("{served}.mod"), go_mod);
        self.folder.write(&format!("{served}.info"), format!(r#"{{"Version":"{version}"}}"#));
        let source = format!("{module}@{version}");
        self.folder.write(&format!("{source}/go.mod"), go_mod);
        for (name, text) in files {
            self.folder.write(&format!("{source}/{name}"), text);
        }
        // git is the one zip program that the suite needs anyway.
        self.git(&["add", &source]);
        let tree = self.git(&["write-tree", &format!("--prefix={source}/")]);
        self.git(&["archive", &format!("--prefix={source}/"), &format!("--output={served}.zip"), tree.trim()]);
    }

    fn git(&self, words: &[&str]) -> String {
        capture(Command::new("git").current_dir(self.folder.path("")).args(words), b"").expect(0).stdout
    }
}
