//! The length of compact JSON, counted without writing it.

use super::data::{Data, go_json_number};

/// Whose JSON is counted.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// What crdforge writes.
    Plain,
    /// What Go's encoding/json writes. It escapes for HTML too: `<`, `>`, `&` and the two Unicode separators take six
    /// bytes each.
    Go,
}

impl Dialect {
    pub fn bytes(self, data: &Data) -> u64 {
        match data {
            Data::Null | Data::Bool(true) => 4,
            Data::Bool(false) => 5,
            Data::Number(number) if self == Dialect::Go => go_json_number(number).len() as u64,
            Data::Number(number) => number.to_string().len() as u64,
            Data::Str(text) => self.string_bytes(text),
            Data::List(items) => punctuation(items.len()) + items.iter().map(|item| self.bytes(item)).sum::<u64>(),
            Data::Map(entries) => {
                let members = entries.iter().map(|(key, value)| self.key_bytes(key) + self.bytes(value));
                punctuation(entries.len()) + members.sum::<u64>()
            }
            Data::Lazy(inner) => self.bytes(&inner.to_data()),
        }
    }

    /// With its colon.
    pub fn key_bytes(self, key: &str) -> u64 {
        self.string_bytes(key) + 1
    }

    fn string_bytes(self, text: &str) -> u64 {
        let is_go = self == Dialect::Go;
        // This runs over every description. Without branches, and in sums that fit a byte, it compiles to vector
        // instructions. A short escape such as `\n` adds one byte, and a long one such as `\u003c` adds five.
        let extra = |&byte: &u8| {
            let is_short = (byte == b'"') | (byte == b'\\') | (matches!(byte, 0x08..=0x0D) & (byte != 0x0B));
            let is_html = (byte == b'<') | (byte == b'>') | (byte == b'&');
            let is_long = ((byte < 0x20) | (is_go & is_html)) & !is_short;
            u8::from(is_short) + 5 * u8::from(is_long)
        };
        let (blocks, rest) = text.as_bytes().as_chunks::<32>();
        let in_blocks: u64 = blocks.iter().map(|block| u64::from(block.iter().map(extra).sum::<u8>())).sum();
        let escapes = in_blocks + u64::from(rest.iter().map(extra).sum::<u8>());
        let separators = if is_go && !text.is_ascii() { text.matches(['\u{2028}', '\u{2029}']).count() } else { 0 };
        // Two quotes go around the text, and each separator grows from three bytes to six.
        (text.len() + 2 + 3 * separators) as u64 + escapes
    }
}

/// The brackets and commas around and between so many members.
pub fn punctuation(members: usize) -> u64 {
    members.max(1) as u64 + 1
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::text::data::ToData;

    #[test]
    fn the_plain_count_is_the_length_of_what_is_written() {
        let text: String = ('\0'..='\u{FF}').chain(['\u{2028}', '\u{1F600}']).collect();
        let value = json!({ &text: [text, "", 0, -1, 1.0, 1e21, 1e-7, true, false, null, [], {}], "a": { "b": [[]] } });
        assert_eq!(Dialect::Plain.bytes(&value.to_data()), value.to_string().len() as u64);
    }
}
