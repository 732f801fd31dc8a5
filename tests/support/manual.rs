//! Runs the manual. Each `## ` section with a `console` block is a test in a copy of the example.
//!
//! A block that starts with `# NAME` or `// NAME` is written to that file. In a `console` block, each
//! `$ command` runs in sh and must exit 0, or as a closing `# exit N` says, and must print each
//! line below it but `...`. `<!-- with NAME... -->` first copies in tests/fixtures/NAME, and
//! `<!-- empty folder -->` leaves the example out. After `<!-- whole output -->`, a command must
//! print those lines and nothing else.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Sandbox, capture, copy};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn trials() -> Vec<Trial> {
    let pages = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut trials = Vec::new();
    for page in pages.chain([Path::new(ROOT).join("README.md")]).filter(|page| page.is_file()) {
        let text = std::fs::read_to_string(&page).unwrap().replace("\r\n", "\n");
        for section in text.split("\n## ").filter(|section| section.contains("```console")).map(str::to_owned) {
            let name = format!("manual/{}: {}", page.file_name().unwrap().display(), section.lines().next().unwrap());
            trials.push(Trial::test(name, move || Ok(run(&section)?)));
        }
    }
    trials
}

fn run(section: &str) -> Result<(), String> {
    let sandbox = if section.contains("<!-- empty folder -->") { Sandbox::new() } else { Sandbox::with_example() };
    let fixtures = section.lines().filter_map(|line| line.strip_prefix("<!-- with ")?.strip_suffix(" -->"));
    for name in fixtures.flat_map(str::split_whitespace) {
        copy(&Path::new(ROOT).join("tests/fixtures").join(name), &sandbox.path(""));
    }
    let shown = if section.contains("<!-- whole output -->") { Shown::Whole } else { Shown::Excerpt };
    for block in section.split("\n```").skip(1).step_by(2) {
        let Some((language, body)) = block.split_once('\n') else { continue };
        if language == "console" {
            for step in format!("\n{body}").split("\n$ ").skip(1) {
                command(&sandbox, step, shown)?;
            }
        } else if let Some(name) = file_name(body) {
            sandbox.write(name, format!("{body}\n"));
        }
    }
    Ok(())
}

/// How much of a command's output a page shows.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Excerpt,
    Whole,
}

fn file_name(block: &str) -> Option<&str> {
    let first_line = block.lines().next()?;
    first_line.strip_prefix("# ").or(first_line.strip_prefix("// ")).filter(|name| !name.contains(' '))
}

fn command(sandbox: &Sandbox, step: &str, shown: Shown) -> Result<(), String> {
    // The README's first command builds the binary, which is built already.
    let step = step.replace("\\\n", "").replace("cargo run -- ", "crdforge ");
    let (line, printed) = step.split_once('\n').unwrap_or((&step, ""));
    let code = line.rsplit_once("# exit ").map_or(0, |(_, code)| code.trim().parse().unwrap());
    let binaries = Path::new(env!("CARGO_BIN_EXE_crdforge")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", line])
        .current_dir(sandbox.path(""))
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    let run =
        capture(shell.env("NO_COLOR", "1").env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("CRDFORGE_COMPAT"), b"");
    let output = run.stdout + &run.stderr;
    match printed.lines().map(str::trim).find(|wanted| *wanted != "..." && !output.contains(wanted)) {
        _ if run.code != code => Err(format!("$ {line}\nexit {}, not {code}\n{output}", run.code)),
        Some(missing) => Err(format!("$ {line}\ndid not print: {missing}\n{output}")),
        None if shown == Shown::Whole && output.trim_end() != printed => Err(format!("$ {line}\nprinted:\n{output}")),
        None => Ok(()),
    }
}
