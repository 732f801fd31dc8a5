//! The fields that Kubernetes' types have gained, by type, for the review of an upgrade.

use std::collections::BTreeMap;

use crate::changes::model::change::Change;
use crate::changes::model::new_field::{Exposure, NewField};
use crate::changes::model::rule::Severity;
use crate::changes::model::wording::quote;

pub const TITLE: &str = "New fields of Kubernetes types";

/// One field with one exposure, in all its places.
pub struct Row<'a> {
    field: &'a NewField,
    first: &'a Change,
    places: usize,
}

/// By the type's full name. The exposed fields come first.
pub fn by_type(changes: &[Change]) -> BTreeMap<&str, Vec<Row<'_>>> {
    let mut rows: BTreeMap<(&str, Exposure, &str), Row> = BTreeMap::new();
    for change in changes {
        let Some(field) = change.new_field.as_deref() else { continue };
        let key = (field.type_name.as_str(), field.exposure, field.go_name.as_str());
        rows.entry(key).or_insert(Row { field, first: change, places: 0 }).places += 1;
    }
    let mut by_type: BTreeMap<&str, Vec<Row>> = BTreeMap::new();
    for ((type_name, ..), row) in rows {
        by_type.entry(type_name).or_default().push(row);
    }
    by_type
}

/// Whether the rows say all that there is to say of a change.
pub fn tell_all_of(change: &Change) -> bool {
    change.new_field.is_some() && change.severity >= Severity::Compatible
}

// In each of these texts, users' text stands between backticks.
impl Row<'_> {
    pub fn verdict(&self) -> String {
        let exposure = match self.field.exposure {
            Exposure::Exposed => "is exposed",
            Exposure::Unchecked => "is stored unchecked",
            Exposure::Hidden => "is hidden",
        };
        format!("{} {exposure}", quote(&self.field.go_name))
    }

    pub fn place(&self) -> String {
        let path = self.first.path.as_ref().map(ToString::to_string).unwrap_or_default();
        let others = match self.places {
            1 => String::new(),
            2 => ", and in 1 more place".to_owned(),
            places => format!(", and in {} more places", places - 1),
        };
        // A path is of no use if it is cut short.
        format!("at `{}` of {}{others}", path.replace('`', "'"), quote(&self.first.crd))
    }

    pub fn has_line(&self) -> bool {
        self.field.line.is_some()
    }

    /// How to decide otherwise.
    pub fn advice(&self) -> String {
        let NewField { type_name, go_name, exposure, line } = self.field;
        let (rule, name) = (quote(format!("dropFields: [{go_name}]")), quote(type_name));
        match (exposure, line.as_ref().map(quote)) {
            (Exposure::Exposed, Some(line)) => format!("to hide it, edit {line}"),
            (Exposure::Exposed, None) => format!("to hide it, put {rule} under {name} in the overrides"),
            (Exposure::Unchecked, Some(line)) => format!("to have it checked or refused, edit {line}"),
            (Exposure::Hidden, Some(line)) => format!("to expose it, edit {line}"),
            (_, None) => format!("to expose it, add it to the mask of {name}"),
        }
    }
}
