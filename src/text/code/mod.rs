//! The table of codes: the stable identity of every warning and finding.
//!
//! The table has a file for each part of the product, and docs/codes.md is generated from it. A code is
//! promised for good once it is released: its wording may change, but not its name or its meaning.

use std::fmt;

use super::diagnostic::Level;

/// One row of the table.
#[derive(Debug)]
pub struct Row {
    /// As users see and type it: `unused-waiver`.
    pub name: &'static str,
    /// The level that a diagnostic with this code starts with.
    pub level: Level,
    /// What it means and what to do, for docs/codes.md.
    #[cfg(test)]
    meaning: &'static str,
}

/// Two codes are equal if their names are.
#[derive(Clone, Copy, Debug)]
pub struct Code(&'static Row);

/// Declares a section of the table. A row is a doc comment, a constant, the code's name and its level.
macro_rules! codes {
    ($($(#[doc = $meaning:literal])+ $constant:ident = $name:literal, $level:ident;)*) => {
        $(
            $(#[doc = $meaning])+
            pub const $constant: super::Code = super::Code(&super::Row {
                name: $name,
                level: super::Level::$level,
                #[cfg(test)]
                meaning: concat!($($meaning),+),
            });
        )*
        pub(super) const ROWS: &[super::Code] = &[$($constant),*];
    };
}

mod cel;
mod changes;
mod deepcopy;
mod files;
mod generators;
mod go;
mod lint;
mod overrides;
mod project;
mod server;
mod templates;

pub use cel::*;
pub use changes::*;
pub use deepcopy::*;
pub use files::*;
pub use generators::*;
pub use go::*;
pub use lint::*;
pub use overrides::*;
pub use project::*;
pub use server::*;
pub use templates::*;

/// Each section with its heading in docs/codes.md.
const SECTIONS: [(&str, &[Code]); 11] = [
    ("Reading files", files::ROWS),
    ("Go source", go::ROWS),
    ("Templates, JSON Schema and gates", templates::ROWS),
    ("Overrides", overrides::ROWS),
    ("Generators", generators::ROWS),
    ("Deepcopy code", deepcopy::ROWS),
    ("The API server", server::ROWS),
    ("CEL rules", cel::ROWS),
    ("Lint", lint::ROWS),
    ("Changes", changes::ROWS),
    ("Projects and their outputs", project::ROWS),
];

impl Code {
    pub fn all() -> impl Iterator<Item = Code> {
        SECTIONS.iter().flat_map(|(_, rows)| rows.iter().copied())
    }

    /// What ships is wrong, but `generate` cannot mend it and need not stop for it. For `check` it is a finding.
    pub fn fails_check(self) -> bool {
        [
            DRIFT_BEHIND_LINK,
            ROLE_LACKS_PERMISSION,
            WEBHOOK_WITHOUT_MARKER,
            NOT_SHIPPED,
            KEPT_SOURCE_CHANGED,
            PLAIN_TYPE_AS_VERSION,
        ]
        .contains(&self)
    }

    pub fn is_lint(self) -> bool {
        lint::ROWS.contains(&self)
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub fn level(self) -> Level {
        self.0.level
    }
}

impl PartialEq for Code {
    fn eq(&self, other: &Code) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Code {}

impl std::hash::Hash for Code {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_codes_share_a_name() {
        let mut names = BTreeSet::new();
        for code in Code::all() {
            assert!(names.insert(code.name()), "{code} stands twice in the table");
        }
    }

    #[test]
    fn the_manual_lists_every_code() {
        let mut page = String::new();
        for (heading, rows) in SECTIONS {
            page += &format!("\n## {heading}\n\n| Code | Level | Meaning |\n|---|---|---|\n");
            for code in rows {
                let level = format!("{:?}", code.level()).to_lowercase();
                page += &format!("| `{code}` | {level} | {} |\n", code.0.meaning.trim().replace('|', "\\|"));
            }
        }
        crate::text::manual::assert_rest("codes.md", &page);
    }
}
