//! Reads a file's declarations. Function bodies and initialisers are skipped, not parsed.

use std::sync::Arc;

use super::lexer::{Lexer, Token};
use super::syntax::{Comments, Expression, FieldSpec, File, Form, Import, Marshaler, Piece, TypeSpec};
use crate::text::diagnostic::Result;
use crate::text::limits;
use crate::text::source::Source;

pub fn scan(source: &Arc<Source>) -> Result<File> {
    let mut scanner = Scanner::new(source, Piece::new(0, source.text.len()))?;
    scanner.declarations()?;
    Ok(scanner.file)
}

/// The string literals that a file gives to constants of the named type.
pub fn string_constants<'a>(file: &'a File, type_name: &str) -> Result<Vec<&'a str>> {
    let mut literals = Vec::new();
    for declaration in file.constants.iter().filter(|piece| file.text(**piece).contains(type_name)) {
        let mut scanner = Scanner::new(&file.source, *declaration)?;
        scanner.specs(Comments::default(), |scanner, _| {
            scanner.lexer.advance()?;
            while scanner.eat(b',')? {
                scanner.lexer.advance()?;
            }
            if !scanner.at_terminator() && scanner.eat_word(type_name)? && scanner.eat(b'=')? {
                while scanner.lexer.token == Token::Literal {
                    let literal = scanner.lexer.advance()?;
                    let more = scanner.eat(b',')?;
                    literals.extend((more || scanner.at_terminator()).then(|| file.text(literal)));
                }
            }
            if scanner.at_terminator() { Ok(()) } else { scanner.skip_statement() }
        })?;
    }
    Ok(literals)
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    file: File,
    depth: usize,
}

