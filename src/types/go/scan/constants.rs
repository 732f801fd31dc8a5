//! Reads the constants of one type, for `+k8s:enum`, the API reference and lint.

use super::Scanner;
use crate::text::diagnostic::Result;
use crate::types::go::lexer::Token;
use crate::types::go::syntax::{Comments, File, Piece};

pub struct Constant<'a> {
    /// With its quotes.
    pub literal: &'a str,
    pub place: Piece,
    /// It is written `A = Type("a")`, which controller-gen passes over.
    pub is_converted: bool,
    /// The comment above it in a group of constants.
    pub doc: &'a str,
}

/// The literals that a file gives to constants of the named type.
pub fn constants_of<'a>(file: &'a File, type_name: &str) -> Result<Vec<Constant<'a>>> {
    let mut constants = Vec::new();
    for declaration in &file.constants {
        if file.text(*declaration).contains(type_name) {
            let mut scanner = Scanner::new(&file.source, *declaration)?;
            scanner.specs(Comments::default(), |scanner, comments| {
                let mut literals = Vec::new();
                let is_converted = scanner.constant(type_name, &mut literals)?;
                for place in literals {
                    constants.push(Constant {
                        literal: file.text(place),
                        place,
                        is_converted,
                        doc: file.text(comments.doc),
                    });
                }
                Ok(())
            })?;
        }
    }
    Ok(constants)
}

impl Scanner<'_> {
    /// Takes the literals of `A, B Type = "a", "b"` or of `A = Type("a")`, and passes over any other constant. Returns whether
    /// it was the second form.
    fn constant(&mut self, type_name: &str, literals: &mut Vec<Piece>) -> Result<bool> {
        self.lexer.advance()?;
        while self.eat(b',')? {
            self.lexer.advance()?;
        }
        let is_converted = self.eat(b'=')?;
        if !self.at_terminator() && self.eat_word(type_name)? {
            if is_converted && self.eat(b'(')? {
                let first = (self.lexer.token == Token::Literal).then(|| self.lexer.advance()).transpose()?;
                let is_whole = self.eat(b')')?;
                if !is_whole {
                    self.skip_statement()?;
                    self.eat(b')')?;
                }
                if is_whole && self.at_terminator() {
                    literals.extend(first);
                }
            } else if !is_converted && self.eat(b'=')? {
                while self.lexer.token == Token::Literal {
                    let literal = self.lexer.advance()?;
                    // A literal that starts a longer expression, such as `"a" + suffix`, is not the value.
                    if self.eat(b',')? || self.at_terminator() {
                        literals.push(literal);
                    }
                }
            }
        }
        if !self.at_terminator() {
            self.skip_statement()?;
        }
        Ok(is_converted)
    }
}
