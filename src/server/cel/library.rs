//! The functions and operators that the API server allows in a new rule: their types and their prices.

use std::rc::Rc;

use super::types::{Inference, LibraryType, Ty};
use Pattern::{A, B, Bool, Bytes, Double, Duration, Dyn, Int, Library, List, Map, Optional, Str, Timestamp, Uint};

/// A type in a signature. `A` and `B` stand for any type, the same one throughout.
#[derive(Clone, Copy)]
pub enum Pattern {
    A,
    B,
    Dyn,
    Bool,
    Int,
    Uint,
    Double,
    Str,
    Bytes,
    Duration,
    Timestamp,
    List(&'static Pattern),
    Map(&'static Pattern, &'static Pattern),
    Optional(&'static Pattern),
    TypeOfA,
    Library(LibraryType),
}

/// Which of the formulas in `price.rs` the server applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Price {
    Flat(u64),
    /// Reads one argument, by its position, this many times.
    Scan(usize, u8),
    /// Reads the first argument and gives something no longer.
    Copy,
    Encode,
    Decode,
    Quote,
    Equality,
    Comparison,
    Choice,
    Concatenation,
    ListConcatenation,
    Index,
    Membership,
    Substring,
    Match,
    Find,
    EachItem,
    /// Compares each item of one list with each of another, this many times.
    Pairs(u8),
    Replace,
    Split,
    Join,
    /// A fixed part, and the parsing of the second argument.
    Containment(u64),
    Validation,
    Selector,
    Dyn,
}

pub struct Overload {
    pub is_method: bool,
    pub params: &'static [Pattern],
    pub result: Pattern,
    pub price: Price,
}

impl Pattern {
    /// `open` holds what `A` and `B` stand for in this call.
    pub fn instance(self, open: &mut [Option<Ty>; 2], inference: &mut Inference) -> Ty {
        match self {
            A => open[0].get_or_insert_with(|| inference.open()).clone(),
            B => open[1].get_or_insert_with(|| inference.open()).clone(),
            Dyn => Ty::Dyn,
            Bool => Ty::Bool,
            Int => Ty::Int,
            Uint => Ty::Uint,
            Double => Ty::Double,
            Str => Ty::String,
            Bytes => Ty::Bytes,
            Duration => Ty::Duration,
            Timestamp => Ty::Timestamp,
            List(item) => Ty::list(item.instance(open, inference)),
            Map(key, value) => Ty::map(key.instance(open, inference), value.instance(open, inference)),
            Optional(value) => Ty::optional(value.instance(open, inference)),
            Pattern::TypeOfA => Ty::Type(Rc::new(A.instance(open, inference))),
            Library(name) => Ty::Library(name),
        }
    }
}

const URL: Pattern = Library(LibraryType::Url);
const QUANTITY: Pattern = Library(LibraryType::Quantity);
const IP: Pattern = Library(LibraryType::Ip);
const CIDR: Pattern = Library(LibraryType::Cidr);
const FORMAT: Pattern = Library(LibraryType::Format);
const SEMVER: Pattern = Library(LibraryType::Semver);
const AUTHORIZER: Pattern = Library(LibraryType::Authorizer);
const PATH: Pattern = Library(LibraryType::PathCheck);
const GROUP: Pattern = Library(LibraryType::GroupCheck);
const RESOURCE: Pattern = Library(LibraryType::ResourceCheck);
const DECISION: Pattern = Library(LibraryType::Decision);

pub const NAMESPACES: [&str; 6] = ["optional", "sets", "strings", "ip", "format", "lists"];

/// Functions that v1.34 runs in stored rules, but refuses in new ones so that it can be rolled back.
pub fn is_too_new(name: &str) -> bool {
    matches!(name, "slice" | "flatten" | "sort" | "sortBy" | "reverse" | "distinct" | "lists.range")
}

/// A row is the names, then the overloads: `fn` or `method`, the parameters, the result, and a price other than 1.
macro_rules! library {
    (@price) => { Price::Flat(1) };
    (@price $($price:tt)+) => { Price::$($price)+ };
    (@is_method fn) => { false };
    (@is_method method) => { true };
    ($($($name:literal)|+ => $($style:tt($($param:expr),*) -> $result:expr $(=> $price:ident $(($($by:expr),+))?)?),+;)+) => {
        pub const NAMES: &[&str] = &[$($($name),+),+];

        /// Empty if there is no such function.
        pub fn overloads(name: &str) -> &'static [Overload] {
            match name {
                $($($name)|+ => &[$(Overload {
                    is_method: library!(@is_method $style),
                    params: &[$($param),*],
                    result: $result,
                    price: library!(@price $($price $(($($by),+))?)?),
                }),+],)+
                _ => &[],
            }
        }
    };
}

