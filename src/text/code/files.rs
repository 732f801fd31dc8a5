//! The codes for reading YAML, manifests and revisions.

codes! {
    /// A map has the same key twice, and only the last one counts. Remove one, or restore lost indentation.
    DUPLICATE_KEY = "duplicate-key", Warning;
    /// Kubernetes reads a key such as `on` or `1.10` as a boolean or a number, which changes its name. Quote it.
    KEY_NOT_A_STRING = "key-not-a-string", Warning;
    /// The file is good YAML, but kubectl and Helm refuse it or read something else. The help says what to change.
    KUBECTL_CANNOT_READ = "kubectl-cannot-read", Finding;
    /// An object has the `spec` of a CRD but no `kind`, so it was not read as one. Add its `apiVersion` and `kind`.
    CRD_WITHOUT_KIND = "crd-without-kind", Warning;
    /// A resource has a kind that one of the CRDs defines, but its `apiVersion` is missing or names no group, so it was
    /// not checked. Write `apiVersion: GROUP/VERSION`.
    RESOURCE_WITHOUT_GROUP = "resource-without-group", Warning;
    /// A resource of a kind that one of the CRDs defines stands in a Helm template, so it was not checked. Check the
    /// output of `helm template`.
    TEMPLATE_NOT_CHECKED = "template-not-checked", Warning;
    /// Standard input or another pipe held nothing, as when the command before it has failed. For a side of `diff`,
    /// this is an error.
    EMPTY_PIPE = "empty-pipe", Warning;
    /// A link in a folder leads to a folder above it, or out of the git repository, and was not followed. Name the
    /// folder that you mean, or use a glob that leaves the link out.
    LINK_NOT_FOLLOWED = "link-not-followed", Warning;
    /// A submodule is not checked out, or lacks the commit that a revision names, so its files were not read.
    /// Run `git submodule update --init`, or fetch that commit.
    SUBMODULE_NOT_READ = "submodule-not-read", Warning;
    /// A file is a pointer of Git LFS, so its content was not read. Run `git lfs pull`. In a project's source, this is an
    /// error.
    LFS_POINTER = "lfs-pointer", Warning;
    /// A file may hold an API that was not read: a Crossplane XRD or the like, a CRD inside another object, or a
    /// broken CRD in an output. Name the CRD that a cluster gets from it.
    API_NOT_READ = "api-not-read", Warning;
    /// A folder is a bare git repository, which has no files to read. Run crdforge in it and name `REVISION:PATH`.
    BARE_REPOSITORY = "bare-repository", Warning;
}
