//! `crdforge init`

use std::collections::BTreeSet;
use std::path::Path;

use super::console::Console;
use super::project::Flags;
use super::{findings, write};
use crate::crd::Crd;
use crate::files::manifest::Manifest;
use crate::files::staged::{Content, OutputFile};
use crate::frontends::project::{DEFAULT_OVERRIDES, FILE_NAMES, editor};
use crate::init::{self, KEPT_FILE, coverage::Cover, coverage::Row};
use crate::outputs::kept::crd::{ANY_OTHER, WRITTEN};
use crate::outputs::kept::{self, DifferenceKey, Differences};
use crate::overrides::infer;
use crate::pipeline::Compat;
use crate::text::diagnostic::{Diagnostic, Result, printable};
use crate::text::repository;
use crate::text::source::display_path;

/// How many kept differences of one path are listed, and how many characters of their values.
const MOST_LISTED: usize = 20;
const WIDEST_VALUES: usize = 70;

const EXAMPLES: &str = "\
Examples:
  crdforge init && crdforge check   Adopt all that this repository generates, and see that nothing differs
  crdforge init --infer crds/       Write the overrides that give these hand-pruned CRDs
  crdforge init --schemas           Refresh the schemas for editors after an upgrade";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Replace what init would write, if it exists
    #[arg(long)]
    force: bool,
    /// Write only the JSON Schemas that editors use for crdforge's own files
    #[arg(long)]
    schemas: bool,
    /// Write only a schemapatch-config.yaml: the one that gives these pruned CRDs
    #[arg(long, num_args = 1.., value_name = "PATH", conflicts_with = "schemas")]
    infer: Vec<String>,
    /// The same CRDs before they were pruned [default: the built-in upstream types]
    #[arg(long, num_args = 1.., value_name = "PATH", requires = "infer")]
    from: Vec<String>,
}

pub fn run(args: Args, flags: Flags, console: &mut Console) -> Result<()> {
    let root = Path::new(".");
    repository::confine(root, flags.allowed);
    if args.schemas {
        return write::create(editor::schema_files(root), console);
    }
    let names: &[&str] = if args.infer.is_empty() { &FILE_NAMES } else { &[DEFAULT_OVERRIDES] };
    if let Some(existing) = names.iter().find(|name| Path::new(name).exists())
        && !args.force
    {
        return Err(exists_already(existing));
    }
    if !args.infer.is_empty() {
        return infer_overrides(&args, flags, root, console);
    }
    let release = flags.compat.and_then(Compat::named);
    let Some(proposal) =
        console.collecting(|diagnostics| init::propose(release, flags.kubernetes, flags.allowed, diagnostics))
    else {
        return Ok(());
    };
    if let Some(existing) = proposal.files.iter().map(OutputFile::path).find(|path| path.exists() && !args.force) {
        return Err(exists_already(&display_path(&existing)));
    }
    write::create(proposal.files.into_iter().chain(proposal.records).collect(), console)?;
    console.print(&kept_differences(&proposal.kept, &proposal.harmful));
    console.print(&table(&proposal.coverage));
    if !proposal.allowed.is_empty() {
        let counts = Vec::from_iter(proposal.allowed.iter().map(|(code, count)| format!("{count} {code}")));
        console.status(format!(
            "these findings are allowed for now: {}; to see them, delete their entries under `allow`",
            counts.join(", ")
        ));
    }
    console.status(match proposal.is_current {
        true => "next: commit the new files, and run `crdforge check` in CI",
        false => "next: `crdforge generate` writes the files",
    });
    if !proposal.scripts.is_empty() {
        let scripts = Vec::from_iter(proposal.scripts).join(", ");
        console.status(format!("then run `crdforge generate` in place of controller-gen, in {scripts}"));
    }
    Ok(())
}

fn exists_already(name: &str) -> Diagnostic {
    Diagnostic::error(format!("{name} exists already")).help("pass --force to replace it")
}

