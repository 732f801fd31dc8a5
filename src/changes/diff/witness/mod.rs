//! The search for a resource that shows a breaking change: the old CRD takes it, and the new one treats it differently.
//!
//! A change's leads say where to look and for what. `candidate` proposes values for that place, `sample` builds a
//! whole resource around one, and `trial` puts the resource to our model of the API server. Where rules or junctors tie
//! fields together, `explore` tries combinations of the `edit`s that they suggest. Every step is bounded and none is
//! random, so the same CRDs always give the same witness.

mod candidate;
mod edit;
mod explore;
mod route;
mod sample;
pub mod scalar;
mod search;
mod trial;

use serde::Serialize;
use serde_json::Value;

use super::impact::Impact;
use crate::crd::Kubernetes;
pub use search::Search;

#[derive(Clone, Debug)]
pub struct Witness {
    /// A whole resource that the old CRD takes.
    pub resource: Value,
    pub procedure: Procedure,
    /// The second request of an `Update` or an `Apply`.
    pub second: Option<Value>,
    /// Whether the status has to be sent to the status subresource, once the resource exists.
    pub writes_status: bool,
    pub effect: Effect,
    /// The effect in words, such as the server's reason to refuse. It holds users' text.
    pub detail: String,
    pub server: Kubernetes,
    /// `None` if it shows no more than its rule says.
    pub(super) impact: Option<Impact>,
}

/// What to do with a witness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Procedure {
    Create,
    /// Create it, and replace it with the second resource.
    Update,
    /// Apply it on the server side, and then the second resource as another manager.
    Apply,
    /// Create it, read it in the change's version, and write that back.
    Rewrite,
}

/// What the new CRD does, and the old one did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Refused,
    Pruned,
    Defaulted,
}

impl Witness {
    /// A sentence that leads up to `detail`.
    pub fn instruction(&self) -> String {
        let steps = match self.procedure {
            Procedure::Create => "Create this",
            Procedure::Update => "Create the first and replace it with the second",
            Procedure::Apply => "Apply each on the server side, as two managers",
            Procedure::Rewrite => "Create this, then read it in the new version and write it back",
        };
        let status = if self.writes_status { ", sending the status to /status" } else { "" };
        format!("{steps}{status}")
    }
}
