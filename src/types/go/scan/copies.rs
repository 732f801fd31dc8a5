//! Finds the functions that take a type and return it, and the fields that they copy one by one.

use super::Scanner;
use crate::text::diagnostic::Result;
use crate::types::go::lexer::{Lexer, Token};
use crate::types::go::syntax::{Expression, File, Form, Piece, TypeName};

/// `out.Field = in.Field`, or `Field: in.Field` in a literal, where `in` is a parameter of a type that is returned.
pub struct FieldCopy {
    pub function: Piece,
    /// The `corev1` and the `Probe` of that type.
    pub qualifier: Piece,
    pub type_name: Piece,
    /// The field's name after the parameter's.
    pub field: Piece,
}

/// A function whose signature the scanner cannot follow, such as a generic one, is passed over.
pub fn field_copies(file: &File) -> Result<Vec<FieldCopy>> {
    let mut scanner = Scanner::new(&file.source, Piece::new(0, file.source.text.len()))?;
    let mut copies = Vec::new();
    while scanner.lexer.token != Token::End {
        if matches!(scanner.lexer.token, Token::Symbol(b'(' | b'[' | b'{')) {
            scanner.lexer.skip_brackets()?;
            continue;
        }
        let starts_function = scanner.lexer.on_new_line && scanner.lexer.text() == "func";
        scanner.lexer.advance()?;
        if starts_function {
            copies.extend(scanner.ahead()?.copies_in_function(file).unwrap_or_default());
        }
    }
    Ok(copies)
}

impl Scanner<'_> {
    /// After the keyword.
    fn copies_in_function(&mut self, file: &File) -> Result<Vec<FieldCopy>> {
        if self.at(b'(') {
            self.lexer.skip_brackets()?;
        }
        let function = self.name()?;
        let parameters = self.named_parameters()?;
        let results = if self.at(b'(') { self.parameter_types()? } else { vec![self.expression()?] };
        if !self.at(b'{') {
            return Ok(Vec::new());
        }
        let body = self.lexer.skip_brackets()?;

        let spelled = |name: &TypeName| (file.text(name.qualifier), file.text(name.name));
        let mut copies = Vec::new();
        for (parameter, written) in &parameters {
            let Some(name) = written.type_name() else { continue };
            if results.iter().filter_map(Expression::type_name).any(|result| spelled(result) == spelled(name)) {
                let fields = copied_fields(file, body, file.text(*parameter), spelled(name))?;
                let copy = |field| FieldCopy { function, qualifier: name.qualifier, type_name: name.name, field };
                copies.extend(fields.into_iter().map(copy));
            }
        }
        Ok(copies)
    }

    /// Those that have a type right after their name. In `(a, b T)` that is `b` alone.
    fn named_parameters(&mut self) -> Result<Vec<(Piece, Expression)>> {
        self.expect(b'(')?;
        let mut parameters = Vec::new();
        while !self.eat(b')')? {
            let is_variadic = self.lexer.source.text[self.lexer.piece.end as usize..].trim_start().starts_with("...");
            let name = if is_variadic || self.at_parameter_name()? { Some(self.lexer.advance()?) } else { None };
            while self.eat(b'.')? {}
            let written = self.expression()?;
            if let (Some(name), Form::Name(_) | Form::Pointer(_)) = (name, &written.form) {
                parameters.push((name, written));
            }
            self.eat(b',')?;
        }
        Ok(parameters)
    }
}

/// The fields of `parameter` that stand in what is assigned to the field of the same name in a value of its type. That is
/// a literal of the type, or a variable that is made as one.
fn copied_fields(file: &File, body: Piece, parameter: &str, type_name: (&str, &str)) -> Result<Vec<Piece>> {
    let mut lexer = Lexer::new(&file.source, body)?;
    let mut fields = Vec::new();
    // The three tokens before the current one, the nearest last.
    let mut before = [""; 3];
    let mut assigned = None;
    // The variable that the current statement sets, and those that were set to something with the type's name in it.
    let mut variable = None;
    let mut of_the_type = Vec::new();
    // For each brace that is open, whether it starts a literal of the type.
    let mut literals = Vec::new();
    let mut follows_type = false;
    while lexer.token != Token::End {
        let text = lexer.text();
        let ends_statement = lexer.on_new_line && !matches!(before[2], "=" | ":" | "(" | "," | "{");
        if ends_statement || text == ";" {
            (assigned, variable) = (None, None);
        }
        match before {
            [_, name, ":"] if text == "=" => (assigned, variable) = (None, Some(name)),
            [_, _, "="] if text == "=" => assigned = None,
            [holder, ".", field] if text == "=" && of_the_type.contains(&holder) => assigned = Some(field),
            [_, _, name] if text == "=" => variable = Some(name),
            [_, _, "var"] => variable = Some(text),
            [_, "{" | ",", field] if text == ":" && literals.last() == Some(&true) => assigned = Some(field),
            [not_a_dot, name, "."] if not_a_dot != "." && name == parameter && assigned == Some(text) => {
                fields.push(lexer.piece);
                assigned = None;
            }
            _ => {}
        }
        match text {
            "{" => literals.push(follows_type),
            "}" => literals.truncate(literals.len().saturating_sub(1)),
            _ => {}
        }
        let qualifier = if before[2] == "." { before[1] } else { "" };
        follows_type = (qualifier, text) == type_name;
        if follows_type {
            of_the_type.extend(variable.take());
        }
        before = [before[1], before[2], text];
        lexer.advance()?;
    }
    Ok(fields)
}
