//! The template of a resource whose spec and status are JSON Schema files.

use serde_json::{Value, json};

use crate::crd::{self, Crd, SCHEMA_KEY};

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
        let reference =
            |file: &str| json!({ "$ref": if file.contains('#') { file.to_owned() } else { format!("{file}#") } });
        let version = |(index, version): (usize, &ResourceVersion)| {
            let properties = json!({
                "apiVersion": { "type": "string" },
                "kind": { "type": "string" },
                "metadata": { "type": "object" },
                "spec": reference(version.spec),
            });
            let schema = json!({ "type": "object", "required": ["spec"], "properties": properties });
            let mut entry = json!({ "name": version.name, "served": true, "storage": index == 0, "schema": { SCHEMA_KEY: schema } });
            if let Some(status) = version.status {
                entry["schema"][SCHEMA_KEY]["properties"]["status"] = reference(status);
                entry["subresources"] = json!({ "status": {} });
            }
            entry
        };
        let Resource { group, kind, plural, cluster_scoped, versions } = self;
        Crd::from_value(&json!({
            "apiVersion": crd::API_VERSION,
            "kind": crd::KIND,
            "metadata": { "name": format!("{plural}.{group}") },
            "spec": {
                "group": group,
                "names": { "kind": kind, "listKind": format!("{kind}List"), "plural": plural, "singular": kind.to_lowercase() },
                "scope": if *cluster_scoped { "Cluster" } else { "Namespaced" },
                "versions": versions.iter().enumerate().map(version).collect::<Vec<Value>>(),
            },
        }))
    }
}
