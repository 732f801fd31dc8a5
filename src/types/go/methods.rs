//! The method sets of types, as far as the known methods go.

use rustc_hash::FxHashSet;

use super::go_type::{GoType, Interface, Kind, Named};
use super::program::Program;
use super::scan;
use super::syntax::{Method, Receiver};

impl Program {
    /// How a type, or the type that it points to, declares a method. A method that is promoted from an
    /// embedded field of a struct does not count.
    pub fn own_method(&self, go_type: &GoType, method: Method) -> Option<Receiver> {
        self.declared_method(&self.method_holder(go_type)?, method)
    }

    /// Whether a type or a pointer to it has a method, of its own or promoted from an embedded field.
    /// As in Go, the shallowest method counts, and two at one depth cancel out.
    pub fn implements(&self, go_type: &GoType, method: Method) -> bool {
        let mut level = Vec::from_iter(self.method_holder(go_type));
        let mut seen = FxHashSet::default();
        while !level.is_empty() {
            let count = level.iter().filter(|named| self.declared_method(named, method).is_some()).count();
            if count > 0 {
                return count == 1;
            }
            let mut deeper = Vec::new();
            for outer in level {
                // Through pointers, a struct can embed itself.
                if seen.insert(outer.declaration.key()) {
                    deeper.extend(self.embedded_types(outer));
                }
            }
            level = deeper;
        }
        false
    }

    /// The declared type whose methods a value of this type has: `T` for both `T` and `*T`.
    /// A name that cannot be resolved has no methods; it is reported where more is needed of it.
    fn method_holder(&self, go_type: &GoType) -> Option<Named> {
        let mut holder = self.unaliased(go_type);
        if let Kind::Pointer(target) = &holder.kind {
            holder = self.unaliased(target);
        }
        match holder.kind {
            Kind::Named(named) => Some(named),
            _ => None,
        }
    }

    fn declared_method(&self, named: &Named, method: Method) -> Option<Receiver> {
        if let Some(receiver) = named.declaration.package.method(named.declaration.name(), method) {
            return Some(receiver);
        }
        match self.underlying(&self.definition(named)).kind {
            Kind::Interface(Some(interface)) => self.interface_lists(interface, method).then_some(Receiver::Value),
            _ => None,
        }
    }

    /// Whether an interface lists a method, or embeds one that does.
    fn interface_lists(&self, interface: Interface, method: Method) -> bool {
        let mut unread = vec![interface];
        let mut seen = FxHashSet::default();
        while let Some(Interface { scope, body }) = unread.pop() {
            let declaration = &scope.declaration;
            if !seen.insert((declaration.key(), body.start)) {
                continue;
            }
            // A constraint such as `~int | ~string` does not parse, and no value can have it as its type.
            let Ok(listed) = scan::interface(&declaration.file, body, declaration.name()) else { continue };
            if listed.methods.contains(&method) {
                return true;
            }
            for embedded in &listed.embedded {
                if let Kind::Interface(Some(inner)) = self.underlying(&self.type_of(&scope, embedded)).kind {
                    unread.push(inner);
                }
            }
        }
        false
    }

    fn embedded_types(&self, outer: Named) -> Vec<Named> {
        let Kind::Struct(structure) = self.underlying(&outer.into_type()).kind else { return Vec::new() };
        let embedded = structure.fields().filter(|field| field.is_embedded());
        embedded.filter_map(|field| self.method_holder(&field.go_type(self))).collect()
    }
}
