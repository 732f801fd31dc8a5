//! The command line. Only this module prints, writes files or decides the exit code.
//!
//! Each command has a file with its arguments and its `run`, and `generators` is controller-gen's grammar. All of them
//! report through the `Console`, which applies the allowances and `--strict`, and remembers the worst that it has printed.
//! That is the exit code, and `write` carries out a plan only while it is 0.

mod check;
mod console;
mod diff;
mod drift;
mod explain;
mod findings;
mod fold;
mod generators;
mod help;
mod init;
mod lint;
mod patch;
mod program_name;
mod progress;
mod project;
mod render;
mod shell;
mod size;
mod size_chart;
mod validate;
mod write;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::crd::KubernetesChoice;
use crate::pipeline::{Commands, Compat};
use crate::text::allowance::Allowance;
use crate::text::diagnostic::Result;
use console::{Console, Verbosity};
use program_name::ProgramName;
use project::Flags;

/// Recursion is bounded by `limits`; this is room for the deepest input that they allow.
const STACK_SIZE: usize = 32 << 20;

/// The two forms share their flags, and nothing else.
const USAGE: &str = "crdforge <COMMAND> [OPTIONS]
       crdforge [OPTIONS] <GENERATOR>... paths=<PACKAGES> [output:<RULE>]...";

#[derive(Parser)]
#[command(name = "crdforge", version, about, override_usage = USAGE)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// The controller-gen release whose output to match, or auto [default: the one that the repository names, or else the newest]
    #[arg(long, global = true, env = "CRDFORGE_COMPAT", value_name = "RELEASE")]
    compat: Option<String>,
    /// The Kubernetes version to answer for, a range such as 1.30-1.37, or all [default: the project's, or else the
    /// three newest]
    #[arg(long, global = true, value_name = "1.NN")]
    kubernetes: Option<String>,
    /// Treat warnings as findings: exit 1 and write nothing
    #[arg(long, global = true)]
    strict: bool,
    /// Print only results, warnings and errors
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Show each of many like warnings whole, all of a long diff, and what `patch` recognised
    #[arg(long, short, global = true)]
    verbose: bool,
    /// Let the warnings with these codes pass in silence
    #[arg(long, global = true, env = "CRDFORGE_ALLOW", value_name = "CODE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Refuse a project that has a command as a source
    #[arg(long, global = true, env = "CRDFORGE_NO_COMMANDS", value_parser = clap::builder::FalseyValueParser::new())]
    no_commands: bool,
    /// Let a project read and write in this folder outside its repository; may be repeated
    #[arg(long, global = true, env = "CRDFORGE_ALLOW_OUTSIDE", value_name = "FOLDER")]
    allow_outside: Vec<std::path::PathBuf>,
    #[command(flatten)]
    generators: generators::Args,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Build every target of crdforge.yaml, write the manifests, and show how the API changed
    #[command(after_help = "Example:\n  crdforge generate --project config/crdforge.yaml")]
    Generate(project::GenerateArgs),
    /// Write nothing; fail if a manifest is out of date or a change is not accepted
    Check(check::Args),
    /// Record the current API in the snapshots
    #[command(after_help = "Example:\n  crdforge generate && crdforge accept")]
    Accept(project::AcceptArgs),
    /// Apply the overrides to existing CRDs, from any generator
    Patch(patch::Args),
    /// Say what changed between two sets of CRDs, and whether it breaks anyone
    Diff(diff::Args),
    /// Say whether the API server would take these CRDs, and these resources whole
    Validate(validate::Args),
    /// Find CRDs that install but misbehave
    Lint(lint::Args),
    /// Measure CRDs against the limits of kubectl, etcd and Helm, and find the overrides that make them fit
    Size(size::Args),
    /// Say why a field is or is not there, or list a type's fields
    Explain(explain::Args),
    /// Write a crdforge.yaml that fits this repository
    Init(init::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(crdforge completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  crdforge man > ~/.local/share/man/man1/crdforge.1")]
    Man,
}

/// For large data that a command is done with: the process ends soon, and freeing it would take longer than that.
fn abandon<T>(data: T) {
    std::mem::forget(data);
}

fn dispatch(cli: Cli, program: &ProgramName, console: &mut Console) -> Result<()> {
    let compat = cli.compat.as_deref().filter(|name| !name.is_empty()).map(Compat::parse).transpose()?;
    let allowed = cli.allow.iter().map(|name| name.trim()).filter(|name| !name.is_empty());
    console.allow(allowed.map(Allowance::of).collect::<Result<_>>()?);
    let commands = if cli.no_commands { Commands::Forbidden } else { Commands::Allowed };
    let kubernetes = cli.kubernetes.as_deref().map(KubernetesChoice::parse).transpose()?.unwrap_or_default();
    let flags = Flags { commands, compat, kubernetes, allowed: &cli.allow_outside };
    if cli.command.is_some() {
        cli.generators.refuse_beside_command()?;
    }
    match cli.command {
        Some(Command::Generate(args)) => project::generate(args, flags, console),
        Some(Command::Check(args)) => check::run(args, flags, console),
        Some(Command::Accept(args)) => project::accept(args, flags, console),
        Some(Command::Patch(args)) => patch::run(args, flags, console),
        Some(Command::Explain(args)) => explain::run(args, flags, console),
        Some(Command::Init(args)) => init::run(args, flags, console),
        Some(Command::Completions { shell }) => shell::completions(shell, Cli::command(), console),
        Some(Command::Man) => shell::man(help::tailored(Cli::command()), console),
        Some(Command::Diff(args)) => diff::run(args, flags, console),
        Some(Command::Validate(args)) => validate::run(args, flags, console),
        Some(Command::Lint(args)) => lint::run(args, flags, console),
        Some(Command::Size(args)) => size::run(args, flags, console),
        None => generators::run(cli.generators, flags, program, console),
    }
}

/// Runs the `crdforge` command with these arguments, the first of which is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let program = ProgramName(arguments.first().cloned().unwrap_or_default().into());
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(mut usage) => {
            if usage.kind() == ErrorKind::DisplayHelp {
                usage = help::tailored(Cli::command()).try_get_matches_from(&arguments).err().unwrap_or(usage);
            }
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    let job = || {
        let verbosity = match (cli.quiet, cli.verbose) {
            (true, _) => Verbosity::Quiet,
            (false, true) => Verbosity::Verbose,
            (false, false) => Verbosity::Normal,
        };
        let mut console = Console::new(cli.strict, verbosity);
        if let Err(error) = dispatch(cli, &program, &mut console) {
            console.report(error);
        }
        console.finish()
    };
    match rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build() {
        Ok(pool) => {
            let code = pool.install(job);
            abandon(pool);
            code
        }
        Err(_) => job(),
    }
}
