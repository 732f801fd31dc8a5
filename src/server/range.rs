//! Joins the verdicts of several API servers, so that each fault is reported once, with the versions that have it.

use std::collections::BTreeMap;

use super::fault::{Fault, Outcome};
use crate::crd::{Kubernetes, KubernetesChoice};

/// The faults that `judge` finds on any of the chosen servers.
pub fn across(kubernetes: KubernetesChoice, mut judge: impl FnMut(Kubernetes) -> Vec<Fault>) -> Vec<Fault> {
    if !matches!(kubernetes, KubernetesChoice::Range { .. }) {
        let servers = kubernetes.servers();
        return judge(servers[0]).into_iter().map(|fault| Fault { servers: servers.clone(), ..fault }).collect();
    }
    let mut joined: Vec<Fault> = Vec::new();
    let mut by_server = BTreeMap::new();
    for server in kubernetes.servers() {
        let faults = judge(server);
        for fault in &faults {
            // One server can have two faults that look alike, and those are not joined with each other.
            match joined.iter_mut().find(|known| is_same(known, fault) && !known.servers.contains(&server)) {
                Some(known) => known.servers.push(server),
                None => joined.push(Fault { servers: vec![server], ..fault.clone() }),
            }
        }
        by_server.insert(server, faults);
    }
    for fault in &mut joined {
        let mut versions = format!("on Kubernetes {}", Kubernetes::list(&fault.servers));
        if fault.outcome == Outcome::Refused {
            // A server beyond the range is asked only when none within it takes what is refused.
            let mut later = Kubernetes::all().filter(|server| Some(server) > fault.servers.last());
            let taker = later.find(|server| {
                let faults = by_server.entry(*server).or_insert_with(|| judge(*server));
                // A rule that one server cannot compile may be too costly for the next, so the code is not compared.
                !faults.iter().any(|other| other.outcome == Outcome::Refused && other.is_in_place_of(fault))
            });
            if let Some(taker) = taker {
                versions += &format!("; {taker} is the first that takes it");
            }
        }
        fault.diagnostic.message += &format!(" ({versions})");
    }
    joined
}

fn is_same(one: &Fault, other: &Fault) -> bool {
    one.is_in_place_of(other) && one.diagnostic.code == other.diagnostic.code && one.outcome == other.outcome
}
