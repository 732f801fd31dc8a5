//! The codes for changes, waivers and snapshots.

codes! {
    /// A waiver matches no breaking change. Delete it if its change has been accepted.
    UNUSED_WAIVER = "unused-waiver", Warning;
    /// A waiver is tied to other values or another digest than the changes in its place have, so it waives nothing.
    /// Review the changes, and replace it with the waiver that is printed for them.
    OUTDATED_WAIVER = "outdated-waiver", Warning;
}
