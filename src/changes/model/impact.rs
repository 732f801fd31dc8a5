//! Whom a breaking change hurts, and how badly.

use serde::Serialize;

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Impact {
    DataLost,
    CrdUpdateRefused,
    RequestsFail,
    UpdatesRefused,
    /// By a rule with `oldSelf`. No stored resource is invalid, so the advice is another.
    #[serde(rename = "updates-refused")]
    EditsRefused,
    NewObjectsRefused,
    ApplyConflicts,
    DefaultsDiffer,
}

impl Impact {
    pub fn title(self) -> &'static str {
        match self {
            Impact::DataLost => "data is lost",
            Impact::CrdUpdateRefused => "the CRD cannot be updated",
            Impact::RequestsFail => "requests that worked now fail",
            Impact::UpdatesRefused => "stored objects can no longer be updated",
            Impact::EditsRefused => "some edits are refused",
            Impact::NewObjectsRefused => "new objects are refused",
            Impact::ApplyConflicts => "server-side apply fails",
            Impact::DefaultsDiffer => "defaults differ",
        }
    }

    /// What the people who install the new CRDs should do, for upgrade notes.
    pub fn advice(self) -> &'static str {
        match self {
            Impact::DataLost => "Back up your resources before you upgrade, and move these values elsewhere.",
            Impact::CrdUpdateRefused => {
                "The API server refuses the new CRD over the old one. Migrate the stored resources first."
            }
            Impact::RequestsFail => "Change the manifests, scripts and clients that use these before you upgrade.",
            Impact::UpdatesRefused => "Correct the stored resources before you upgrade, and your manifests too.",
            Impact::EditsRefused => {
                "Stored resources stay valid. To make a change that is now refused, delete the resource and create it anew."
            }
            Impact::NewObjectsRefused => {
                "Correct your manifests. A stored resource keeps working for as long as the value is not edited."
            }
            Impact::ApplyConflicts => {
                "If you apply on the server side, let one manager own each of these values, and replace the resource once after the upgrade."
            }
            Impact::DefaultsDiffer => "Set these fields yourself if you rely on what they were when left out.",
        }
    }
}
