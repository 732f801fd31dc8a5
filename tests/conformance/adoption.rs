//! Adopts real operators with `init`, changes their Go source, and sees that `check` and `generate` follow.
//!
//! Each row works on a scratch copy of its checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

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
}

/// Returns how many rows missed.
pub fn run(table: &str, checkouts: &Path, only: &[String]) -> Result<usize> {
    let mut tried = 0;
    let mut misses = 0;
    for line in table.lines().skip(1) {
        let [name, repository, commit, _, generators, files] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("this row does not have six columns: {line}"));
        };
        if !only.is_empty() && !only.iter().any(|wanted| wanted == name) {
            continue;
        }
        tried += 1;
        let folder = checkout(checkouts, name, repository, commit);
        match folder.and_then(|folder| adopt(&folder, generators, files == "stale")) {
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

fn adopt(checkout: &Path, generators: &str, is_stale: bool) -> Result<Vec<String>> {
    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let repository = Repository::copy(checkout, scratch.path()).map_err(|error| error.to_string())?;
    let table = repository.expect(&["init"], 0)?.printed;
    repository.expect(&["check"], i32::from(is_stale))?;
    repository.expect(&["generate"], 0)?;
    repository.expect(&["accept"], 0)?;
    repository.expect(&["check"], 0)?;

    let kind = repository.kind()?;
    let is_covered = |sign: &str| table.lines().any(|row| row.contains(sign) && !row.contains("not at all"));
    let mut remarks = Vec::new();
    let mut probes = vec![repository.column(&kind), repository.new_kind(&kind)];
    for generator in generators.split(',').filter(|generator| *generator != "crd") {
        let probe = match generator {
            "rbac" => repository.rule(),
            "webhook" => repository.webhook(),
            _ => repository.pointer(&kind),
        };
        // A command may name a generator that has no markers to read, or none in force.
        let is_in_use = generator == "object" || is_covered(&format!(":{generator} markers")) || is_covered("unedited");
        if probe.edits.is_empty() || !is_in_use {
            remarks.push(format!("{generator} writes nothing"));
        } else {
            probes.push(probe);
        }
    }
    for probe in &probes {
        for (path, text) in &probe.edits {
            std::fs::write(path, text).map_err(|error| error.to_string())?;
        }
        if !repository.expect(&["check"], 1)?.printed.contains(probe.sign) {
            return Err(format!("`check` does not show {}", probe.what));
        }
        repository.expect(&["generate"], 0)?;
        repository.expect(&["accept", "--allow-breaking"], 0)?;
        repository.expect(&["check"], 0)?;
        if probe.what == "a new column" {
            remarks.push(repository.copies_that_follow(&kind, probe.sign, &table)?);
        }
    }
    remarks.push(format!("sees {}", probes.iter().map(|probe| probe.what).collect::<Vec<_>>().join(", ")));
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

    fn expect(&self, arguments: &[&str], code: i32) -> Result<Ran> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crdforge"));
        let output = command.args(arguments).current_dir(&self.root).env("NO_COLOR", "1").output();
        let output = output.map_err(|error| error.to_string())?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let printed = format!("{}{stderr}", String::from_utf8_lossy(&output.stdout));
        let ran = Ran { code: output.status.code().unwrap_or(-1), printed };
        if ran.code == code {
            return Ok(ran);
        }
        let reason = stderr.lines().find(|line| line.starts_with("error")).unwrap_or_default();
        Err(format!("`{}` exits {}, not {code}: {reason}", arguments.join(" "), ran.code))
    }

    fn go_files(&self) -> impl Iterator<Item = (&PathBuf, String)> {
        let is_source =
            |path: &&PathBuf| path.to_string_lossy().ends_with(".go") && !path.to_string_lossy().ends_with("_test.go");
        self.files.iter().filter(is_source).map(|path| (path, read(path)))
    }

    /// The first CRD of the snapshots whose Go type can be told.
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
            let declares = |(_, text): &(&PathBuf, String)| {
                let first_field = text.split_once(&start).and_then(|(_, body)| body.lines().next());
                first_field.is_some_and(|field| field.contains(".TypeMeta"))
            };
            if let [(file, _)] = &self.go_files().filter(declares).collect::<Vec<_>>()[..] {
                return Ok(Kind { crd, name, file: file.to_path_buf() });
            }
        }
        Err("no kind has just one Go type".to_owned())
    }

    fn column(&self, kind: &Kind) -> Probe {
        Probe { what: "a new column", edits: vec![(kind.file.clone(), with_column(kind))], sign: "ForgeColumn" }
    }

    fn new_kind(&self, kind: &Kind) -> Probe {
        // In one of Kubernetes' own groups, the server wants this annotation on every kind.
        let source = read(&kind.file);
        let approval = source.lines().find(|line| line.contains("api-approved.kubernetes.io")).unwrap_or("//");
        let declaration = NEW_KIND.replace("type ForgeProbe ", &format!("{approval}\ntype ForgeProbe "));
        let text = format!("{}\n{declaration}", package_of(&kind.file));
        let edits = vec![(kind.file.with_file_name("forgeprobe.go"), text)];
        Probe { what: "a new kind", edits, sign: "forgeprobes" }
    }

    fn pointer(&self, kind: &Kind) -> Probe {
        let start = format!("\ntype {} struct {{\n", kind.name);
        let field = format!("{start}\tForgeCount *int32 `json:\"forgeCount,omitempty\"`\n");
        let edits = vec![(kind.file.clone(), with_column(kind).replace(&start, &field))];
        Probe { what: "a new pointer", edits, sign: "in.ForgeCount" }
    }

    fn rule(&self) -> Probe {
        let rule = "\n// +kubebuilder:rbac:groups=forge.example.com,resources=forgerules,verbs=get\n";
        let marked = self.go_files().filter(|(_, text)| text.contains("+kubebuilder:rbac:"));
        let edits = marked.map(|(path, _)| (path.with_file_name("forgerule.go"), package_of(path) + rule)).collect();
        Probe { what: "a new RBAC rule", edits, sign: "forgerules" }
    }

    fn webhook(&self) -> Probe {
        let moved = |line: &str| match line.contains("+kubebuilder:webhook:") {
            true => line.replace("path=/", "path=/forgehook-"),
            false => line.to_owned(),
        };
        let marked = self.go_files().filter(|(_, text)| text.contains("+kubebuilder:webhook:"));
        let edits =
            marked.map(|(path, text)| (path.clone(), text.split_inclusive('\n').map(moved).collect())).collect();
        Probe { what: "a changed webhook", edits, sign: "forgehook-" }
    }

    /// Each file with the kind's CRD must have the sign, unless `init` said that it does not cover that file.
    fn copies_that_follow(&self, kind: &Kind, sign: &str, table: &str) -> Result<String> {
        let uncovered: Vec<&str> =
            table.lines().filter(|row| row.contains("not at all")).filter_map(|row| row.split(' ').next()).collect();
        let (mut following, mut named) = (0, 0);
        for path in self.files.iter().filter(|path| path.extension().is_some_and(|extension| extension == "yaml")) {
            let text = read(path);
            if !text.contains(&format!("name: {}\n", kind.crd))
                || !text.contains("openAPIV3Schema:")
                || !text.contains("served:")
            {
                continue;
            }
            if text.contains(sign) {
                following += 1;
            } else if uncovered.iter().any(|place| path.starts_with(self.root.join(place))) {
                named += 1;
            } else {
                return Err(format!("{} did not follow", path.strip_prefix(&self.root).unwrap_or(path).display()));
            }
        }
        Ok(format!("{following} files follow, and {named} are named as not covered"))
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
