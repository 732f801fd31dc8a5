//! Reads type declarations, type expressions and the fields of structs.

use super::Scanner;
use crate::text::diagnostic::Result;
use crate::text::limits;
use crate::types::go::lexer::Token;
use crate::types::go::syntax::{Comments, Expression, FieldSpec, Form, Piece, TypeName, TypeSpec};

impl Scanner<'_> {
    pub(super) fn type_spec(&mut self, comments: Comments) -> Result<()> {
        let name = self.name()?;
        let parameters = if self.at_type_parameters()? { self.type_parameters()? } else { Vec::new() };
        let is_alias = self.eat(b'=')?;
        let expression = self.expression()?;
        self.file.types.push(TypeSpec { name, parameters, is_alias, comments, expression });
        Ok(())
    }

    /// `[T any]` and `[K, V any]` declare parameters, while `[N]` and `[N + 1]` are an array's length.
    fn at_type_parameters(&self) -> Result<bool> {
        if !self.at(b'[') {
            return Ok(false);
        }
        let mut ahead = self.lexer.clone();
        ahead.advance()?;
        if ahead.token != Token::Word {
            return Ok(false);
        }
        ahead.advance()?;
        if ahead.token == Token::Symbol(b'*') {
            // Go reads `[P *T]` as a product. A comma makes it a parameter: `[P *T,]`.
            while matches!(ahead.token, Token::Word | Token::Symbol(b'*' | b'.' | b'|')) {
                ahead.advance()?;
            }
            return Ok(ahead.token == Token::Symbol(b','));
        }
        Ok(matches!(ahead.token, Token::Word | Token::Symbol(b',' | b'~' | b'[')))
    }

    /// The names in `[K comparable, A, B any]`. Constraints change no output, so they are skipped.
    fn type_parameters(&mut self) -> Result<Vec<Piece>> {
        self.expect(b'[')?;
        let mut names = Vec::new();
        while !self.eat(b']')? {
            names.push(self.name()?);
            while !self.at(b']') && !self.eat(b',')? {
                match self.lexer.token {
                    Token::End | Token::Symbol(b')' | b'}') => return self.expected("`]`"),
                    Token::Symbol(b'(' | b'[' | b'{') => self.lexer.skip_brackets()?,
                    _ => self.lexer.advance()?,
                };
            }
        }
        Ok(names)
    }

    pub(super) fn expression(&mut self) -> Result<Expression> {
        let start = self.lexer.piece;
        self.depth += 1;
        if self.depth > limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded().at(self.file.span(start)));
        }
        let form = self.form()?;
        self.depth -= 1;
        Ok(self.expression_since(start, form))
    }

    fn expression_since(&self, start: Piece, form: Form) -> Expression {
        Expression { piece: Piece::new(start.start as usize, self.lexer.previous_end), form }
    }

    fn boxed(&mut self) -> Result<Box<Expression>> {
        self.expression().map(Box::new)
    }

    fn form(&mut self) -> Result<Form> {
        if self.at(b'[') {
            self.slice_or_array()
        } else if self.eat(b'*')? {
            Ok(Form::Pointer(self.boxed()?))
        } else if self.eat(b'(')? {
            let inner = self.expression()?;
            self.expect(b')')?;
            Ok(inner.form)
        } else if self.eat_word("map")? {
            self.expect(b'[')?;
            let key = self.boxed()?;
            self.expect(b']')?;
            Ok(Form::Map { key, value: self.boxed()? })
        } else if self.eat_word("struct")? {
            Ok(Form::Struct(self.fields()?.into()))
        } else if self.eat_word("interface")? {
            if self.at(b'{') { Ok(Form::Interface(self.lexer.skip_brackets()?)) } else { self.expected("`{`") }
        } else if self.eat_word("func")? {
            self.skip_signature()?;
            Ok(Form::Function)
        } else if self.eat_word("chan")? || self.eat(b'<')? {
            // In `<-chan T` and `chan<- T`, what follows the first token reads as another channel.
            self.eat(b'-')?;
            self.expression()?;
            Ok(Form::Channel)
        } else if self.lexer.token == Token::Word {
            let first = self.name()?;
            self.type_name(first)
        } else {
            self.expected("a type")
        }
    }

    fn slice_or_array(&mut self) -> Result<Form> {
        let length = self.lexer.skip_brackets()?;
        let item = self.boxed()?;
        Ok(if self.file.text(length).trim().is_empty() { Form::Slice(item) } else { Form::Array { length, item } })
    }

    fn skip_signature(&mut self) -> Result<()> {
        if !self.at(b'(') {
            return self.expected("`(`");
        }
        self.lexer.skip_brackets()?;
        let has_no_result =
            self.at_terminator() || matches!(self.lexer.token, Token::Literal | Token::Symbol(b']' | b','));
        if self.line_goes_on_with(b'(') {
            self.lexer.skip_brackets()?;
        } else if !has_no_result {
            self.expression()?;
        }
        Ok(())
    }

    /// The rest of a type that starts with the name `first`.
    fn type_name(&mut self, first: Piece) -> Result<Form> {
        let mut written = TypeName { qualifier: Piece::default(), name: first, arguments: Vec::new() };
        if self.eat(b'.')? {
            written.qualifier = first;
            written.name = self.name()?;
        }
        if self.line_goes_on_with(b'[') {
            self.lexer.advance()?;
            while !self.at(b']') {
                written.arguments.push(self.expression()?);
                if !self.eat(b',')? {
                    break;
                }
            }
            self.expect(b']')?;
        }
        Ok(Form::Name(written))
    }

    fn fields(&mut self) -> Result<Vec<FieldSpec>> {
        self.expect(b'{')?;
        let mut fields = Vec::new();
        while !self.at(b'}') {
            let comments = self.comments();
            self.file.unread_comments.append(&mut self.lexer.groups);
            fields.push(self.field(comments)?);
            if self.lexer.first_trails {
                self.file.unread_comments.push(self.lexer.groups[0]);
            }
            self.terminator()?;
            self.drop_trailing_comment();
        }
        self.lexer.advance()?;
        Ok(fields)
    }

    fn field(&mut self, comments: Comments) -> Result<FieldSpec> {
        let mut names = Vec::new();
        let expression = if self.at(b'*') {
            self.expression()?
        } else if self.lexer.token != Token::Word || matches!(self.lexer.text(), "type" | "func") {
            return self.expected("a field or `}`");
        } else {
            let first = self.name()?;
            if self.is_embedded_type(first)? {
                let form = self.type_name(first)?;
                self.expression_since(first, form)
            } else {
                names.push(first);
                while self.eat(b',')? {
                    names.push(self.name()?);
                }
                self.expression()?
            }
        };
        let has_tag = self.lexer.token == Token::Literal && !self.lexer.on_new_line;
        let tag = if has_tag { self.lexer.advance()? } else { Piece::default() };
        Ok(FieldSpec { names, expression, tag, comments })
    }

    /// Whether `first`, which has just been read, starts a type and is not the field's name.
    fn is_embedded_type(&self, first: Piece) -> Result<bool> {
        if self.at(b'[') && self.lexer.piece.start == first.end {
            // This is an embedded `Set[T]`, or a field `Names[]string` that gofmt has not seen.
            let mut ahead = self.ahead()?;
            ahead.lexer.skip_brackets()?;
            return Ok(ahead.at_end_of_field_type());
        }
        Ok(self.at_end_of_field_type() || self.at(b'.'))
    }

    fn at_end_of_field_type(&self) -> bool {
        self.at_terminator() || self.lexer.token == Token::Literal
    }
}
