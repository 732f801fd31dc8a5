//! The summary as workflow commands: one annotation for each rule and message, at the first place it has.

use super::summary::{Descriptions, Tier, summarise};
use crate::changes::model::change::Change;
use crate::text::diagnostic::{Level, github_annotation};

pub fn render(changes: &[Change]) -> String {
    let mut out = String::new();
    for part in summarise(changes, Descriptions::Hidden) {
        let level = match part.tier {
            Tier::Breaking => Level::Finding,
            Tier::Excused | Tier::Caution => Level::Warning,
            Tier::Compatible | Tier::Cosmetic => Level::Note,
        };
        for section in &part.sections {
            let places: Vec<String> = section.places.iter().map(|place| place.describe(str::to_owned)).collect();
            for group in &section.groups {
                let mut lines = vec![group.message(), format!("in {}", places.join("; "))];
                lines.extend(group.paths.iter().cloned());
                if group.omitted > 0 {
                    lines.push(format!("and {} more lines", group.omitted));
                }
                if let Some(impact) = part.impact {
                    lines.push(format!("impact: {}", impact.title()));
                }
                let title = format!("{} ({})", part.tier.title(), group.example.rule.id());
                out += &github_annotation(level, group.example.span.as_ref(), &title, &lines.join("\n"));
            }
        }
    }
    out
}
