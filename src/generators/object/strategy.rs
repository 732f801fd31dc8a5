//! Decides in which way a value of a type is copied.

use rustc_hash::FxHashMap;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::types::compat::{Release, Switch};
use crate::types::go::{GoType, Kind, Method, NamedKey, Program, Receiver, Struct};

#[derive(Clone, Copy, PartialEq)]
pub enum CopyStrategy {
    /// It has a hand-written copy method, and its `DeepCopy` gives a value or a pointer.
    ByHand(Receiver),
    /// It is `*T`, where `T` is such a type.
    PointerToByHand(Receiver),
    /// Assigning it copies it: a boolean, a number, a string, or an array of things like that.
    Assignment,
    /// Assigning it copies it, since it holds nothing but booleans, numbers, strings and such structs.
    FlatStruct,
    /// Its own `DeepCopyInto` copies it, which is taken to be generated too.
    Struct,
    /// A pointer, slice or map: it may be nil, and otherwise needs new memory.
    Reference,
    /// It needs more than an assignment and has no method: an array of such items, or in a project a struct.
    InPlace,
}

pub struct Strategies<'a> {
    program: &'a Program,
    release: Release,
    /// For each named type so far, whether it is flat.
    flat: FxHashMap<NamedKey, bool>,
    /// How many structs and arrays are being looked into.
    depth: usize,
}

impl<'a> Strategies<'a> {
    pub fn new(program: &'a Program, release: Release) -> Strategies<'a> {
        Strategies { program, release, flat: FxHashMap::default(), depth: 0 }
    }

    /// A type as the release sees it: the early ones cannot tell an alias from what it stands for.
    pub fn as_seen(&self, go_type: &GoType) -> GoType {
        if self.release.has(Switch::AliasesAreTypes) { go_type.clone() } else { self.program.unaliased(go_type) }
    }

    /// Whether the release sees an alias here. controller-gen's tests for a kind of type all fail on one.
    pub fn is_alias(&self, go_type: &GoType) -> bool {
        matches!(self.as_seen(go_type).kind, Kind::Named(named) if named.declaration.is_alias())
    }

    pub fn of(&mut self, go_type: &GoType) -> Result<CopyStrategy> {
        let seen = self.as_seen(go_type);
        match (self.result_of_hand_written(&seen), &seen.kind) {
            (Some(result), Kind::Pointer(_)) => return Ok(CopyStrategy::PointerToByHand(result)),
            (Some(result), _) => return Ok(CopyStrategy::ByHand(result)),
            (None, _) => {}
        }
        let what = match &self.program.underlying(go_type).kind {
            _ if is_unsafe_pointer(go_type) => "an unsafe pointer",
            Kind::Basic(_) => return Ok(CopyStrategy::Assignment),
            Kind::Pointer(_) | Kind::Slice(_) | Kind::Map { .. } => return Ok(CopyStrategy::Reference),
            Kind::Struct(_) if self.is_flat(&self.program.unaliased(go_type))? => return Ok(CopyStrategy::FlatStruct),
            Kind::Struct(_) => return Ok(CopyStrategy::Struct),
            Kind::Array { item, .. } => return self.of_array(item),
            Kind::Unresolved(error) => return Err(Diagnostic::clone(error)),
            Kind::Interface(_) => "an interface",
            Kind::Function => "a function",
            Kind::Channel => "a channel",
            Kind::Parameter | Kind::Named(_) => "a type parameter",
        };
        Err(uncopyable(format!("{what} cannot be copied"), go_type))
    }

    fn of_array(&mut self, item: &GoType) -> Result<CopyStrategy> {
        Ok(match self.one_level_down(item, |strategies| strategies.of(item))? {
            CopyStrategy::Assignment | CopyStrategy::FlatStruct => CopyStrategy::Assignment,
            _ => CopyStrategy::InPlace,
        })
    }

    /// What `DeepCopy` gives, if the type has either copy method. One that is missing is taken to be generated.
    /// As `resultWillBePointer` in controller-tools' pkg/deepcopy/traverse.go.
    fn result_of_hand_written(&self, go_type: &GoType) -> Option<Receiver> {
        if let Some(receiver) = self.program.own_method(go_type, Method::DeepCopy) {
            return Some(receiver);
        }
        self.program.own_method(go_type, Method::DeepCopyInto)?;
        let holder = go_type.without_pointers();
        Some(if self.is_alias(holder) { Receiver::Pointer } else { self.generated_receiver(holder) })
    }

    /// The receiver of a type's generated methods.
    pub fn generated_receiver(&self, go_type: &GoType) -> Receiver {
        match self.program.underlying(go_type).kind {
            Kind::Slice(_) | Kind::Map { .. } => Receiver::Value,
            _ => Receiver::Pointer,
        }
    }

    /// As `fineToShallowCopy` in controller-tools' pkg/deepcopy/traverse.go. It overlooks hand-written methods,
    /// and takes no array or alias for flat.
    fn is_flat(&mut self, go_type: &GoType) -> Result<bool> {
        match &self.as_seen(go_type).kind {
            Kind::Basic(_) => Ok(true),
            Kind::Named(named) if !named.declaration.is_alias() => {
                let key = named.key();
                if let Some(known) = self.flat.get(&key) {
                    return Ok(*known);
                }
                let underlying = self.program.underlying(go_type);
                let is_flat = self.one_level_down(go_type, |strategies| strategies.is_flat(&underlying))?;
                self.flat.insert(key, is_flat);
                Ok(is_flat)
            }
            Kind::Struct(structure) => self.has_only_flat_fields(structure),
            Kind::Unresolved(error) => Err(Diagnostic::clone(error)),
            _ => Ok(false),
        }
    }

    fn has_only_flat_fields(&mut self, structure: &Struct) -> Result<bool> {
        // One field that is not flat settles it, so a type that cannot be found is an error only if none does.
        let mut unknown = None;
        for field in structure.fields() {
            let go_type = field.go_type(self.program);
            if let Kind::Unresolved(error) = &go_type.kind {
                unknown.get_or_insert_with(|| Diagnostic::clone(error));
            } else if !self.is_flat(&go_type)? {
                return Ok(false);
            }
        }
        unknown.map_or(Ok(true), Err)
    }

    /// Stops at a struct or an array that contains itself, which Go refuses too.
    fn one_level_down<T>(&mut self, go_type: &GoType, look: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded().at(go_type.span.clone()));
        }
        self.depth += 1;
        let result = look(self);
        self.depth -= 1;
        result
    }

    /// Keys are copied by assignment, so a pointer among them would be shared.
    pub fn check_key(&mut self, key: &GoType) -> Result<()> {
        if self.is_flat(&self.program.unaliased(key))? || matches!(self.of(key)?, CopyStrategy::Assignment) {
            return Ok(());
        }
        Err(uncopyable(format!("a map with keys of the type {} cannot be copied", key.text()), key))
    }
}

/// Its declaration in the standard library is only for show, and looks like any other pointer.
fn is_unsafe_pointer(go_type: &GoType) -> bool {
    matches!(&go_type.kind, Kind::Named(named) if named.declaration.package.import_path == "unsafe")
}

pub fn uncopyable(message: String, go_type: &GoType) -> Diagnostic {
    Diagnostic::of(code::UNCOPYABLE_TYPE, message).at(go_type.span.clone())
}
