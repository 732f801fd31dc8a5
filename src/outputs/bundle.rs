//! `bundle`: all CRDs in one file.

use rustc_hash::FxHashMap;

use super::stale::{Claim, Territory};
use super::{Destination, MARK, Rendered, Shipment, folder, yaml_documents_in};
use crate::files::staged::{Content, OutputFile};
use crate::text::data::{Data, ToData};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Level, Result};
use crate::text::yaml::{self, Style};

pub struct Bundle;

impl Destination for Bundle {
    fn render(&self, shipment: &Shipment, _: &mut Diagnostics) -> Result<Rendered> {
        folder::refuse_helm_templates(shipment)?;
        let Shipment { path, options, release, .. } = *shipment;
        let crds = shipment.crds();
        let mut seen = FxHashMap::default();
        if let Some((first, second)) = crds.iter().find_map(|crd| Some((seen.insert(crd.name(), *crd)?, *crd))) {
            return Err(super::defined_twice(first, second).with_level(Level::Error));
        }
        let is_json = options.is_json.unwrap_or(path.extension().is_some_and(|extension| extension == "json"));
        let text = match &options.header {
            Some(_) if is_json => return Err(Diagnostic::error("`header` is for YAML, not JSON").help("remove it")),
            None if is_json => {
                let items = Data::List(crds.iter().map(|crd| crd.to_data()).collect());
                let list = vec![("apiVersion", Data::Str("v1")), ("kind", Data::Str("List")), ("items", items)];
                yaml::to_json(&Data::Map(list), "  ") + "\n"
            }
            header => {
                // Unlike a folder, a bundle need not have controller-gen's bytes.
                let style = Style { quotes_signs: true, ..Style::V2 };
                header.clone().unwrap_or_else(|| format!("# {MARK}\n")) + &yaml_documents_in(style, &crds, release)
            }
        };
        Ok(OutputFile::at(path, text, Content::CRDS).into())
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 0, Content::CRDS, Claim::Everything)
    }
}
