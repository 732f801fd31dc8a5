//! Recognises the methods that generators care about, by name and signature.

use super::Scanner;
use crate::text::diagnostic::Result;
use crate::types::go::lexer::Token;
use crate::types::go::syntax::{Expression, File, Form, InterfaceSpec, Method, MethodSpec, Piece, Receiver};

/// The type of a parameter or result, as far as the known signatures tell types apart.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    /// The type that the method belongs to, or a pointer to it.
    Own(Receiver),
    Bytes,
    Error,
    Other,
}

fn known_method(name: &str) -> Option<Method> {
    match name {
        "MarshalJSON" => Some(Method::MarshalJson),
        "MarshalText" => Some(Method::MarshalText),
        "DeepCopy" => Some(Method::DeepCopy),
        "DeepCopyInto" => Some(Method::DeepCopyInto),
        _ => None,
    }
}

/// The known methods and the embedded types in the `body` of the interface that is named `owner`.
pub fn interface(file: &File, body: Piece, owner: &str) -> Result<InterfaceSpec> {
    let mut scanner = Scanner::new(&file.source, body)?;
    let mut interface = InterfaceSpec::default();
    while scanner.lexer.token != Token::End {
        let mut ahead = scanner.ahead()?;
        ahead.lexer.advance()?;
        if ahead.line_goes_on_with(b'(') {
            let method = known_method(scanner.lexer.text());
            if let Some(method) = method
                && ahead.has_signature_of(method, owner, Receiver::Value)?
            {
                interface.methods.push(method);
            }
            scanner.skip_statement()?;
        } else {
            interface.embedded.push(scanner.expression()?);
        }
        scanner.terminator()?;
    }
    Ok(interface)
}

impl Scanner<'_> {
    /// At a method's name. `receiver` is the bracket that opens its receiver.
    pub(super) fn keep_if_known_method(&mut self, receiver: Piece) {
        let Some(method) = known_method(self.lexer.text()) else { return };
        let source = self.lexer.source;
        let scanner = Scanner::new(source, Piece::new(receiver.start as usize, source.text.len()));
        // A signature that does not parse here, such as a variadic one, is none of the known ones.
        if let Ok(Some(spec)) = scanner.and_then(|mut scanner| scanner.method_spec(method)) {
            self.file.methods.push(spec);
        }
    }

    /// At the receiver. `None` if the method has another signature than its name calls for.
    fn method_spec(&mut self, method: Method) -> Result<Option<MethodSpec>> {
        let Some(written) = self.parameter_types()?.pop() else { return Ok(None) };
        let Some(type_name) = written.type_name().map(|type_name| type_name.name) else { return Ok(None) };
        let receiver = if matches!(written.form, Form::Pointer(_)) { Receiver::Pointer } else { Receiver::Value };
        self.name()?;
        let owner = &self.lexer.source.text[type_name.range()];
        Ok(self.has_signature_of(method, owner, receiver)?.then_some(MethodSpec { method, type_name, receiver }))
    }

    /// At the parameters. The copy methods are held to the same signatures as by `hasDeepCopyMethod` and
    /// `hasDeepCopyIntoMethod` in controller-tools' pkg/deepcopy/traverse.go.
    fn has_signature_of(&mut self, method: Method, owner: &str, receiver: Receiver) -> Result<bool> {
        let parameters = self.parameter_types()?;
        let results = if self.line_goes_on_with(b'(') {
            self.parameter_types()?
        } else if self.at_terminator() || self.at(b'{') {
            Vec::new()
        } else {
            vec![self.expression()?]
        };
        let operands = |types: &[Expression]| Vec::from_iter(types.iter().map(|written| self.operand(written, owner)));
        let parameters = operands(&parameters);
        let results = operands(&results);
        Ok(match method {
            Method::MarshalJson | Method::MarshalText => {
                parameters.is_empty() && results == [Operand::Bytes, Operand::Error]
            }
            Method::DeepCopy => parameters.is_empty() && results == [Operand::Own(receiver)],
            Method::DeepCopyInto => parameters == [Operand::Own(Receiver::Pointer)] && results.is_empty(),
        })
    }

    fn operand(&self, written: &Expression, owner: &str) -> Operand {
        let is = |expression: &Expression, wanted: &str| match &expression.form {
            Form::Name(name) => name.qualifier.is_empty() && self.file.text(name.name) == wanted,
            _ => false,
        };
        match &written.form {
            Form::Slice(item) if is(item, "byte") || is(item, "uint8") => Operand::Bytes,
            Form::Pointer(target) if is(target, owner) => Operand::Own(Receiver::Pointer),
            _ if is(written, owner) => Operand::Own(Receiver::Value),
            _ if is(written, "error") => Operand::Error,
            _ => Operand::Other,
        }
    }

    /// One type for each entry of `(a A, b B)` or `(A, B)`. In `(a, b B)` the name `a` is taken for a
    /// type, which does no harm: no known signature has one type twice.
    pub(super) fn parameter_types(&mut self) -> Result<Vec<Expression>> {
        self.expect(b'(')?;
        let mut types = Vec::new();
        while !self.at(b')') {
            if self.at_parameter_name()? {
                self.lexer.advance()?;
            }
            types.push(self.expression()?);
            if !self.eat(b',')? {
                break;
            }
        }
        self.expect(b')')?;
        Ok(types)
    }

    /// Tells the name in `data []byte` from the types `Set[T]`, `time.Time` and `error`.
    pub(super) fn at_parameter_name(&self) -> Result<bool> {
        if self.lexer.token != Token::Word {
            return Ok(false);
        }
        let mut ahead = self.ahead()?;
        ahead.lexer.advance()?;
        if ahead.at(b'[') {
            ahead.lexer.skip_brackets()?;
        }
        Ok(!matches!(ahead.lexer.token, Token::Symbol(b',' | b')' | b'.')))
    }
}
