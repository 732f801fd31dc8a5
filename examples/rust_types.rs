//! Prints the CRD of a resource that is defined in Rust: `cargo run --example rust_types`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// What to back up, and where to.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackupSpec {
    /// When to run, as for cron.
    pub schedule: String,
    /// How many backups to keep. The default is all.
    pub keep_last: Option<u16>,
    pub compression: Option<Compression>,
    pub destination: Destination,
    #[serde(default)]
    pub tags: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
pub enum Compression {
    /// Read by everything.
    Gzip,
    /// Smaller and faster.
    Zstd,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Destination {
    Bucket { url: String },
    Volume { claim: String },
}

#[derive(Deserialize, JsonSchema)]
pub struct BackupStatus {
    pub completed: u32,
}

fn main() -> Result<(), crdforge::Error> {
    let crd = crdforge::CrdBuilder::new::<BackupSpec>("forge.example.com", "v1", "Backup")
        .status::<BackupStatus>()
        .overrides("BackupSpec: {fieldOverrides: {schedule: {set: {maxLength: 100}}}}")
        .build()?;
    print!("{}", crd.yaml);
    Ok(())
}
