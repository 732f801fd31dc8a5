//! The functions and operators that the API server allows in a new rule: their types and their prices.
//!
//! They are those of `baseOpts` in k8s.io/apiserver's pkg/cel/environment/base.go.

use std::rc::Rc;

use super::price::Price;
use super::types::{Inference, LibraryType, Ty};
use crate::crd::Kubernetes;
use crate::server::switch::Switch;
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

pub struct Function {
    /// The switch that a server must have to take it.
    pub needs: Option<Switch>,
    pub overloads: &'static [Overload],
}

pub struct Overload {
    pub is_method: bool,
    pub params: &'static [Pattern],
    pub result: Pattern,
    pub price: Price,
}

impl Overload {
    /// An overload comes with the types that it names, so `string` takes an address only where there are addresses.
    pub fn exists_on(&self, kubernetes: Kubernetes) -> bool {
        match (self.params, self.result) {
            ([Library(LibraryType::Ip | LibraryType::Cidr), ..], _) => kubernetes.has(Switch::CelAddresses),
            ([Library(LibraryType::Semver), ..], _) => kubernetes.has(Switch::CelSemver),
            ([Int], Duration) => !kubernetes.has(Switch::CelNoDurationOfInt),
            _ => true,
        }
    }
}

/// What `A` and `B` stand for in one call.
#[derive(Default)]
pub struct TypeParameters {
    a: Option<Ty>,
    b: Option<Ty>,
}

