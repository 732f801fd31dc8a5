//! A release of crdforge, assembled as the release workflow does it and served on a loopback port.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

use crate::support::{Run, Sandbox, capture};

pub const REPOSITORY: &str = "owner/crdforge";
pub const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const TARGETS: [&str; 4] =
    ["x86_64-unknown-linux-musl", "aarch64-unknown-linux-musl", "x86_64-apple-darwin", "aarch64-apple-darwin"];

pub struct Site {
    /// What is served.
    pub files: Sandbox,
    pub url: String,
}

impl Site {
    /// Each target's program is a script that names the target, and then runs the real binary.
    pub fn new() -> Site {
        let files = Sandbox::new();
        for target in TARGETS {
            let script = format!("#!/bin/sh\necho {target} >&2\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_crdforge"));
            files.write(&format!("programs/{target}/crdforge"), script);
        }
        let release = files.path(&Site::release_path());
        std::fs::create_dir_all(release.parent().unwrap()).unwrap();
        let mut assemble = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.github/assemble-release"));
        capture(assemble.arg(files.path("programs")).arg(release), b"").expect(0);

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let root = files.path("");
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                answer(&root, &stream.unwrap());
            }
        });
        Site { files, url }
    }

    pub fn release_path() -> String {
        format!("{REPOSITORY}/releases/download/{TAG}")
    }

    pub fn release_url(&self) -> String {
        format!("{}/{}", self.url, Site::release_path())
    }

    /// Makes every archive differ from its checksum.
    pub fn corrupt_archives(&self) {
        for target in TARGETS {
            let name = format!("{}/crdforge-{target}.tar.gz", Site::release_path());
            let bytes = std::fs::read(self.files.path(&name)).unwrap();
            self.files.write(&name, [&bytes[..], &[0]].concat());
        }
    }
}

fn answer(root: &Path, mut stream: &TcpStream) {
    let head: Vec<String> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head[0].split([' ', '?']).nth(1).unwrap().trim_start_matches('/');
    let (status, body) = match std::fs::read(root.join(path)) {
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    write!(stream, "HTTP/1.0 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    stream.write_all(&body).unwrap();
}

/// A shell in `folder` that reaches the site directly, and finds stand-ins for programs in `folder`/stubs.
pub fn shell(folder: &Sandbox, script: &str) -> Command {
    let mut shell = Command::new("bash");
    shell.current_dir(folder.path("")).args(["-eo", "pipefail", "-c", script]);
    shell.env("PATH", format!("{}:{}", folder.path("stubs").display(), std::env::var("PATH").unwrap()));
    shell.env("no_proxy", "127.0.0.1").env("NO_COLOR", "1");
    shell
}

pub fn run(folder: &Sandbox, script: &str) -> Run {
    capture(&mut shell(folder, script), b"")
}

/// Another process writes it: a file that we had open could not be run while a parallel test forks.
pub fn stub(folder: &Sandbox, name: &str, body: &str) {
    folder.write("stubs/text", format!("#!/bin/sh\n{body}\n"));
    run(folder, &format!("cp stubs/text stubs/{name} && chmod +x stubs/{name}")).expect(0);
}

/// The first code block in this language that a page of the manual has below a heading.
pub fn documented(page: &str, heading: &str, language: &str) -> String {
    let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page)).unwrap();
    let section = text.split_once(&format!("# {heading}\n")).unwrap().1;
    let block = section.split_once(&format!("```{language}\n")).unwrap().1;
    block.split_once("```").unwrap().0.to_owned()
}
