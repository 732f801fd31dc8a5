//! What `--help` shows of the global flags. Every command takes them all, so that one set of variables serves a whole
//! Makefile, but its help lists only those that it uses, after its own.

use clap::Command;

use crate::frontends::controller_gen;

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
pub fn tailored(all: Command) -> Command {
    let mut all = all.after_help(controller_gen::help::options());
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

#[cfg(test)]
mod tests {
    use clap::{Arg, CommandFactory};

    /// As `-f, --format FORMAT`, or as `PATH` for an argument without a flag.
    fn spelling(argument: &Arg) -> String {
        let mut words = Vec::new();
        words.extend(argument.get_short().map(|short| format!("-{short},")));
        words.extend(argument.get_long().map(|long| format!("--{long}")));
        if argument.get_action().takes_values() {
            words.extend(argument.get_value_names().unwrap_or_default().iter().map(ToString::to_string));
        }
        words.join(" ").replace('|', " or ")
    }

    fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
        let mut rows = String::new();
        for argument in arguments.filter(|argument| argument.get_id() != "help") {
            let mut parts = Vec::from_iter(argument.get_help().map(ToString::to_string));
            let values: Vec<String> =
                argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
            if argument.get_action().takes_values() && !values.is_empty() {
                parts.push(format!("One of {}", values.join(", ")));
            }
            parts.extend(argument.get_env().map(|variable| format!("Also `{}`", variable.display())));
            rows += &format!("| `{}` | {} |\n", spelling(argument), parts.join(". "));
        }
        if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
    }

    #[test]
    fn the_manual_lists_every_flag() {
        let all = super::tailored(crate::cli::Cli::command());
        let mut page = format!("\n## Global flags\n{}", table(all.get_arguments().filter(|it| it.is_global_set())));
        for command in all.get_subcommands().filter(|command| command.get_name() != "help") {
            page += &format!("\n## {}\n\n{}.\n", command.get_name(), command.get_about().unwrap());
            page += &table(command.get_arguments().filter(|it| !it.is_global_set()));
        }
        page += "\n## As controller-gen\n\n[Compatibility](compatibility.md#command-line) lists the options.\n";
        page += &table(all.get_arguments().filter(|it| !it.is_global_set()));
        crate::text::manual::assert_rest("commands.md", &page);
    }
}