impl<'a> Scanner<'a> {
    fn new(source: &'a Arc<Source>, within: Piece) -> Result<Scanner<'a>> {
        let file = File {
            source: Arc::clone(source),
            package: Piece::default(),
            imports: Vec::new(),
            types: Vec::new(),
            marshalers: Vec::new(),
            constants: Vec::new(),
            free_comments: Vec::new(),
            unread_comments: Vec::new(),
        };
        Ok(Scanner { lexer: Lexer::new(source, within)?, file, depth: 0 })
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = if self.lexer.token == Token::End {
            "the end of the file".to_owned()
        } else {
            format!("`{}`", self.lexer.text())
        };
        Err(self.lexer.error_at(self.lexer.piece, &format!("expected {what}, found {found}")))
    }

    fn at(&self, symbol: u8) -> bool {
        self.lexer.token == Token::Symbol(symbol)
    }

    /// At this symbol, with no line break before it.
    fn next_is(&self, symbol: u8) -> bool {
        self.at(symbol) && !self.lexer.on_new_line
    }

    fn eat(&mut self, symbol: u8) -> Result<bool> {
        if self.at(symbol) { self.lexer.advance().map(|_| true) } else { Ok(false) }
    }

    fn eat_word(&mut self, word: &str) -> Result<bool> {
        if self.lexer.text() == word { self.lexer.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.eat(symbol)? { Ok(()) } else { self.expected(&format!("`{}`", symbol as char)) }
    }

    fn name(&mut self) -> Result<Piece> {
        let text = self.lexer.text();
        let reserved = matches!(text, "type" | "func" | "var" | "const" | "import" | "package");
        if self.lexer.token != Token::Word || reserved || text.as_bytes()[0].is_ascii_digit() {
            return self.expected("a name");
        }
        self.lexer.advance()
    }

    fn at_terminator(&self) -> bool {
        self.lexer.on_new_line || matches!(self.lexer.token, Token::End | Token::Symbol(b';' | b')' | b'}'))
    }

    /// With `owns_comment`, a comment on the same line belongs to what just ended.
    fn terminator(&mut self, owns_comment: bool) -> Result<()> {
        if !self.at_terminator() {
            return self.expected("the end of the line");
        }
        self.eat(b';')?;
        if owns_comment && std::mem::take(&mut self.lexer.first_trails) {
            self.lexer.groups.remove(0);
        }
        Ok(())
    }

    /// Takes the two groups that can mark what follows, and leaves the earlier ones.
    fn comments(&mut self) -> Comments {
        let doc = if self.lexer.last_leads { self.lexer.groups.pop() } else { None };
        Comments { doc: doc.unwrap_or_default(), detached: self.lexer.groups.pop().unwrap_or_default() }
    }

    fn declarations(&mut self) -> Result<()> {
        self.file.free_comments.append(&mut self.lexer.groups);
        if !self.eat_word("package")? {
            return self.expected("`package`");
        }
        self.file.package = self.name()?;
        self.terminator(false)?;
        while self.lexer.token != Token::End {
            let comments = self.comments();
            self.file.free_comments.append(&mut self.lexer.groups);
            let keyword = self.lexer.text();
            if !matches!(keyword, "import" | "type" | "const" | "var" | "func") {
                return self.expected("a declaration");
            }
            self.lexer.advance()?;
            let (start, grouped) = (self.lexer.piece.start as usize, self.at(b'('));
            if keyword != "type" || grouped {
                self.file.free_comments.extend(Some(comments.detached).filter(|piece| !piece.is_empty()));
                self.file.unread_comments.extend(Some(comments.doc).filter(|piece| !piece.is_empty()));
            }
            match keyword {
                "import" => self.specs(comments, Self::import)?,
                "type" => self.specs(comments, Self::type_spec)?,
                "func" => self.function()?,
                _ if grouped || self.lexer.token == Token::Word => self.skip_statement()?,
                _ => return self.expected("a name"),
            }
            if keyword == "const" {
                self.file.constants.push(Piece::new(start, self.lexer.previous_end));
            }
            self.terminator(keyword != "func" && !grouped)?;
        }
        self.file.free_comments.append(&mut self.lexer.groups);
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
            self.terminator(true)?;
        }
        Ok(())
    }

    fn import(&mut self, _: Comments) -> Result<()> {
        let alias =
            if self.lexer.token == Token::Word || self.at(b'.') { self.lexer.advance()? } else { Piece::default() };
        if self.lexer.token != Token::Literal {
            return self.expected("an import path");
        }
        let quoted = self.lexer.advance()?;
        self.file.imports.push(Import { alias, path: Piece { start: quoted.start + 1, end: quoted.end - 1 } });
        Ok(())
    }

    fn function(&mut self) -> Result<()> {
        if self.at(b'(') {
            let open = self.lexer.piece.end as usize;
            self.lexer.skip_brackets()?;
            let marshaler = match self.lexer.text() {
                "MarshalJSON" => Some(Marshaler::Json),
                "MarshalText" => Some(Marshaler::Text),
                _ => None,
            };
            let text = &self.file.source.text;
            if let Some(marshaler) =
                marshaler.filter(|_| has_marshaler_signature(&text[self.lexer.piece.end as usize..]))
            {
                let receiver = &text[open..self.lexer.previous_end - 1];
                let is_gap = |found: char| found.is_ascii_whitespace() || "*,()".contains(found);
                let end = receiver.split('[').next().unwrap_or(receiver).trim_end_matches(is_gap);
                let start = end.rfind(is_gap).map_or(0, |at| at + 1);
                self.file.marshalers.push((Piece::new(open + start, open + end.len()), marshaler));
            }
        }
        self.name()?;
        if !self.next_is(b'(') && !self.next_is(b'[') {
            return self.expected("`(`");
        }
        self.skip_statement()
    }

    /// To where Go would insert a semicolon.
    fn skip_statement(&mut self) -> Result<()> {
        loop {
            let may_end = match self.lexer.token {
                Token::End | Token::Symbol(b';' | b')' | b']' | b'}') => return Ok(()),
                Token::Symbol(b'(' | b'[' | b'{') => self.lexer.skip_brackets().map(|()| true)?,
                token => self.lexer.advance().map(|_| !matches!(token, Token::Symbol(_)))?,
            };
            if may_end && self.lexer.on_new_line {
                return Ok(());
            }
        }
    }

    fn type_spec(&mut self, comments: Comments) -> Result<()> {
        let name = self.name()?;
        let generic =
            self.at(b'[') && declares_type_parameters(&self.file.source.text[self.lexer.piece.end as usize..]);
        if generic {
            self.lexer.skip_brackets()?;
        }
        let is_alias = self.eat(b'=')?;
        let mut expression = self.expression()?;
        if generic {
            expression.form = Form::Unsupported("a generic type");
        }
        self.file.types.push(TypeSpec { name, is_alias, comments, expression });
        Ok(())
    }

    fn expression(&mut self) -> Result<Expression> {
        let start = self.lexer.piece;
        self.depth += 1;
        if self.depth > limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded().at(self.file.span(start)));
        }
        let form = self.form()?;
        self.depth -= 1;
        Ok(Expression { piece: Piece::new(start.start as usize, self.lexer.previous_end), form })
    }

    fn boxed(&mut self) -> Result<Box<Expression>> {
        self.expression().map(Box::new)
    }

    fn form(&mut self) -> Result<Form> {
        let opening = self.lexer.text();
        match opening {
            "[" => {
                let open = self.lexer.piece.end as usize;
                self.lexer.skip_brackets()?;
                let has_length = self.file.source.text[open..self.lexer.previous_end].trim() != "]";
                return self.boxed().map(if has_length { Form::Array } else { Form::Slice });
            }
            "*" | "(" | "<" | "chan" | "map" | "struct" | "interface" | "func" => self.lexer.advance()?,
            _ if self.lexer.token == Token::Word => return self.name().and_then(|first| self.named(first)),
            _ => return self.expected("a type"),
        };
        Ok(match opening {
            "*" => Form::Pointer(self.boxed()?),
            "(" => {
                let inner = self.expression()?;
                self.expect(b')')?;
                inner.form
            }
            "map" => {
                self.expect(b'[')?;
                let key = self.boxed()?;
                self.expect(b']')?;
                Form::Map(key, self.boxed()?)
            }
            "struct" => Form::Struct(self.fields()?),
            "interface" if self.at(b'{') => self.lexer.skip_brackets().map(|()| Form::Unsupported("an interface"))?,
            "interface" => return self.expected("`{`"),
            "func" if self.at(b'(') => {
                self.lexer.skip_brackets()?;
                if self.next_is(b'(') {
                    self.lexer.skip_brackets()?;
                } else if !self.at_terminator() && self.lexer.token != Token::Literal && !self.at(b']') {
                    self.expression()?;
                }
                Form::Unsupported("a function")
            }
            "func" => return self.expected("`(`"),
            _ => {
                self.eat(b'-')?;
                self.expression().map(|_| Form::Unsupported("a channel"))?
            }
        })
    }

    /// The rest of a type that starts with the name `first`.
    fn named(&mut self, first: Piece) -> Result<Form> {
        let (qualifier, name) = if self.eat(b'.')? { (first, self.name()?) } else { (Piece::default(), first) };
        if self.next_is(b'[') {
            return self.lexer.skip_brackets().map(|()| Form::Unsupported("a generic type"));
        }
        Ok(Form::Name { qualifier, name })
    }

    fn fields(&mut self) -> Result<Vec<FieldSpec>> {
        self.expect(b'{')?;
        let mut fields = Vec::new();
        while !self.at(b'}') {
            let comments = self.comments();
            self.file.unread_comments.append(&mut self.lexer.groups);
            let (names, expression) = self.field()?;
            let tagged = self.lexer.token == Token::Literal && !self.lexer.on_new_line;
            let tag = if tagged { self.lexer.advance()? } else { Piece::default() };
            fields.push(FieldSpec { names, expression, tag, comments });
            if self.lexer.first_trails {
                self.file.unread_comments.extend(self.lexer.groups.first());
            }
            self.terminator(true)?;
        }
        self.lexer.advance()?;
        Ok(fields)
    }

    fn field(&mut self) -> Result<(Vec<Piece>, Expression)> {
        if self.at(b'*') {
            return Ok((Vec::new(), self.expression()?));
        }
        if self.lexer.token != Token::Word || matches!(self.lexer.text(), "type" | "func") {
            return self.expected("a field or `}`");
        }
        let first = self.name()?;
        let ends = |scanner: &Self| scanner.at_terminator() || scanner.lexer.token == Token::Literal;
        let instantiated = self.at(b'[') && self.lexer.piece.start == first.end && self.brackets_end_field(ends)?;
        let form = if instantiated || ends(self) || self.at(b'.') {
            self.named(first)?
        } else {
            let mut names = vec![first];
            while self.eat(b',')? {
                names.push(self.name()?);
            }
            return Ok((names, self.expression()?));
        };
        Ok((Vec::new(), Expression { piece: Piece::new(first.start as usize, self.lexer.previous_end), form }))
    }

    /// Tells an embedded `Set[T]` from a field `Names[]string` that gofmt has not seen.
    fn brackets_end_field(&self, ends: impl Fn(&Scanner<'a>) -> bool) -> Result<bool> {
        let source = self.lexer.source;
        let mut ahead = Scanner::new(source, Piece::new(self.lexer.piece.start as usize, source.text.len()))?;
        ahead.lexer.skip_brackets()?;
        Ok(ends(&ahead))
    }
}

/// After `[`: `T any]` and `K, V any]` are parameters, while `N]` and `N + 1]` are lengths.
fn declares_type_parameters(text: &str) -> bool {
    let text = text.trim_start();
    let rest = text.trim_start_matches(|found: char| found.is_alphanumeric() || found == '_');
    let starts_with_name = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    starts_with_name && rest.trim_start().starts_with(|next: char| next.is_alphabetic() || "_,~[".contains(next))
}

/// After the name: no parameters, then `([]byte, error)`, perhaps with names.
fn has_marshaler_signature(text: &str) -> bool {
    let signature: String = text.split_inclusive(')').take(2).flat_map(str::split_whitespace).collect();
    signature.starts_with("()(")
        && (signature.contains("[]byte,") || signature.contains("[]uint8,"))
        && signature.trim_end_matches([')', ',']).ends_with("error")
}
