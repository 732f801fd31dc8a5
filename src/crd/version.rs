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

impl Version<'_> {
    pub fn is_served(&self) -> bool {
        self.entry["served"] == true
    }

    pub fn is_storage(&self) -> bool {
        self.entry["storage"] == true
    }

    pub fn has_status_subresource(&self) -> bool {
        self.entry["subresources"]["status"].is_object()
    }
}
