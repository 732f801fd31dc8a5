//! An estimate of the room that CRDs take in the Secret where Helm keeps a release.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::Budget;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, grouped};

const SECRET_BYTES: u64 = 1 << 20;
/// Helm compresses hard. The tests hold the estimate at this level to the Secret that it writes.
const COMPRESSION_LEVEL: u8 = 8;
/// Compressing is far slower than all else. So of a larger input, only so many pieces of this size are tried at first.
const PIECES: usize = 16;
const PIECE_BYTES: usize = 128 << 10;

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
    /// `files` are the texts of the manifests.
    pub fn estimate(files: &[&str], budget: &Budget) -> Helm {
        let total: usize = files.iter().map(|file| file.len()).sum();
        if total <= PIECES * PIECE_BYTES {
            return Helm::of_all(files);
        }

        let pieces = pieces(files, total.div_ceil(PIECES));
        let factor = total as f64 / pieces.iter().map(|piece| piece.len()).sum::<usize>() as f64;
        let sampled = Helm::of_all(&pieces);
        let [templates_bytes, crds_bytes] =
            [sampled.templates_bytes, sampled.crds_bytes].map(|it| (it as f64 * factor) as u64);

        // Near a limit, the error of a sample could turn the verdict.
        let is_near = |bytes: u64, limit: u64| bytes.abs_diff(limit) < limit / 4;
        let is_near_budget = budget.helm.is_some_and(|most| is_near(templates_bytes, most));
        if is_near_budget || is_near(templates_bytes, SECRET_BYTES) || is_near(crds_bytes, SECRET_BYTES) {
            return Helm::of_all(files);
        }
        Helm { templates_bytes, crds_bytes, max: SECRET_BYTES }
    }

    fn of_all(files: &[&str]) -> Helm {
        let (crds_bytes, rendered) = rayon::join(
            || packed_bytes(&files.iter().map(|file| BASE64_STANDARD.encode(file)).collect::<String>()),
            || packed_bytes(&serde_json::Value::from(files.concat()).to_string()),
        );
        Helm { templates_bytes: crds_bytes + rendered, crds_bytes, max: SECRET_BYTES }
    }

    /// Only a budget makes this a finding: not every set of CRDs goes into a chart.
    pub fn diagnostic(&self, budget: &Budget) -> Option<Diagnostic> {
        let takes = format!("as Helm templates the CRDs take about {} bytes", grouped(self.templates_bytes));
        if let Some(max) = budget.helm.filter(|max| self.templates_bytes > *max) {
            let finding =
                Diagnostic::of(code::SIZE_OVER_HELM_BUDGET, format!("{takes}, over the budget of {}", grouped(max)));
            return Some(finding.help("raise the budget, or drop descriptions; `crdforge size` shows where they are"));
        }
        (self.templates_bytes > self.max).then(|| {
            let warning = Diagnostic::of(
                code::SIZE_OVER_HELM_LIMIT,
                format!("{takes}, and a release holds {}", grouped(self.max)),
            );
            let other_folder = if self.crds_bytes < self.max { "put them in the chart's crds/, " } else { "" };
            warning.help(format!("{other_folder}drop descriptions, or split the chart"))
        })
    }
}

/// The first `PIECE_BYTES` of every `stride` bytes of the files, as if those were one text.
fn pieces<'a>(files: &[&'a str], stride: usize) -> Vec<&'a str> {
    let mut pieces = Vec::new();
    let mut file_start = 0;
    for file in files {
        let file_end = file_start + file.len();
        for start in (file_start / stride * stride..file_end).step_by(stride) {
            let [from, to] = [start, start + PIECE_BYTES].map(|at| at.clamp(file_start, file_end) - file_start);
            let [from, to] =
                [from, to].map(|at| (at..file.len()).find(|at| file.is_char_boundary(*at)).unwrap_or(file.len()));
            pieces.push(&file[from..to]);
        }
        file_start = file_end;
    }
    pieces
}

/// The length of a text once it is compressed and then in base64, which takes four bytes for every three.
fn packed_bytes(text: &str) -> u64 {
    let compressed = miniz_oxide::deflate::compress_to_vec(text.as_bytes(), COMPRESSION_LEVEL);
    (compressed.len() as u64).div_ceil(3) * 4
}
