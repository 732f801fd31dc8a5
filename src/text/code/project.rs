//! The codes for projects and their outputs.

codes! {
    /// A generated file is changed or missing. Run `crdforge generate`, or the same command without `--check`.
    OUT_OF_DATE = "out-of-date", Finding;
    /// The API differs from its snapshots. If the changes are meant, run `crdforge accept`.
    NOT_ACCEPTED = "not-accepted", Finding;
    /// `accept`, or `check` with a base, found a breaking change that no waiver covers. Add the waiver that it prints, with a reason.
    NOT_WAIVED = "not-waived", Finding;
    /// A source has two CRDs of one name, and a cluster gets whichever is applied last. Remove one.
    DEFINED_TWICE = "defined-twice", Finding;
    /// An output holds a CRD, a role or a page that no target builds any more. `crdforge generate --prune` removes it.
    /// Name a CRD that is not the project's own in the output's `exclude`.
    STALE = "stale", Finding;
    /// An output that the snapshots record was taken out of the project, and its CRDs are still there. Delete them, or
    /// keep them as your own and run `crdforge accept`.
    LOOKS_STALE = "looks-stale", Warning;
    /// An output would replace a file that holds something else than it writes. Give the output another name, use
    /// `copy`, or delete the file. On controller-gen's command line, this is a warning and the file is replaced.
    NOT_OUR_FILE = "not-our-file", Finding;
    /// A second `generate` would change what the first one wrote, as when a patch that removes an item of a list is
    /// applied in place. Write the output to a folder that no source reads.
    NOT_REPEATABLE = "not-repeatable", Finding;
    /// A change cannot be made to a copy so that Helm always renders it, or without replacing a directive. Add the lines
    /// that the finding shows, outside every condition that does not wrap the whole document.
    EDIT_BY_HAND = "edit-by-hand", Finding;
    /// A copy of a role is written by hand, split or conditional, and lacks a permission that the markers give. Add the
    /// rule that is shown. It fails `check`.
    ROLE_LACKS_PERMISSION = "role-lacks-permission", Warning;
    /// A copy has a conversion webhook that its source does not have. Delete it, or name the CRD under
    /// `changes.conversionWebhooks`.
    COPY_HAS_OWN_WEBHOOK = "copy-has-own-webhook", Warning;
    /// A copy has an admission webhook that no marker gives. Delete it, or keep the difference. It fails `check`.
    WEBHOOK_WITHOUT_MARKER = "webhook-without-marker", Warning;
    /// A kustomization does more than to list files, and neither kustomize nor kubectl is on PATH. Install one.
    NO_KUSTOMIZE = "no-kustomize", Error;
    /// A kustomization that the project names drops a CRD or never lists it, so that it does not ship. List its file, or
    /// exclude the CRD. It fails `check`.
    NOT_SHIPPED = "not-shipped", Warning;
    /// The source has changed at the place of a kept difference. Delete that line of crdforge.kept.yaml to take the new
    /// value, or replace it with the one that is shown. It fails `check`.
    KEPT_SOURCE_CHANGED = "kept-source-changed", Warning;
    /// A line of crdforge.kept.yaml is for nothing that differs any more. Delete it.
    UNUSED_KEPT_DIFFERENCE = "unused-kept-difference", Warning;
    /// An output is a link to a file outside its folder, and that file is out of date. crdforge does not write through
    /// such a link: update the file where it comes from. It fails `check`.
    DRIFT_BEHIND_LINK = "drift-behind-link", Warning;
    /// A file among the templates starts with the header of a generated file, so it is not read. Delete that line.
    GENERATED_TEMPLATE = "generated-template", Warning;
    /// An entry of `allow` matched nothing in a whole `check`. Delete it.
    UNUSED_ALLOWANCE = "unused-allowance", Warning;
    /// An `exclude` or a patch names no CRD of its target. A CRD's name is PLURAL.GROUP.
    UNKNOWN_CRD = "unknown-crd", Warning;
    /// The paths given hold no CRD. Name the files or folders that do.
    NO_CRDS = "no-crds", Warning;
    /// A command that takes only the Kubernetes version from the project file could not read that file, and went on
    /// with the default version. Mend the file, or pass `--kubernetes`.
    PROJECT_VERSION_UNREAD = "project-version-unread", Warning;
    /// controller-gen's command line changes a file that a project writes too, and knows nothing of that project's
    /// overrides or kept differences. Run `crdforge generate` in its place.
    PROJECT_BYPASSED = "project-bypassed", Warning;
    /// An entry of `samples` has no resource of a kind that the project defines. Check their apiVersion and kind.
    NO_SAMPLES = "no-samples", Warning;
    /// controller-gen takes plurals from inflections.json and acronyms.json, and crdforge does not. Use
    /// `+kubebuilder:resource:path`.
    INFLECTIONS_IGNORED = "inflections-ignored", Warning;
}
