//! The project's `allow`.

use super::Project;
use crate::text::allowance::{Allowance, Scope};
use crate::text::diagnostic::Result;
use crate::text::name_pattern::NamePattern;
use crate::text::source::display_path;

impl Project {
    pub fn allowances(&self) -> Result<Vec<Allowance>> {
        let mut allowances = Vec::new();
        for keys in self.file.allow.iter() {
            let mut allowance = Allowance::of(&keys.code).map_err(|error| error.at(keys.code.span(&self.source)))?;
            if keys.reason.trim().is_empty() {
                return Err(self
                    .error(&keys.reason, "this allowance gives no reason")
                    .help("say why it is acceptable"));
            }
            allowance.crds = keys.crd.iter().map(|name| NamePattern::new(name)).collect();
            allowance.scopes = keys.path.iter().map(|path| self.scope(path)).collect();
            allowance.place = Some(keys.span(&self.source));
            allowances.push(allowance);
        }
        Ok(allowances)
    }

    fn scope(&self, path: &str) -> Scope {
        match path.starts_with('.') && !path.starts_with("./") && !path.starts_with("../") {
            true => Scope::Schema(path.to_owned()),
            false => Scope::Files(display_path(&self.root.join(path.trim_start_matches("./")))),
        }
    }
}
