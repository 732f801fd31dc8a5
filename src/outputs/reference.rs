//! `reference`: the API reference as one page, or as a folder with a page for each kind.

use std::path::Path;

use rayon::prelude::*;

use super::stale::{Claim, Territory};
use super::{Destination, MARK, Rendered, Shipment, names};
use crate::crd::Crd;
use crate::files::staged::{Content, OutputFile};
use crate::generators::reference::{self, Context};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};

const DEFAULT_PATTERN: &str = "{group}_{plural}.md";
const PAGES: Content = Content::Marked {
    extension: "md",
    has_mark: |text| text.starts_with(&format!("<!-- {MARK} -->")),
    when_stale: code::STALE,
};

pub struct Reference;

impl Destination for Reference {
    fn render(&self, shipment: &Shipment, _: &mut Diagnostics) -> Result<Rendered> {
        let Shipment { path, options, kubernetes, release, .. } = *shipment;
        let context =
            Context { kubernetes, program: if options.drops_descriptions { None } else { shipment.program }, release };
        let page = |title: &str, crds: &[&Crd]| format!("<!-- {MARK} -->\n\n{}", reference::page(title, crds, context));
        if is_page(path) && options.file_name.is_some() {
            return Err(Diagnostic::error("`fileName` is for a folder of pages").help("remove it"));
        }
        if is_page(path) {
            return Ok(OutputFile::at(path, page("API reference", &shipment.crds()), PAGES).into());
        }
        let pattern = options.file_name.as_deref().unwrap_or(DEFAULT_PATTERN);
        let file = |crd: &Crd| {
            let text = page(&format!("{} API reference", crd.kind()), &[crd]);
            OutputFile::new(path, names::file_name(pattern, crd), text, PAGES)
        };
        Ok(shipment.crds().into_par_iter().map(file).collect())
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 1, PAGES, Claim::Everything)
    }

    fn is_documentation(&self) -> bool {
        true
    }
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}
