//! The codes for Go source, its modules and its markers.

codes! {
    /// There is no go.mod at or above a folder of Go source. Run crdforge inside a module, or run `go mod init`.
    NO_GO_MODULE = "no-go-module", Error;
    /// A line of go.mod or go.work cannot be read, or go.mod has no `module` line. `go mod edit -fmt` says more.
    MALFORMED_GO_MOD = "malformed-go-mod", Error;
    /// Two `replace` lines send one module to different places. Make them agree, or in a workspace override both
    /// in go.work.
    CONFLICTING_REPLACE = "conflicting-replace", Error;
    /// vendor/modules.txt does not match go.mod, so vendor/ holds other source than the module asks for. Run
    /// `go mod vendor`, or `go work vendor` in a workspace.
    STALE_VENDOR = "stale-vendor", Error;
    /// A module that a schema needs is not in the module cache, and there is no `go` on PATH or it could not fetch
    /// the module. Run `go mod download`.
    MODULE_NOT_DOWNLOADED = "module-not-downloaded", Error;
    /// A path or an import names no package of the module or of its dependencies. Correct it, or run `go mod tidy`.
    PACKAGE_NOT_FOUND = "package-not-found", Error;
    /// A folder that was named or imported has no Go file that is built. End the path with `/...`, or set the build
    /// tags that its files ask for.
    NO_GO_FILES = "no-go-files", Error;
    /// A description comes from a comment in Go's standard library, but no Go is installed and the existing output does
    /// not have it. Generate once beside Go; later runs keep it.
    STANDARD_COMMENT_MISSING = "standard-comment-missing", Note;
    /// No pin or stamp of the project names a controller-gen release that crdforge knows, so it took the newest. Name the
    /// release.
    RELEASE_NOT_FOUND = "release-not-found", Warning;
    /// A Go file does not parse. Correct it; `gofmt -e` reports the same fault.
    GO_SYNTAX = "go-syntax", Error;
    /// A `//go:build` line does not parse. Join tags with `&&`, `||` and `!`, and close every parenthesis.
    MALFORMED_BUILD_CONSTRAINT = "malformed-build-constraint", Error;
    /// Go source names a type or an import that is not declared. Declare it, or add the build tag that its file needs.
    UNDECLARED_GO_NAME = "undeclared-go-name", Error;
    /// A generic type is given too few or too many type arguments. Give one for each of its parameters.
    TYPE_ARGUMENTS = "type-arguments", Error;
    /// A field is an interface, a function, a channel, a complex number or a struct without a name. Use
    /// `apiextensionsv1.JSON`, mark the field Schemaless, or tag it `json:"-"`.
    TYPE_WITHOUT_SCHEMA = "type-without-schema", Error;
    /// A field is a float, which languages round differently. Use a string or `resource.Quantity`, or set the option
    /// `allowDangerousTypes`.
    FLOAT_TYPE = "float-type", Error;
    /// A map's keys are not strings, which JSON needs. Use a string type for the key, or a list of pairs.
    NON_STRING_MAP_KEY = "non-string-map-key", Error;
    /// A field has no `json` tag. Give it one, or set the option `ignoreUnexportedFields` if it is private.
    MISSING_JSON_TAG = "missing-json-tag", Error;
    /// A type with `MarshalText` is a string, but its Type marker says otherwise. Remove the marker.
    TEXT_MARSHALER_TYPE = "text-marshaler-type", Error;
    /// A field uses the `JSON` type of k8s.io/apiextensions-api, which this controller-gen release takes for an
    /// empty object, so the API server drops what users put there. Mark the field Schemaless and
    /// PreserveUnknownFields.
    PRUNED_JSON = "pruned-json", Warning;
}
