//! Adopts real operators with `init`, and holds them to its two laws: straight after it nothing changes, and from then
//! on a change of the source reaches each adopted file or fails `check` by that file's name.
//!
//! Each row works on a scratch copy of its checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Instant, SystemTime};

use super::{Result, checkout};

pub const COLUMNS: &str = "name\trepository\tcommit\tcompat\tgenerators\tfiles\n";

const NEW_KIND: &str = "import metav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"

// +kubebuilder:object:root=true
type ForgeProbe struct {
	metav1.TypeMeta   `json:\",inline\"`
	metav1.ObjectMeta `json:\"metadata,omitempty\"`
	Spec              ForgeProbeSpec `json:\"spec,omitempty\"`
}

type ForgeProbeSpec struct {
	Size int32 `json:\"size,omitempty\"`
}
";

struct Repository {
    root: PathBuf,
    /// Every file but those of git and of vendored modules.
    files: Vec<PathBuf>,
}

/// The storage version of a kind that the project ships.
struct Kind {
    crd: String,
    name: String,
    file: PathBuf,
}

struct Ran {
    code: i32,
    printed: String,
}

/// A change to the source, and the text that it must put into the outputs.
struct Probe {
    what: &'static str,
    edits: Vec<(PathBuf, String)>,
    sign: &'static str,
    /// The files and folders that it must reach.
    places: Vec<String>,
}

/// Returns how many rows missed.
pub fn run(table: &str, checkouts: &Path, only: &[String]) -> Result<usize> {
    let mut tried = 0;
    let mut misses = 0;
    for line in table.lines().skip(1) {
        let [name, repository, commit, compat, generators, _] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("this row does not have six columns: {line}"));
        };
        if !only.is_empty() && !only.iter().any(|wanted| wanted == name) {
            continue;
        }
        tried += 1;
        let folder = checkout(checkouts, name, repository, commit);
        match folder.and_then(|folder| adopt(&folder, generators, compat == "-")) {
            Ok(remarks) => println!("ok    {name}: {}", remarks.join("; ")),
            Err(problem) => {
                misses += 1;
                println!("MISS  {name}: {problem}");
            }
        }
    }
    println!("{} of {tried} rows adopted", tried - misses);
    if tried == 0 { Err("no row has that name".to_owned()) } else { Ok(misses) }
}

