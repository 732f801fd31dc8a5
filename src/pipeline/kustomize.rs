//! The patches that a kustomization applies to CRDs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::job::{Patch, Placed};
use crate::crd::KIND;
use crate::files::reader::Reader;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::repository::real_path;
use crate::text::source::{Source, display_path};
use crate::text::yaml::{self, Keys, Node};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The kustomization of a folder, or the file itself.
pub fn file_at(path: &Path) -> Option<PathBuf> {
    let mut candidates = FILE_NAMES.iter().map(|name| path.join(name)).chain([path.to_owned()]);
    candidates.find(|file| file.is_file())
}

/// The patches of the kustomization at `path`, after those of the local ones that it builds on.
/// `crds` are the names of the CRDs that they may be for.
pub fn patches(path: &Path, crds: &[&str], reader: &Reader) -> Result<Vec<Patch>> {
    let file = file_at(path).ok_or_else(|| {
        Diagnostic::error(format!("there is no kustomization at {}", display_path(path))).help("name its folder")
    })?;
    let mut walk = Walk { crds, reader, entered: Vec::new(), patches: Vec::new() };
    walk.kustomization(&file)?;
    Ok(walk.patches)
}

struct Walk<'a> {
    crds: &'a [&'a str],
    reader: &'a Reader<'a>,
    entered: Vec<PathBuf>,
    patches: Vec<Patch>,
}

impl Walk<'_> {
    fn kustomization(&mut self, file: &Path) -> Result<()> {
        if self.entered.contains(&real_path(file)) {
            return Ok(());
        }
        self.entered.push(real_path(file));
        let source = self.reader.read(file)?;
        let folder = file.parent().unwrap_or(Path::new(""));
        for document in documents(&source)? {
            let items = |key: &str| document.get(key).map_or(&[][..], Node::items);
            for below in ["bases", "resources", "components"].into_iter().flat_map(items).filter_map(Node::as_str) {
                if let Some(inner) =
                    Some(folder.join(below)).filter(|path| path.is_dir()).and_then(|path| file_at(&path))
                {
                    self.kustomization(&inner)?;
                }
            }
            // In the order in which kustomize applies the three keys.
            for item in ["patchesStrategicMerge", "patches", "patchesJson6902"].into_iter().flat_map(items) {
                self.item(item, folder, &source).map_err(|error| error.or_at(source.span(item.range())))?;
            }
        }
        Ok(())
    }

    /// An item is a path, the text of a patch, or a map with one of those and perhaps a `target`.
    fn item(&mut self, item: &Node, folder: &Path, kustomization: &Arc<Source>) -> Result<()> {
        let target = item.get("target");
        if text_of(target, "kind").is_some_and(|kind| !selects(kind, KIND)) {
            return Ok(());
        }
        let place = kustomization.span(item.range());
        let inline = text_of(Some(item), "patch").or(item.as_str().filter(|text| text.contains('\n')));
        let source = match (inline, text_of(Some(item), "path").or(item.as_str())) {
            (Some(text), _) => Source::new(format!("the patch at {place}"), text),
            (None, Some(path)) => self.reader.read(&folder.join(path))?,
            (None, None) => return Ok(()),
        };
        for patch in documents(&source)? {
            let is_operations = !patch.items().is_empty();
            let is_for_crds = match target {
                Some(_) => text_of(target, "kind").is_some() || text_of(target, "name").is_some(),
                None => text_of(Some(&patch), "kind") == Some(KIND),
            };
            let name = if target.is_some() { text_of(target, "name") } else { text_of(patch.get("metadata"), "name") };
            // `$patch: delete` takes a CRD out of what is installed, which leaves nothing to judge differently.
            if !is_for_crds || patch.get("$patch").is_some() {
                continue;
            }
            for crd in self.crds.iter().filter(|crd| name.is_none_or(|name| selects(name, crd))) {
                let operations = patch.items().iter().filter_map(|operation| {
                    Some(Placed {
                        value: operation.to_value().as_object()?.clone(),
                        place: Some(source.span(operation.range())),
                    })
                });
                self.patches.push(Patch {
                    crd: Some(Placed { value: glob::Pattern::escape(crd), place: Some(place.clone()) }),
                    json: operations.collect(),
                    merge: if is_operations { None } else { merge_patch(&patch) },
                });
            }
        }
        Ok(())
    }
}

fn documents(source: &Arc<Source>) -> Result<Vec<Node>> {
    yaml::read(source, Keys::Kubernetes, &mut Diagnostics::default())
}

fn text_of<'a>(map: Option<&'a Node>, key: &str) -> Option<&'a str> {
    map?.get(key)?.as_str()
}

/// The fields of a `target` are regular expressions that must match whole.
fn selects(pattern: &str, text: &str) -> bool {
    pattern == text || regex::Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|pattern| pattern.is_match(text))
}

/// No list of a CRD has a merge key, so a strategic merge patch of one is a plain merge patch. Its identity only selects.
fn merge_patch(patch: &Node) -> Option<serde_json::Map<String, Value>> {
    let Value::Object(mut merge) = patch.to_value() else { return None };
    merge.retain(|key, _| key != "apiVersion" && key != "kind");
    if let Some(Value::Object(metadata)) = merge.get_mut("metadata") {
        metadata.retain(|key, _| key != "name" && key != "namespace");
    }
    Some(merge)
}
