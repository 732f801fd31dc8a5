//! The front ends that need no Go source.

mod recognise;

pub use recognise::{Sighting, Verdict, is_reworded, recognise};
