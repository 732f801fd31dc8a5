//! The template of a resource whose spec and status are JSON Schema files.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::crd::Crd;
use crate::crd::schema::Schema;

pub struct Resource<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub plural: String,
    pub cluster_scoped: bool,
    /// The first is stored.
    pub versions: Vec<ResourceVersion<'a>>,
}

/// `spec` and `status` are what `$ref` would hold.
pub struct ResourceVersion<'a> {
    pub name: &'a str,
    pub spec: &'a str,
    pub status: Option<&'a str>,
}

impl Resource<'_> {
    pub fn template(&self) -> Crd {
        let mut crd = Crd::of_kind(self.group, self.kind, &self.plural);
        if self.cluster_scoped {
            crd.set_scope("Cluster");
        }
        for version in &self.versions {
            let index = crd.add_version(version.name);
            if index == 0 {
                crd.set_storage_version(index);
            }
            crd.set_schema(index, Arc::new(version.schema()));
            if version.status.is_some() {
                crd.serve_status(index);
            }
        }
        crd
    }
}

impl ResourceVersion<'_> {
    fn schema(&self) -> Schema {
        let mut properties = json!({
            "apiVersion": { "type": "string" },
            "kind": { "type": "string" },
            "metadata": { "type": "object" },
            "spec": reference(self.spec),
        });
        if let Some(status) = self.status {
            properties["status"] = reference(status);
        }
        let schema = json!({ "type": "object", "required": ["spec"], "properties": properties });
        Schema::from_value(&schema).unwrap_or_default()
    }
}

/// A `#` makes the reference name a file whatever its extension, and never an upstream type.
fn reference(file: &str) -> Value {
    json!({ "$ref": if file.contains('#') { file.to_owned() } else { format!("{file}#") } })
}
