//! The values that are likely to make a rule pass or fail, for the search for a witness.

use serde_json::Value;

use crate::crd::schema::{self, SchemaPath};
use crate::server::cel::ast::{Call, Expr, Kind, Literal, Yield};
use crate::server::cel::{self, unescape};
use crate::text::data::Text;

/// For each function that reads a string in some notation, texts in that notation. Any other text is not in it.
const NOTATIONS: [(&[&str], &[&str]); 7] = [
    (&["isIP", "ip", "ip.isCanonical"], &["10.0.0.1", "::1"]),
    (&["isCIDR", "cidr"], &["10.0.0.0/8", "::/0"]),
    (&["isURL", "url"], &["https://example.com/a", "http://example.com"]),
    (&["isQuantity", "quantity"], &["1", "0", "-1", "1Gi"]),
    (&["isSemver", "semver"], &["1.0.0", "0.0.1"]),
    (&["duration"], &["1s", "0s", "-1s", "1000h"]),
    (&["timestamp"], &["2020-01-01T00:00:00Z", "2030-01-01T00:00:00Z"]),
];

/// What some rules ask of one value.
#[derive(Debug, Default)]
pub struct Hint {
    /// From the schema that has the rules. A path from `oldSelf` counts as one from `self`.
    pub path: SchemaPath,
    /// The constants that it is compared with, and the numbers next to them.
    pub values: Vec<Value>,
    /// The same for its size.
    pub sizes: Vec<usize>,
    /// The regular expressions that it is matched against.
    pub patterns: Vec<Text>,
}

/// One hint for each path that the rules read or test, in the order that they first do.
pub fn hints(rules: &[schema::Rule]) -> Vec<Hint> {
    let mut reader = Reader { hints: Vec::new(), scope: Vec::new() };
    for expr in rules.iter().filter_map(|rule| cel::parse(&rule.rule)) {
        reader.read(&expr);
    }
    reader.hints
}

struct Reader {
    hints: Vec<Hint>,
    /// The variables of loops, each with the path that it stands for if that is known.
    scope: Vec<(Text, Option<SchemaPath>)>,
}

/// A path that an expression is computed from.
enum Origin {
    Value(SchemaPath),
    Size(SchemaPath),
}

