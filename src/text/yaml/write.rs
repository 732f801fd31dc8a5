//! Lays data out as block YAML or as JSON.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Number;

use super::order;
use super::scalar::{self, pad};
use super::style::Style;
use crate::text::data::{Data, ToData, go_json_number};

/// A value of fewer bytes is quicker to write again than to remember.
const WORTH_COPYING: usize = 512;

/// Appends one document, without a `---` line.
pub fn to_yaml(out: &mut String, data: Data, style: Style) {
    Writer::new(out, style).in_line(data.open(), 0, 2);
    out.push('\n');
}

/// Appends one entry of a map whose keys stand in column `indent`. `out` ends where the key is to start.
pub fn push_entry<'data>(out: &mut String, key: &'data str, value: Data<'data>, indent: usize, style: Style) {
    Writer::new(out, style).entry(key, value, indent);
    out.push('\n');
}

/// JSON without a final line feed; on one line if `indent` is empty.
pub fn to_json(data: &Data, indent: &str) -> String {
    let mut bytes = Vec::new();
    let written = if indent.is_empty() {
        serde_json::to_writer(&mut bytes, data)
    } else {
        let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
        data.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))
    };
    written.expect("every key is a string, and a buffer takes any bytes");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// Every method starts where the cursor stands and leaves it at the end of its last line.
pub struct Writer<'a, 'data> {
    out: &'a mut String,
    style: Style,
    /// Text that ends in a line break is quoted, not written as a block.
    pub quotes_line_ends: bool,
    /// Where in `out` each large block stands, by its address and the column of its key. Schemas share subtrees, so
    /// most of a CRD that embeds PodSpec is a copy of some earlier part.
    blocks: FxHashMap<(*const (dyn ToData + 'data), usize), Range<usize>>,
}

impl<'a, 'data> Writer<'a, 'data> {
    pub fn new(out: &'a mut String, style: Style) -> Self {
        Writer { out, style, quotes_line_ends: false, blocks: FxHashMap::default() }
    }

    pub fn new_line(&mut self, indent: usize) {
        self.out.push('\n');
        pad(self.out, indent);
    }

    /// A key and its value, in a map whose keys stand in column `indent`.
    pub fn entry(&mut self, key: &'data str, value: Data<'data>, indent: usize) {
        if scalar::is_complex_key(key) {
            self.after_indicator("? ", Data::Str(key), indent);
            self.new_line(indent);
            return self.after_indicator(": ", value, indent);
        }
        scalar::write_key(self.out, key, self.style);
        self.after_key(value, indent);
    }

    /// The colon and the value of an entry.
    pub fn after_key(&mut self, value: Data<'data>, indent: usize) {
        self.out.push(':');
        let Data::Lazy(source) = value else { return self.after_colon(value, indent) };
        let key = (std::ptr::from_ref(source), indent);
        if let Some(block) = self.blocks.get(&key) {
            return self.out.extend_from_within(block.clone());
        }
        let start = self.out.len();
        self.after_colon(source.to_data(), indent);
        // How a value on its key's line is folded depends on the length of that key.
        let written = &self.out[start..];
        if written.len() >= WORTH_COPYING && written.starts_with('\n') {
            self.blocks.insert(key, start..self.out.len());
        }
    }

    /// `value` is open.
    fn after_colon(&mut self, value: Data<'data>, indent: usize) {
        let inner = match &value {
            Data::List(items) if !items.is_empty() && !self.style.indent_lists => indent,
            _ => indent + self.style.step,
        };
        match &value {
            Data::Map(entries) if !entries.is_empty() => self.new_line(inner),
            Data::List(items) if !items.is_empty() => self.new_line(inner),
            _ => self.out.push(' '),
        }
        self.in_line(value, inner, self.style.step);
    }

    /// A value after `- `, `? ` or `: `, which it shares a line with even if it is a map or a list.
    pub fn after_indicator(&mut self, indicator: &str, value: Data<'data>, indent: usize) {
        self.out.push_str(indicator);
        self.in_line(value.open(), indent + 2, 2);
    }

    /// A value that starts on this line. Its further lines start at `indent`, which is `step` right of its parent.
    pub fn in_line(&mut self, data: Data<'data>, indent: usize, step: usize) {
        match data {
            Data::Null => self.out.push_str("null"),
            Data::Bool(value) => self.out.push_str(if value { "true" } else { "false" }),
            Data::Number(number) if self.style.is_go_yaml_v2 => self.out.push_str(&go_yaml_v2_number(&number)),
            Data::Number(number) => self.out.push_str(&go_json_number(&number)),
            // Unindented, the lines of a block could pass for the next document.
            Data::Str(text) if indent == 0 => scalar::write_escaped(self.out, text),
            Data::Str(text) if self.quotes_line_ends && text.ends_with('\n') => scalar::write_escaped(self.out, text),
            Data::Str(text) => scalar::write_value(self.out, text, indent, step, self.style),
            Data::List(items) if items.is_empty() => self.out.push_str("[]"),
            Data::Map(entries) if entries.is_empty() => self.out.push_str("{}"),
            Data::List(items) => {
                for (index, item) in items.into_iter().enumerate() {
                    if index > 0 {
                        self.new_line(indent);
                    }
                    self.after_indicator("- ", item, indent);
                }
            }
            Data::Map(mut entries) => {
                if self.style.is_go_yaml_v2 {
                    order::sort(&mut entries);
                }
                for (index, (key, value)) in entries.into_iter().enumerate() {
                    if index > 0 {
                        self.new_line(indent);
                    }
                    self.entry(key, value, indent);
                }
            }
            Data::Lazy(inner) => self.in_line(inner.to_data(), indent, step),
        }
    }
}

/// go-yaml v2 prints floats with Go's `%g`.
fn go_yaml_v2_number(number: &Number) -> String {
    let float = match number.as_f64() {
        Some(float) if number.is_f64() => float,
        _ => return number.to_string(),
    };
    let scientific = format!("{float:e}");
    match scientific.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => float.to_string(),
    }
}