/// By path. The harmful ones come first, and so do the paths that have any.
fn kept_differences(all: &Differences, harmful: &BTreeSet<DifferenceKey>) -> String {
    if all.is_empty() {
        return String::new();
    }
    let keys: Vec<&DifferenceKey> = all.keys().collect();
    let is_missing =
        |(_, name, place): &&DifferenceKey| name != ANY_OTHER && [WRITTEN, "shipped"].contains(&place.as_str());
    let harmful: BTreeSet<&DifferenceKey> = harmful.iter().chain(all.keys().filter(is_missing)).collect();
    let mut by_path: Vec<Vec<&DifferenceKey>> = keys.chunk_by(|left, right| left.0 == right.0).map(Vec::from).collect();
    for of_path in &mut by_path {
        of_path.sort_by_key(|key| !harmful.contains(*key));
    }
    by_path.sort_by_key(|of_path| !harmful.contains(of_path[0]));

    let mut text = format!(
        "These files differ from what their source gives, and stay so. If one is merely stale, delete its lines in\n\
         {KEPT_FILE}. A `!` marks where the server prunes or refuses what the source allows.\n"
    );
    for of_path in by_path {
        text += &format!("\n{}\n", printable(&of_path[0].0));
        for key @ (_, subject, place) in of_path.iter().copied().take(MOST_LISTED) {
            let mark = if harmful.contains(key) { '!' } else { ' ' };
            let mut line = printable(&format!("{mark} {subject} {}", kept::line(place, &all[key])));
            if let Some((end, _)) = line.char_indices().nth(subject.len() + place.len() + WIDEST_VALUES) {
                line.replace_range(end.., "...");
            }
            text += &format!("{line}\n");
        }
        if let Some(rest) = of_path.get(MOST_LISTED..).filter(|rest| !rest.is_empty()) {
            let marked = rest.iter().filter(|key| harmful.contains(**key)).count();
            text += &format!("  and {} more, {marked} of them with a `!`\n", rest.len());
        }
    }
    text + "\n"
}

fn table(rows: &[Row]) -> String {
    let Some(width) = rows.iter().map(|row| row.path.chars().count().max("FILES".len())).max() else {
        return String::new();
    };
    let line =
        |path: &str, cover: &str, reason: &str| printable(&format!("{path:width$}  {cover:15}  {reason}")) + "\n";
    let mut text = line("FILES", "CHECKED", "WHY, AND WHAT TO DO");
    for row in rows {
        let cover = match row.cover {
            Cover::FromSource => "from the source",
            Cover::InPart => "in part",
            Cover::NotAtAll => "not at all",
        };
        text += &line(&row.path, cover, &row.reason);
    }
    text
}

fn infer_overrides(args: &Args, flags: Flags, root: &Path, console: &mut Console) -> Result<()> {
    repository::release();
    let pruned = whole_crds(&args.infer, console)?;
    let unpruned = if args.from.is_empty() { None } else { Some(whole_crds(&args.from, console)?) };
    if console.has_errors() {
        return Ok(());
    }
    let inferred = match &unpruned {
        Some(unpruned) => {
            infer::from_crds(&Vec::from_iter(&pruned), &Vec::from_iter(unpruned), flags.kubernetes.newest())
        }
        None => infer::from_catalogue(&Vec::from_iter(&pruned), flags.kubernetes.newest()),
    };
    console.report_all(inferred.warnings);
    if inferred.config.is_empty() {
        console.status("nothing was pruned, so there are no overrides");
    }
    repository::confine(root, flags.allowed);
    let baseline = inferred.kubernetes.map(|version| format!("# For the built-in types of Kubernetes {version}.\n"));
    write::create(
        vec![OutputFile::new(root, DEFAULT_OVERRIDES, baseline.unwrap_or_default() + &inferred.config, Content::Any)],
        console,
    )
}

/// A rule holds only if it does in every CRD, so they are all needed at once.
fn whole_crds(paths: &[String], console: &mut Console) -> Result<Vec<Crd>> {
    Ok(findings::examine(paths, Manifest::parse, console, |crd, _, _| crd.clone())?.results)
}
