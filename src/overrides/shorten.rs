//! Shortens or drops all the descriptions of a schema.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crd::schema::Schema;
use crate::text::data::Text;

/// How a description ends when no sentence ends within the limit.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// At the limit, as in older releases of controller-gen.
    Cut,
    /// At a word, with `...` that does not count toward the limit.
    Ellipsis,
    /// The overrides' way: like `Ellipsis`, but shortening twice equals shortening once, and no character is split.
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

    /// The schema with its own description shortened, and all those below it.
    pub fn all(&mut self, schema: &Arc<Schema>) -> Arc<Schema> {
        if let Some((_, shortened)) = self.done.get(&Arc::as_ptr(schema)) {
            return Arc::clone(shortened);
        }
        let mut copy = Schema::clone(schema);
        self.own(&mut copy);
        self.below(&mut copy);
        let shortened = Arc::new(copy);
        self.done.insert(Arc::as_ptr(schema), (Arc::clone(schema), Arc::clone(&shortened)));
        if self.ending == Ending::EllipsisOnce {
            // A rule for a package meets the result again at each level above it.
            self.done.insert(Arc::as_ptr(&shortened), (Arc::clone(&shortened), Arc::clone(&shortened)));
        }
        shortened
    }

    pub fn own(&self, schema: &mut Schema) {
        schema.description =
            if self.max == 0 { None } else { schema.description.take().map(|text| self.shorten(text)) };
    }

    pub fn below(&mut self, schema: &mut Schema) {
        for inner in schema.subschemas_mut() {
            *inner = self.all(inner);
        }
    }

    /// As `truncateString` in controller-tools' pkg/crd/desc_visitor.go.
    fn shorten(&self, text: Text) -> Text {
        let like_controller_gen = self.ending != Ending::EllipsisOnce;
        let counted = if like_controller_gen { &text } else { text.strip_suffix("...").unwrap_or(&text) };
        if counted.len() <= self.max {
            return text;
        }
        // The limit may fall within a character. `whole` stops before that one, and `head` splits it.
        let head = &text.as_bytes()[..self.max];
        let whole = head.utf8_chunks().next().map_or("", |chunk| chunk.valid());

        if let Some((start, mark)) = whole.rmatch_indices(ends_sentence).next()
            && start > 0
        {
            // controller-gen keeps one byte of the closing mark, however many it has.
            let end = if like_controller_gen { start + 1 } else { start + mark.len() };
            return as_go_encodes(&head[..end]).into();
        }
        if self.ending == Ending::Cut {
            return as_go_encodes(head).into();
        }
        match whole.rfind(char::is_whitespace) {
            Some(end) if end > 0 => format!("{}...", &whole[..end]).into(),
            _ if like_controller_gen => format!("{}...", as_go_encodes(head)).into(),
            _ => format!("{whole}...").into(),
        }
    }
}

/// controller-gen cuts bytes, and its encoder replaces each byte of a split character.
fn as_go_encodes(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// Unicode's Sentence_Terminal, for the scripts in living use.
fn ends_sentence(character: char) -> bool {
    ".!?։؝؞؟۔।॥၊။።፧፨‼‽⁇⁈⁉。﹒﹖﹗！．？｡".contains(character)
}
