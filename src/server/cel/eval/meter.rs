//! What the server charges for running an expression. `price` has its estimate, whose formulas are others.
//!
//! The facts are those of cel-go's interpreter/runtimecost.go, and of `CallCost` in k8s.io/apiserver's
//! pkg/cel/library/cost.go. Before it runs an expression, the server works out the constant parts, which then cost nothing.

use std::net::IpAddr;

use super::convert::is_conversion;
use super::value::{Context, Val};
use crate::crd::Kubernetes;
use crate::server::cel::ast::{Access, Call, Expr, Kind};
use crate::server::cel::price::{NEW_LIST, NEW_MAP, scaled, scan};
use crate::server::switch::Switch;

/// The most that one run of one expression may cost.
pub const MOST_COST: u64 = 1_000_000;

/// What an expression costs beyond its parts and its calls, unless it is itself a part of a chain such as `a.b[c]`, or a
/// branch of `?:`. Each step of a chain costs one more.
pub fn of_chain(expr: &Expr, kubernetes: Kubernetes) -> i64 {
    let mut start = expr;
    loop {
        match &start.kind {
            Kind::Field { of, .. } => start = of,
            Kind::Call(call) if is_index(call) => start = &call.args[0],
            _ => break,
        }
    }
    let is_chain = !std::ptr::eq(start, expr) || matches!(expr.kind, Kind::Variable(_));
    let starts_with_choice = matches!(&start.kind, Kind::Call(call) if call.name == "?:");
    let is_test = matches!(expr.kind, Kind::Field { access: Access::Test, .. });
    let cost = i64::from(is_chain && !starts_with_choice) - i64::from(is_test);
    if cost < 0 && kubernetes.has(Switch::CelTestedChoiceCost) { 0 } else { cost }
}

pub fn is_index(call: &Call) -> bool {
    matches!(call.name.as_str(), "[]" | "[?]")
}

pub fn is_constant(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(_) | Kind::TypeName(_) => true,
        Kind::List(items) => items.iter().all(|item| is_constant(&item.value)),
        Kind::Map(entries) => entries.iter().all(|(key, item)| is_constant(key) && is_constant(&item.value)),
        Kind::Call(call) => match &call.args[..] {
            [only] => is_conversion(&call.name) && is_constant(only),
            _ => is_search_in_nothing(call),
        },
        _ => false,
    }
}

/// `x in []`, which is false without a look at `x`.
pub fn is_search_in_nothing(call: &Call) -> bool {
    call.name == "in" && matches!(&call.args[1].kind, Kind::List(items) if items.is_empty())
}

/// Of a list or a map that is written out.
pub fn of_literal(expr: &Expr) -> u64 {
    match expr.kind {
        _ if is_constant(expr) => 0,
        Kind::Map(_) => NEW_MAP,
        _ => NEW_LIST,
    }
}

