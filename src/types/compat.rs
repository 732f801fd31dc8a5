//! The controller-gen releases whose output we match, and every way in which they differ.

use std::fmt;

use crate::text::diagnostic::{Diagnostic, Result};

/// The minor and patch number of a v0 release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u8, u8);

pub const fn v(minor: u8, patch: u8) -> Release {
    Release(minor, patch)
}

#[rustfmt::skip]
const RELEASES: &[Release] = &[
    v(6, 2), v(7, 0), v(10, 0), v(14, 0), v(15, 0),
    v(16, 0), v(16, 1), v(16, 2), v(16, 3), v(16, 4), v(16, 5),
    v(17, 0), v(17, 1), v(17, 2), v(17, 3),
    v(18, 0), v(19, 0), v(20, 0), v(20, 1), v(21, 0),
    Release::NEXT,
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
            const DESCRIBED: &[(Switch, &str, &str)] = &[$((Switch::$name, stringify!($name), concat!($($doc),*)),)*];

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
    /// No blank line above `---`, and no empty `status`.
    CompactDocuments since v(10, 0),
    /// Each line of a description is trimmed.
    TrimmedCommentLines since v(10, 0),
    /// `RawExtension` preserves unknown fields.
    RawExtensionPreservesFields since v(10, 0),
    /// A field's map type and pruning marker beat its type's; before, both went into `allOf`.
    FieldTopologyWins since v(10, 0),
    /// Each path is loaded on its own; before, the packages of all came in one order of imports.
    PathsLoadedApart since v(10, 0),
    /// `./...` takes in nested modules.
    NestedModules since v(10, 0),
    /// The plural of Boot is boots; before, it was beet.
    RegularFeet since v(10, 0),
    /// `creationTimestamp: null` is left out.
    NoCreationTimestamp since v(14, 0),
    /// Plurals follow a new dictionary and new rules.
    RevisedPlurals since v(14, 0),
    /// A package's webhooks are sorted by name; before, they came in the order of the source.
    WebhooksSortedInPackage since v(14, 0),
    /// A webhook has a `path` or a `url`; before, an empty path was allowed.
    PathOrUrl since v(14, 0),
    /// Descriptions keep their line breaks, and `//` lines their indentation.
    MultilineDescriptions since v(14, 0),
    /// `{}` in a marker is an empty map; before, it was null.
    EmptyBracesAreAMap since v(14, 0),
    /// `TODO` lines and all after `---` are left out, and paragraphs are one blank line apart.
    FilteredDescriptions since v(16, 0),
    /// `Required` on a field beats `omitempty`.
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
    /// Kinds in a package without `+groupName` get a schema and a file each.
    GrouplessKinds since v(19, 0),
    /// A field's markers see the type of a string or number that is named in the same package.
    TypedLocalScalars since v(20, 0),
    /// Webhooks are sorted by name across packages.
    SortedWebhooks since v(20, 0),
    /// The markers of `type P *T` apply once; before, once more for each `*`.
    PointerMarkersOnce since v(20, 0),
    /// Of two enums the type's stands; before, both went into `allOf`.
    FirstEnumWins since v(21, 0),
    /// `omitzero` makes a field optional, as `omitempty` does.
    OmitZero since Release::NEXT,
    /// `AtMostOneOf` and its kin count with `+`, not with `filter`.
    SummedOneOfRules since Release::NEXT,
    /// Equal `minProperties` or `maxProperties` merge; before, both went into `allOf`.
    EqualPropertyCountsMerge since Release::NEXT,
    /// Unquoted marker text may hold `:` and start with a digit.
    LooseBareStrings since Release::NEXT,
    /// A map's key may be any type with `MarshalText`.
    TextMapKeys since Release::NEXT,
}

impl Release {
    pub const OLDEST: Release = v(0, 0);
    pub const DEFAULT: Release = v(21, 0);
    /// What controller-gen's main branch has added since the default.
    pub const NEXT: Release = v(u8::MAX, 0);

    pub fn parse(name: &str) -> Result<Release> {
        let named = |release: &Release| release.to_string().trim_start_matches('v') == name.trim_start_matches('v');
        RELEASES.iter().copied().find(named).ok_or_else(|| {
            let supported: Vec<String> = RELEASES.iter().map(Release::to_string).collect();
            Diagnostic::error(format!("controller-gen release `{name}` is not supported"))
                .help(format!("use one of: {}", supported.join(", ")))
        })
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
        if *self == Release::NEXT { formatter.write_str("next") } else { write!(formatter, "v0.{}.{}", self.0, self.1) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_switch() {
        const HEAD: &str = "| Since | Switch | Change |\n|---|---|---|\n";
        let mut switches = Switch::DESCRIBED.to_vec();
        switches.sort_by_key(|(switch, ..)| switch.since());
        let row =
            |(switch, name, change): &(Switch, &str, &str)| format!("| {} | {name} |{change} |\n", switch.since());
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/compatibility.md");
        let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let (before, table) = written.split_once(HEAD).unwrap();
        let after = &table[table.find("\n\n").unwrap() + 1..];
        let page = format!("{before}{HEAD}{}{after}", switches.iter().map(row).collect::<String>());
        if std::env::var_os("CRDFORGE_UPDATE").is_some() {
            std::fs::write(path, &page).unwrap();
        } else {
            assert!(written == page, "docs/compatibility.md is stale; run with CRDFORGE_UPDATE=1");
        }
    }
}
