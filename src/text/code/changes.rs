//! The codes for changes, waivers and snapshots.

codes! {
    /// A waiver matches no breaking change. Delete it if its change has been accepted.
    UNUSED_WAIVER = "unused-waiver", Warning;
}
