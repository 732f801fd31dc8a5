//! A text as YAML's tokens, for the questions that are about its spelling and not about its data.

use std::ops::Range;

use granit_parser::{ScalarStyle, Scanner, StrInput, TokenType};

use super::respell::{Respelled, parser_options};
use super::style::line_start;

pub struct Token {
    pub kind: TokenKind,
    /// Empty for what is only implied, such as the start of a block map.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    Plain,
    Quoted,
    /// The lines of a literal or folded block, without its header.
    BlockScalar,
    /// An anchor or an alias.
    Name,
    /// The start of a block map or list.
    Indent,
    Dedent,
    OpeningBracket,
    ClosingBracket,
    Dash,
    /// The start of a key, which has no text unless it is written with `?`.
    Key,
    Colon,
    DocumentStart,
    DocumentEnd,
    StreamEnd,
    Other,
}

/// Empty if the text is not YAML.
pub fn tokens(text: &str) -> Vec<Token> {
    scan(&Respelled::unchanged(text)).or_else(|| scan(&Respelled::of(text)?)).unwrap_or_default()
}

fn scan(respelled: &Respelled) -> Option<Vec<Token>> {
    let text = &respelled.text;
    let mut tokens = Vec::new();
    let mut previous_end = 0;
    for token in Scanner::with_options(StrInput::new(text), parser_options()) {
        let token = token.ok()?;
        let kind = kind_of(token.token_type());
        let mut range = token.span().byte_range()?;
        // The scanner gives these two no text, and puts a dash after the blanks and the comment that follow it.
        if kind == TokenKind::Dash {
            let from = line_start(text, range.start).max(previous_end);
            range.start = from + text.get(from..range.start)?.find('-')?;
        }
        if matches!(kind, TokenKind::Dash | TokenKind::Colon) {
            range.end = range.start + 1;
        }
        if !range.is_empty() && kind != TokenKind::BlockScalar {
            previous_end = range.end;
        }
        tokens.push(Token { kind, range: respelled.original_range(range) });
    }
    Some(tokens)
}

fn kind_of(token: &TokenType) -> TokenKind {
    match token {
        TokenType::Scalar { style: ScalarStyle::Plain { .. }, .. } => TokenKind::Plain,
        TokenType::Scalar { style: ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }, .. } => {
            TokenKind::BlockScalar
        }
        TokenType::Scalar { .. } => TokenKind::Quoted,
        TokenType::Anchor { .. } | TokenType::Alias { .. } => TokenKind::Name,
        TokenType::BlockMappingStart { .. } | TokenType::BlockSequenceStart { .. } => TokenKind::Indent,
        TokenType::BlockEnd { .. } => TokenKind::Dedent,
        TokenType::FlowMappingStart { .. } | TokenType::FlowSequenceStart { .. } => TokenKind::OpeningBracket,
        TokenType::FlowMappingEnd { .. } | TokenType::FlowSequenceEnd { .. } => TokenKind::ClosingBracket,
        TokenType::BlockEntry { .. } => TokenKind::Dash,
        TokenType::Key { .. } => TokenKind::Key,
        TokenType::Value { .. } => TokenKind::Colon,
        TokenType::DocumentStart { .. } => TokenKind::DocumentStart,
        TokenType::DocumentEnd { .. } => TokenKind::DocumentEnd,
        TokenType::StreamEnd { .. } => TokenKind::StreamEnd,
        _ => TokenKind::Other,
    }
}

impl Token {
    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, TokenKind::Plain | TokenKind::Quoted | TokenKind::BlockScalar)
    }
}

/// Every comment in order, from its `#` to the end of its line.
pub fn comments(text: &str) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    let mut from = 0;
    // Outside scalars and names, a `#` can only start a comment.
    let may_hold_hash =
        |token: &Token| token.is_scalar() || matches!(token.kind, TokenKind::Name | TokenKind::StreamEnd);
    for token in tokens(text).into_iter().filter(may_hold_hash) {
        while let Some(distance) = text.get(from..token.range.start).and_then(|between| between.find('#')) {
            let start = from + distance;
            from = text[start..].find(['\n', '\r']).map_or(text.len(), |length| start + length);
            comments.push(start..from);
        }
        from = from.max(token.range.end);
    }
    comments
}
