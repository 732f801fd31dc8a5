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
use crate::outputs::copy::Host;
use crate::outputs::copy::permissions::{self, Permission};
use crate::outputs::copy::roles::{self, RuleList};
use crate::outputs::copy::webhooks;

/// The files that may hold a copy. Those of one chart stand together under its templates folder, and any other alone.
pub struct Candidates(BTreeMap<String, Vec<Host>>);

impl Candidates {
    /// `is_generated` tells the generators' own files.
    pub fn of(survey: &Survey, is_generated: impl Fn(&str) -> bool + Sync) -> Candidates {
        let is_current =
            |path: &str| !is_generated(path) && paths::test_folder(path).or(paths::release_part(path)).is_none();
        let read = |(path, source): &(String, Arc<_>)| {
            let manifest = Manifest::parse_to_edit(Arc::clone(source)).ok()?;
            Some(Host { path: path.into(), original: None, manifest })
        };
        let hosts: Vec<Host> =
            survey.roles_and_webhooks.par_iter().filter(|(path, _)| is_current(path)).filter_map(read).collect();
        let mut groups: BTreeMap<String, Vec<Host>> = BTreeMap::new();
        for host in hosts {
            let templates = host.path.ancestors().find(|it| it.ends_with("templates") && helm::is_rendered(it));
            groups.entry(paths::slashed(templates.unwrap_or(&host.path))).or_default().push(host);
        }
        Candidates(groups)
    }

    /// The paths of the copies of these roles.
    pub fn of_roles(&self, generated: &[Value], survey: &Survey) -> Vec<String> {
        let Some(role) = generated.iter().max_by_key(|role| roles::rules_of(role).len()) else { return Vec::new() };
        let wanted = permissions::of_rules(roles::rules_of(role));
        let all_wanted = permissions::of_rules(generated.iter().flat_map(roles::rules_of));
        let shared_by = |lists: &[&RuleList], wanted: &BTreeSet<Permission>| {
            wanted.iter().filter(|permission| lists.iter().any(|list| list.permissions.contains(permission))).count()
        };
        let of_own_api = BTreeSet::from_iter(
            wanted.iter().filter(|it| it.group().is_some_and(|it| survey.groups.contains_key(it))).cloned(),
        );

        let mut found = BTreeSet::new();
        for (top, hosts) in &self.0 {
            let lists = roles::rule_lists(hosts);
            for main in &lists {
                let parts = roles::parts_of(main, &lists);
                let shared = shared_by(&parts, &wanted);
                // Another program's role may have most of a small one, but not its rules for the project's own API.
                let is_ours = match of_own_api.is_empty() {
                    true => 2 * shared > main.permissions.len(),
                    false => shared_by(&parts, &of_own_api) > 0,
                };
                let is_largest = parts.iter().all(|part| shared_by(&[part], &wanted) <= shared_by(&[main], &wanted));
                if 2 * shared >= wanted.len() && is_ours && is_largest {
                    let in_file: Vec<&RuleList> = lists.iter().filter(|list| list.host == main.host).collect();
                    let is_split = shared_by(&in_file, &wanted) < shared
                        || (generated.len() > 1
                            && shared_by(&in_file, &all_wanted) < shared_by(&Vec::from_iter(&lists), &all_wanted));
                    found.insert(if is_split { top.clone() } else { paths::slashed(&hosts[main.host].path) });
                }
            }
        }
        without_inner(found)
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
                by_folder
                    .entry(folder)
                    .or_default()
                    .extend((!own.is_empty()).then(|| (paths::slashed(&host.path), own)));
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
        without_inner(found)
    }
}

fn without_inner(paths: BTreeSet<String>) -> Vec<String> {
    paths
        .iter()
        .filter(|path| !paths.iter().any(|other| other != *path && paths::is_inside(path, other)))
        .cloned()
        .collect()
}
