//! Reads the constants of one type, for `+k8s:enum` and the API reference.

use super::Scanner;
use crate::text::diagnostic::Result;
use crate::types::go::lexer::Token;
use crate::types::go::syntax::{Comments, File, Piece};

pub struct StringConstant<'a> {
    /// With its quotes.
    pub literal: &'a str,
    /// The comment above it in a group of constants.
    pub doc: &'a str,
}

/// The string literals that a file gives to constants of the named type.
pub fn string_constants<'a>(file: &'a File, type_name: &str) -> Result<Vec<StringConstant<'a>>> {
    let mut constants = Vec::new();
    for declaration in &file.constants {
        if file.text(*declaration).contains(type_name) {
            let mut scanner = Scanner::new(&file.source, *declaration)?;
            scanner.specs(Comments::default(), |scanner, comments| {
                let mut literals = Vec::new();
                scanner.constant(type_name, &mut literals)?;
                for literal in literals {
                    constants.push(StringConstant { literal: file.text(literal), doc: file.text(comments.doc) });
                }
                Ok(())
            })?;
        }
    }
    Ok(constants)
}

impl Scanner<'_> {
    /// Takes the literals of `A, B Type = "a", "b"`, and passes over any other constant.
    fn constant(&mut self, type_name: &str, literals: &mut Vec<Piece>) -> Result<()> {
        self.lexer.advance()?;
        while self.eat(b',')? {
            self.lexer.advance()?;
        }
        if !self.at_terminator() && self.eat_word(type_name)? && self.eat(b'=')? {
            while self.lexer.token == Token::Literal {
                let literal = self.lexer.advance()?;
                // A literal that starts a longer expression, such as `"a" + suffix`, is not the value.
                if self.eat(b',')? || self.at_terminator() {
                    literals.push(literal);
                }
            }
        }
        if self.at_terminator() { Ok(()) } else { self.skip_statement() }
    }
}
