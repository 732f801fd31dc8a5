//! The controller-gen releases whose output we match, and every way in which they differ.

use std::fmt;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};

/// A release of controller-gen. Later ones compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    major: u16,
    minor: u16,
    patch: u16,
    /// A build from controller-gen's main branch.
    is_devel: bool,
}

/// The release v0.MINOR.PATCH.
pub const fn v(minor: u16, patch: u16) -> Release {
    Release { major: 0, minor, patch, is_devel: false }
}

#[rustfmt::skip]
const RELEASES: &[Release] = &[
    v(6, 2), v(7, 0), v(8, 0), v(9, 0), v(9, 1), v(9, 2), v(10, 0),
    v(11, 0), v(11, 1), v(11, 2), v(11, 3), v(11, 4),
    v(12, 0), v(12, 1), v(13, 0), v(14, 0), v(15, 0),
    v(16, 0), v(16, 1), v(16, 2), v(16, 3), v(16, 4), v(16, 5),
    v(17, 0), v(17, 1), v(17, 2), v(17, 3),
    v(18, 0), v(19, 0), v(20, 0), v(20, 1), v(21, 0),
    v(22, 0), v(23, 0),
];

macro_rules! switches {
    ($($(#[doc = $doc:literal])* $name:ident since $release:expr,)*) => {
        /// A change in behaviour. Markers carry their first release in the marker table.
        #[derive(Clone, Copy)]
        pub enum Switch {
            $($(#[doc = $doc])* $name,)*
        }

        impl Switch {
            #[cfg(test)]
            const DESCRIBED: &[(Switch, &str)] = &[$((Switch::$name, concat!($($doc),*)),)*];

            fn since(self) -> Release {
                match self {
                    $(Switch::$name => $release,)*
                }
            }
        }
    };
}

switches! {
    /// A type with `MarshalJSON` and a `Type` marker is described by its markers alone.
    JsonMarshalers since v(7, 0),
    /// `webhookVersions=v1beta1` is refused; before, it gave `manifests.v1beta1.yaml`.
    OnlyV1Webhooks since v(7, 0),
    /// There is no blank line above `---`.
    CompactDocuments since v(8, 0),
    /// Each line of a description is trimmed.
    TrimmedCommentLines since v(8, 0),
    /// A CRD has no empty `status`.
    NoStatus since v(9, 0),
    /// Each path is loaded on its own; before, the packages of all came in one order of imports.
    PathsLoadedApart since v(9, 0),
    /// `./...` takes in nested modules.
    NestedModules since v(9, 0),
    /// A marker's value such as `.5` is a number; before, it was a string.
    FractionsInMarkers since v(9, 0),
    /// The plural of Boot is boots; before, it was beet.
    RegularFeet since v(9, 0),
    /// A field's map type beats its type's; before, both went into `allOf`.
    FieldMapTypeWins since v(9, 2),
    /// A field and its type may both preserve unknown fields; before, both markers went into `allOf`.
    FieldPruningWins since v(10, 0),
    /// `RawExtension` preserves unknown fields.
    RawExtensionPreservesFields since v(10, 0),
    /// The plural of Eclipse is eclipses, of Orion orions and of Medium media; before, eclipsis, oria and mediums.
    MendedPlurals since v(11, 0),
    /// `listType=set` makes the list's items atomic.
    AtomicSetItems since v(11, 0),
    /// `listType=set` leaves the items as they are again.
    PlainSetItems since v(11, 1),
    /// `creationTimestamp: null` is left out.
    NoCreationTimestamp since v(11, 4),
    /// Plurals follow a new dictionary and new rules.
    RevisedPlurals since v(12, 0),
    /// A package's webhooks are sorted by name; before, they came in the order of the source.
    WebhooksSortedInPackage since v(12, 0),
    /// A webhook has a `path` or a `url`; before, an empty path was allowed.
    PathOrUrl since v(13, 0),
    /// Generated Go code has no `// +build` line below its `//go:build` line.
    OnlyGoBuildLine since v(13, 0),
    /// The deepcopy of a map of pointers, slices or maps takes no pointer to the loop's variable.
    NoPointerToLoopVariable since v(13, 0),
    /// Descriptions keep their line breaks, and `//` lines their indentation.
    MultilineDescriptions since v(14, 0),
    /// `{}` in a marker is an empty map; before, it was null, and `crd` left out such a default or example.
    EmptyBracesAreAMap since v(14, 0),
    /// `TODO` lines and all after `---` are left out, and paragraphs are one blank line apart.
    FilteredDescriptions since v(16, 0),
    /// `Required` on a field beats `omitempty` and `+optional`.
    ExplicitRequiredWins since v(16, 0),
    /// The rules of a field and of its type form one list; before, both went into `allOf`.
    MergedRules since v(16, 0),
    /// RBAC rules are split by resource, and joined where only resources or groups differ.
    RegroupedRules since v(16, 0),
    /// core/v1 `Protocol` is read from its source; before, it was a string that defaults to TCP.
    ProtocolFromSource since v(16, 1),
    /// RBAC rules for URLs are kept again and joined, and `core` is joined with `""`.
    JoinedUrlRules since v(16, 2),
    /// An alias of a predeclared type keeps its comment and markers.
    NamedAliases since v(16, 5),
    /// An alias keeps them also when it is reached through its package's name, or through another alias.
    AliasesAreTypes since v(17, 0),
    /// A type with `MarshalText` is a string.
    TextMarshalers since v(17, 0),
    /// A shortened description ends at a word, with `...`.
    Ellipsis since v(17, 0),
    /// An RBAC rule with the verb `*` lists no other.
    StarHidesOtherVerbs since v(17, 0),
    /// The generator `applyconfiguration` exists.
    ApplyConfigurations since v(18, 0),
    /// An apply configuration's group comes from a marker in any file; before, from doc.go or the folder's name.
    GroupOfBuildersFromAnyFile since v(19, 0),
    /// An apply configuration has `IsApplyConfiguration` and all four getters, and needs client-go v0.34.
    RuntimeBuilders since v(19, 0),
    /// An apply configuration has the comments of its type and fields.
    CommentsInBuilders since v(20, 0),
    /// An apply configuration has `Extract` functions and a schema, and a cluster-scoped one takes no namespace.
    ExtractFunctions since v(21, 0),
    /// That schema is made for the types that `kubebuilder:ac:generate` turns on; before, for those with `kubebuilder:resource`.
    SchemasOfEnabledTypes since v(22, 0),
    /// An apply configuration inlines an embedded struct whose tag has no name, and writes no `inline` option.
    BuildersInlineByName since v(22, 0),
    /// Kinds in a package without `+groupName` get a schema and a file each.
    GrouplessKinds since v(19, 0),
    /// A field's markers see the type of a string or number that is named in the same package.
    TypedLocalScalars since v(20, 0),
    /// Webhooks are sorted by name across packages.
    SortedWebhooks since v(20, 0),
    /// The markers of `type P *T` apply once; before, once more for each `*`.
    PointerMarkersOnce since v(20, 0),
    /// The deepcopy of a pointer to a named slice or map allocates that type; before, the code did not compile.
    PointersKeepNamedTargets since v(20, 1),
    /// Of two enums the type's stands; before, both went into `allOf`.
    FirstEnumWins since v(21, 0),
    /// `omitzero` makes a field optional, as `omitempty` does.
    OmitZero since v(22, 0),
    /// `AtMostOneOf` and its kin count with `+`, not with `filter`.
    SummedOneOfRules since v(22, 0),
    /// Equal `minProperties` or `maxProperties` merge; before, both went into `allOf`.
    EqualPropertyCountsMerge since v(22, 0),
    /// Unquoted marker text may hold `:` and start with a digit.
    LooseBareStrings since v(22, 0),
    /// A map's key may be any type with `MarshalText`.
    TextMapKeys since v(22, 0),
    /// A webhook's `patch` is a strategic merge patch: null removes a field, a list is replaced whole, and an unknown field is an error.
    StrategicWebhookPatches since v(22, 0),
    /// `k8s:required` also sets `minLength`, `minItems` or `minProperties` to 1, unless a marker beside it sets them.
    RequiredIsNotEmpty since v(23, 0),
    /// A field's markers see the type of a named slice or map, and of a scalar behind two aliases.
    TypedNamedCollections since v(23, 0),
    /// A field's list type and list keys beat its type's; before, both went into `allOf`.
    FieldListTypeWins since v(23, 0),
    /// `Minimum`, `Maximum` and `MaxItems` may have a `+` sign, and their `k8s:` forms a trailing `# comment`.
    BoundsReadWhole since v(23, 0),
}

impl Default for Release {
    fn default() -> Release {
        Release::NEWEST
    }
}

impl Release {
    pub const OLDEST: Release = v(0, 0);
    /// The release by whose rules the built-in upstream types were made.
    pub const OF_BUILT_IN_TYPES: Release = v(21, 0);
    /// The newest behaviour, with the stamp `(devel)`.
    pub const NEXT: Release = Release { is_devel: true, ..Release::NEWEST };
    /// The last release whose behaviour is known. It has every marker and every switch.
    pub const NEWEST: Release = RELEASES[RELEASES.len() - 1];

    /// Takes each known release, and any that may have been published since. See `Release::warning`.
    pub fn parse(name: &str) -> Result<Release> {
        let release = if name == "next" { Some(Release::NEXT) } else { Release::numbered(name) };
        match release {
            Some(release) if RELEASES.contains(&release) || release > v(21, 0) => Ok(release),
            _ => {
                let supported: Vec<String> = RELEASES.iter().chain([&Release::NEXT]).map(Release::to_string).collect();
                Err(Diagnostic::error(format!("controller-gen release `{name}` is not supported"))
                    .help(format!("use one of: {}", supported.join(", "))))
            }
        }
    }

    /// Reads `v0.21.0` or `0.21.0`. A pre-release has no number of its own here.
    fn numbered(name: &str) -> Option<Release> {
        let version = semver::Version::parse(name.trim_start_matches('v')).ok()?;
        if !version.pre.is_empty() || !version.build.is_empty() {
            return None;
        }
        Some(Release {
            major: version.major.try_into().ok()?,
            minor: version.minor.try_into().ok()?,
            patch: version.patch.try_into().ok()?,
            is_devel: false,
        })
    }

    /// What a run must say if this release is too new to be known.
    pub fn warning(self) -> Option<Diagnostic> {
        let known = *RELEASES.iter().rfind(|known| **known <= self)?;
        if known == self || self == Release::NEXT {
            return None;
        }
        let message = format!("controller-gen {self} is newer than this crdforge, which writes what {known} would");
        Some(Diagnostic::of(code::UNKNOWN_RELEASE, message).help("update crdforge, or compare the output once"))
    }

    pub fn has(self, switch: Switch) -> bool {
        self.includes(switch.since())
    }

    /// Whether this release has what `first` introduced.
    pub fn includes(self, first: Release) -> bool {
        self >= first
    }

    /// The version annotation.
    pub fn stamp(self) -> String {
        if self == Release::NEXT { "(devel)".to_owned() } else { self.to_string() }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if *self == Release::NEXT {
            return formatter.write_str("next");
        }
        write!(formatter, "v{}.{}.{}", self.major, self.minor, self.patch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_switch() {
        let mut switches = Switch::DESCRIBED.to_vec();
        switches.sort_by_key(|(switch, _)| switch.since());
        let rows: String =
            switches.iter().map(|(switch, change)| format!("| {} |{change} |\n", switch.since())).collect();
        crate::text::manual::assert_table("compatibility.md", "| Since | Change |\n|---|---|\n", &rows);
    }
}
