//! Has the `go` on PATH download what a package needs. crdforge itself opens no connection.
//!
//! `go list -find` does the work. It downloads the modules of the package and of its imports, checks them against
//! go.sum, and follows the user's GOFLAGS, GOPROXY and GOPRIVATE. It may also edit go.mod, go.sum and go.work.sum,
//! so it is given copies of them.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::toolchain;
use super::workspace::{Definition, Location, Workspace};

#[derive(Clone)]
pub enum DownloadFailure {
    NoGo,
    /// With the reason that `go` gave.
    Failed(String),
}

/// What `go list -json` says of one package.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ListedPackage {
    pub dir: Option<PathBuf>,
    pub module: Option<ListedModule>,
    error: Option<ListedError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ListedModule {
    pub path: String,
    pub dir: Option<PathBuf>,
}

#[derive(Deserialize)]
struct ListedError {
    #[serde(rename = "Err")]
    reason: String,
}

/// Downloads the packages that an import path or pattern names, and says where they are.
pub fn download(workspace: &Workspace, pattern: &str) -> Result<Vec<ListedPackage>, DownloadFailure> {
    let go = toolchain::program().ok_or(DownloadFailure::NoGo)?;
    list(&go, workspace, pattern).map_err(|error| {
        let words: Vec<String> = error.to_string().split_whitespace().map(str::to_owned).collect();
        DownloadFailure::Failed(words.join(" "))
    })
}

fn list(go: &Path, workspace: &Workspace, pattern: &str) -> io::Result<Vec<ListedPackage>> {
    let scratch = tempfile::tempdir()?;
    let top = workspace.top();
    let mut command = Command::new(go);
    command.current_dir(&top.folder).args(["list", "-e", "-find", "-json"]);
    if workspace.work.is_some() {
        command.env("GOWORK", copy_work_file(top, scratch.path())?);
    } else {
        command.env("GOWORK", "off").arg("-modfile").arg(copy_mod_file(top, scratch.path())?);
    }
    // The pattern comes from an import line, and must never be taken for a flag.
    let output = command.args(["--", pattern]).output()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let reasons: Vec<&str> = said.lines().filter(|line| !line.starts_with("go: downloading ")).collect();
        return Err(io::Error::other(format!("{} ({})", reasons.join(" "), output.status)));
    }
    let mut packages = Vec::new();
    for package in serde_json::Deserializer::from_slice(&output.stdout).into_iter() {
        match package? {
            // Go also objects to packages that it did find, such as one that the default build tags leave empty.
            ListedPackage { dir: None, error: Some(error), .. } => return Err(io::Error::other(error.reason)),
            package => packages.push(package),
        }
    }
    Ok(packages)
}

/// Under `-modfile`, relative paths still start at the module's folder, so a plain copy will do.
fn copy_mod_file(module: &Definition, scratch: &Path) -> io::Result<PathBuf> {
    let copy = scratch.join("go.mod");
    copy_if_present(&module.path, &copy)?;
    copy_if_present(&module.path.with_extension("sum"), &scratch.join("go.sum"))?;
    Ok(copy)
}

/// Relative paths start at the folder of go.work, so the copy spells them out.
fn copy_work_file(work: &Definition, scratch: &Path) -> io::Result<PathBuf> {
    let quoted = |folder: &Path| serde_json::Value::from(folder.to_string_lossy()).to_string();
    let mut text = String::new();
    for (verb, value) in [("go", &work.file.go), ("toolchain", &work.file.toolchain)] {
        if let Some(value) = value {
            text += &format!("{verb} {value}\n");
        }
    }
    for folder in work.used_folders() {
        text += &format!("use {}\n", quoted(&folder));
    }
    for replace in &work.file.replaces {
        let new = match work.location_of(&replace.new) {
            Location::Cache(module) => format!("{} {}", module.path, module.version),
            Location::Folder(folder) => quoted(&folder),
        };
        text += &format!("replace {} {} => {new}\n", replace.old.path, replace.old.version);
    }
    let copy = scratch.join("go.work");
    std::fs::write(&copy, text)?;
    let mut sums = work.path.clone();
    sums.as_mut_os_string().push(".sum");
    copy_if_present(&sums, &scratch.join("go.work.sum"))?;
    Ok(copy)
}

/// Only the bytes are copied, so that the copy of a read-only file can be written.
fn copy_if_present(from: &Path, to: &Path) -> io::Result<()> {
    if from.exists() { std::fs::write(to, std::fs::read(from)?) } else { Ok(()) }
}
