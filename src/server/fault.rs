//! What validation reports.

use serde::Serialize;

use crate::text::diagnostic::{Diagnostic, Level};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The API server answers with an error.
    Refused,
    /// It takes the resource, and drops a field.
    Pruned,
    /// It takes the object, or we cannot tell.
    Warning,
}

impl Outcome {
    pub fn of(diagnostic: &Diagnostic) -> Outcome {
        if diagnostic.level >= Level::Finding { Outcome::Refused } else { Outcome::Warning }
    }

    pub fn level(self) -> Level {
        if self == Outcome::Warning { Level::Warning } else { Level::Finding }
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub crd: String,
    /// Set for a fault in a schema or in a resource.
    pub version: Option<String>,
    /// `KIND/NAME`, for a fault in a custom resource.
    pub resource: Option<String>,
    /// Within the resource, else within the version's schema, else within the CRD.
    pub path: String,
    pub outcome: Outcome,
    /// Its message starts with the object and the path.
    pub diagnostic: Diagnostic,
}

impl Fault {
    /// A fault in a CRD. `diagnostic` says only what is wrong.
    pub fn in_crd(crd: &str, version: Option<&str>, path: String, diagnostic: Diagnostic) -> Fault {
        let subject = version.map_or(crd.to_owned(), |version| format!("{crd}/{version}"));
        let at = if path == "." { String::new() } else { format!(" {path}") };
        let message = format!("{subject}{at}: {}", diagnostic.message).trim_start().to_owned();
        Fault {
            version: version.map(str::to_owned),
            path,
            ..Fault::of_whole(crd, Diagnostic { message, ..diagnostic })
        }
    }

    /// A fault of the CRD as a whole, whose diagnostic names it already.
    pub fn of_whole(crd: &str, diagnostic: Diagnostic) -> Fault {
        let outcome = Outcome::of(&diagnostic);
        Fault { crd: crd.to_owned(), version: None, resource: None, path: ".".to_owned(), outcome, diagnostic }
    }

    /// Equal for the same fault in two forms of a CRD: positions do not count, nor do figures such as a cost.
    pub fn identity(&self) -> String {
        let wording: String =
            self.diagnostic.message.split(|found: char| found.is_ascii_digit() || ",.".contains(found)).collect();
        format!("{}\n{}\n{}\n{wording}", self.crd, self.version.as_deref().unwrap_or_default(), self.path)
    }
}
