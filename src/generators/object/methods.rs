//! The methods of one type: `DeepCopyInto`, `DeepCopy` and `DeepCopyObject`.

use super::markers::Request;
use super::statements::Writer;
use super::strategy::uncopyable;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::types::go::{GoType, Kind, Method, Named, Receiver, is_exported};

const RUNTIME: &str = "k8s.io/apimachinery/pkg/runtime";

/// The type that methods are being written for.
struct Subject<'a> {
    name: &'a str,
    go_type: GoType,
    receiver: Receiver,
}

impl Writer<'_> {
    /// The methods that a type lacks, each after a blank line. What stands in their way is reported.
    pub fn methods(&mut self, request: &Request) -> String {
        if let Err(mut error) = self.write_methods(request) {
            let declaration = &request.declaration;
            if error.code == Some(code::UNCOPYABLE_TYPE) && error.help.is_none() {
                let name = declaration.name();
                error = error.help(format!(
                    "write the DeepCopyInto method of {name} by hand, or mark {name} +kubebuilder:object:generate=false"
                ));
            }
            self.diagnostics.report(error.or_at(declaration.span()));
        }
        self.code.take()
    }

    /// As `GenerateMethodsFor` in controller-tools' pkg/deepcopy/traverse.go.
    fn write_methods(&mut self, request: &Request) -> Result<()> {
        let name = request.declaration.name();
        if !is_exported(name) {
            return Ok(());
        }
        let go_type = self.strategies.as_seen(&Named::of(request.declaration.clone()).into_type());
        if !self.takes_methods(&go_type)? {
            return Ok(());
        }
        let written_copy = self.program.own_method(&go_type, Method::DeepCopy);
        let written_into = self.program.own_method(&go_type, Method::DeepCopyInto);
        let parameters: Vec<&str> = request.declaration.parameters().collect();
        let is_generic = !parameters.is_empty();
        let with_parameters = format!("{name}[{}]", parameters.join(", "));
        let name = if is_generic && !self.keeps_traps { &with_parameters } else { name };
        let subject = Subject { name, receiver: self.strategies.generated_receiver(&go_type), go_type };

        if written_into.is_none() {
            self.deep_copy_into(&subject, written_copy)?;
        }
        if written_copy.is_none() {
            self.deep_copy(&subject);
            if request.is_root {
                self.deep_copy_object(&subject);
            }
        }
        if is_generic && self.keeps_traps && (written_into.is_none() || written_copy.is_none()) {
            self.will_not_compile(
                &format!("its methods leave out the type parameters of {name}"),
                request.declaration.span(),
                "write its copy methods by hand, and mark it +kubebuilder:object:generate=false",
            );
        }
        Ok(())
    }

    /// As `shouldBeCopied` in controller-tools' pkg/deepcopy/traverse.go.
    fn takes_methods(&self, go_type: &GoType) -> Result<bool> {
        if !matches!(&go_type.kind, Kind::Named(named) if !named.declaration.is_alias()) {
            return Ok(false);
        }
        let has = |method| self.program.own_method(go_type, method).is_some();
        match self.program.underlying(go_type).kind {
            // Assignment copies it. If it has one of the two methods all the same, its users call the other too.
            Kind::Basic(_) => Ok(has(Method::DeepCopy) || has(Method::DeepCopyInto)),
            // Go allows no methods on a named pointer.
            Kind::Pointer(_) => Ok(false),
            Kind::Interface(_) => Err(uncopyable("an interface cannot be given copy methods".to_owned(), go_type)
                .help("mark it +kubebuilder:object:generate=false")),
            Kind::Unresolved(error) => Err(Diagnostic::clone(&error)),
            _ => Ok(true),
        }
    }

    fn deep_copy_into(&mut self, subject: &Subject, written_copy: Option<Receiver>) -> Result<()> {
        let name = subject.name;
        self.start_method(subject, "DeepCopyInto", "writing into out. in must be non-nil", &format!("(out *{name})"));
        // The statements expect `in` to be a pointer, and only an inner block can declare it anew.
        if subject.receiver == Receiver::Value {
            self.code.open("{");
            self.code.line("in := &in");
        }
        match written_copy {
            Some(Receiver::Pointer) => {
                self.code.line("clone := in.DeepCopy()");
                self.code.line("*out = *clone");
            }
            Some(Receiver::Value) => self.code.line("*out = in.DeepCopy()"),
            None => self.fill(&subject.go_type, Some(name))?,
        }
        if subject.receiver == Receiver::Value {
            self.code.close();
        }
        self.code.close();
        Ok(())
    }

    fn deep_copy(&mut self, subject: &Subject) {
        let name = subject.name;
        self.start_method(
            subject,
            "DeepCopy",
            &format!("creating a new {name}"),
            &format!("() {}", subject.as_receiver()),
        );
        self.code.block("if in == nil {", "return nil");
        self.code.line(&format!("out := new({name})"));
        self.code.line("in.DeepCopyInto(out)");
        self.code.line(if subject.receiver == Receiver::Pointer { "return out" } else { "return *out" });
        self.code.close();
    }

    fn deep_copy_object(&mut self, subject: &Subject) {
        let object = self.imports.qualified(RUNTIME, "runtime", "Object");
        self.start_method(subject, "DeepCopyObject", "creating a new runtime.Object", &format!("() {object}"));
        if subject.receiver == Receiver::Pointer {
            // A nil pointer within an interface would not compare equal to nil.
            self.code.block("if c := in.DeepCopy(); c != nil {", "return c");
            self.code.line("return nil");
        } else {
            self.code.line("return in.DeepCopy()");
        }
        self.code.close();
    }

    fn start_method(&mut self, subject: &Subject, method: &str, effect: &str, signature: &str) {
        self.code.line("");
        self.code.line(&format!("// {method} is an autogenerated deepcopy function, copying the receiver, {effect}."));
        self.code.open(&format!("func (in {}) {method}{signature} {{", subject.as_receiver()));
    }
}

impl Subject<'_> {
    fn as_receiver(&self) -> String {
        match self.receiver {
            Receiver::Value => self.name.to_owned(),
            Receiver::Pointer => format!("*{}", self.name),
        }
    }
}
