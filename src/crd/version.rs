//! One entry of a CRD's `spec.versions`, read with its schema.

use std::sync::Arc;

use serde_json::Value;

use super::schema::Schema;

pub struct Version<'a> {
    pub name: &'a str,
    /// The entry as it is written, without its schema.
    pub entry: &'a Value,
    pub schema: Option<&'a Arc<Schema>>,
}

impl<'a> Version<'a> {
    pub fn is_served(&self) -> bool {
        self.entry["served"] == true
    }

    pub fn is_storage(&self) -> bool {
        self.entry["storage"] == true
    }

    pub fn has_status_subresource(&self) -> bool {
        self.entry["subresources"]["status"].is_object()
    }

    pub fn label_selector_path(&self) -> Option<&'a str> {
        self.entry["subresources"]["scale"]["labelSelectorPath"].as_str()
    }

    pub fn selectable_paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let fields = self.entry["selectableFields"].as_array().into_iter().flatten();
        fields.filter_map(|field| field["jsonPath"].as_str())
    }
}
