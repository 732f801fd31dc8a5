//! Shortens or drops all the descriptions of a schema.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crd::schema::Schema;
use crate::text::data::Text;

/// How a description ends when no sentence ends within the limit.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Cut,
    /// At a word, with `...` that does not count toward the limit.
    Ellipsis,
    /// The same, but a text that already ends so is left as it is.
    EllipsisOnce,
}

pub struct Shortener {
    max: usize,
    ending: Ending,
    /// By address; each original is kept so that its address is not reused.
    done: FxHashMap<*const Schema, (Arc<Schema>, Arc<Schema>)>,
}

impl Shortener {
    pub fn new(max: usize, ending: Ending) -> Shortener {
        Shortener { max, ending, done: FxHashMap::default() }
    }

    pub fn all(&mut self, schema: &Arc<Schema>) -> Arc<Schema> {
        if let Some((_, shortened)) = self.done.get(&Arc::as_ptr(schema)) {
            return Arc::clone(shortened);
        }
        let mut copy = Schema::clone(schema);
        self.own(&mut copy);
        self.below(&mut copy);
        let shortened = Arc::new(copy);
        self.done.insert(Arc::as_ptr(schema), (Arc::clone(schema), Arc::clone(&shortened)));
        shortened
    }

    pub fn own(&self, schema: &mut Schema) {
        schema.description = schema.description.take().filter(|_| self.max > 0).map(|text| self.shorten(text));
    }

    pub fn below(&mut self, schema: &mut Schema) {
        schema.subschemas_mut().for_each(|inner| *inner = self.all(inner));
    }

    fn shorten(&self, text: Text) -> Text {
        let kept = text.strip_suffix("...").filter(|_| self.ending == Ending::EllipsisOnce).unwrap_or(&text);
        if kept.len() <= self.max {
            return text;
        }
        let head = &text.as_bytes()[..self.max];
        let whole = head.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        // Only controller-gen's own option has to split characters as it does.
        let is_own = self.ending == Ending::EllipsisOnce;
        let head = if is_own { whole.as_bytes() } else { head };
        if let Some((end, mark)) = whole.rmatch_indices(ends_sentence).next().filter(|(end, _)| *end > 0) {
            return as_go_encodes(&head[..end + if is_own { mark.len() } else { 1 }]).into();
        }
        match whole.rfind(char::is_whitespace).filter(|end| *end > 0) {
            _ if self.ending == Ending::Cut => as_go_encodes(head).into(),
            Some(end) => format!("{}...", &whole[..end]).into(),
            None => format!("{}...", as_go_encodes(head)).into(),
        }
    }
}

/// controller-gen cuts bytes, and its encoder replaces each byte of a split character.
fn as_go_encodes(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), "\u{FFFD}".repeat(chunk.invalid().len()))).collect()
}

/// Unicode's Sentence_Terminal, for the scripts in living use.
fn ends_sentence(character: char) -> bool {
    ".!?։؝؞؟۔।॥၊။።፧፨‼‽⁇⁈⁉。﹒﹖﹗！．？｡".contains(character)
}
