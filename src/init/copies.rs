//! Finds the copies of a generated role or webhook configuration: in charts, bundles and ClusterServiceVersions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::paths;
use super::survey::Survey;
use crate::files::helm;
use crate::files::manifest::Manifest;
use crate::outputs::copy::permissions::{self, Permission};
use crate::outputs::copy::rule_lists::{self, RuleList};
use crate::outputs::copy::{Host, roles, webhooks};

/// The files that may hold a copy. Those of one chart stand together under its templates folder, and any other alone.
pub struct Candidates(BTreeMap<String, Vec<Host>>);

impl Candidates {
    /// `generated` are the generators' own files.
    pub fn of(survey: &Survey, generated: &[String]) -> Candidates {
        let read = |(path, source): (&String, &Arc<_>)| {
            let manifest = Manifest::parse_to_edit(Arc::clone(source)).ok()?;
            Some(Host { path: path.into(), original: None, manifest })
        };
        let hosts: Vec<Host> = survey
            .roles_and_webhooks
            .par_iter()
            .filter(|(path, _)| !generated.contains(path))
            .filter_map(read)
            .collect();
        let mut groups: BTreeMap<String, Vec<Host>> = BTreeMap::new();
        for host in hosts {
            let templates = host.path.ancestors().find(|it| it.ends_with("templates") && helm::is_rendered(it));
            groups.entry(paths::slashed(templates.unwrap_or(&host.path))).or_default().push(host);
        }
        Candidates(groups)
    }

    /// The paths of the copies of these roles. `all` has those of every generator.
    pub fn of_roles(&self, generated: &[Value], all: &[&Value], survey: &Survey) -> Vec<String> {
        let Some(role) = generated.iter().max_by_key(|role| roles::rules_of(role).len()) else { return Vec::new() };
        let wanted = permissions::of_rules(roles::rules_of(role));
        let shared_by = |lists: &[&RuleList]| -> BTreeSet<&Permission> {
            wanted.iter().filter(|permission| lists.iter().any(|list| list.permissions.contains(permission))).collect()
        };
        let is_of_own_api = |it: &&Permission| it.group().is_some_and(|group| survey.groups.contains_key(group));
        let own_count = wanted.iter().filter(is_of_own_api).count();

        let mut found = BTreeSet::new();
        for (top, hosts) in &self.0 {
            let lists = rule_lists::find(hosts);
            for main in &lists {
                let (alone, parts) = (shared_by(&[main]), main.parts(&lists));
                let shared = shared_by(&parts);
                let of_own_api = alone.iter().copied().filter(is_of_own_api).count();
                // A chart or an OLM bundle may narrow the role a lot. One for editors has the project's own API alone.
                let is_packaged = top.ends_with("templates") || top.contains("clusterserviceversion");
                let is_narrowed = is_packaged && 2 * of_own_api > own_count && alone.len() > 2 * of_own_api;
                // Another program's role may have most of a small one, but not its rules for the project's own API.
                let is_ours =
                    shared.iter().any(is_of_own_api) || (own_count == 0 && 2 * shared.len() >= main.permissions.len());
                let is_largest = parts.iter().all(|part| shared_by(&[part]).len() <= alone.len());
                let distance = |role: &Value| (&permissions::of_rules(roles::rules_of(role)) ^ &main.permissions).len();
                let is_nearest = all.iter().all(|other| generated.contains(other) || distance(role) <= distance(other));
                let has_half = 2 * if is_largest { shared.len() } else { alone.len() } >= wanted.len();
                if ((has_half && is_ours) || is_narrowed) && is_nearest {
                    let in_file = Vec::from_iter(lists.iter().filter(|list| list.host == main.host));
                    let is_split = is_largest && (shared_by(&in_file).len() < shared.len() || generated.len() > 1);
                    found.insert(if is_split { top.clone() } else { paths::slashed(&hosts[main.host].path) });
                }
            }
        }
        paths::outermost(found.iter().map(String::as_str)).map(str::to_owned).collect()
    }

    pub fn templates_with_webhooks(&self) -> Vec<String> {
        let templates = self.0.values().flatten().filter(|host| helm::is_rendered(&host.path));
        let with_webhooks = templates.filter(|host| !webhooks::written(std::slice::from_ref(host)).is_empty());
        with_webhooks.map(|host| paths::slashed(&host.path)).collect()
    }

    /// The paths of the copies of these webhook configurations.
    pub fn of_webhooks(&self, generated: &[Value], own_file: &str) -> Vec<String> {
        let hooks = webhooks::generated(generated);
        // For each chart or folder: its files, each with the indices of the webhooks that it has.
        let mut by_folder: BTreeMap<&str, Vec<(String, BTreeSet<usize>)>> = BTreeMap::new();
        for (top, hosts) in &self.0 {
            for host in hosts {
                let pairs = webhooks::pair(&hooks, &[], &webhooks::written(std::slice::from_ref(host)));
                let own: BTreeSet<usize> = (0..pairs.len()).filter(|index| pairs[*index].is_some()).collect();
                let folder = if Path::new(top) == host.path { paths::parent(top) } else { top };
                if !own.is_empty() {
                    by_folder.entry(folder).or_default().push((paths::slashed(&host.path), own));
                }
            }
        }
        let mut found = BTreeSet::new();
        for (folder, files) in by_folder {
            // Files that share the webhooks among them are one copy.
            let count = files.iter().map(|(_, own)| own.len()).sum::<usize>();
            let is_split = files.len() > 1 && BTreeSet::from_iter(files.iter().flat_map(|(_, own)| own)).len() == count;
            if is_split && !paths::is_inside(own_file, folder) {
                found.insert(folder.to_owned());
            } else {
                found.extend(files.into_iter().map(|(path, _)| path));
            }
        }
        paths::outermost(found.iter().map(String::as_str)).map(str::to_owned).collect()
    }
}
