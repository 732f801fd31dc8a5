//! A witness as the summaries print it.

use crate::changes::model::witness::Witness;
use crate::files::unified::inert;
use crate::text::data::ToData;
use crate::text::yaml;

/// The most bytes of YAML that a summary prints for one witness. One that is too long or has too many items is large.
const MOST_BYTES: usize = 4_000;

pub const NONE_FOUND: &str = "No witness was found.";
pub const TOO_LARGE: &str = "The witness is too large to print here; --format json has it.";

/// The lines of its one or two YAML documents. `None` if it is too large.
pub fn lines(witness: &Witness) -> Option<Vec<String>> {
    let mut text = String::new();
    yaml::to_yaml(&mut text, witness.resource.to_data(), yaml::Style::V2);
    if let Some(second) = &witness.second {
        text += "---\n";
        yaml::to_yaml(&mut text, second.to_data(), yaml::Style::V2);
    }
    (text.len() <= MOST_BYTES).then(|| text.lines().map(inert).collect())
}
