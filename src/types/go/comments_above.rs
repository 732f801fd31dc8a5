//! The comments of a type or a field as Kubernetes' code generators find them. They go by lines, where controller-gen goes
//! by syntax, so a comment at the end of the line above counts too.

use super::comment::text_lines;
use super::go_type::StructField;
use super::lexer::{Lexer, Token};
use super::package::Declaration;
use super::syntax::{File, Piece};

/// Each as its lines, markers and all, without their slashes.
#[derive(Default)]
pub struct CommentsAbove {
    /// The comment that ends two lines above `doc`, or above the name if there is no `doc`.
    pub detached: Vec<String>,
    /// The comment that ends on the line above the name.
    pub doc: Vec<String>,
}

impl CommentsAbove {
    fn of(file: &File, name: Piece) -> CommentsAbove {
        let doc = ending_above(file, name, 1);
        let detached = ending_above(file, doc.unwrap_or(name), 2);
        let lines = |group: Option<Piece>| {
            text_lines(file.text(group.unwrap_or_default())).into_iter().map(str::to_owned).collect()
        };
        CommentsAbove { detached: lines(detached), doc: lines(doc) }
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.detached.iter().chain(&self.doc).map(String::as_str)
    }

    /// With those of `other` where it has none.
    pub fn or(self, other: CommentsAbove) -> CommentsAbove {
        let first_given = |own: Vec<String>, other| if own.is_empty() { other } else { own };
        CommentsAbove { detached: first_given(self.detached, other.detached), doc: first_given(self.doc, other.doc) }
    }
}

impl Declaration {
    pub fn comments_above(&self) -> CommentsAbove {
        CommentsAbove::of(&self.file, self.spec().name)
    }
}

impl StructField<'_> {
    pub fn comments_above(&self) -> CommentsAbove {
        CommentsAbove::of(&self.scope.declaration.file, self.name)
    }
}

/// The group of comments that ends so many lines above a place.
fn ending_above(file: &File, place: Piece, lines: usize) -> Option<Piece> {
    let groups = file.comment_groups.get_or_init(|| comment_groups(file));
    let earlier = &groups[..groups.partition_point(|group| group.end <= place.start)];
    let distance =
        |group: &Piece| file.text(Piece { start: group.end, end: place.start }).matches('\n').take(lines + 1).count();
    earlier.iter().rev().take_while(|group| distance(group) <= lines).find(|group| distance(group) == lines).copied()
}

/// The file has been scanned before, so it has no error.
fn comment_groups(file: &File) -> Vec<Piece> {
    let mut groups = Vec::new();
    let Ok(mut lexer) = Lexer::new(&file.source, Piece::new(0, file.source.text.len())) else { return groups };
    loop {
        groups.append(&mut lexer.groups);
        if lexer.token == Token::End || lexer.advance().is_err() {
            return groups;
        }
    }
}
