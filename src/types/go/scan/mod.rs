//! Reads a file's declarations. Function bodies and initialisers are skipped, not parsed.

mod constants;
mod copies;
mod methods;
mod types;

use std::sync::{Arc, OnceLock};

pub use constants::constants_of;
pub use copies::{FieldCopy, field_copies};
pub use methods::interface;

use super::lexer::{Lexer, Token};
use super::syntax::{Comments, File, Import, Piece};
use crate::text::diagnostic::Result;
use crate::text::source::Source;

pub fn scan(source: &Arc<Source>) -> Result<File> {
    let mut scanner = Scanner::new(source, Piece::new(0, source.text.len()))?;
    scanner.declarations()?;
    Ok(scanner.file)
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    file: File,
    /// How many type expressions are open.
    depth: usize,
}

impl<'a> Scanner<'a> {
    fn new(source: &'a Arc<Source>, within: Piece) -> Result<Scanner<'a>> {
        let file = File {
            source: Arc::clone(source),
            package: Piece::default(),
            imports: Vec::new(),
            types: Vec::new(),
            methods: Vec::new(),
            constants: Vec::new(),
            free_comments: Vec::new(),
            unread_comments: Vec::new(),
            comment_groups: OnceLock::new(),
        };
        Ok(Scanner { lexer: Lexer::new(source, within)?, file, depth: 0 })
    }

    /// A second scanner at the current token, to look ahead with.
    fn ahead(&self) -> Result<Scanner<'a>> {
        let source = self.lexer.source;
        Scanner::new(source, Piece::new(self.lexer.piece.start as usize, source.text.len()))
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.lexer.token {
            Token::End => "the end of the file".to_owned(),
            _ => format!("`{}`", self.lexer.text()),
        };
        Err(self.lexer.error_at(self.lexer.piece, &format!("expected {what}, found {found}")))
    }

    fn at(&self, symbol: u8) -> bool {
        self.lexer.token == Token::Symbol(symbol)
    }

    /// At this symbol, with no line break before it.
    fn line_goes_on_with(&self, symbol: u8) -> bool {
        self.at(symbol) && !self.lexer.on_new_line
    }

    fn eat(&mut self, symbol: u8) -> Result<bool> {
        let is_there = self.at(symbol);
        if is_there {
            self.lexer.advance()?;
        }
        Ok(is_there)
    }

    fn eat_word(&mut self, word: &str) -> Result<bool> {
        let is_there = self.lexer.text() == word;
        if is_there {
            self.lexer.advance()?;
        }
        Ok(is_there)
    }

    fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.eat(symbol)? { Ok(()) } else { self.expected(&format!("`{}`", symbol as char)) }
    }

    fn name(&mut self) -> Result<Piece> {
        let text = self.lexer.text();
        // These keywords start a declaration, so meeting one here means that the last one was cut short.
        let is_reserved = matches!(text, "type" | "func" | "var" | "const" | "import" | "package");
        if self.lexer.token != Token::Word || is_reserved || text.as_bytes()[0].is_ascii_digit() {
            return self.expected("a name");
        }
        self.lexer.advance()
    }

    fn at_terminator(&self) -> bool {
        self.lexer.on_new_line || matches!(self.lexer.token, Token::End | Token::Symbol(b';' | b')' | b'}'))
    }

    fn terminator(&mut self) -> Result<()> {
        if !self.at_terminator() {
            return self.expected("the end of the line");
        }
        self.eat(b';')?;
        Ok(())
    }

    /// A comment on the last line of a spec or field belongs to it, so it cannot mark the next one.
    fn drop_trailing_comment(&mut self) {
        if self.lexer.first_trails {
            self.lexer.first_trails = false;
            self.lexer.groups.remove(0);
        }
    }

    /// Takes the two groups that can mark what follows, and leaves the earlier ones.
    fn comments(&mut self) -> Comments {
        let doc = if self.lexer.last_leads { self.lexer.groups.pop() } else { None };
        let detached = self.lexer.groups.pop();
        Comments { doc: doc.unwrap_or_default(), detached: detached.unwrap_or_default() }
    }

    /// Sorts the comments as `markerSubVisitor.Visit` in controller-tools' pkg/markers/collect.go does.
    fn declarations(&mut self) -> Result<()> {
        self.file.free_comments.append(&mut self.lexer.groups);
        if !self.eat_word("package")? {
            return self.expected("`package`");
        }
        self.file.package = self.name()?;
        self.terminator()?;
        while self.lexer.token != Token::End {
            let comments = self.comments();
            self.file.free_comments.append(&mut self.lexer.groups);
            self.declaration(comments)?;
        }
        self.file.free_comments.append(&mut self.lexer.groups);
        Ok(())
    }

    fn declaration(&mut self, comments: Comments) -> Result<()> {
        let keyword = self.lexer.text();
        if !matches!(keyword, "import" | "type" | "const" | "var" | "func") {
            return self.expected("a declaration");
        }
        self.lexer.advance()?;
        let start = self.lexer.piece.start as usize;
        let is_group = self.at(b'(');

        // Only a lone type takes the markers above its keyword.
        if keyword != "type" || is_group {
            if !comments.detached.is_empty() {
                self.file.free_comments.push(comments.detached);
            }
            if !comments.doc.is_empty() {
                self.file.unread_comments.push(comments.doc);
            }
        }

        match keyword {
            "import" => self.specs(comments, |scanner, _| scanner.import())?,
            "type" => self.specs(comments, Self::type_spec)?,
            "func" => self.function()?,
            _ if is_group || self.lexer.token == Token::Word => self.skip_statement()?,
            _ => return self.expected("a name"),
        }
        if keyword == "const" {
            self.file.constants.push(Piece::new(start, self.lexer.previous_end));
        }
        self.terminator()?;
        if keyword != "func" && !is_group {
            self.drop_trailing_comment();
        }
        Ok(())
    }

    /// One spec, or a group of them in parentheses.
    fn specs(&mut self, comments: Comments, mut spec: impl FnMut(&mut Self, Comments) -> Result<()>) -> Result<()> {
        if !self.eat(b'(')? {
            return spec(self, comments);
        }
        while !self.eat(b')')? {
            if self.lexer.token == Token::End {
                return self.expected("`)`");
            }
            let comments = self.comments();
            spec(self, comments)?;
            self.terminator()?;
            self.drop_trailing_comment();
        }
        Ok(())
    }

    fn import(&mut self) -> Result<()> {
        let has_alias = self.lexer.token == Token::Word || self.at(b'.');
        let alias = if has_alias { self.lexer.advance()? } else { Piece::default() };
        if self.lexer.token != Token::Literal {
            return self.expected("an import path");
        }
        let quoted = self.lexer.advance()?;
        self.file.imports.push(Import { alias, path: Piece { start: quoted.start + 1, end: quoted.end - 1 } });
        Ok(())
    }

    fn function(&mut self) -> Result<()> {
        if self.at(b'(') {
            let start = self.lexer.piece;
            self.lexer.skip_brackets()?;
            self.keep_if_known_method(start);
        }
        self.name()?;
        if !self.line_goes_on_with(b'(') && !self.line_goes_on_with(b'[') {
            return self.expected("`(`");
        }
        self.skip_statement()
    }

    /// To where Go would insert a semicolon: at a line break after a word, a literal or a closing bracket.
    fn skip_statement(&mut self) -> Result<()> {
        loop {
            match self.lexer.token {
                Token::End | Token::Symbol(b';' | b')' | b']' | b'}') => return Ok(()),
                Token::Symbol(b'(' | b'[' | b'{') => self.lexer.skip_brackets()?,
                Token::Word | Token::Literal => self.lexer.advance()?,
                Token::Symbol(_) => {
                    // After an operator, the statement goes on even on the next line.
                    self.lexer.advance()?;
                    continue;
                }
            };
            if self.lexer.on_new_line {
                return Ok(());
            }
        }
    }
}
