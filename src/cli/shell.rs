//! `crdforge completions SHELL` and `crdforge man`.

use clap::Command;
use clap_complete::Shell;

use super::console::Console;
use crate::text::diagnostic::Result;

pub fn completions(shell: Shell, mut command: Command, console: &mut Console) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "crdforge", &mut script);
    console.print(&String::from_utf8_lossy(&script));
    Ok(())
}

/// One page for the whole tool: the top level, then a section for each command.
pub fn man(command: Command, console: &mut Console) -> Result<()> {
    let mut page = Vec::new();
    let _ = clap_mangen::Man::new(command.clone()).render(&mut page);
    let mut page = String::from_utf8_lossy(&page).into_owned();
    for subcommand in command.get_subcommands() {
        let name = subcommand.get_name();
        let help = subcommand.clone().bin_name(format!("crdforge {name}")).render_long_help().to_string();
        let lines: String =
            help.lines().map(|line| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-"))).collect();
        page += &format!(".SH \"CRDFORGE {}\"\n.nf\n{lines}.fi\n", name.to_uppercase());
    }
    console.print(&page);
    Ok(())
}
