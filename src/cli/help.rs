//! What `--help` shows of the global flags. Every command takes them all, so that one set of variables serves a whole
//! Makefile, but its help lists only those that it uses, after its own.

use clap::Command;

const HEADING: &str = "Global options";
const OF_REPORTS: [&str; 4] = ["strict", "quiet", "verbose", "allow"];

/// `flag` is the name of a field of `Cli`.
fn uses(command: &str, flag: &str) -> bool {
    match command {
        "completions" | "man" => false,
        "explain" => !OF_REPORTS.contains(&flag),
        "patch" | "diff" | "validate" => flag == "kubernetes" || OF_REPORTS.contains(&flag),
        "init" => flag != "no_commands",
        _ => true,
    }
}

/// It builds every command, which a run that only parses its arguments need not wait for.
pub fn tailored(mut all: Command) -> Command {
    all.build();
    all.mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        command.mut_args(|flag| {
            if !flag.is_global_set() {
                return flag;
            }
            let is_used = uses(&name, flag.get_id().as_str());
            flag.help_heading(HEADING).hide(!is_used)
        })
    })
}
