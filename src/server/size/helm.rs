//! An estimate of the room that CRDs take in the Secret where Helm keeps a release.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::Budget;
use crate::text::diagnostic::{Diagnostic, grouped};

const SECRET_BYTES: u64 = 1 << 20;

/// A release is JSON, compressed and then in base64. The JSON holds each file of the chart in
/// base64, and once more as text if it is a template.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Helm {
    /// With the files in the chart's `templates/`.
    pub templates_bytes: u64,
    /// With the files in the chart's `crds/`.
    pub crds_bytes: u64,
    pub max: u64,
}

impl Helm {
    /// `files` are the texts of the manifests. This compresses them all, so it is far slower than the rest.
    pub fn estimate(files: &[&str]) -> Helm {
        let packed =
            |text: String| (miniz_oxide::deflate::compress_to_vec(text.as_bytes(), 8).len() as u64).div_ceil(3) * 4;
        let (crds_bytes, rendered) = rayon::join(
            || packed(files.iter().map(|file| BASE64_STANDARD.encode(file)).collect()),
            || packed(serde_json::Value::from(files.concat()).to_string()),
        );
        Helm { templates_bytes: crds_bytes + rendered, crds_bytes, max: SECRET_BYTES }
    }

    /// Only a budget makes this a finding: not every set of CRDs goes into a chart.
    pub fn diagnostic(&self, budget: &Budget) -> Option<Diagnostic> {
        let takes = format!("as Helm templates the CRDs take about {} bytes", grouped(self.templates_bytes));
        if let Some(max) = budget.helm.filter(|max| self.templates_bytes > *max) {
            let finding = Diagnostic::finding(format!("{takes}, over the budget of {}", grouped(max)));
            return Some(finding.help("raise the budget, or drop descriptions; `crdforge size` shows where they are"));
        }
        (self.templates_bytes > self.max).then(|| {
            let warning = Diagnostic::warning(format!("{takes}, and a release holds {}", grouped(self.max)));
            let other_folder = if self.crds_bytes < self.max { "put them in the chart's crds/, " } else { "" };
            warning.help(format!("{other_folder}drop descriptions, or split the chart"))
        })
    }
}
