//! Gives the roles, webhook configurations and Go code that a generator has made to its outputs and copies.

use std::sync::Arc;

use serde_json::Value;

use super::ship::Delivery;
use super::source::Sources;
use crate::files::manifest::Manifest;
use crate::files::staged::{Content, OutputFile};
use crate::generators::{GeneratedFile, go_code, push_document, rbac};
use crate::outputs::copy::GeneratedCopy;
use crate::outputs::stale::{Claim, Territory};
use crate::outputs::{generated, kept};
use crate::text::data::ToData;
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
                if folder.is_some() && job.frontend.lets_the_last_file_win() {
                    diagnostics.report(generated::overwritten(files.len(), &generated::place(files[0], folder).path()));
                    files.drain(..files.len() - 1);
                }
            }

            for file in files {
                let mut placed = generated::place(file, folder);
                if job.frontend.ships_its_sources() {
                    self.heed_existing(&mut placed, delivery, diagnostics);
                }
                if !output.is_printed && (job.frontend.ships_its_sources() || file.package.is_some()) {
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
            file.text = go_code::in_place_of(&existing.text, &file.text);
        }
        let generated = std::mem::take(&mut file.text);
        let is_whole_file_kept;
        (file.text, is_whole_file_kept) = self.with_kept_differences(file, &generated, &existing, diagnostics);

        let copies = &self.job.targets[self.target].copies;
        let Content::Objects(kinds) = file.content else { return };
        if copies.is_empty() {
            return;
        }
        // Copies follow the file as it is to be. For as long as that is kept whole, they stay as they are too.
        let objects = objects_in(Source::new("", if is_whole_file_kept { &generated } else { &file.text }));
        let mut earlier = if is_whole_file_kept { objects.clone() } else { objects_in(existing) };
        earlier.retain(|object| kinds.iter().any(|kind| object["kind"] == *kind));
        for copy in copies {
            let (path, reader, kept) = (copy.value.as_path(), self.reader, &self.job.kept);
            let followed =
                GeneratedCopy { path, objects: &objects, earlier: &earlier, reader, kept }.follow(kinds, diagnostics);
            let followed = diagnostics.report_err(followed.map_err(|error| error.or_at(copy.place.clone())));
            delivery.files.extend(followed.unwrap_or_default());
        }
    }

    /// The text that a file is to have, and whether that is the existing one because it is kept whole.
    fn with_kept_differences(
        &self,
        file: &OutputFile,
        generated: &str,
        existing: &Arc<Source>,
        diagnostics: &mut Diagnostics,
    ) -> (String, bool) {
        let (kept, path) = (&self.job.kept, file.path());
        let mut text = generated.to_owned();
        if matches!(file.content, Content::Objects(kinds) if kinds == rbac::KINDS)
            && (kept.is_recording() || !kept.is_empty())
        {
            let old = objects_in(Arc::clone(existing));
            if let Some(roles) = kept::role::apply(kept, &path, &objects_in(Source::new("", generated)), &old) {
                if kept::role::are_alike(&roles, &old) {
                    return (existing.text.clone(), false);
                }
                text.truncate(generated.find("---\napiVersion:").unwrap_or(0));
                for role in &roles {
                    push_document(&mut text, role.to_data(), self.job.release);
                }
            }
        }
        match kept.of(&path, WHOLE_FILE).keeps_file(&text, &existing.text, diagnostics) {
            true => (existing.text.clone(), true),
            false => (text, false),
        }
    }
}

fn objects_in(source: Arc<Source>) -> Vec<Value> {
    let manifest = Manifest::parse(source, &mut Diagnostics::default());
    manifest.map(|manifest| manifest.objects().map(Node::to_value).collect()).unwrap_or_default()
}
