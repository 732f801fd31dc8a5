//! The vendor folder: whether Go would use it, and whether it still matches go.mod.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::modfile::side_of_replace;
use super::settings::flag;
use super::version::Module;
use super::workspace::Workspace;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::{Source, Span, display_path};

/// Since this Go version, vendor/ is used unasked, and modules.txt records every `require` and `replace` line.
const FULL_RECORD_SINCE: u32 = 14;

pub struct Vendor {
    pub folder: PathBuf,
    /// The command that renews it.
    pub command: &'static str,
}

/// What vendor/modules.txt says.
#[derive(Default)]
struct Record {
    is_for_workspace: bool,
    entries: Vec<VendoredModule>,
}

/// A line such as `# k8s.io/api v0.34.0 => ./fork`, and those below it.
struct VendoredModule {
    module: Module,
    replacement: Option<Module>,
    /// A go.mod had a `require` line for it.
    is_explicit: bool,
    has_packages: bool,
    span: Span,
}

/// One way in which go.mod and modules.txt differ, and the line that shows it.
struct Mismatch {
    reason: String,
    span: Span,
}

impl Vendor {
    /// `None` if Go would read the module cache instead, as `setDefaultBuildMod` in cmd/go's modload package decides.
    pub fn of(workspace: &Workspace) -> Result<Option<Vendor>> {
        let folder = workspace.top().folder.join("vendor");
        let mode = flag("mod");
        let is_wanted = match &mode {
            Some(mode) => mode == "vendor",
            None => workspace.top().file.is_at_least(FULL_RECORD_SINCE) && folder.is_dir(),
        };
        if !is_wanted {
            return Ok(None);
        }
        let path = folder.join("modules.txt");
        let record = if path.exists() { Record::parse(&Source::read(&path)?) } else { Record::default() };
        // A module's own vendor folder does not serve a workspace, nor the other way round.
        if mode.is_none() && record.is_for_workspace != workspace.work.is_some() {
            return Ok(None);
        }
        let command = if workspace.work.is_some() { "go work vendor" } else { "go mod vendor" };
        match record.check(workspace) {
            Ok(()) => Ok(Some(Vendor { folder, command })),
            Err(Mismatch { reason, span }) => {
                let message = format!("{} does not match go.mod: {reason}", display_path(&folder));
                let help = format!("run `{command}`, or set GOFLAGS=-mod=readonly to read the module cache");
                Err(Diagnostic::of(code::STALE_VENDOR, message).at(span).help(help))
            }
        }
    }
}

impl Record {
    /// Lines that are not understood are passed over, as in `readVendorList` of cmd/go's modload package.
    fn parse(source: &Arc<Source>) -> Record {
        let mut record = Record::default();
        let mut offset = 0;
        for line in source.text.split_inclusive('\n') {
            let range = offset..offset + line.len();
            offset = range.end;
            if let Some(heading) = line.strip_prefix("# ") {
                record.entries.extend(VendoredModule::parse(heading, source.span(range)));
            } else if let Some(annotations) = line.strip_prefix("## ") {
                let says = |word: &str| annotations.split(';').any(|annotation| annotation.trim() == word);
                match record.entries.last_mut() {
                    Some(entry) => entry.is_explicit |= says("explicit"),
                    None => record.is_for_workspace |= says("workspace"),
                }
            } else if let Some(entry) = record.entries.last_mut() {
                entry.has_packages |= !line.trim().is_empty();
            }
        }
        record
    }

    /// As `checkVendorConsistency` in cmd/go's modload package.
    fn check(&self, workspace: &Workspace) -> Result<(), Mismatch> {
        let by_module = self.entries.iter().map(|entry| (&entry.module, entry)).collect();
        let is_full = workspace.work.is_some() || workspace.top().file.is_at_least(FULL_RECORD_SINCE);
        let comparison = Comparison { record: self, by_module, workspace, is_full };
        comparison.requirements_are_recorded()?;
        comparison.replacements_are_recorded()?;
        comparison.nothing_else_is_recorded()
    }
}

impl VendoredModule {
    fn parse(heading: &str, span: Span) -> Option<VendoredModule> {
        let words: Vec<&str> = heading.split_whitespace().collect();
        let mut sides = words.split(|word| *word == "=>").map(side_of_replace);
        let module = sides.next()??;
        Some(VendoredModule {
            module,
            replacement: sides.next().flatten(),
            is_explicit: false,
            has_packages: false,
            span,
        })
    }
}

struct Comparison<'a> {
    record: &'a Record,
    by_module: FxHashMap<&'a Module, &'a VendoredModule>,
    workspace: &'a Workspace,
    /// An older record names only the modules whose packages it holds.
    is_full: bool,
}

impl Comparison<'_> {
    fn requirements_are_recorded(&self) -> Result<(), Mismatch> {
        for require in self.workspace.members.iter().flat_map(|member| &member.file.requires) {
            let module = &require.module;
            if self.by_module.get(module).is_some_and(|entry| entry.is_explicit) {
                continue;
            }
            let copied =
                self.record.entries.iter().find(|entry| entry.module.path == module.path && entry.has_packages);
            let reason = match copied {
                Some(entry) if entry.module != *module => format!("it holds {}, not {}", entry.module, module.version),
                _ if self.is_full => format!("modules.txt does not list {module} as required"),
                _ => continue,
            };
            return Err(Mismatch { reason, span: require.span.clone() });
        }
        Ok(())
    }

    fn replacements_are_recorded(&self) -> Result<(), Mismatch> {
        for replace in self.workspace.definitions().flat_map(|definition| &definition.file.replaces) {
            let old = &replace.old;
            let Some(wanted) = self.workspace.replacement(old) else { continue };
            let entry = self.by_module.get(old);
            let reason = match entry.and_then(|entry| entry.replacement.as_ref()) {
                Some(recorded) if self.workspace.top().location_of(recorded) == wanted => continue,
                Some(recorded) => format!("modules.txt has {old} replaced by {recorded}"),
                None if self.is_full || entry.is_some_and(|entry| entry.has_packages) => {
                    format!("modules.txt does not list {old} as replaced")
                }
                None => continue,
            };
            return Err(Mismatch { reason, span: replace.span.clone() });
        }
        Ok(())
    }

    fn nothing_else_is_recorded(&self) -> Result<(), Mismatch> {
        let requires = self.workspace.members.iter().flat_map(|member| &member.file.requires);
        let required: FxHashSet<&Module> = requires.map(|require| &require.module).collect();
        for entry in &self.record.entries {
            let module = &entry.module;
            let reason = if entry.is_explicit && entry.has_packages && !required.contains(module) {
                format!("{module} is no longer required")
            } else if entry.replacement.is_some() && self.workspace.replacement(module).is_none() {
                format!("{module} is no longer replaced")
            } else {
                continue;
            };
            return Err(Mismatch { reason, span: entry.span.clone() });
        }
        Ok(())
    }
}
