//! How each kind of keyword value is read from a node and viewed as data.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Number, Value};

use super::{Additional, Place, Properties, Rule, Schema, Type};
use crate::text::code;
use crate::text::data::{Data, Text};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::text::yaml::{Kind, Node};

pub struct Reader<'a> {
    pub source: Option<&'a Arc<Source>>,
    pub warnings: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn place(&self, range: Range<usize>) -> Place {
        Place(self.source.map(|source| source.span(range)))
    }

    /// `declared` is the place to record for it. `None` if the node is neither a map nor null.
    pub fn schema(&mut self, node: &Node, declared: Range<usize>) -> Option<Arc<Schema>> {
        let entries = match &node.kind {
            Kind::Map(entries) => entries.as_slice(),
            Kind::Null => &[],
            _ => return None,
        };
        // A schema is large enough for moving it to cost time, so it is filled in where it will stay.
        let mut shared = Arc::<Schema>::default();
        let schema = Arc::get_mut(&mut shared)?;
        schema.origin.place = self.place(declared);
        for entry in entries {
            // Go reads a null keyword as an absent one.
            if entry.value.is_null() && Schema::KEYWORDS.contains(&entry.key.as_str()) {
                continue;
            }
            if !schema.read_keyword(&entry.key, &entry.value, self) {
                schema.other.push((entry.key.clone(), entry.value.to_value()));
            }
        }
        if schema.is(Type::String) && schema.enumeration.iter().any(|value| !value.is_string()) {
            self.warn_of_unquoted(node.get("enum").map_or(&[], Node::items));
        }
        Some(shared)
    }

    /// A schema that has no name, and so is placed at its first keyword.
    fn unnamed(&mut self, node: &Node) -> Option<Arc<Schema>> {
        let declared = node.entries().first().map_or(node.range(), |first| first.key_range());
        self.schema(node, declared)
    }

    fn warn_of_unquoted(&mut self, values: &[Node]) {
        let Some(source) = self.source else { return };
        for value in values.iter().filter(|value| matches!(value.kind, Kind::Bool(_) | Kind::Number(_))) {
            let written = &source.text[value.range()];
            let message = format!(
                "Kubernetes reads `{written}` as {}, not as a string, so no value matches it",
                value.to_value()
            );
            let warning = Diagnostic::of(code::UNQUOTED_ENUM_VALUE, message).at(source.span(value.range()));
            self.warnings.report(warning.help(format!("write \"{written}\"")));
        }
    }
}

pub trait Keyword: Sized {
    /// `None` if the node has the wrong type.
    fn read(node: &Node, reader: &mut Reader) -> Option<Self>;
    /// `None` if the keyword is left out.
    fn data(&self) -> Option<Data<'_>>;
}

/// What may stand in a list, or alone as an optional keyword.
trait Item: Sized {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self>;
    fn data(&self) -> Data<'_>;
}

impl<T: Item> Keyword for Option<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        T::read(node, reader).map(Some)
    }

    fn data(&self) -> Option<Data<'_>> {
        self.as_ref().map(T::data)
    }
}

impl<T: Item> Keyword for Vec<T> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let Kind::List(items) = &node.kind else { return None };
        items.iter().map(|item| T::read(item, reader)).collect()
    }

    fn data(&self) -> Option<Data<'_>> {
        (!self.is_empty()).then(|| Data::List(self.iter().map(T::data).collect()))
    }
}

impl Keyword for bool {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Item::read(node, reader)
    }

    fn data(&self) -> Option<Data<'_>> {
        self.then_some(Data::Bool(true))
    }
}

impl Keyword for Properties {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let Kind::Map(entries) = &node.kind else { return None };
        let mut properties = Properties::new();
        for entry in entries {
            properties.insert(entry.key.clone(), reader.schema(&entry.value, entry.key_range())?);
        }
        Some(properties)
    }

    fn data(&self) -> Option<Data<'_>> {
        let entries = || self.iter().map(|(name, schema)| (name.as_str(), Data::Lazy(&**schema))).collect();
        (!self.is_empty()).then(|| Data::Map(entries()))
    }
}

/// Implements `Item` for a type, from how it is read and how it is viewed.
macro_rules! item {
    ($kind:ty, |$node:ident, $reader:pat_param| $read:expr, |$value:ident| $data:expr) => {
        impl Item for $kind {
            fn read($node: &Node, $reader: &mut Reader) -> Option<Self> {
                $read
            }

            fn data(&self) -> Data<'_> {
                let $value = self;
                $data
            }
        }
    };
}

item!(bool, |node, _| if let Kind::Bool(flag) = node.kind { Some(flag) } else { None }, |flag| Data::Bool(*flag));
item!(Text, |node, _| if let Kind::Str(text) = &node.kind { Some(text.clone()) } else { None }, |text| Data::Str(text));
item!(Type, |node, _| Type::parse(node.as_str()?), |kind| Data::Str(kind.name()));
item!(i64, |node, reader| Number::read(node, reader)?.as_i64(), |whole| Data::Number((*whole).into()));
item!(Value, |node, _| Some(node.to_value()), |value| Data::Lazy(value));
item!(Arc<Value>, |node, _| Some(Arc::new(node.to_value())), |value| Data::Lazy(&**value));
item!(Arc<Schema>, |node, reader| reader.unnamed(node), |schema| Data::Lazy(&**schema));
item!(Number, |node, _| if let Kind::Number(number) = &node.kind { Some(number.clone()) } else { None }, |number| {
    Data::Number(number.clone())
});

impl Item for Additional {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        match node.kind {
            Kind::Bool(allowed) => Some(Additional::Allowed(allowed)),
            _ => reader.unnamed(node).map(Additional::Schema),
        }
    }

    fn data(&self) -> Data<'_> {
        match self {
            Additional::Allowed(allowed) => Data::Bool(*allowed),
            Additional::Schema(schema) => Data::Lazy(&**schema),
        }
    }
}

impl Item for Rule {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let Kind::Map(entries) = &node.kind else { return None };
        let mut rule = Rule { place: reader.place(node.get("rule").unwrap_or(node).range()), ..Rule::default() };
        for entry in entries.iter().filter(|entry| !entry.value.is_null()) {
            match entry.key.as_str() {
                "rule" => rule.rule = Item::read(&entry.value, reader)?,
                "message" => rule.message = Keyword::read(&entry.value, reader)?,
                "messageExpression" => rule.message_expression = Keyword::read(&entry.value, reader)?,
                "reason" => rule.reason = Keyword::read(&entry.value, reader)?,
                "fieldPath" => rule.field_path = Keyword::read(&entry.value, reader)?,
                "optionalOldSelf" => rule.optional_old_self = Keyword::read(&entry.value, reader)?,
                _ => return None,
            }
        }
        Some(rule)
    }

    fn data(&self) -> Data<'_> {
        let Rule { rule, message, message_expression, reason, field_path, optional_old_self, place: _ } = self;
        let entries = [
            ("rule", Some(Data::Str(rule))),
            ("message", message.data()),
            ("messageExpression", message_expression.data()),
            ("reason", reason.data()),
            ("fieldPath", field_path.data()),
            ("optionalOldSelf", optional_old_self.data()),
        ];
        Data::Map(entries.into_iter().filter_map(|(key, data)| Some((key, data?))).collect())
    }
}
