//! Every way in which the API servers of the Kubernetes versions differ, for CRDs and their resources.

use std::cell::Cell;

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

// The number is the minor version: `since 30` is Kubernetes 1.30. docs/compatibility.md shows these comments.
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

    // What a new CEL rule may use. A server takes only what the version before it can run.
    /// CEL has `sets.contains`, `sets.equivalent` and `sets.intersects`.
    CelSets since 30,
    /// CEL has `format` on strings, and `strings.quote`.
    CelStringFormat since 30,
    /// CEL refuses `matches(a, b)` if the constant `a` is no regular expression, though the expression is `b`.
    /// Before, such a rule was installed and then refused every value.
    CelLiteralChecks since 30,
    /// CEL has IP addresses and CIDR ranges.
    CelAddresses since 31,
    /// CEL has named formats, such as `format.dns1123Label()`.
    CelNamedFormats since 32,
    /// CEL knows an authorizer's `fieldSelector` and `labelSelector`.
    CelSelectors since 32,
    /// CEL takes a reserved word as a field, as in `self.namespace`.
    CelReservedFields since 32,
    /// CEL takes `optMap` and `optFlatMap` in a chain, and on what holds a `map`, a `filter`, `[]`, `{}` or `optional.none()`.
    CelOpenUnwrap since 32,
    /// In CEL, `indexOf` and `lastIndexOf` give -1 from the end of a string on, and so `''.indexOf('a')` is no error.
    CelSearchPastEnd since 32,
    /// CEL refuses `timestamp` and `duration` as variables. Before, they compiled and always ended in an error.
    CelNoTimeVariables since 32,
    /// In CEL, `containsCIDR` holds for any range within. Before, it held only for one that starts at the same address.
    CelInnerRanges since 32,
    /// CEL has loops with two variables, such as `all(k, v, ...)` and `transformMap`.
    CelTwoVariableLoops since 33,
    /// CEL has `first`, `last`, `optional.unwrap` and `unwrapOpt`.
    CelOptionalLists since 33,
    /// CEL refuses half of a surrogate pair, such as `'\ud800'`. Before, that stood for U+FFFD.
    CelNoSurrogates since 33,
    /// CEL has semantic versions.
    CelSemver since 34,
    /// In CEL, `''.lastIndexOf('a')` is -1 and no error.
    CelLastIndexInEmpty since 34,
    /// In CEL, two objects can be equal although a field of theirs is null.
    CelEqualNullFields since 34,
    /// CEL has `sort`, `sortBy`, `distinct`, `slice`, `flatten`, `reverse` and `lists.range`.
    CelListExtensions since 35,
    /// CEL takes a field or a map's key in backticks after a dot. A field must still be spelled with `__dash__` and the like.
    CelQuotedFields since 37,
    /// CEL refuses `duration` of an int. Before, that compiled and always ended in an error.
    CelNoDurationOfInt since 37,
    /// In CEL, a negative `lists.range` is an error.
    CelArgumentRanges since 37,
    /// In CEL, a search for `''` holds its position to the string, where before it gave back any number.
    CelBoundedEmptySearch since 37,
    /// In CEL, sets of times, durations, bytes and whole `number`s can be equal, and `[1, 1]` no longer equals a set of 1 and 2.
    CelSetsByValue since 37,
    /// In CEL, an optional `oldSelf` keeps its schema. Before, an object or a list in it was plain JSON, without formats or list types.
    CelTypedOptionalOldSelf since 37,
    /// CEL has `includes`.
    CelIncludes since 38,
    /// In CEL, NaN is neither less nor greater than a number. Before, to ask that was an error.
    CelUnorderedNan since 38,
    /// A pattern may name a script of several words, as in `\p{Old_Italic}`, or one of Unicode 16.
    MoreScripts since 38,
    /// When a rule runs, `startsWith` and `endsWith` cost by the length of their argument, and no longer by that of the string.
    CelAffixCost since 37,
    /// When a rule runs, `has` of a field of a `?:` no longer costs one less than reading it.
    CelTestedChoiceCost since 38,
    /// When a rule runs, a call stops at an argument that ends in an error. Only `==`, `!=` and `!` are then charged.
    CelStopsAtError since 38,

    // How the cost of a CEL rule is estimated.
    /// CEL's estimate charges `quantity` and `isQuantity` by the length of their argument.
    CelQuantityPrice since 30,
    /// CEL's estimate knows the size of what `map` and `filter` give.
    CelLoopSizes since 30,
    /// CEL's estimate knows the size of a URL, and can price `==` on quantities, addresses and URLs.
    CelLibraryEquality since 32,
    /// CEL's estimate knows the sizes of the items that a rule writes out or maps, and sees through `dyn`. A run
    /// charges for the content of an optional.
    CelEntrySizes since 33,
    /// CEL's estimate reads the `maxLength` of an int-or-string.
    CelIntOrStringLength since 34,
    /// CEL's estimate knows that `metadata.name` has at most 253 characters.
    CelNameLength since 37,
    /// CEL charges `matches(a, b)` as it does `a.matches(b)`.
    CelMatchesPrice since 37,
    /// CEL's estimate knows the sizes of a URL's parts.
    CelUrlPartSizes since 38,
    /// CEL's estimate charges for a field of a `dyn` value too, and no longer takes a field of a computed value for `self`.
    CelSelectionPrice since 38,

    // How a refusal is worded.
    /// An error says of a long string that it "may not be more than" so many bytes.
    LengthErrorsInBytes since 32,
    /// An error shows an object, a list or a null as JSON and no longer as Go, and says "1 item" and "1 byte".
    JsonInErrors since 34,
    /// The error of a broken CEL rule shows the value and no longer its type. It shows neither for an object or a list.
    ValuesInRuleErrors since 35,
    /// An error speaks of a "label key" and no longer of a "qualified name", and counts a label's length in bytes.
    LabelKeysInErrors since 35,
    /// An error says "Too short" of a string, and "Too few" of a list or an object.
    TooFewInErrors since 38,
}

impl Kubernetes {
    pub fn has(self, switch: Switch) -> bool {
        let has_it = self >= switch.since();
        if !has_it {
            NEXT_TO_DIFFER.set(NEXT_TO_DIFFER.get().min(switch.since()));
        }
        has_it
    }
}

/// Stands for "no server".
const NEVER: Kubernetes = Kubernetes(u8::MAX);

thread_local! {
    /// Of the switches that this thread has asked for and found off, the version of the one that comes first.
    static NEXT_TO_DIFFER: Cell<Kubernetes> = const { Cell::new(NEVER) };
}

/// Runs `judge` for one server, and also gives the first later one that could answer otherwise. Those before that have all
/// the switches that `judge` asked for in the same position. It must stay on this thread, and keep nothing between calls.
pub fn with_next_to_differ<T>(judge: impl FnOnce() -> T) -> (T, Kubernetes) {
    NEXT_TO_DIFFER.set(NEVER);
    let answer = judge();
    (answer, NEXT_TO_DIFFER.get())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_switch() {
        let mut switches = Switch::DESCRIBED.to_vec();
        switches.sort_by_key(|(switch, _)| switch.since());
        let mut rows = String::new();
        for (switch, change) in switches {
            rows += &format!("| {} | {} |\n", switch.since(), change.trim().replace('|', "\\|"));
        }
        crate::text::manual::assert_table("compatibility.md", "| From | Change |\n|---|---|\n", &rows);
    }
}
