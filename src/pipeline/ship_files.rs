//! Gives the roles, webhook configurations and Go code that a generator has made to its outputs and copies.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::ship::Delivery;
use super::source::Sources;
use crate::files::manifest::Manifest;
use crate::files::staged::{Content, OutputFile};
use crate::generators::{GeneratedFile, object};
use crate::outputs::copy::GeneratedCopy;
use crate::outputs::generated;
use crate::outputs::stale::{Claim, Territory};
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::text::yaml::Node;

/// The subject of a kept difference that is about a whole file.
const WHOLE_FILE: &str = "file";

impl Sources<'_, '_> {
    pub fn ship_files(&self, all: &[GeneratedFile], delivery: &mut Delivery, diagnostics: &mut Diagnostics) {
        let job = self.job;
        for output in &job.targets[self.target].outputs {
            let folder = output.path.as_deref();
            let mut files: Vec<&GeneratedFile> = all.iter().collect();

            // Several packages' code may go to one place, where their order shows.
            if let Some(program) = self.program()
                && all.iter().filter(|file| file.package.is_some() && !file.text.is_empty()).count() > 1
                && (folder.is_some() || output.is_printed)
            {
                files.retain(|file| !file.text.is_empty());
                generated::sort_as_loaded(&mut files, program, job.release);
                if folder.is_some() && job.door.lets_the_last_file_win() {
                    diagnostics.report(generated::overwritten(files.len(), &generated::place(files[0], folder).path()));
                    files.drain(..files.len() - 1);
                }
            }

            for file in files {
                let mut placed = generated::place(file, folder);
                if job.door.ships_its_sources() {
                    self.heed_existing(&mut placed, delivery, diagnostics);
                }
                if !output.is_printed && (job.door.ships_its_sources() || file.package.is_some()) {
                    delivery.territories.push(Territory::new(&placed.path(), 0, file.content, Claim::Everything));
                }
                if !placed.text.is_empty() {
                    delivery.add(output, vec![placed]);
                }
            }
        }
    }

    /// In a project, the file on disk has a say in what is written, and tells the copies what the markers gave before.
    fn heed_existing(&self, file: &mut OutputFile, delivery: &mut Delivery, diagnostics: &mut Diagnostics) {
        let existing = self.reader.read_unprotected(&file.path()).unwrap_or_else(|_| Source::new("", ""));
        if matches!(file.content, Content::Marked { .. }) {
            file.text = object::in_place_of(&existing.text, &file.text);
        }
        let is_kept = self.job.kept.of(&file.path(), WHOLE_FILE).keeps_file(&file.text, &existing.text, diagnostics);

        let copies = &self.job.targets[self.target].copies;
        if let Content::Objects(kinds) = file.content
            && !copies.is_empty()
        {
            let objects = objects_in(Source::new("", &file.text));
            // For as long as the file is kept, its copies stay as they are too.
            let mut earlier = if is_kept { objects.clone() } else { objects_in(Arc::clone(&existing)) };
            earlier.retain(|object| kinds.iter().any(|kind| object["kind"] == *kind));
            for copy in copies {
                let path: &Path = &copy.value;
                let generated = GeneratedCopy {
                    path,
                    objects: &objects,
                    earlier: &earlier,
                    reader: self.reader,
                    kept: &self.job.kept,
                };
                let followed = generated.follow(kinds, diagnostics).map_err(|error| error.or_at(copy.place.clone()));
                delivery.files.extend(diagnostics.report_err(followed).unwrap_or_default());
            }
        }
        if is_kept {
            file.text.clone_from(&existing.text);
        }
    }
}

fn objects_in(source: Arc<Source>) -> Vec<Value> {
    let manifest = Manifest::parse(source, &mut Diagnostics::default());
    manifest.map(|manifest| manifest.objects().map(Node::to_value).collect()).unwrap_or_default()
}
