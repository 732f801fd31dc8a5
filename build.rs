//! The build script. It takes the upstream descriptions out of k8s-openapi, so that the binary
//! carries their text and none of that crate's code.

use std::fmt::Write;

use k8s_openapi::api;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use k8s_openapi::schemars::SchemaGenerator;
use k8s_openapi::serde_json::{Map, Value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    // The test that regenerates the catalogue needs Go, so it exists only when it is asked for.
    println!("cargo::rerun-if-env-changed=CRDFORGE_CATALOGUE");
    println!("cargo::rustc-check-cfg=cfg(catalogue)");
    if std::env::var_os("CRDFORGE_CATALOGUE").is_some() {
        println!("cargo::rustc-cfg=catalogue");
    }

    // A line for each type: its OpenAPI name, and its descriptions by property. Its own is under "".
    let mut text = String::new();
    for (name, schema) in definitions() {
        let mut descriptions = Map::new();
        let properties = schema["properties"].as_object().into_iter().flatten();
        for (key, node) in properties.chain([(&String::new(), &schema)]) {
            if let Some(description) = node.get("description") {
                descriptions.insert(key.clone(), description.clone());
            }
        }
        writeln!(text, "{name} {}", Value::Object(descriptions))?;
    }
    let folder = std::env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?;
    Ok(std::fs::write(std::path::Path::new(&folder).join("descriptions.txt"), text)?)
}

/// The resources of the catalogue's packages, and all that they refer to.
fn definitions() -> Map<String, Value> {
    let mut generator = SchemaGenerator::default();
    macro_rules! visit {
        ($module:path: $($kind:ident)*) => {{
            use $module as package;
            $(generator.subschema_for::<package::$kind>();)*
        }};
    }
    visit!(api::admissionregistration::v1:
        MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration
        ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration);
    visit!(api::apps::v1: ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet);
    visit!(api::autoscaling::v1: HorizontalPodAutoscaler Scale);
    visit!(api::autoscaling::v2: HorizontalPodAutoscaler);
    visit!(api::batch::v1: CronJob Job);
    visit!(api::core::v1:
        Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume
        PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount);
    visit!(api::networking::v1: IPAddress Ingress IngressClass NetworkPolicy ServiceCIDR);
    visit!(api::policy::v1: Eviction PodDisruptionBudget);
    visit!(api::rbac::v1: ClusterRole ClusterRoleBinding Role RoleBinding);
    visit!(api::storage::v1: CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment VolumeAttributesClass);
    visit!(meta: APIGroupList APIResourceList APIVersions FieldSelectorRequirement GroupResource Status);
    generator.take_definitions(false)
}
