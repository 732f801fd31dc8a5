//! Finds the markers of packages, types and fields, and those that stand where nothing reads them.

use super::comment::marker_lines;
use super::package::{Declaration, Package};
use super::syntax::{Comments, File, Piece};
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, Span};
use crate::types::compat::Release;
use crate::types::marker::{self, Marker, Target};

/// A marker that has not been parsed.
pub struct MarkerLine<'a> {
    /// Without its `+`.
    pub text: &'a str,
    pub span: Span,
}

impl MarkerLine<'_> {
    fn at(file: &File, line: Piece) -> MarkerLine<'_> {
        MarkerLine { text: file.text(line), span: file.span(line) }
    }
}

fn lines_of<'a>(file: &'a File, groups: impl IntoIterator<Item = &'a Piece>) -> impl Iterator<Item = Piece> {
    groups.into_iter().flat_map(|group| marker_lines(file, *group))
}

/// The warning for a marker that has no effect where it stands, unless it is meant for another tool.
fn ignored(file: &File, line: Piece, target: Option<Target>, release: Release) -> Option<Diagnostic> {
    marker::explain_unknown(file.text(line), target, release).map(|warning| warning.at(file.span(line)))
}

impl Package {
    /// The package's markers with these names, from the files that `wanted` lets through.
    pub fn markers(&self, names: &[&str], release: Release, wanted: impl Fn(&Source) -> bool) -> Vec<Result<Marker>> {
        let mut markers = Vec::new();
        for file in self.files.iter().filter(|file| wanted(&file.source)) {
            // A package marker just above a type still belongs to the package.
            let above_types = file.types.iter().map(|spec| &spec.comments.detached);
            for line in lines_of(file, file.free_comments.iter().chain(above_types)) {
                let text = file.text(line);
                if marker::candidate_names(text).any(|name| names.contains(&name))
                    && let Some(parsed) = marker::parse(text, Target::Package, release, || file.span(line))
                {
                    markers.push(parsed);
                }
            }
        }
        markers
    }

    /// The markers in the comments that belong to no declaration.
    pub fn free_marker_lines(&self) -> impl Iterator<Item = MarkerLine<'_>> {
        self.files.iter().flat_map(|file| lines_of(file, &file.free_comments).map(|line| MarkerLine::at(file, line)))
    }

    /// Warnings for kubebuilder markers that stand where nothing reads them.
    pub fn stray_markers(&self, release: Release) -> Diagnostics {
        let mut warnings = Diagnostics::default();
        if !self.is_own {
            return warnings;
        }
        for file in &self.files {
            let fits = |line, target| marker::is_known(file.text(line), target, release);
            for line in lines_of(file, &file.free_comments) {
                if !fits(line, Target::Package) {
                    warnings.report_all(ignored(file, line, Some(Target::Package), release));
                }
            }
            for line in lines_of(file, &file.unread_comments) {
                warnings.report_all(ignored(file, line, None, release));
            }
            // The markers of a type that no schema uses are not parsed, but a lost permission matters.
            for line in lines_of(file, file.types.iter().map(|spec| &spec.comments.doc)) {
                if fits(line, Target::Package) && !fits(line, Target::Field) {
                    warnings.report_all(ignored(file, line, Some(Target::Type), release));
                }
            }
        }
        warnings
    }
}

impl Declaration {
    /// The markers above the type, in the order of the source.
    pub fn marker_lines(&self) -> impl Iterator<Item = MarkerLine<'_>> {
        let Comments { detached, doc } = &self.spec().comments;
        lines_of(&self.file, [detached, doc]).map(|line| MarkerLine::at(&self.file, line))
    }

    /// The markers in the `comments` of this type or of one of its fields, in the order in which they take
    /// effect. Those that are malformed or unknown are reported.
    pub(super) fn markers(
        &self,
        comments: Comments,
        target: Target,
        release: Release,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Marker> {
        let file = &self.file;
        let mut markers = Vec::new();
        for line in lines_of(file, [&comments.detached, &comments.doc]) {
            let text = file.text(line);
            if let Some(parsed) = marker::parse(text, target, release, || file.span(line)) {
                if let Some(marker) = diagnostics.report_err(parsed) {
                    markers.push(marker);
                }
            } else if self.package.is_own {
                let is_above_type = target == Target::Type && line.end <= comments.detached.end;
                let belongs_to_package = is_above_type && marker::is_known(text, Target::Package, release);
                if !belongs_to_package {
                    diagnostics.report_all(ignored(file, line, Some(target), release));
                }
            }
        }
        marker::sort(&mut markers);
        markers
    }
}
