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
        // This runs over every description. In sums that fit a byte, it compiles to vector instructions.
        let (blocks, rest) = text.as_bytes().as_chunks::<16>();
        let in_block = |block: &[u8; 16]| block.iter().map(|byte| added_by_escape(*byte, is_go)).sum::<u8>();
        let mut escapes: u64 = blocks.iter().map(|block| u64::from(in_block(block))).sum();
        // Small letters, which are most of a key, are never escaped.
        for byte in rest.iter().filter(|byte| **byte < b'a') {
            escapes += u64::from(added_by_escape(*byte, is_go));
        }
        let separators = if is_go && !text.is_ascii() { text.matches(['\u{2028}', '\u{2029}']).count() } else { 0 };
        // Two quotes go around the text, and each separator grows from three bytes to six.
        (text.len() + 2 + 3 * separators) as u64 + escapes
    }
}

/// A short escape such as `\n` adds one byte, and a long one such as `\u003c` adds five. This has no branches.
fn added_by_escape(byte: u8, is_go: bool) -> u8 {
    let is_short = (byte == b'"') | (byte == b'\\') | (matches!(byte, 0x08..=0x0D) & (byte != 0x0B));
    let is_html = (byte == b'<') | (byte == b'>') | (byte == b'&');
    let is_long = ((byte < 0x20) | (is_go & is_html)) & !is_short;
    u8::from(is_short) + 5 * u8::from(is_long)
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
