//! How large a CRD is against each limit on its way into a cluster.

mod breakdown;
mod helm;
mod weight;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::metadata::ANNOTATION_BYTES;
use crate::crd::Crd;
use crate::text::code;
use crate::text::data::{Data, ToData};
use crate::text::diagnostic::{Diagnostic, grouped};
use crate::text::json_length::Dialect::Go;
use crate::text::yaml::Node;
pub use breakdown::{Breakdown, Part};
pub use helm::Helm;
pub use weight::{Scale, Weight};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// etcd's 1.5 MiB, less what the server adds to a CRD on the way to establishing it.
const ETCD_BYTES: u64 = 1_571_900;
const REQUEST_BYTES: u64 = 3 << 20;

/// Limits on size of the project's own. Exceeding one is a finding.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Budget {
    /// The most bytes of JSON for any one CRD.
    pub per_crd: Option<u64>,
    /// The most bytes of JSON for the CRDs named here, in place of `perCrd`.
    pub crds: BTreeMap<String, u64>,
    /// The most bytes that all the CRDs may take in a Helm release, by estimate.
    pub helm: Option<u64>,
    /// The CRDs are never installed by client-side `kubectl apply`, so exceeding its limit needs no warning.
    pub server_side_apply: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    Apply,
    Etcd,
    Request,
    Budget,
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Limit::Apply => "client-side apply",
            Limit::Etcd => "etcd",
            Limit::Request => "request body",
            Limit::Budget => "budget",
        }
    }
}

/// A CRD against one limit, in the bytes that the limit counts.
#[derive(Serialize)]
pub struct Usage {
    pub limit: Limit,
    pub bytes: u64,
    pub max: u64,
}

#[derive(Serialize)]
pub struct Size {
    /// The CRD as compact JSON.
    #[serde(flatten)]
    pub weight: Weight,
    #[serde(rename = "limits")]
    pub usages: Vec<Usage>,
    /// How many times the JSON holds each schema that etcd stores.
    #[serde(skip)]
    copies: u64,
}

/// All that `size` says of one CRD.
#[derive(Serialize)]
pub struct Report {
    pub name: String,
    pub file: Option<String>,
    #[serde(flatten)]
    pub size: Size,
    #[serde(flatten)]
    pub breakdown: Breakdown,
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn of(crd: &Crd, written: Option<&Node>, budget: &Budget) -> Report {
        let size = Size::of(crd, written, budget);
        Report {
            name: crd.name().to_owned(),
            file: crd.span("").map(|span| span.source.name.clone()),
            breakdown: Breakdown::of(crd),
            diagnostics: size.diagnostics(crd),
            size,
        }
    }
}

/// What is wrong with the size of a CRD as crdforge writes it.
pub fn limits(crd: &Crd, budget: &Budget) -> Vec<Diagnostic> {
    Size::of(crd, None, budget).diagnostics(crd)
}

/// By how many bytes a CRD is too large for client-side `kubectl apply`, if it is.
pub fn beyond_client_side_apply(crd: &Crd) -> Option<u64> {
    let usages = Size::of(crd, None, &Budget::default()).usages;
    usages
        .iter()
        .find(|usage| usage.limit == Limit::Apply && usage.bytes > usage.max)
        .map(|usage| usage.bytes - usage.max)
}

