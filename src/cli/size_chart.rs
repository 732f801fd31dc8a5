//! Draws the text report of `crdforge size`.

use anstyle::{AnsiColor, Style};

use crate::server::size::{Helm, Limit, Part, Report, Usage, Weight};
use crate::text::diagnostic::{grouped, printable};

const BAR_WIDTH: u64 = 24;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const STRUCTURE: Style = AnsiColor::Cyan.on_default();
const DESCRIPTIONS: Style = AnsiColor::Blue.on_default();
const OVER: Style = AnsiColor::Red.on_default().bold();

/// `reports` are sorted, the largest first. Details follow for each CRD over a limit, or else for the largest.
pub fn draw(reports: &[Report], helm: &Helm) -> String {
    let mut lines = if reports.len() > 1 { overview(reports) } else { Vec::new() };
    let too_large: Vec<&Report> = reports.iter().filter(|report| report.size.excess() > 0).collect();
    let detailed = if too_large.is_empty() { reports.iter().take(1).collect() } else { too_large };
    detailed.into_iter().for_each(|report| lines.extend(details(report)));
    lines.push(format!("{BOLD}Helm release{BOLD:#}, estimated, of {} bytes", grouped(helm.max)));
    for (bytes, folder) in [(helm.templates_bytes, "templates/"), (helm.crds_bytes, "crds/")] {
        lines.push(format!("  {:>9}  {}  in the chart's {folder}", grouped(bytes), share(bytes, helm.max)));
    }
    lines.join("\n") + "\n"
}

fn overview(reports: &[Report]) -> Vec<String> {
    let largest = reports[0].size.weight.bytes;
    let mut lines = vec![format!("{BOLD}  {:>9}  apply   etcd{BOLD:#}  {}  {BOLD}CRD{BOLD:#}", "bytes", legend())];
    for Report { name, size, .. } in reports {
        let usages = size.usages.iter().filter(|usage| matches!(usage.limit, Limit::Apply | Limit::Etcd));
        let shares: Vec<String> = usages.map(|usage| share(usage.bytes, usage.max)).collect();
        let (bytes, bar) = (grouped(size.weight.bytes), bar(size.weight, largest));
        lines.push(format!("  {bytes:>9}  {}  {bar}  {}", shares.join("  "), printable(name)));
    }
    lines.push(String::new());
    lines
}

fn details(report: &Report) -> Vec<String> {
    let Weight { bytes, description_bytes } = report.size.weight;
    let (name, described) = (printable(&report.name), percent(description_bytes, bytes));
    let mut lines = vec![format!("{BOLD}{name}{BOLD:#}: {} bytes of JSON, {described}% descriptions", grouped(bytes))];
    lines.extend(report.size.usages.iter().map(usage_line));
    for (title, parts) in [("heaviest types", &report.breakdown.types), ("heaviest paths", &report.breakdown.paths)] {
        if !parts.is_empty() {
            lines.push(format!("\n{BOLD}  {:>9}  share  desc.{BOLD:#}  {}  {BOLD}{title}{BOLD:#}", "bytes", legend()));
            lines.extend(parts.iter().map(|part| part_line(part, bytes)));
        }
    }
    if report.size.excess() > 0 {
        let excess = grouped(report.size.excess());
        lines.push(format!("\n  {BOLD}{excess} bytes must go.{BOLD:#} With --fit, you get the overrides for that."));
    }
    lines.push(String::new());
    lines
}

fn usage_line(&Usage { limit, bytes, max }: &Usage) -> String {
    let verdict = if bytes > max { format!(": {OVER}too large{OVER:#}") } else { String::new() };
    format!("  {:>9}  {}  of {} for {}{verdict}", grouped(bytes), share(bytes, max), grouped(max), limit.name())
}

fn part_line(Part { name, uses, weight }: &Part, whole: u64) -> String {
    let uses = if *uses > 1 { format!(" {DIM}×{uses}{DIM:#}") } else { String::new() };
    let (of_whole, described) = (percent(weight.bytes, whole), percent(weight.description_bytes, weight.bytes));
    let (bytes, bar) = (grouped(weight.bytes), bar(*weight, whole));
    format!("  {bytes:>9}  {of_whole:>4}%  {described:>4}%  {bar}  {}{uses}", printable(name))
}

fn legend() -> String {
    format!("{STRUCTURE}█{STRUCTURE:#} schema  {DESCRIPTIONS}░{DESCRIPTIONS:#} descriptions")
}

fn bar(weight: Weight, full: u64) -> String {
    let cells = |bytes: u64| ((bytes * BAR_WIDTH + full / 2) / full.max(1)).min(BAR_WIDTH) as usize;
    let (all, solid) = (cells(weight.bytes), cells(weight.bytes - weight.description_bytes));
    let solid = if all == 0 { "▏".to_owned() } else { "█".repeat(solid) };
    let (light, rest) =
        ("░".repeat(all.saturating_sub(solid.chars().count())), " ".repeat(BAR_WIDTH as usize - all.max(1)));
    format!("{STRUCTURE}{solid}{STRUCTURE:#}{DESCRIPTIONS}{light}{DESCRIPTIONS:#}{rest}")
}

fn percent(part: u64, whole: u64) -> u64 {
    (part * 100 + whole / 2) / whole.max(1)
}

fn share(bytes: u64, max: u64) -> String {
    let style = if bytes > max { OVER } else { Style::new() };
    format!("{style}{:>4}%{style:#}", percent(bytes, max))
}