/// Of a call that gave `result`, without its arguments.
pub fn of_call<'a>(call: &Call, args: &[Val<'a>], result: Option<&Val<'a>>, context: &mut Context<'a>) -> u64 {
    let kubernetes = context.kubernetes;
    let length = |position: usize| args.get(position).map_or(1, size);
    // Where the checker left several overloads to choose from, cel-go's own formulas do not apply.
    let is_settled = call.fitting.count_ones() == 1;
    let is_text = matches!(args.first(), Some(Val::String(_) | Val::Bytes(_)));
    match (call.name.as_str(), args) {
        (name, [_]) if is_conversion(name) && is_constant(&call.args[0]) => 0,
        ("==", [Val::Ip(_) | Val::Cidr(..), _]) if kubernetes.has(Switch::CelLibraryEquality) => 1,
        ("==" | "!=", [Val::Optional(_), Val::Optional(_)]) if !kubernetes.has(Switch::CelEntrySizes) => 1,
        ("==" | "!=", [left, right]) => scan(shorter(left, right)),
        ("<" | "<=" | ">" | ">=", [left, right]) if is_text && is_settled => scan(shorter(left, right)),
        ("+", _) if is_text && is_settled => scan(length(0) + length(1)),
        ("in", [_, Val::List(list)]) if is_settled => {
            let is_plain = |item: &Val| {
                matches!(item, Val::Bool(_) | Val::Int(_) | Val::Uint(_) | Val::Double(_) | Val::String(_))
            };
            if is_constant(&call.args[1]) && list.items.iter().all(is_plain) { 0 } else { length(1) }
        }
        ("bytes", [Val::String(_)]) | ("string", [Val::Bytes(_)]) if is_settled => scan(length(0)),
        ("startsWith" | "endsWith", _) => scan(length(usize::from(kubernetes.has(Switch::CelAffixCost)))),
        ("contains", _) => scan(length(0)) * scan(length(1)),
        ("matches", _) if !call.is_method && !kubernetes.has(Switch::CelMatchesPrice) => 1,
        ("matches" | "find" | "findAll", _) => matching(length(0), length(1)),
        ("validate", [Val::Format(name), _]) => matching(length(1), pattern_length(name)),
        ("quantity" | "isQuantity", _) if !kubernetes.has(Switch::CelQuantityPrice) => 1,
        ("ip", [Val::Cidr(..)]) => 1,
        ("format" | "strings.quote" | "lowerAscii" | "upperAscii" | "substring" | "trim", _)
        | ("url" | "ip" | "isIP" | "cidr" | "isCIDR" | "quantity" | "isQuantity" | "semver" | "isSemver", _) => {
            scan(length(0))
        }
        ("replace" | "split" | "ip.isCanonical", _) => scan(2 * length(0)),
        ("join", _) => scan(2 * result.map_or(1, size)),
        ("containsIP" | "containsCIDR", [_, other]) => {
            let of_mask = if call.name == "containsCIDR" { scan(length(0)) + 1 } else { 0 };
            let of_parsing = if matches!(other, Val::String(_)) && is_settled { scan(length(1)) } else { 0 };
            scan(2 * length(0)) + of_mask + of_parsing
        }
        ("isSorted" | "sum" | "min" | "max" | "indexOf" | "lastIndexOf" | "includes", [all, ..]) => {
            traversal(all, context)
        }
        ("sets.contains" | "sets.intersects", _) => 1 + length(0) * length(1),
        ("sets.equivalent", _) => 1 + 2 * length(0) * length(1),
        ("slice" | "reverse" | "lists.range", _) => new_list(result.map_or(1, size), 1.0),
        ("flatten", [_, Val::Int(depth @ 0..)]) => new_list(length(0), *depth as f64),
        ("flatten", _) => new_list(length(0), 1.0),
        ("distinct" | "sort", [Val::List(list)]) if is_settled => of_sorting(&list.items),
        _ => 1,
    }
}

pub fn of_sorting(keys: &[Val]) -> u64 {
    let per_pair = if matches!(keys.first(), Some(Val::String(_) | Val::Bytes(_))) { 2.1 } else { 2.0 };
    new_list((keys.len() as u64).saturating_pow(2), per_pair)
}

fn new_list(length: u64, per_item: f64) -> u64 {
    ((length as f64 * per_item) as u64).saturating_add(1 + NEW_LIST)
}

fn matching(text: u64, pattern: u64) -> u64 {
    scan(text + 1) * scaled(pattern, 0.25)
}

fn size(value: &Val) -> u64 {
    match value {
        Val::Optional(Some(inner)) => size(inner),
        Val::Ip(IpAddr::V4(_)) => 4,
        Val::Ip(IpAddr::V6(_)) => 16,
        Val::Cidr(_, bits) => bits.div_ceil(8).into(),
        _ => value.size().unwrap_or(1) as u64,
    }
}

/// The lesser size, without counting the characters of a long string beside a short one.
fn shorter(left: &Val, right: &Val) -> u64 {
    match (left, right) {
        (Val::String(left), Val::String(right)) => left.chars().zip(right.chars()).count() as u64,
        _ => size(left).min(size(right)),
    }
}

/// Of reading all of a value once. Unlike all other formulas, this rounds down.
fn traversal<'a>(value: &Val<'a>, context: &mut Context<'a>) -> u64 {
    match value {
        Val::String(_) | Val::Bytes(_) => value.weight() as u64,
        Val::List(list) => list.items.iter().map(|item| traversal(item, context)).sum(),
        Val::Map(entries, _) => {
            entries.values().map(|it| traversal(&it.key, context) + traversal(&it.value, context)).sum()
        }
        Val::Object(fields, _) => {
            let mut cost = 0;
            for key in fields.keys().map(Val::string) {
                let field = context.find(value, &key).ok().flatten();
                cost += key.weight() as u64 + field.map_or(1, |field| traversal(&field, context));
            }
            cost
        }
        _ => 1,
    }
}

/// The length that the server assumes for the regular expression of a named format.
fn pattern_length(format: &str) -> u64 {
    match format.trim_end_matches("Prefix") {
        "dns1123Label" | "dns1035Label" => 30,
        "labelValue" => 40,
        "dns1123Subdomain" | "qualifiedName" => 60,
        "uuid" | "date" | "datetime" => 71,
        "byte" => 84,
        _ => 1103,
    }
}
