//! The codes for changes, waivers and snapshots.

codes! {
    /// A waiver matches no breaking change. Delete it once its change is accepted, and is in the base or on the main branch.
    UNUSED_WAIVER = "unused-waiver", Warning;
    /// A waiver is tied to other values or another digest than the changes in its place have, so it waives nothing.
    /// Review the changes, and replace it with the waiver that is printed for them.
    OUTDATED_WAIVER = "outdated-waiver", Warning;
    /// The base is a pattern that no tag matches yet, or a revision without snapshots. So what is breaking is judged against
    /// the snapshots on the disk.
    BASE_NOT_USED = "base-not-used", Note;
}
