//! The summary for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::document::Size;
use super::summary::{Descriptions, Group, Tier, summarise, tally};
use super::{Witnesses, new_fields, witness};
use crate::changes::model::change::Change;
use crate::changes::model::wording::quote_reason;
use crate::files::unified::inert;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// The widest that the column of CRD names gets.
const NAME_WIDTH: usize = 100;

pub fn render(changes: &[Change], witnesses: Witnesses, sizes: &[Size]) -> String {
    let mut out = String::new();
    for part in summarise(changes.iter().filter(|change| !new_fields::tell_all_of(change)), Descriptions::Hidden) {
        let colour = match part.tier {
            Tier::Breaking => AnsiColor::Red,
            Tier::Excused | Tier::Caution => AnsiColor::Yellow,
            Tier::Compatible => AnsiColor::Green,
            Tier::Cosmetic => AnsiColor::Blue,
        };
        let title = colour.on_default().bold();
        let _ = writeln!(out, "{title}{}{title:#}", part.title());
        for section in &part.sections {
            for place in &section.places {
                let _ = writeln!(out, "  {BOLD}{}{BOLD:#}", place.describe(inert));
            }
            for group in &section.groups {
                write_group(&mut out, group, colour.on_default());
                if witnesses == Witnesses::Shown && (part.impact.is_some() || group.witness.is_some()) {
                    write_witness(&mut out, group);
                }
            }
            out.push('\n');
        }
    }
    write_new_fields(&mut out, changes);
    if !sizes.is_empty() {
        write_sizes(&mut out, sizes);
    }
    out + &format!("{BOLD}{}{BOLD:#}\n", tally(changes))
}

fn write_group(out: &mut String, group: &Group, colour: Style) {
    let _ =
        writeln!(out, "    {colour}{}{colour:#} {DIM}[{}]{DIM:#}", inert(&group.message()), group.example.rule.id());
    for path in &group.paths {
        let _ = writeln!(out, "      {}", inert(path));
    }
    if group.omitted > 0 {
        let _ = writeln!(out, "      {DIM}and {} more lines, which --format json lists{DIM:#}", group.omitted);
    }
}

fn write_witness(out: &mut String, group: &Group) {
    let Some(witness) = group.witness else {
        let _ = writeln!(out, "      {DIM}{}{DIM:#}", witness::NONE_FOUND);
        return;
    };
    let _ = writeln!(out, "      {DIM}{}: {}{DIM:#}", witness.instruction(), inert(&quote_reason(&witness.detail)));
    for line in witness::lines(witness).unwrap_or_else(|| vec![witness::TOO_LARGE.to_owned()]) {
        let _ = writeln!(out, "        {line}");
    }
}

fn write_new_fields(out: &mut String, changes: &[Change]) {
    let by_type = new_fields::by_type(changes);
    if by_type.is_empty() {
        return;
    }
    let _ = writeln!(out, "{BOLD}{}{BOLD:#}", new_fields::TITLE);
    for (type_name, rows) in by_type {
        let _ = writeln!(out, "  {BOLD}{}{BOLD:#}", inert(type_name));
        for row in rows {
            let _ = writeln!(out, "    {}: {}", inert(&row.verdict()), inert(&row.advice()));
            let _ = writeln!(out, "      {DIM}{}{DIM:#}", inert(&row.place()));
        }
    }
    out.push('\n');
}

fn write_sizes(out: &mut String, sizes: &[Size]) {
    let names: Vec<String> = sizes.iter().map(|size| size.crd.map_or("all that changed".to_owned(), inert)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).min(NAME_WIDTH);
    let _ = writeln!(out, "{BOLD}Size as JSON{BOLD:#}");
    for (name, size) in names.iter().zip(sizes) {
        let _ = writeln!(out, "  {name:width$}  {}", size.change());
    }
    out.push('\n');
}