library! {
    // Operators.
    "==" => fn(A, A) -> Bool => Equality;
    "!=" => fn(A, A) -> Bool => Comparison;
    "!" => fn(Bool) -> Bool;
    "?:" => fn(Bool, A, A) -> A => Choice;
    "<" | "<=" | ">" | ">=" =>
        fn(Bool, Bool) -> Bool,
        fn(Int, Int) -> Bool, fn(Int, Double) -> Bool, fn(Int, Uint) -> Bool,
        fn(Uint, Uint) -> Bool, fn(Uint, Double) -> Bool, fn(Uint, Int) -> Bool,
        fn(Double, Double) -> Bool, fn(Double, Int) -> Bool, fn(Double, Uint) -> Bool,
        fn(Str, Str) -> Bool => Comparison, fn(Bytes, Bytes) -> Bool => Comparison,
        fn(Timestamp, Timestamp) -> Bool, fn(Duration, Duration) -> Bool;
    "+" =>
        fn(Bytes, Bytes) -> Bytes => Concatenation, fn(Double, Double) -> Double,
        fn(Duration, Duration) -> Duration, fn(Duration, Timestamp) -> Timestamp, fn(Timestamp, Duration) -> Timestamp,
        fn(Int, Int) -> Int, fn(List(&A), List(&A)) -> List(&A) => ListConcatenation,
        fn(Str, Str) -> Str => Concatenation, fn(Uint, Uint) -> Uint;
    "-" =>
        fn(Double) -> Double, fn(Int) -> Int,
        fn(Double, Double) -> Double, fn(Duration, Duration) -> Duration, fn(Int, Int) -> Int,
        fn(Timestamp, Duration) -> Timestamp, fn(Timestamp, Timestamp) -> Duration, fn(Uint, Uint) -> Uint;
    "*" | "/" => fn(Double, Double) -> Double, fn(Int, Int) -> Int, fn(Uint, Uint) -> Uint;
    "%" => fn(Int, Int) -> Int, fn(Uint, Uint) -> Uint;
    "in" => fn(A, List(&A)) -> Bool => Membership, fn(A, Map(&A, &B)) -> Bool;
    "[]" =>
        fn(List(&A), Int) -> A => Index, fn(Map(&A, &B), A) -> B => Index,
        fn(Optional(&List(&A)), Int) -> Optional(&A), fn(Optional(&Map(&A, &B)), A) -> Optional(&B);
    "[?]" =>
        fn(List(&A), Int) -> Optional(&A), fn(Optional(&List(&A)), Int) -> Optional(&A),
        fn(Map(&A, &B), A) -> Optional(&B), fn(Optional(&Map(&A, &B)), A) -> Optional(&B);

    // Conversions.
    "type" => fn(A) -> Pattern::TypeOfA;
    "dyn" => fn(A) -> Dyn => Dyn;
    "bool" => fn(Bool) -> Bool, fn(Str) -> Bool;
    "bytes" => fn(Bytes) -> Bytes, fn(Str) -> Bytes => Encode;
    "double" => fn(Double) -> Double, fn(Int) -> Double, fn(Str) -> Double, fn(Uint) -> Double;
    "duration" => fn(Duration) -> Duration, fn(Int) -> Duration, fn(Str) -> Duration;
    "timestamp" => fn(Timestamp) -> Timestamp, fn(Int) -> Timestamp, fn(Str) -> Timestamp;
    "uint" => fn(Uint) -> Uint, fn(Double) -> Uint, fn(Int) -> Uint, fn(Str) -> Uint;
    "int" =>
        fn(Int) -> Int, fn(Double) -> Int, fn(Duration) -> Int, fn(Str) -> Int, fn(Timestamp) -> Int, fn(Uint) -> Int;
    "string" =>
        fn(Str) -> Str, fn(Bool) -> Str, fn(Bytes) -> Str => Decode, fn(Double) -> Str, fn(Duration) -> Str,
        fn(Int) -> Str, fn(Timestamp) -> Str, fn(Uint) -> Str, fn(IP) -> Str, fn(CIDR) -> Str;

    // Strings.
    "size" =>
        fn(Bytes) -> Int, fn(List(&A)) -> Int, fn(Map(&A, &B)) -> Int, fn(Str) -> Int,
        method(Bytes) -> Int, method(List(&A)) -> Int, method(Map(&A, &B)) -> Int, method(Str) -> Int;
    "contains" => method(Str, Str) -> Bool => Substring;
    "startsWith" | "endsWith" => method(Str, Str) -> Bool => Scan(1, 1);
    "matches" => fn(Str, Str) -> Bool, method(Str, Str) -> Bool => Match;
    "find" => method(Str, Str) -> Str => Find;
    "findAll" => method(Str, Str) -> List(&Str) => Find, method(Str, Str, Int) -> List(&Str) => Find;
    "charAt" => method(Str, Int) -> Str;
    "indexOf" | "lastIndexOf" =>
        method(List(&A), A) -> Int => EachItem,
        method(Str, Str) -> Int => EachItem, method(Str, Str, Int) -> Int => EachItem;
    "lowerAscii" | "upperAscii" | "trim" => method(Str) -> Str => Copy;
    "substring" => method(Str, Int) -> Str => Copy, method(Str, Int, Int) -> Str => Copy;
    "replace" => method(Str, Str, Str) -> Str => Replace, method(Str, Str, Str, Int) -> Str => Replace;
    "split" => method(Str, Str) -> List(&Str) => Split, method(Str, Str, Int) -> List(&Str) => Split;
    "join" => method(List(&Str)) -> Str => Join, method(List(&Str), Str) -> Str => Join;
    "format" => method(Str, List(&Dyn)) -> Str => Scan(0, 1);
    "strings.quote" => fn(Str) -> Str => Quote;

    // Time.
    "getFullYear" | "getMonth" | "getDayOfYear" | "getDayOfMonth" | "getDate" | "getDayOfWeek" =>
        method(Timestamp) -> Int, method(Timestamp, Str) -> Int;
    "getHours" | "getMinutes" | "getSeconds" | "getMilliseconds" =>
        method(Timestamp) -> Int, method(Timestamp, Str) -> Int, method(Duration) -> Int;

    // Lists and sets.
    "isSorted" =>
        method(List(&Int)) -> Bool => EachItem, method(List(&Uint)) -> Bool => EachItem,
        method(List(&Double)) -> Bool => EachItem, method(List(&Bool)) -> Bool => EachItem,
        method(List(&Duration)) -> Bool => EachItem, method(List(&Timestamp)) -> Bool => EachItem,
        method(List(&Str)) -> Bool => EachItem, method(List(&Bytes)) -> Bool => EachItem;
    "min" | "max" =>
        method(List(&Int)) -> Int => EachItem, method(List(&Uint)) -> Uint => EachItem,
        method(List(&Double)) -> Double => EachItem, method(List(&Bool)) -> Bool => EachItem,
        method(List(&Duration)) -> Duration => EachItem, method(List(&Timestamp)) -> Timestamp => EachItem,
        method(List(&Str)) -> Str => EachItem, method(List(&Bytes)) -> Bytes => EachItem;
    "sum" =>
        method(List(&Int)) -> Int => EachItem, method(List(&Uint)) -> Uint => EachItem,
        method(List(&Double)) -> Double => EachItem, method(List(&Duration)) -> Duration => EachItem;
    "sets.contains" | "sets.intersects" => fn(List(&A), List(&A)) -> Bool => Pairs(1);
    "sets.equivalent" => fn(List(&A), List(&A)) -> Bool => Pairs(2);

    // Optional values.
    "optional.of" | "optional.ofNonZeroValue" => fn(A) -> Optional(&A);
    "optional.none" => fn() -> Optional(&A);
    "optional.unwrap" => fn(List(&Optional(&A))) -> List(&A);
    "unwrapOpt" => method(List(&Optional(&A))) -> List(&A);
    "value" => method(Optional(&A)) -> A;
    "hasValue" => method(Optional(&A)) -> Bool;
    "or" => method(Optional(&A), Optional(&A)) -> Optional(&A);
    "orValue" => method(Optional(&A), A) -> A;
    "first" | "last" => method(List(&A)) -> Optional(&A);

    // URLs and addresses.
    "url" => fn(Str) -> URL => Copy;
    "isURL" => fn(Str) -> Bool;
    "getScheme" | "getHost" | "getHostname" | "getPort" | "getEscapedPath" => method(URL) -> Str;
    "getQuery" => method(URL) -> Map(&Str, &List(&Str));
    "ip" => fn(Str) -> IP => Scan(0, 1), method(CIDR) -> IP;
    "cidr" => fn(Str) -> CIDR => Scan(0, 1);
    "isIP" | "isCIDR" | "isQuantity" => fn(Str) -> Bool => Scan(0, 1);
    "ip.isCanonical" => fn(Str) -> Bool => Scan(0, 2);
    "family" => method(IP) -> Int;
    "isUnspecified" | "isLoopback" | "isLinkLocalMulticast" | "isLinkLocalUnicast" | "isGlobalUnicast" =>
        method(IP) -> Bool;
    "containsIP" => method(CIDR, Str) -> Bool => Containment(4), method(CIDR, IP) -> Bool => Flat(4);
    "containsCIDR" => method(CIDR, Str) -> Bool => Containment(7), method(CIDR, CIDR) -> Bool => Flat(7);
    "prefixLength" => method(CIDR) -> Int;
    "masked" => method(CIDR) -> CIDR;

    // Quantities and versions.
    "quantity" => fn(Str) -> QUANTITY => Scan(0, 1);
    "sign" => fn(QUANTITY) -> Int;
    "asInteger" => method(QUANTITY) -> Int;
    "isInteger" => method(QUANTITY) -> Bool;
    "asApproximateFloat" => method(QUANTITY) -> Double;
    "add" | "sub" => method(QUANTITY, QUANTITY) -> QUANTITY, method(QUANTITY, Int) -> QUANTITY;
    "isGreaterThan" | "isLessThan" => method(QUANTITY, QUANTITY) -> Bool, method(SEMVER, SEMVER) -> Bool;
    "compareTo" => method(QUANTITY, QUANTITY) -> Int, method(SEMVER, SEMVER) -> Int;
    "semver" => fn(Str) -> SEMVER => Scan(0, 1), fn(Str, Bool) -> SEMVER => Scan(0, 1);
    "isSemver" => fn(Str) -> Bool => Scan(0, 1), fn(Str, Bool) -> Bool => Scan(0, 1);
    "major" | "minor" | "patch" => method(SEMVER) -> Int;

    // Named formats.
    "format.named" => fn(Str) -> Optional(&FORMAT);
    "format.dns1123Label" | "format.dns1123Subdomain" | "format.dns1035Label" | "format.qualifiedName"
        | "format.dns1123LabelPrefix" | "format.dns1123SubdomainPrefix" | "format.dns1035LabelPrefix"
        | "format.labelValue" | "format.uri" | "format.uuid" | "format.byte" | "format.date" | "format.datetime" =>
        fn() -> FORMAT;
    "validate" => method(FORMAT, Str) -> Optional(&List(&Str)) => Validation;

    // Authorization. A rule has no authorizer, but the server lets `dyn` and `null` pass for one.
    "path" => method(AUTHORIZER, Str) -> PATH;
    "group" => method(AUTHORIZER, Str) -> GROUP;
    "serviceAccount" => method(AUTHORIZER, Str, Str) -> AUTHORIZER;
    "resource" => method(GROUP, Str) -> RESOURCE;
    "subresource" | "namespace" | "name" => method(RESOURCE, Str) -> RESOURCE;
    "fieldSelector" | "labelSelector" => method(RESOURCE, Str) -> RESOURCE => Selector;
    "check" => method(PATH, Str) -> DECISION => Flat(350_000), method(RESOURCE, Str) -> DECISION => Flat(350_000);
    "allowed" | "errored" => method(DECISION) -> Bool;
    "reason" | "error" => method(DECISION) -> Str;
}
