//! One rule that makes a CRD smaller, and its text.

use serde_json::Value;

use crate::text::data::Text;
use crate::text::diagnostic::grouped;

const KEEP_UNKNOWN: &str = "kubebuilder:pruning:PreserveUnknownFields";

#[derive(Clone)]
pub struct Cut {
    pub key: Key,
    pub action: Action,
    pub loss: Loss,
    /// The bytes of JSON that go, by estimate.
    pub saves: u64,
    /// How many descriptions, or checks of a value, go with them.
    pub costs: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// A type's full name, or `PACKAGE.*`.
    Type(Text),
    Path(Text),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// To this many bytes.
    Shorten(usize),
    /// The object keeps unknown fields, and no longer declares those with these Go names.
    OpenFields(Vec<Text>),
    /// The same for all its fields.
    OpenWhole,
}

/// What a cut gives up. The least harmful comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    UpstreamDescriptions,
    OwnDescriptions,
    Checks,
    /// The checks of an object that lacks some of upstream's fields, perhaps because of an earlier mask.
    ChecksAndPruning,
}

impl Loss {
    pub fn effect(self) -> &'static str {
        match self {
            Loss::UpstreamDescriptions => {
                "Descriptions of Kubernetes' types go. Only `kubectl explain` and editors lose them."
            }
            Loss::OwnDescriptions => "The CRD's own descriptions go too. Only `kubectl explain` and editors lose them.",
            Loss::Checks => {
                "These objects become open. Their fields are still stored, and defaults and list keys stay.\n\
                 But a wrong value or a misspelt name in them is no longer refused, and reaches the controller."
            }
            Loss::ChecksAndPruning => {
                "These objects become open too, so a wrong value in them reaches the controller. The CRD leaves\n\
                 out some of upstream's fields in them, and those are no longer pruned."
            }
        }
    }
}

impl Cut {
    /// With no `crd`, the rule is for all. Only one for a type can be.
    pub fn rule(&self, crd: Option<&str>) -> String {
        let (Key::Type(name) | Key::Path(name)) = &self.key;
        let key = Value::from(crd.map_or_else(|| name.to_string(), |crd| format!("{crd}:{name}")));
        let (saves, costs) = (grouped(self.saves), grouped(self.costs as u64));
        let opening = format!("{key}:  # saves about {saves} bytes, costs the checks of {costs} values");
        match &self.action {
            Action::Shorten(0) => {
                format!("{key}: {{maxDescLen: 0}}  # saves {saves} bytes, costs {costs} descriptions\n")
            }
            Action::Shorten(length) => {
                format!("{key}: {{maxDescLen: {length}}}  # saves {saves} bytes, costs the ends of long descriptions\n")
            }
            Action::OpenWhole => {
                format!("{opening}\n  additionalMarkers: [{KEEP_UNKNOWN}, kubebuilder:validation:DropProperties]\n")
            }
            Action::OpenFields(fields) => {
                format!("{opening}\n  additionalMarkers: [{KEEP_UNKNOWN}]\n  dropFields: [{}]\n", fields.join(", "))
            }
        }
    }
}

pub fn rules_for(crd: &str, cuts: &[Cut]) -> String {
    cuts.iter().map(|cut| cut.rule(Some(crd))).collect()
}
