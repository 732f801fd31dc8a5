//! The one answer to "may this file be replaced?". It follows from what the file holds.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::MARK;
use crate::crd::STAMP;
use crate::files::documents::ObjectId;
use crate::files::helm;
use crate::files::manifest::Manifest;
use crate::files::staged::{Content, OutputFile};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::Source;

/// The text on disk and the text that is to replace it, where only the first has some objects of the output's sort.
pub struct Shrinking {
    pub old: Manifest,
    pub new: Manifest,
}

/// Fails unless `existing` holds nothing but the sort of thing that `file` is made of.
pub fn check(existing: &Arc<Source>, file: &OutputFile) -> Result<Option<Shrinking>> {
    let kinds = match file.content {
        _ if existing.text.trim().is_empty() => return Ok(None),
        Content::Any => return Ok(None),
        Content::Marked { has_mark, .. } if has_mark(&existing.text) => return Ok(None),
        Content::Marked { .. } => return Err(not_ours(existing, 0..0, "text that was not generated")),
        Content::Objects(kinds) => kinds,
    };
    // `generate` is how people settle a conflict in a generated file.
    if let Some([ours, theirs]) = sides_of_conflict(existing) {
        check(&theirs, file)?;
        return check(&ours, file);
    }
    let is_generated = existing.text.contains(MARK) || existing.text.contains(STAMP);
    let is_own_yaml = file.edit_of.is_none() && !file.text.starts_with("{\n");
    if is_generated && is_own_yaml && top_lines(&existing.text).eq(top_lines(&file.text)) {
        return Ok(None);
    }

    let old = Manifest::parse(Arc::clone(existing), &mut Diagnostics::default()).map_err(|error| {
        not_ours(existing, 0..0, &format!("text that cannot be read ({})", error.message)).at(error.span)
    })?;
    let Ok(new) = Manifest::parse(Source::new(&existing.name, &file.text), &mut Diagnostics::default()) else {
        // A header has made the new text unreadable, which is reported on its own.
        return Ok(None);
    };
    if old.is_unread() {
        let is_same_sort = new.is_unread() && unread_kinds(&old) == unread_kinds(&new);
        return if is_same_sort { Ok(None) } else { Err(not_ours(existing, 0..0, "another template")) };
    }

    let new_objects: FxHashSet<ObjectId> = new.objects().map(ObjectId::of).collect();
    let mut is_shrinking = false;
    for object in old.objects() {
        let id = ObjectId::of(object);
        if !kinds.contains(&id.kind.as_str()) && new_objects.iter().all(|other| other.kind != id.kind) {
            return Err(not_ours(existing, object.range(), &id.to_string()));
        }
        is_shrinking |= !new_objects.contains(&id);
    }

    // An edit brings the comments and directives of its source along, so they are of its sort if it has any.
    let new_remarks = new.remarks();
    let writes_remarks = file.edit_of.is_some() && !new_remarks.is_empty();
    let has_own_header = new_remarks.first().is_some_and(|it| it.start == 0) && !file.text.contains(MARK);
    let new_lines: FxHashSet<&str> = file.text.lines().map(str::trim).collect();
    let first_object = old.objects().next().map_or(0, |object| object.range().start);
    for remark in old.remarks() {
        let text = existing.text[remark.clone()].trim();
        let is_header = remark.end <= first_object && has_own_header;
        let belongs_to_objects = helm::prints_nothing(text) || old.is_within_object(&remark);
        let is_replaceable = is_header || (belongs_to_objects && (is_generated || writes_remarks));
        if !is_replaceable && !new_lines.contains(text) {
            return Err(not_ours(existing, remark, "a comment or a directive that was not generated"));
        }
    }
    Ok(is_shrinking.then_some(Shrinking { old, new }))
}

fn unread_kinds(template: &Manifest) -> Vec<&str> {
    template.unread_objects().iter().map(|object| object.kind).collect()
}

/// The lines that say which objects a generated file has. Where they are the same, the file need not be parsed.
fn top_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_top = |line: &&str| !line.starts_with("  ") || line.starts_with("  name");
    text.lines().filter(is_top)
}

/// The two texts that git could not merge.
fn sides_of_conflict(source: &Source) -> Option<[Arc<Source>; 2]> {
    let mut sides = [String::new(), String::new()];
    let mut takes = [true, true];
    let mut has_conflict = false;
    for line in source.text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => takes = [true, false],
            Some("|||||||") if takes == [true, false] => takes = [false, false],
            Some("=======") if !takes[1] => takes = [false, true],
            Some(">>>>>>>") if !takes[0] => (takes, has_conflict) = ([true, true], true),
            _ => sides.iter_mut().zip(takes).filter(|(_, takes)| *takes).for_each(|(side, _)| side.push_str(line)),
        }
    }
    has_conflict.then(|| sides.map(|text| Source::new(&source.name, text)))
}

fn not_ours(existing: &Arc<Source>, place: Range<usize>, what: &str) -> Diagnostic {
    let message = format!("an output would replace {}, which holds {what}", existing.name);
    let help = "give the output another name, or use `copy` to keep the rest; if the file may go, delete it";
    Diagnostic::of(code::NOT_OUR_FILE, message).at(existing.span(place)).help(help)
}
