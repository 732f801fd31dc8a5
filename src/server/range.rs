//! Joins the verdicts of several API servers, so that each fault is reported once, with the versions that have it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::{Fault, Outcome, Place};
use super::switch::with_next_to_differ;
use crate::crd::{Kubernetes, KubernetesChoice};

/// The faults that `judge` finds on any of the chosen servers.
pub fn across(kubernetes: KubernetesChoice, mut judge: impl FnMut(Kubernetes) -> Vec<Fault>) -> Vec<Fault> {
    let servers = kubernetes.servers();
    if let KubernetesChoice::One(only) = kubernetes {
        return judge(only).into_iter().map(|fault| Fault { servers: servers.clone(), ..fault }).collect();
    }
    let mut joined = Joined::default();
    let mut refused_places = BTreeMap::new();
    for &server in &servers {
        let faults = judge(server);
        refused_places.insert(server, places_of_refusals(&faults));
        for fault in faults {
            joined.add(server, fault);
        }
    }
    for fault in &mut joined.faults {
        let mut versions = format!("on Kubernetes {}", Kubernetes::list(&fault.servers));
        let mut has_way_out = false;
        if fault.outcome == Outcome::Refused {
            // Only the place counts, since a rule that one server cannot compile may be too costly for the next.
            let place = fault.place();
            let mut later = Kubernetes::all().filter(|server| Some(server) > fault.servers.last());
            // A server beyond the range is asked only when none within it takes what is refused.
            let taker = later.find(|server| {
                !refused_places.entry(*server).or_insert_with(|| places_of_refusals(&judge(*server))).contains(&place)
            });
            if let Some(taker) = taker {
                versions += &format!("; {taker} is the first that takes it");
                has_way_out = true;
            }
        }
        if has_way_out || fault.servers != servers {
            fault.diagnostic.message += &format!(" ({versions})");
        }
    }
    joined.faults
}

/// The same, for a `judge` that `with_next_to_differ` takes. Most CRDs have nothing that the chosen servers differ on, and
/// are then judged once.
pub fn across_those_that_differ(kubernetes: KubernetesChoice, judge: impl Fn(Kubernetes) -> Vec<Fault>) -> Vec<Fault> {
    let (mut faults, mut holds_for) = (Vec::new(), Kubernetes::OLDEST..Kubernetes::OLDEST);
    across(kubernetes, |server| {
        if holds_for.contains(&server) {
            debug_assert!(judge(server).iter().map(Fault::place).eq(faults.iter().map(Fault::place)));
        } else {
            let next;
            (faults, next) = with_next_to_differ(|| judge(server));
            holds_for = server..next;
        }
        faults.clone()
    })
}

fn places_of_refusals(faults: &[Fault]) -> FxHashSet<Place> {
    faults.iter().filter(|fault| fault.outcome == Outcome::Refused).map(Fault::place).collect()
}

#[derive(Default)]
struct Joined {
    /// Each is worded as the oldest server that has it words it.
    faults: Vec<Fault>,
    indices: FxHashMap<Place, Vec<usize>>,
}

impl Joined {
    fn add(&mut self, server: Kubernetes, fault: Fault) {
        let neighbours = self.indices.entry(fault.place()).or_default();
        for index in neighbours.iter() {
            let known = &mut self.faults[*index];
            let is_alike = known.diagnostic.code == fault.diagnostic.code && known.outcome == fault.outcome;
            // One server can have two faults that look alike, and those are not joined with each other.
            if is_alike && !known.servers.contains(&server) {
                known.servers.push(server);
                return;
            }
        }
        neighbours.push(self.faults.len());
        self.faults.push(Fault { servers: vec![server], ..fault });
    }
}
