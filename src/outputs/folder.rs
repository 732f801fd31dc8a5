//! `folder`: a file for each CRD, or for each file of finished CRDs.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::stale::{Claim, Territory};
use super::{Destination, MARK, Rendered, Shipment, names, yaml_documents};
use crate::crd::Crd;
use crate::files::documents::json_text;
use crate::files::staged::{Content, Original, OutputFile};
use crate::generators::{Edit, Form, Unit, push_document};
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::real_path;

const JSON_PATTERN: &str = "{group}_{plural}.json";

pub struct Folder;

/// As `Folder`, but each edited manifest goes back where it came from.
pub struct InPlace;

impl Destination for Folder {
    fn render(&self, shipment: &Shipment, _: &mut Diagnostics) -> Result<Rendered> {
        if shipment.options.is_json != Some(true) {
            return shipment.units.par_iter().map(|(unit, crds)| yaml_file(shipment, unit, crds, false)).collect();
        }
        refuse_helm_templates(shipment)?;
        if shipment.options.header.is_some() {
            return Err(Diagnostic::error("`header` is for YAML, not JSON").help("remove it"));
        }
        let file = |crd: &Crd| {
            OutputFile::new(shipment.path, names::file_name(pattern(shipment), crd), json_text(crd), Content::CRDS)
        };
        Ok(shipment.crds().into_par_iter().map(file).collect())
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        let Some(edit) = shipment.units.iter().find_map(|(unit, _)| unit.edit()) else {
            return Territory::new(shipment.path, 1, Content::CRDS, Claim::NamedLike(pattern(shipment).to_owned()));
        };
        // Finished CRDs keep the names of their files, whatever those are, and the folders that they lie in.
        let source = real_path(&edit.file.path);
        let is_in_place = source == real_path(&shipment.path.join(&edit.file.relative));
        let depth = if source.starts_with(real_path(shipment.path)) { 1 } else { usize::MAX };
        Territory::new(
            shipment.path,
            depth,
            Content::CRDS,
            if is_in_place { Claim::Sources } else { Claim::Everything },
        )
    }
}

impl Destination for InPlace {
    fn render(&self, shipment: &Shipment, _: &mut Diagnostics) -> Result<Rendered> {
        shipment.units.par_iter().map(|(unit, crds)| yaml_file(shipment, unit, crds, true)).collect()
    }

    fn territory(&self, shipment: &Shipment) -> Territory {
        Territory::new(shipment.path, 0, Content::CRDS, Claim::Sources)
    }
}

/// A source's directives survive only where its text is edited and not written anew.
pub fn refuse_helm_templates(shipment: &Shipment) -> Result<()> {
    match shipment
        .units
        .iter()
        .filter_map(|(unit, _)| unit.edit())
        .find(|edit| edit.manifest.template().is_some_and(|it| !it.directives.is_empty()))
    {
        Some(Edit { manifest, .. }) => {
            let message = format!("{} is a Helm template, which can go only to a folder of YAML", manifest.source.name);
            Err(Diagnostic::error(message).help("render it first"))
        }
        None => Ok(()),
    }
}

pub fn pattern<'a>(shipment: &'a Shipment) -> &'a str {
    let usual = if shipment.options.is_json == Some(true) { JSON_PATTERN } else { names::DEFAULT_PATTERN };
    shipment.options.file_name.as_deref().unwrap_or(usual)
}

fn yaml_file(shipment: &Shipment, unit: &Unit, crds: &[Crd], is_in_place: bool) -> Result<OutputFile> {
    let Shipment { options, release, .. } = *shipment;
    let Edit { file, manifest, rewrite, .. } = match &unit.form {
        Form::Edit(edit) => &**edit,
        Form::New { header } => {
            let mut text = options.header.clone().or(header.clone()).unwrap_or_else(|| format!("# {MARK}\n"));
            push_document(&mut text, crds[0].to_data(), release);
            let name = names::file_name(pattern(shipment), &crds[0]);
            return Ok(OutputFile::new(shipment.path, name, text, Content::CRDS));
        }
    };
    let own_folder = file.path.ancestors().nth(file.relative.components().count()).unwrap_or(Path::new(""));
    let folder = if is_in_place { own_folder } else { shipment.path };
    let name: PathBuf = match crds {
        [crd] if options.file_name.is_some() => names::file_name(pattern(shipment), crd).into(),
        _ => file.relative.clone(),
    };
    let text = if crds.len() == manifest.crds.len() {
        manifest.rewritten(crds, *rewrite)?
    } else if manifest.is_template() || real_path(&folder.join(&name)) == real_path(&file.path) {
        let message = format!("cannot exclude some CRDs of {}, which is edited as it stands", manifest.source.name);
        return Err(Diagnostic::error(message).help("split the file"));
    } else {
        let mut text = yaml_documents(&Vec::from_iter(crds), release);
        for resource in manifest.resources() {
            push_document(&mut text, resource.to_data(), release);
        }
        text
    };
    // An edit in place starts from the last run's result, which has the header already.
    let text = match options.header.as_deref().filter(|header| !text.starts_with(header)) {
        Some(header) => format!("{header}{text}"),
        None => text,
    };
    let edit_of = Some(Original::new(&file.path, &manifest.source));
    Ok(OutputFile { edit_of, ..OutputFile::new(folder, name, text, Content::CRDS) })
}