impl Size {
    /// `written` is the CRD in its file, where it may spell out empty keywords that kubectl counts too.
    pub fn of(crd: &Crd, written: Option<&Node>, budget: &Budget) -> Size {
        let mut scale = Scale::default();
        let schemas: Vec<Weight> = crd.schemas.iter().flatten().map(|schema| scale.weigh(schema)).collect();
        // The document holds a null in place of each schema.
        let around = Go.bytes(&crd.document().to_data()) - schemas.len() as u64 * Go.bytes(&Data::Null);
        let all: Weight = schemas.iter().copied().sum();
        let weight = Weight { bytes: written.map_or(around + all.bytes, |node| Go.bytes(&node.to_data())), ..all };
        // The server stores one copy of a schema that every version has. Comparing sizes first is cheaper.
        let is_stored_once = schemas.windows(2).all(|pair| pair[0].bytes == pair[1].bytes)
            && crd.schemas.windows(2).all(|pair| pair[0] == pair[1]);
        let copies = if is_stored_once { schemas.len().max(1) as u64 } else { 1 };

        let apply = (!budget.server_side_apply).then(|| annotation_bytes(&crd.document()["metadata"], weight.bytes));
        let own = budget.crds.get(crd.name()).copied().or(budget.per_crd);
        let usages = [
            apply.map(|bytes| Usage { limit: Limit::Apply, bytes, max: ANNOTATION_BYTES }),
            Some(Usage { limit: Limit::Etcd, bytes: around + all.bytes / copies, max: ETCD_BYTES }),
            Some(Usage { limit: Limit::Request, bytes: weight.bytes, max: REQUEST_BYTES }),
            own.map(|max| Usage { limit: Limit::Budget, bytes: weight.bytes, max }),
        ];
        Size { weight, usages: usages.into_iter().flatten().collect(), copies }
    }

    /// As if the document around the schemas had so many more bytes.
    pub fn with_more(mut self, bytes: u64) -> Size {
        self.weight.bytes += bytes;
        for usage in &mut self.usages {
            usage.bytes += bytes;
        }
        self
    }

    /// The bytes of schema that must go for the CRD to be within every limit.
    pub fn excess(&self) -> u64 {
        let mut excess = 0;
        for usage in &self.usages {
            let over = usage.bytes.saturating_sub(usage.max);
            // To save one byte in etcd, a byte must go from each copy of the schema.
            excess = excess.max(if usage.limit == Limit::Etcd { over * self.copies } else { over });
        }
        excess
    }

    pub fn diagnostics(&self, crd: &Crd) -> Vec<Diagnostic> {
        let exceeded = self.usages.iter().filter(|usage| usage.bytes > usage.max);
        exceeded.map(|usage| usage.diagnostic().at(crd.span("")).in_file(crd.name()).about(crd.name(), ".")).collect()
    }
}

impl Usage {
    fn diagnostic(&self) -> Diagnostic {
        let (code, what, way_out) = match self.limit {
            Limit::Apply => (
                code::SIZE_OVER_APPLY_LIMIT,
                "client-side `kubectl apply`",
                "apply it with --server-side, or make it smaller",
            ),
            Limit::Etcd => (code::SIZE_OVER_ETCD_LIMIT, "etcd", "make it smaller"),
            Limit::Request => (code::SIZE_OVER_REQUEST_LIMIT, "a request to the API server", "make it smaller"),
            Limit::Budget => (code::SIZE_OVER_BUDGET, "its budget", "raise the budget, or make it smaller"),
        };
        let [bytes, over, max] = [self.bytes, self.bytes - self.max, self.max].map(grouped);
        Diagnostic::of(code, format!("too large for {what}: {bytes} bytes, {over} over the limit of {max}"))
            .help(format!("{way_out}; `crdforge size --fit` prints overrides that make it fit"))
    }
}

/// The annotations once kubectl has added its copy of the CRD, which is a line of JSON. The copy has
/// `annotations` even if empty, and lacks any older copy and any namespace.
fn annotation_bytes(metadata: &Value, json: u64) -> u64 {
    let mut copied = metadata.as_object().cloned().unwrap_or_default();
    let mut own = metadata["annotations"].as_object().cloned().unwrap_or_default();
    own.shift_remove(LAST_APPLIED);
    copied.shift_remove("namespace");
    let own_bytes: usize = own.iter().map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    copied.insert("annotations".to_owned(), own.into());
    let copy = json + Go.bytes(&Value::from(copied).to_data()) - Go.bytes(&metadata.to_data());
    (own_bytes + LAST_APPLIED.len() + "\n".len()) as u64 + copy
}