fn adopt(checkout: &Path, generators: &str, is_hand_written: bool) -> Result<Vec<String>> {
    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let copy =
        |from: &Path, name: &str| Repository::copy(from, &scratch.path().join(name)).map_err(|it| it.to_string());
    let repository = copy(checkout, "work")?;

    // Law A.
    let start = Instant::now();
    let printed = repository.expect(&["init"], 0)?.printed;
    let mut remarks = vec![format!("init takes {:.1} s", start.elapsed().as_secs_f64())];
    let adopted = copy(&repository.root, "adopted")?;
    let since = SystemTime::now();
    repository.expect(&["generate", "--prune"], 0)?;
    if let Some(file) = repository.written_since(since).first() {
        return Err(format!("`generate` writes {}", file.display()));
    }
    let last_line = repository.expect(&["check"], 0)?.printed.lines().last().unwrap_or_default().to_owned();
    let lines = read(&repository.root.join("crdforge.kept.yaml")).lines().count();
    remarks.extend(last_line.split_once(", with ").map(|(_, kept)| format!("{kept} in {lines} lines")));
    let table: Vec<&str> = printed.lines().skip_while(|line| !line.starts_with("FILES")).collect();
    remarks.extend(
        table.iter().filter(|row| row.contains("left out")).map(|row| Vec::from_iter(row.split_whitespace()).join(" ")),
    );

    // Law B.
    let places_of = |words: &str| -> Vec<String> {
        let rows =
            table.iter().filter(|row| row.contains(words) && !row.contains("not at all") && !row.contains("will come"));
        rows.filter_map(|row| row.split(' ').next()).map(str::to_owned).collect()
    };
    let mut probes = Vec::new();
    if is_hand_written {
        probes.push(repository.retyped_field(&places_of("source itself"))?);
    } else {
        let kind = repository.kind()?;
        let copies = repository.copies_of(&kind, &table);
        probes.extend([repository.column(&kind, copies), repository.new_kind(&kind)]);
        probes.extend(generators.contains("object").then(|| repository.pointer(&kind)));
        probes.extend([repository.rule(places_of("rbac markers")), repository.webhook(places_of("webhook markers"))]);
    }
    for probe in probes.iter().filter(|probe| !probe.edits.is_empty()) {
        let since = SystemTime::now();
        remarks.push(repository.try_probe(probe)?);
        for file in repository.written_since(since) {
            let path = repository.root.join(&file);
            std::fs::copy(adopted.root.join(&file), &path).map(drop).or_else(|_| std::fs::remove_file(&path)).ok();
        }
    }
    Ok(remarks)
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

impl Repository {
    fn copy(from: &Path, root: &Path) -> std::io::Result<Repository> {
        let mut files = Vec::new();
        for entry in
            walkdir::WalkDir::new(from).sort_by_file_name().into_iter().filter_entry(|it| it.file_name() != ".git")
        {
            let entry = entry?;
            let below = entry.path().strip_prefix(from).unwrap_or(entry.path());
            if entry.file_type().is_dir() {
                std::fs::create_dir_all(root.join(below))?;
            } else if entry.file_type().is_file() {
                std::fs::copy(entry.path(), root.join(below))?;
                if below.iter().all(|part| part != "vendor") {
                    files.push(root.join(below));
                }
            } else {
                #[cfg(unix)]
                std::os::unix::fs::symlink(std::fs::read_link(entry.path())?, root.join(below))?;
            }
        }
        Ok(Repository { root: root.to_owned(), files })
    }

    /// From its root. The clock of files is coarser than the system's, so a probe starts with a pause.
    fn written_since(&self, time: SystemTime) -> Vec<PathBuf> {
        let files = walkdir::WalkDir::new(&self.root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        let written = files.filter(|file| file.metadata().is_ok_and(|it| it.modified().is_ok_and(|at| at >= time)));
        written.filter_map(|file| Some(file.path().strip_prefix(&self.root).ok()?.to_owned())).collect()
    }

    fn run(&self, arguments: &[&str]) -> Result<Ran> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crdforge"));
        let output = command.args(arguments).current_dir(&self.root).env("NO_COLOR", "1").output();
        let output = output.map_err(|error| error.to_string())?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok(Ran { code: output.status.code().unwrap_or(-1), printed })
    }

    fn expect(&self, arguments: &[&str], code: i32) -> Result<Ran> {
        let ran = self.run(arguments)?;
        if ran.code == code {
            return Ok(ran);
        }
        let reason = ran.printed.lines().find(|line| line.starts_with("error")).unwrap_or_default();
        Err(format!("`{}` exits {}, not {code}: {reason}", arguments.join(" "), ran.code))
    }

    /// Says how many places the change reaches, and how many `check` fails on by name.
    fn try_probe(&self, probe: &Probe) -> Result<String> {
        std::thread::sleep(std::time::Duration::from_millis(20));
        for (path, text) in &probe.edits {
            std::fs::write(path, text).map_err(|error| error.to_string())?;
        }
        let printed = self.expect(&["check", "--verbose"], 1)?.printed;
        let is_routine = |line: &&str| line.ends_with("[out-of-date]") || line.ends_with("[not-accepted]");
        let findings: Vec<&str> =
            printed.lines().filter(|line| line.starts_with("error") && !is_routine(line)).collect();
        if findings.is_empty() && !printed.contains(probe.sign) {
            return Err(format!("`check` does not show {}", probe.what));
        }

        let (mut reached, mut named) = (0, 0);
        for place in &probe.places {
            let folder = place.rsplit_once('/').map_or("", |(folder, _)| folder);
            let mut diffs = printed.split("\n+++ b/").filter(|diff| diff.starts_with(place.as_str()));
            if diffs.any(|diff| diff.contains(probe.sign)) {
                reached += 1;
            } else if findings.iter().any(|it| it.contains(place.as_str()) || it.contains(&format!(" {folder} "))) {
                named += 1;
            } else {
                return Err(format!("{} neither reaches {place} nor fails by its name", probe.what));
            }
        }
        if findings.is_empty() {
            self.expect(&["generate"], 0)?;
            self.expect(&["accept", "--allow-breaking"], 0)?;
            self.expect(&["check"], 0)?;
        }
        Ok(match (probe.places.is_empty(), findings.first()) {
            (false, _) => format!("{} reaches {reached} and fails on {named}", probe.what),
            (true, None) => format!("{} flows", probe.what),
            (true, Some(first)) => {
                format!("{} fails with {}", probe.what, first.rsplit(' ').next().unwrap_or_default())
            }
        })
    }

    fn go_files(&self) -> impl Iterator<Item = (&PathBuf, String)> {
        let is_source =
            |path: &&PathBuf| path.to_string_lossy().ends_with(".go") && !path.to_string_lossy().ends_with("_test.go");
        self.files.iter().filter(is_source).map(|path| (path, read(path)))
    }

    /// The first CRD of the snapshots that has a Go type.
    fn kind(&self) -> Result<Kind> {
        let mut snapshots: Vec<PathBuf> =
            self.root.join("snapshots").read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        snapshots.sort();
        for snapshot in snapshots.iter().map(|path| read(path)) {
            let word_after =
                |prefix: &str| Some(snapshot.split_once(prefix)?.1.split(['"', ' ', '\n']).next()?.to_owned());
            let (Some(crd), Some(name)) = (word_after("\ncrd "), word_after("kind\":\"").or(word_after("kind=\"")))
            else {
                continue;
            };
            let start = format!("\ntype {name} struct {{\n");
            let declares = |(path, text): &(&PathBuf, String)| {
                let is_versioned = !path.to_string_lossy().contains("unversioned");
                let first_field =
                    text.split_once(&start).and_then(|(_, body)| body.lines().find(|line| !line.contains("//")));
                is_versioned && first_field.is_some_and(|field| field.contains(".TypeMeta"))
            };
            if let Some((file, _)) = self.go_files().find(declares) {
                return Ok(Kind { crd, name, file: file.to_path_buf() });
            }
        }
        Err("no kind has a Go type".to_owned())
    }

    /// In a CRD that is its own source.
    fn retyped_field(&self, sources: &[String]) -> Result<Probe> {
        let is_source = |path: &&PathBuf| sources.iter().any(|source| path.starts_with(self.root.join(source)));
        let file = self.files.iter().filter(is_source).find(|path| read(path).contains("type: boolean"));
        let file = file.ok_or("no CRD has a boolean")?;
        let edits = vec![(file.clone(), read(file).replacen("type: boolean", "type: string", 1))];
        Ok(Probe { what: "another type", edits, sign: "type-changed", places: Vec::new() })
    }

    fn column(&self, kind: &Kind, places: Vec<String>) -> Probe {
        Probe { what: "a new column", edits: vec![(kind.file.clone(), with_column(kind))], sign: "ForgeColumn", places }
    }

    fn new_kind(&self, kind: &Kind) -> Probe {
        // In one of Kubernetes' own groups, the server wants this annotation on every kind.
        let source = read(&kind.file);
        let approval = source.lines().find(|line| line.contains("api-approved.kubernetes.io")).unwrap_or("//");
        let declaration = NEW_KIND.replace("type ForgeProbe ", &format!("{approval}\ntype ForgeProbe "));
        let text = format!("{}\n{declaration}", package_of(&kind.file));
        let edits = vec![(kind.file.with_file_name("forgeprobe.go"), text)];
        Probe { what: "a new kind", edits, sign: "forgeprobes", places: Vec::new() }
    }

    fn pointer(&self, kind: &Kind) -> Probe {
        let start = format!("\ntype {} struct {{\n", kind.name);
        let field = format!("{start}\tForgeCount *int32 `json:\"forgeCount,omitempty\"`\n");
        let edits = vec![(kind.file.clone(), with_column(kind).replace(&start, &field))];
        Probe { what: "a new pointer", edits, sign: "in.ForgeCount", places: Vec::new() }
    }

    fn rule(&self, places: Vec<String>) -> Probe {
        let rule = "\n// +kubebuilder:rbac:groups=forge.example.com,resources=forgerules,verbs=deletecollection\n";
        let marked = self.go_files().filter(|(_, text)| text.contains("+kubebuilder:rbac:") && !places.is_empty());
        let edits = marked.map(|(path, _)| (path.with_file_name("forgerule.go"), package_of(path) + rule)).collect();
        Probe { what: "a new RBAC rule", edits, sign: "forgerules", places }
    }

    fn webhook(&self, places: Vec<String>) -> Probe {
        let moved = |line: &str| match line.contains("+kubebuilder:webhook:") {
            true => line.replace("path=/", "path=/forgehook-"),
            false => line.to_owned(),
        };
        let marked = self.go_files().filter(|(_, text)| text.contains("+kubebuilder:webhook:") && !places.is_empty());
        let edits =
            marked.map(|(path, text)| (path.clone(), text.split_inclusive('\n').map(moved).collect())).collect();
        Probe { what: "a changed webhook", edits, sign: "forgehook-", places }
    }

    /// The files with the kind's CRD, but for those that `init` said it does not cover.
    fn copies_of(&self, kind: &Kind, table: &[&str]) -> Vec<String> {
        let rows = table.iter().filter(|row| row.contains("not at all"));
        let uncovered: Vec<&str> = rows.filter_map(|row| row.split([' ', '*']).next()).collect();
        let name = format!("name: {}\n", kind.crd);
        let mut copies = Vec::new();
        for path in self.files.iter().filter(|path| path.extension().is_some_and(|it| it == "yaml" || it == "yml")) {
            let (text, below) = (read(path), path.strip_prefix(&self.root).unwrap_or(path));
            let is_copy = [&name, "openAPIV3Schema:", "served:"].iter().all(|words| text.contains(words));
            if is_copy && !path.is_symlink() && !uncovered.iter().any(|place| below.starts_with(place)) {
                copies.push(below.display().to_string());
            }
        }
        copies
    }
}

fn with_column(kind: &Kind) -> String {
    let start = format!("\ntype {} struct {{\n", kind.name);
    let marker = "\n// +kubebuilder:printcolumn:name=ForgeColumn,type=string,JSONPath=`.metadata.name`";
    read(&kind.file).replace(&start, &format!("{marker}{start}"))
}

fn package_of(file: &Path) -> String {
    format!("{}\n", read(file).lines().find(|line| line.starts_with("package ")).unwrap_or_default())
}