impl Origin {
    fn path(self) -> SchemaPath {
        let (Origin::Value(path) | Origin::Size(path)) = self;
        path
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn below(mut path: SchemaPath, step: Option<Text>) -> SchemaPath {
    path.push(step.as_ref());
    path
}

/// The literals in an expression such as `5`, `['a', 'b']` or `duration('1h')`.
fn constants(expr: &Expr) -> Vec<&Literal> {
    match &expr.kind {
        Kind::Literal(literal) => vec![literal],
        Kind::List(_) => expr.children().into_iter().flat_map(constants).collect(),
        Kind::Call(Call { args, is_method: false, .. }) if args.len() == 1 => constants(&args[0]),
        _ => Vec::new(),
    }
}

fn with_neighbours(literal: &Literal) -> Vec<Value> {
    let around = |whole: i64| [whole, whole.saturating_add(1), whole.saturating_sub(1)].map(Value::from).to_vec();
    match literal {
        Literal::Bool(value) => vec![(*value).into(), (!value).into()],
        Literal::Int(whole) => around(*whole),
        Literal::Uint(whole) => around(i64::try_from(*whole).unwrap_or(i64::MAX)),
        Literal::Double(number) => [*number, number + 0.5, number - 0.5].map(Value::from).to_vec(),
        Literal::String(text) => vec![text.as_str().into()],
        Literal::Null | Literal::Bytes(_) => Vec::new(),
    }
}

impl Reader {
    fn hint(&mut self, path: &SchemaPath) -> &mut Hint {
        let position = self.hints.iter().position(|hint| hint.path == *path).unwrap_or(self.hints.len());
        if position == self.hints.len() {
            self.hints.push(Hint { path: path.clone(), ..Hint::default() });
        }
        &mut self.hints[position]
    }

    fn read(&mut self, expr: &Expr) -> Option<Origin> {
        let origin = match &expr.kind {
            Kind::Variable(name) => match self.scope.iter().rfind(|(known, _)| known == name) {
                Some((_, path)) => Origin::Value(path.clone()?),
                None if name == "self" || name == "oldSelf" => Origin::Value(SchemaPath::default()),
                None => return None,
            },
            Kind::Field { of, name, .. } => {
                let property = unescape(name).map_or(name.clone(), Text::from);
                Origin::Value(below(self.read(of)?.path(), Some(property)))
            }
            Kind::Call(call) => self.call(call)?,
            Kind::Loop(each) => {
                let over = self.read(&each.over).map(Origin::path);
                let item = over.clone().map(|path| below(path, None));
                let variable = each.second.as_ref().unwrap_or(&each.first);
                self.within(variable, item, each.filter.iter().chain([&each.body]));
                // What `filter` gives has the items of the list that it runs over.
                if !matches!(each.yields, Yield::List | Yield::Sorted) {
                    return None;
                }
                Origin::Value(over?)
            }
            Kind::Unwrap(unwrap) => {
                let of = self.read(&unwrap.of).map(Origin::path);
                self.within(&unwrap.name, of, [&unwrap.body]);
                return None;
            }
            _ => {
                for child in expr.children() {
                    self.read(child);
                }
                return None;
            }
        };
        if let Origin::Value(path) = &origin {
            self.hint(path);
        }
        Some(origin)
    }

    fn within<'e>(&mut self, name: &Text, path: Option<SchemaPath>, bodies: impl IntoIterator<Item = &'e Expr>) {
        self.scope.push((name.clone(), path));
        for body in bodies {
            self.read(body);
        }
        self.scope.pop();
    }

    /// The result of a call is taken to come from the first argument that comes from a path.
    fn call(&mut self, call: &Call) -> Option<Origin> {
        let mut origins: Vec<Option<Origin>> = call.args.iter().map(|arg| self.read(arg)).collect();
        // The value of `a ? b : c` does not come from `a`.
        if call.name == "?:" {
            origins[0] = None;
        }
        let position = origins.iter().position(Option::is_some)?;
        let literals: Vec<&Literal> = call.args.iter().flat_map(constants).collect();
        let path = match origins.swap_remove(position)? {
            Origin::Value(path) => path,
            Origin::Size(path) => {
                for size in literals.into_iter().flat_map(with_neighbours).filter_map(|size| size.as_u64()) {
                    add(&mut self.hint(&path).sizes, usize::try_from(size).unwrap_or(usize::MAX));
                }
                return None;
            }
        };
        match (call.name.as_str(), &literals[..]) {
            ("size", _) => return Some(Origin::Size(path)),
            ("[]" | "[?]", [Literal::String(key)]) => return Some(Origin::Value(below(path, Some(key.clone())))),
            ("[]" | "[?]" | "first" | "last", _) => return Some(Origin::Value(below(path, None))),
            ("matches" | "find" | "findAll", [Literal::String(pattern), ..]) => {
                add(&mut self.hint(&path).patterns, pattern.clone());
            }
            // In `'a' in self.x`, the constant is an item if `x` is a list, and a key if it is a map.
            ("in", [literal]) if position == 1 => {
                self.offer(&below(path.clone(), None), &literals);
                if let Literal::String(key) = literal {
                    self.hint(&below(path, Some(key.clone())));
                }
                return None;
            }
            (name, _) if name.starts_with("sets.") => self.offer(&below(path.clone(), None), &literals),
            ("startsWith" | "endsWith" | "contains", [Literal::String(part)]) => {
                for text in [part.to_string(), format!("{part}a"), format!("a{part}"), format!("a{part}a")] {
                    add(&mut self.hint(&path).values, text.into());
                }
            }
            (name, _) => {
                self.offer(&path, &literals);
                let notation = NOTATIONS.iter().find(|(functions, _)| functions.contains(&name));
                for text in notation.map_or(&[][..], |(_, texts)| texts) {
                    add(&mut self.hint(&path).values, (*text).into());
                }
            }
        }
        let is_test = matches!(call.name.as_str(), "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "!");
        (!is_test).then_some(Origin::Value(path))
    }

    fn offer(&mut self, path: &SchemaPath, literals: &[&Literal]) {
        for value in literals.iter().copied().flat_map(with_neighbours) {
            add(&mut self.hint(path).values, value);
        }
    }
}
