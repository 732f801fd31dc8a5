//! The descriptions that the build script took from k8s-openapi.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::facts::{self, CatalogueType};
use super::openapi_package;
use crate::text::data::Text;

static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/descriptions.txt"));

/// The key of a struct's own description, among those of its properties.
pub const OWN: &str = "";

/// By OpenAPI name: the text from the type's JSON object on. Only the objects that are used are ever parsed.
static BY_TYPE: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', TEXT.as_bytes()).map(|end| end + 1));
    starts.filter_map(|start| TEXT[start..].split_once(' ')).collect()
});

/// The descriptions of a struct's properties by name, and its own under `OWN`.
pub fn of(entry: &CatalogueType) -> FxHashMap<Text, Text> {
    let listed = BY_TYPE.get(openapi_name(entry).as_str());
    if let Some(Ok(found)) = listed.and_then(|rest| serde_json::Deserializer::from_str(rest).into_iter().next()) {
        return found;
    }
    // OpenAPI has no definition of a struct that is only ever inlined.
    let mut inherited = entry.host().map(of).unwrap_or_default();
    inherited.remove(OWN);
    inherited
}

/// Whether Kubernetes' OpenAPI, and so its API reference, has a definition of the type with this canonical name.
pub fn is_in_openapi(name: &str) -> bool {
    facts::find(name).is_some_and(|entry| BY_TYPE.contains_key(openapi_name(entry).as_str()))
}

fn openapi_name(entry: &CatalogueType) -> String {
    format!("{}.{}", openapi_package(entry.package()), entry.short_name())
}
