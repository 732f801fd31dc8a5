//! What markers on a resource's type do to the document around its schema.

use serde_json::{Value, json};

use super::Outcome;

/// The map or list at a path of keys, which is made if it is missing or malformed.
fn at<'a>(mut value: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    for key in keys {
        if !value.is_object() {
            *value = json!({});
        }
        value = &mut value[key];
    }
    value
}

pub fn set_in_version(document: &mut Value, version: usize, keys: &[&str], value: Value) -> Outcome {
    *at(&mut document["spec"]["versions"][version], keys) = value;
    Ok(())
}

fn push_in_version(document: &mut Value, version: usize, key: &str, item: Value) {
    match at(&mut document["spec"]["versions"][version], &[key]) {
        Value::Array(items) => items.push(item),
        slot => *slot = json!([item]),
    }
}

/// The arguments that are set, under the names that the CRD has for them.
fn renamed(arguments: &Value, names: &[(&str, &str)]) -> Value {
    names.iter().filter_map(|(from, to)| Some((*to, arguments.get(from)?.clone()))).collect()
}

pub fn scale(document: &mut Value, version: usize, arguments: &Value) -> Outcome {
    let names =
        [("specpath", "specReplicasPath"), ("statuspath", "statusReplicasPath"), ("selectorpath", "labelSelectorPath")];
    set_in_version(document, version, &["subresources", "scale"], renamed(arguments, &names))
}

pub fn column(document: &mut Value, version: usize, arguments: &Value) -> Outcome {
    let mut column = renamed(arguments, &[("name", "name"), ("type", "type"), ("JSONPath", "jsonPath")]);
    for key in ["description", "format", "priority"] {
        if let Some(value) = arguments.get(key).filter(|value| **value != "" && **value != 0) {
            column[key] = value.clone();
        }
    }
    push_in_version(document, version, "additionalPrinterColumns", column);
    // controller-gen leaves an empty `subresources` behind.
    match at(&mut document["spec"]["versions"][version], &["subresources"]) {
        Value::Object(_) => {}
        slot => *slot = json!({}),
    }
    Ok(())
}

pub fn selectable_field(document: &mut Value, version: usize, arguments: &Value) -> Outcome {
    push_in_version(document, version, "selectableFields", renamed(arguments, &[("JSONPath", "jsonPath")]));
    Ok(())
}

pub fn deprecated(document: &mut Value, version: usize, arguments: &Value) -> Outcome {
    set_in_version(document, version, &["deprecated"], json!(true))?;
    arguments
        .get("warning")
        .map_or(Ok(()), |warning| set_in_version(document, version, &["deprecationWarning"], warning.clone()))
}

/// Each such marker states the scope, short names and categories afresh.
pub fn resource(document: &mut Value, _version: usize, arguments: &Value) -> Outcome {
    let given = |name: &str| arguments.get(name).filter(|value| **value != "" && **value != json!([])).cloned();
    *at(document, &["spec", "scope"]) = given("scope").unwrap_or(json!("Namespaced"));
    for (from, to) in
        [("path", "plural"), ("singular", "singular"), ("shortName", "shortNames"), ("categories", "categories")]
    {
        match (given(from), at(document, &["spec", "names"]).as_object_mut()) {
            (Some(value), Some(names)) => drop(names.insert(to.to_owned(), value)),
            (None, Some(names)) if matches!(to, "shortNames" | "categories") => drop(names.shift_remove(to)),
            _ => {}
        }
    }
    Ok(())
}

pub fn metadata(document: &mut Value, _version: usize, arguments: &Value) -> Outcome {
    for section in ["annotations", "labels"] {
        for pair in arguments[section].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let (key, value) = pair.split_once('=').ok_or_else(|| format!("needs key=value, not `{pair}`"))?;
            *at(document, &["metadata", section, key]) = json!(value);
        }
    }
    Ok(())
}