impl Pattern {
    pub fn instance(self, parameters: &mut TypeParameters, inference: &mut Inference) -> Ty {
        match self {
            A => parameters.a.get_or_insert_with(|| inference.open()).clone(),
            B => parameters.b.get_or_insert_with(|| inference.open()).clone(),
            Dyn => Ty::Dyn,
            Bool => Ty::Bool,
            Int => Ty::Int,
            Uint => Ty::Uint,
            Double => Ty::Double,
            Str => Ty::String,
            Bytes => Ty::Bytes,
            Duration => Ty::Duration,
            Timestamp => Ty::Timestamp,
            List(item) => Ty::list(item.instance(parameters, inference)),
            Map(key, value) => Ty::map(key.instance(parameters, inference), value.instance(parameters, inference)),
            Optional(value) => Ty::optional(value.instance(parameters, inference)),
            Pattern::TypeOfA => Ty::Type(Rc::new(A.instance(parameters, inference))),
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

/// A row is the names, the switch that they need if there is one, and then the overloads. An overload is `fn` or
/// `method`, the parameters, the result, and its price if that is not 1.
macro_rules! library {
    (@price) => { Price::Flat(1) };
    (@price $($price:tt)+) => { Price::$($price)+ };
    (@needs) => { None };
    (@needs $switch:ident) => { Some(Switch::$switch) };
    (@is_method fn) => { false };
    (@is_method method) => { true };
    ($(
        $($name:literal)|+ $(if $switch:ident)? =>
        $($style:tt($($param:expr),*) -> $result:expr $(=> $price:ident $(($by:expr))?)?),+;
    )+) => {
        pub const NAMES: &[&str] = &[$($($name),+),+];

        pub fn function(name: &str) -> Option<Function> {
            match name {
                $($($name)|+ => Some(Function {
                    needs: library!(@needs $($switch)?),
                    overloads: &[$(Overload {
                        is_method: library!(@is_method $style),
                        params: &[$($param),*],
                        result: $result,
                        price: library!(@price $($price $(($by))?)?),
                    }),+],
                }),)+
                _ => None,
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
    "startsWith" | "endsWith" => method(Str, Str) -> Bool => ScanArgument;
    "matches" => fn(Str, Str) -> Bool => MatchFunction, method(Str, Str) -> Bool => Match;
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
    "format" if CelStringFormat => method(Str, List(&Dyn)) -> Str => Scan;
    "strings.quote" if CelStringFormat => fn(Str) -> Str => Quote;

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
    "includes" if CelIncludes => method(Dyn, Dyn) -> Bool => Includes;
    "slice" if CelListExtensions => method(List(&A), Int, Int) -> List(&A) => Slice;
    "reverse" if CelListExtensions => method(List(&A)) -> List(&A) => Reverse;
    "distinct" if CelListExtensions => method(List(&A)) -> List(&A) => Sort;
    "lists.range" if CelListExtensions => fn(Int) -> List(&Int) => Range;
    "flatten" if CelListExtensions =>
        method(List(&List(&A))) -> List(&A) => Flatten, method(List(&Dyn), Int) -> List(&Dyn) => Flatten;
    "sort" if CelListExtensions =>
        method(List(&Int)) -> List(&Int) => Sort, method(List(&Uint)) -> List(&Uint) => Sort,
        method(List(&Double)) -> List(&Double) => Sort, method(List(&Bool)) -> List(&Bool) => Sort,
        method(List(&Duration)) -> List(&Duration) => Sort, method(List(&Timestamp)) -> List(&Timestamp) => Sort,
        method(List(&Str)) -> List(&Str) => SortText, method(List(&Bytes)) -> List(&Bytes) => SortText;
    "sets.contains" | "sets.intersects" if CelSets => fn(List(&A), List(&A)) -> Bool => Pairs(1);
    "sets.equivalent" if CelSets => fn(List(&A), List(&A)) -> Bool => Pairs(2);

    // Optional values.
    "optional.of" | "optional.ofNonZeroValue" => fn(A) -> Optional(&A);
    "optional.none" => fn() -> Optional(&A);
    "optional.unwrap" if CelOptionalLists => fn(List(&Optional(&A))) -> List(&A);
    "unwrapOpt" if CelOptionalLists => method(List(&Optional(&A))) -> List(&A);
    "value" => method(Optional(&A)) -> A;
    "hasValue" => method(Optional(&A)) -> Bool;
    "or" => method(Optional(&A), Optional(&A)) -> Optional(&A);
    "orValue" => method(Optional(&A), A) -> A;
    "first" | "last" if CelOptionalLists => method(List(&A)) -> Optional(&A);

    // URLs and addresses.
    "url" => fn(Str) -> URL => ParseUrl;
    "isURL" => fn(Str) -> Bool;
    "getScheme" | "getHost" | "getHostname" | "getPort" => method(URL) -> Str => UrlPart(1);
    "getEscapedPath" => method(URL) -> Str => UrlPart(3);
    "getQuery" => method(URL) -> Map(&Str, &List(&Str)) => UrlPart(1);
    "ip" if CelAddresses => fn(Str) -> IP => Scan, method(CIDR) -> IP;
    "cidr" if CelAddresses => fn(Str) -> CIDR => Scan;
    "isIP" | "isCIDR" if CelAddresses => fn(Str) -> Bool => Scan;
    "ip.isCanonical" if CelAddresses => fn(Str) -> Bool => ScanTwice;
    "family" if CelAddresses => method(IP) -> Int;
    "isUnspecified" | "isLoopback" | "isLinkLocalMulticast" | "isLinkLocalUnicast" | "isGlobalUnicast"
        if CelAddresses => method(IP) -> Bool;
    "containsIP" if CelAddresses =>
        method(CIDR, Str) -> Bool => Containment(4), method(CIDR, IP) -> Bool => Flat(4);
    "containsCIDR" if CelAddresses =>
        method(CIDR, Str) -> Bool => Containment(7), method(CIDR, CIDR) -> Bool => Flat(7);
    "prefixLength" if CelAddresses => method(CIDR) -> Int;
    "masked" if CelAddresses => method(CIDR) -> CIDR;

    // Quantities and versions.
    "quantity" => fn(Str) -> QUANTITY => ParseQuantity;
    "isQuantity" => fn(Str) -> Bool => ParseQuantity;
    "sign" => fn(QUANTITY) -> Int;
    "asInteger" => method(QUANTITY) -> Int;
    "isInteger" => method(QUANTITY) -> Bool;
    "asApproximateFloat" => method(QUANTITY) -> Double;
    "add" | "sub" => method(QUANTITY, QUANTITY) -> QUANTITY, method(QUANTITY, Int) -> QUANTITY;
    "isGreaterThan" | "isLessThan" => method(QUANTITY, QUANTITY) -> Bool, method(SEMVER, SEMVER) -> Bool;
    "compareTo" => method(QUANTITY, QUANTITY) -> Int, method(SEMVER, SEMVER) -> Int;
    "semver" if CelSemver => fn(Str) -> SEMVER => Scan, fn(Str, Bool) -> SEMVER => Scan;
    "isSemver" if CelSemver => fn(Str) -> Bool => Scan, fn(Str, Bool) -> Bool => Scan;
    "major" | "minor" | "patch" if CelSemver => method(SEMVER) -> Int;

    // Named formats.
    "format.named" if CelNamedFormats => fn(Str) -> Optional(&FORMAT);
    "format.dns1123Label" | "format.dns1123Subdomain" | "format.dns1035Label" | "format.qualifiedName"
        | "format.dns1123LabelPrefix" | "format.dns1123SubdomainPrefix" | "format.dns1035LabelPrefix"
        | "format.labelValue" | "format.uri" | "format.uuid" | "format.byte" | "format.date" | "format.datetime"
        if CelNamedFormats => fn() -> FORMAT;
    "validate" if CelNamedFormats => method(FORMAT, Str) -> Optional(&List(&Str)) => Validation;

    // Authorization. A rule has no authorizer, but the server lets `dyn` and `null` pass for one.
    "path" => method(AUTHORIZER, Str) -> PATH;
    "group" => method(AUTHORIZER, Str) -> GROUP;
    "serviceAccount" => method(AUTHORIZER, Str, Str) -> AUTHORIZER;
    "resource" => method(GROUP, Str) -> RESOURCE;
    "subresource" | "namespace" | "name" => method(RESOURCE, Str) -> RESOURCE;
    "fieldSelector" | "labelSelector" if CelSelectors => method(RESOURCE, Str) -> RESOURCE => Selector;
    "check" => method(PATH, Str) -> DECISION => Flat(350_000), method(RESOURCE, Str) -> DECISION => Flat(350_000);
    "allowed" | "errored" => method(DECISION) -> Bool;
    "reason" | "error" => method(DECISION) -> Str;
}
