//! The project's `gates`, and those that a target turns on.

use regex::Regex;

use super::Project;
use super::format::TagKeys;
use crate::overrides::gates::{Channel, Meaning, Tag};
use crate::text::data::Text;
use crate::text::diagnostic::Result;
use crate::text::yaml::Spanned;

impl Project {
    pub(super) fn channel(&self, on: &[Spanned<String>]) -> Result<Channel> {
        let gates = &self.file.gates;
        let mut channel = Channel { known: gates.names.iter().map(Text::from).collect(), ..Channel::default() };
        for gate in on {
            if gate.starts_with('!') {
                return Err(self
                    .error(gate, "a target lists only the gates that are on")
                    .help("remove it; the others are off"));
            }
            channel.check_name(gate, Some(gate.span(&self.source)))?;
            channel.on.push(gate.as_str().into());
        }
        for keys in gates.tags.iter() {
            if let Some(gate) = &keys.gate {
                channel.check_name(gate, Some(gate.span(&self.source)))?;
            }
            channel.tags.push(self.tag(keys)?);
        }
        Ok(channel)
    }

    fn tag(&self, keys: &TagKeys) -> Result<Tag> {
        let pattern = Regex::new(&keys.pattern).map_err(|error| {
            let reason = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
            self.error(&keys.pattern, &format!("this is no regular expression: {reason}"))
                .help("put \\ before a sign such as ( or [")
        })?;
        let meaning = match (&keys.marker, &keys.replace) {
            (Some(_), Some(_)) => {
                return Err(self
                    .error(&keys.pattern, "a tag has `marker` or `replace`, not both")
                    .help("make it two tags"));
            }
            (Some(marker), None) => Meaning::Marker(marker.clone()),
            (None, None) if keys.gate.is_some() => Meaning::Field,
            (None, text) => Meaning::Text(text.clone().unwrap_or_default()),
        };
        let gate = keys.gate.as_ref().map(|gate| gate.as_str().into());
        Ok(Tag { pattern, gate, meaning, span: keys.pattern.span(&self.source) })
    }
}
