//! The search for a resource that shows a breaking change: the old CRD takes it, and the new one treats it differently.
//!
//! A change's leads say where to look and for what. `candidate` proposes values for that place, `sample` builds a
//! whole resource around one, and `trial` puts the resource to our model of the API server. Where rules or junctors tie
//! fields together, `explore` tries combinations of the `edit`s that their `hints` suggest. Every step is bounded and none
//! is random, so the same CRDs always give the same witness.

mod candidate;
mod edit;
mod explore;
mod hints;
mod route;
mod sample;
pub mod scalar;
mod search;
mod trial;

pub use search::Search;
