//! A resource that shows a breaking change, and what to do with it.

use serde::Serialize;
use serde_json::Value;

use crate::changes::model::impact::Impact;
use crate::crd::Kubernetes;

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
    pub impact: Option<Impact>,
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
