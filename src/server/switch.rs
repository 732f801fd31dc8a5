//! Every way in which the API servers of the Kubernetes versions differ, for CRDs and their resources.

use crate::crd::Kubernetes;

macro_rules! switches {
    ($($(#[doc = $doc:literal])+ $name:ident since $minor:literal,)*) => {
        /// A change in behaviour, with feature gates at their defaults.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Switch {
            $($(#[doc = $doc])+ $name,)*
        }

        impl Switch {
            #[cfg(test)]
            const DESCRIBED: &[(Switch, &str)] = &[$((Switch::$name, concat!($($doc),+)),)*];

            /// The first version that behaves in the new way.
            pub fn since(self) -> Kubernetes {
                match self {
                    $(Switch::$name => Kubernetes($minor),)*
                }
            }
        }
    };
}

// The number is the minor version: `since 30` is Kubernetes 1.30. docs/kubernetes.md shows these comments.
switches! {
    /// An update may keep an unchanged value that the schema refuses, and `optionalOldSelf` is no longer dropped.
    Ratcheting since 30,
    /// `selectableFields` is a known field, though the server drops it.
    SelectableFieldsKnown since 30,
    /// `selectableFields` is checked and served.
    SelectableFieldsServed since 31,
    /// A branch of `allOf`, `anyOf`, `oneOf` or `not` may have `additionalProperties: false`.
    ClosedBranches since 31,
    /// Defaults are held to the formats `k8s-short-name` and `k8s-long-name`.
    NameFormatsInDefaults since 34,
    /// Resources are held to the formats `k8s-short-name` and `k8s-long-name`.
    NameFormatsInResources since 35,
    /// A CRD's status and its conditions have the field `observedGeneration`.
    ObservedGeneration since 35,
    /// A number and its schema's bounds must fit `integer`, `int32` or `float`. A format that does not belong to
    /// the schema's type is ignored, with a warning.
    FormatsByType since 36,
    /// `example` and `externalDocs` are refused in the root's `metadata` and in the `anyOf` of an int-or-string.
    ExamplesAreStructure since 36,
    /// A set of objects or lists gets a warning.
    WarnsOfCompoundSets since 37,
}

impl Kubernetes {
    pub fn has(self, switch: Switch) -> bool {
        self >= switch.since()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_switch() {
        const MARK: &str =
            "<!-- The rest is generated from src/server/switch.rs by `CRDFORGE_UPDATE=1 cargo test --lib`. -->\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/kubernetes.md");
        let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let (introduction, _) = written.split_once(MARK).unwrap();
        let mut rows = Switch::DESCRIBED.to_vec();
        rows.sort_by_key(|(switch, _)| switch.since());
        let mut page = format!("{introduction}{MARK}\n| From | Change |\n|---|---|\n");
        for (switch, change) in rows {
            page += &format!("| {} | {} |\n", switch.since(), change.trim().replace('|', "\\|"));
        }
        if std::env::var_os("CRDFORGE_UPDATE").is_some() {
            std::fs::write(path, &page).unwrap();
        } else {
            assert!(written == page, "docs/kubernetes.md is stale; run with CRDFORGE_UPDATE=1");
        }
    }
}
