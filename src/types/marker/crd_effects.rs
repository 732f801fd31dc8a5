//! What markers on a resource's type do to the document around its schema.
//!
//! In Go source, each does what its `ApplyToCRD` does in controller-tools' pkg/crd/markers/crd.go. In the overrides
//! it meets a CRD that is whole already, so it changes only what it states, and applying it twice changes nothing.

use serde_json::Value;

use super::{Outcome, Target};
use crate::crd::{Column, Crd, NameList, Scale, Section};

/// One marker, about to be applied to one version of a CRD.
pub struct Application<'a> {
    pub crd: &'a mut Crd,
    pub version: usize,
    pub arguments: &'a Value,
    /// Where the marker stands: on a Go type, or in the overrides.
    pub target: Target,
}

impl<'a> Application<'a> {
    fn is_override(&self) -> bool {
        self.target == Target::Override
    }

    fn text(&self, argument: &str) -> Option<&'a str> {
        self.arguments[argument].as_str()
    }

    /// As in Go, an empty name counts as not given.
    fn name(&self, argument: &str) -> Option<&'a str> {
        self.text(argument).filter(|name| !name.is_empty())
    }

    fn list(&self, argument: &str) -> Option<Vec<&'a str>> {
        Some(self.arguments[argument].as_array()?.iter().filter_map(Value::as_str).collect())
    }
}

/// In Go source, each such marker states the scope, short names and categories afresh.
pub fn resource(marker: Application) -> Outcome {
    match marker.name("scope") {
        Some(scope) => marker.crd.set_scope(scope),
        None if marker.is_override() => {}
        None => marker.crd.set_scope("Namespaced"),
    }
    match marker.name("path") {
        Some(plural) if marker.is_override() => marker.crd.rename(plural),
        Some(plural) => marker.crd.set_plural(plural),
        None => {}
    }
    if let Some(singular) = marker.name("singular") {
        marker.crd.set_singular(singular);
    }
    for (argument, list) in [("shortName", NameList::ShortNames), ("categories", NameList::Categories)] {
        match marker.list(argument) {
            Some(names) => marker.crd.set_names(list, &names),
            None if marker.is_override() => {}
            None => marker.crd.set_names(list, &[]),
        }
    }
    Ok(())
}

pub fn metadata(marker: Application) -> Outcome {
    for section in [Section::Annotations, Section::Labels] {
        for pair in marker.list(section.key()).unwrap_or_default() {
            let (key, value) = pair.split_once('=').ok_or_else(|| format!("needs key=value, not `{pair}`"))?;
            marker.crd.set_metadata(section, key, value);
        }
    }
    Ok(())
}

pub fn status(marker: Application) -> Outcome {
    marker.crd.serve_status(marker.version);
    Ok(())
}

pub fn scale(marker: Application) -> Outcome {
    let version = marker.crd.version(marker.version);
    let kept_selector = if marker.is_override() { version.label_selector_path().map(str::to_owned) } else { None };
    let scale = Scale {
        spec_replicas: marker.text("specpath").unwrap_or_default(),
        status_replicas: marker.text("statuspath").unwrap_or_default(),
        label_selector: marker.text("selectorpath").or(kept_selector.as_deref()),
    };
    marker.crd.serve_scale(marker.version, &scale);
    Ok(())
}

pub fn column(marker: Application) -> Outcome {
    let column = Column {
        name: marker.text("name").unwrap_or_default(),
        kind: marker.text("type").unwrap_or_default(),
        json_path: marker.text("JSONPath").unwrap_or_default(),
        description: marker.text("description"),
        format: marker.text("format"),
        priority: marker.arguments["priority"].as_i64(),
    };
    if marker.is_override() {
        marker.crd.set_column(marker.version, &column);
    } else {
        marker.crd.add_column(marker.version, &column);
    }
    // controller-gen leaves an empty `subresources` behind. A generated file has it too, wherever the
    // marker stands, but a manifest that somebody else wrote gets nothing that was not asked for.
    if !marker.crd.is_edit() {
        marker.crd.add_empty_subresources(marker.version);
    }
    Ok(())
}

pub fn selectable_field(marker: Application) -> Outcome {
    let path = marker.text("JSONPath").unwrap_or_default();
    let is_selectable = marker.crd.version(marker.version).selectable_paths().any(|known| known == path);
    if !(is_selectable && marker.is_override()) {
        marker.crd.add_selectable_field(marker.version, path);
    }
    Ok(())
}

pub fn storage_version(marker: Application) -> Outcome {
    if marker.is_override() {
        marker.crd.set_storage_version(marker.version);
    } else {
        marker.crd.claim_storage(marker.version);
    }
    Ok(())
}

pub fn unserved_version(marker: Application) -> Outcome {
    marker.crd.stop_serving(marker.version);
    Ok(())
}

pub fn deprecated(marker: Application) -> Outcome {
    marker.crd.deprecate(marker.version, marker.text("warning"));
    Ok(())
}
