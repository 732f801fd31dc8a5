//! CEL's types, and the inference of those that an expression leaves open, which follows `isAssignable` in cel-go's
//! checker/types.go.

use std::fmt;
use std::rc::Rc;

use crate::text::limits::{CEL_DEPTH, CEL_WORK};

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    List(Rc<Ty>),
    Map(Rc<Ty>, Rc<Ty>),
    Optional(Rc<Ty>),
    /// The type of `type(x)`.
    Type(Rc<Ty>),
    /// Numbered by its path: two objects with equal schemas are still different types.
    Object(usize),
    Library(LibraryType),
    /// Not yet known; an index into `Inference`.
    Open(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LibraryType {
    Url,
    Quantity,
    Ip,
    Cidr,
    Format,
    Semver,
    Authorizer,
    PathCheck,
    GroupCheck,
    ResourceCheck,
    Decision,
}

impl Ty {
    pub fn list(item: Ty) -> Ty {
        Ty::List(Rc::new(item))
    }

    pub fn map(key: Ty, value: Ty) -> Ty {
        Ty::Map(Rc::new(key), Rc::new(value))
    }

    pub fn optional(value: Ty) -> Ty {
        Ty::Optional(Rc::new(value))
    }

    /// Whether every value has the size 1.
    pub fn is_scalar(&self) -> bool {
        matches!(self, Ty::Bool | Ty::Int | Ty::Uint | Ty::Double | Ty::Duration | Ty::Timestamp)
    }

    /// Whether any part of it is not yet known.
    pub fn is_open(&self) -> bool {
        match self {
            Ty::Open(_) => true,
            Ty::List(inner) | Ty::Optional(inner) | Ty::Type(inner) => inner.is_open(),
            Ty::Map(key, value) => key.is_open() || value.is_open(),
            _ => false,
        }
    }

    fn takes_null(&self) -> bool {
        matches!(self, Ty::Null | Ty::Duration | Ty::Timestamp | Ty::Optional(_) | Ty::Object(_) | Ty::Library(_))
    }

    /// Whether this type says no more than `other` does.
    fn covers(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Dyn | Ty::Open(_), _) | (Ty::Type(_), Ty::Type(_)) => true,
            (Ty::List(ours), Ty::List(theirs)) | (Ty::Optional(ours), Ty::Optional(theirs)) => ours.covers(theirs),
            (Ty::Map(key, value), Ty::Map(their_key, theirs)) => key.covers(their_key) && value.covers(theirs),
            _ => self == other,
        }
    }

    /// Of two types that fit each other, the one that says less.
    pub fn wider<'a>(&'a self, other: &'a Ty) -> &'a Ty {
        if self.covers(other) { self } else { other }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::List(item) => write!(formatter, "list({item})"),
            Ty::Map(key, value) => write!(formatter, "map({key}, {value})"),
            Ty::Optional(value) => write!(formatter, "optional({value})"),
            Ty::Type(of) => write!(formatter, "type({of})"),
            Ty::Object(_) => formatter.write_str("object"),
            Ty::Library(name) => write!(formatter, "{name:?}"),
            Ty::Open(_) => formatter.write_str("dyn"),
            plain => formatter.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Unknowns {
    StayOpen,
    BecomeDyn,
}

#[derive(Default)]
pub struct Inference {
    /// What is known so far of each `Ty::Open`.
    known: Vec<Option<Ty>>,
    /// What the attempt under way has overwritten.
    undo: Vec<(usize, Option<Ty>)>,
    /// The work done so far. It is bounded, because a short expression can double the size of a type again and again.
    work: usize,
}

impl Inference {
    pub fn open(&mut self) -> Ty {
        self.known.push(None);
        Ty::Open(self.known.len() - 1)
    }

    pub fn is_exhausted(&self) -> bool {
        self.work > CEL_WORK.max
    }

    /// Learns from the comparisons that `attempt` makes only if it succeeds.
    pub fn attempt(&mut self, attempt: impl FnOnce(&mut Self) -> bool) -> bool {
        self.undo.clear();
        let succeeded = attempt(self);
        if !succeeded {
            while let Some((slot, before)) = self.undo.pop() {
                self.known[slot] = before;
            }
        }
        succeeded
    }

    pub fn fits(&mut self, given: &Ty, wanted: &Ty) -> bool {
        self.attempt(|inference| inference.compare(given, wanted))
    }

    /// Whether the types fit. It learns as it goes, so it is only for use inside `attempt`.
    pub fn compare(&mut self, given: &Ty, wanted: &Ty) -> bool {
        match (given, wanted) {
            (_, &Ty::Open(slot)) if self.known[slot].is_some() => self.learn(slot, given),
            (_, &Ty::Open(slot)) if self.learn(slot, given) => true,
            (&Ty::Open(slot), _) => self.learn(slot, wanted),
            (Ty::Dyn, _) | (_, Ty::Dyn) | (Ty::Type(_), Ty::Type(_)) => true,
            (Ty::Null, other) | (other, Ty::Null) => other.takes_null(),
            (Ty::List(ours), Ty::List(theirs)) | (Ty::Optional(ours), Ty::Optional(theirs)) => {
                self.compare(ours, theirs)
            }
            (Ty::Map(key, value), Ty::Map(their_key, theirs)) => {
                self.compare(key, their_key) && self.compare(value, theirs)
            }
            _ => given == wanted,
        }
    }

    fn learn(&mut self, slot: usize, ty: &Ty) -> bool {
        let learnt = match self.known[slot].clone() {
            _ if *ty == Ty::Open(slot) => return true,
            Some(known) if known == *ty => return true,
            Some(known) if self.compare(ty, &known) => ty.wider(&known).clone(),
            Some(_) => return false,
            None => ty.clone(),
        };
        // A type cannot contain itself.
        if self.mentions(&learnt, slot) {
            return self.known[slot].is_some();
        }
        self.undo.push((slot, self.known[slot].replace(learnt)));
        true
    }

    fn mentions(&self, ty: &Ty, slot: usize) -> bool {
        match ty {
            &Ty::Open(other) => other == slot || self.known[other].as_ref().is_some_and(|it| self.mentions(it, slot)),
            Ty::List(inner) | Ty::Optional(inner) | Ty::Type(inner) => self.mentions(inner, slot),
            Ty::Map(key, value) => self.mentions(key, slot) || self.mentions(value, slot),
            _ => false,
        }
    }

    /// The type with all that is known so far filled in.
    pub fn current(&mut self, ty: &Ty) -> Ty {
        self.fill(ty, Unknowns::StayOpen, 0)
    }

    /// As `current`, and what is still open becomes `dyn`.
    pub fn settled(&mut self, ty: &Ty) -> Ty {
        self.fill(ty, Unknowns::BecomeDyn, 0)
    }

    fn fill(&mut self, ty: &Ty, unknowns: Unknowns, depth: usize) -> Ty {
        // A type this deep would overflow the stack, so it uses up all the work that is left.
        self.work += if depth > 2 * CEL_DEPTH.max { CEL_WORK.max } else { 1 };
        if self.is_exhausted() {
            return Ty::Dyn;
        }
        let mut fill = |inner: &Rc<Ty>| match **inner {
            Ty::List(_) | Ty::Map(..) | Ty::Optional(_) | Ty::Type(_) | Ty::Open(_) => {
                Rc::new(self.fill(inner, unknowns, depth + 1))
            }
            _ => Rc::clone(inner),
        };
        match ty {
            Ty::List(item) => Ty::List(fill(item)),
            Ty::Map(key, value) => Ty::Map(fill(key), fill(value)),
            Ty::Optional(value) => Ty::Optional(fill(value)),
            Ty::Type(of) => Ty::Type(fill(of)),
            &Ty::Open(slot) => match self.known[slot].clone() {
                Some(known) => self.fill(&known, unknowns, depth + 1),
                None if unknowns == Unknowns::BecomeDyn => Ty::Dyn,
                None => Ty::Open(slot),
            },
            plain => plain.clone(),
        }
    }
}
