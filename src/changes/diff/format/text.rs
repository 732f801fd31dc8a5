//! The summary for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::document::Size;
use super::summary::{Tier, summarise, tally};
use crate::changes::diff::change::Change;
use crate::files::unified::inert;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn render(changes: &[Change], sizes: &[Size]) -> String {
    let mut out = String::new();
    for (tier, sections) in summarise(changes) {
        let colour = match tier {
            Tier::Breaking => AnsiColor::Red,
            Tier::Excused => AnsiColor::Yellow,
            Tier::Compatible => AnsiColor::Green,
            Tier::Cosmetic => AnsiColor::Blue,
        };
        let (title, colour) = (colour.on_default().bold(), colour.on_default());
        let _ = writeln!(out, "{title}{}{title:#}", tier.title());
        for section in sections {
            for place in &section.places {
                let _ = writeln!(out, "  {BOLD}{}{BOLD:#}", place.describe(inert));
            }
            for group in &section.groups {
                let (message, rule) = (inert(&group.message()), group.example.rule.id());
                let _ = writeln!(out, "    {colour}{message}{colour:#} {DIM}[{rule}]{DIM:#}");
                group.paths.iter().for_each(|path| out.extend(["      ", &inert(path), "\n"]));
                if group.omitted > 0 {
                    let _ =
                        writeln!(out, "      {DIM}and {} more lines, which --format json lists{DIM:#}", group.omitted);
                }
            }
            out.push('\n');
        }
    }
    if !sizes.is_empty() {
        let names: Vec<String> =
            sizes.iter().map(|size| size.crd.map_or("all that changed".to_owned(), inert)).collect();
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(100);
        let _ = writeln!(out, "{BOLD}Size as JSON{BOLD:#}");
        for (name, size) in names.iter().zip(sizes) {
            let _ = writeln!(out, "  {name:width$}  {}", size.change());
        }
        out.push('\n');
    }
    out + &format!("{BOLD}{}{BOLD:#}\n", tally(changes))
}
