//! One entry of a CRD's `spec.versions`, read with its schema.

use std::sync::Arc;

use serde_json::Value;

use super::schema::Schema;

pub struct Version<'a> {
    pub name: &'a str,
    /// The entry as it is written, without its schema.
    pub entry: &'a Value,
    pub schema: Option<&'a Arc<Schema>>,
}

/// How mature a version's name says that it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Maturity {
    /// The name has none of Kubernetes' forms.
    Unknown,
    Alpha,
    Beta,
    Stable,
}

/// The maturity and the two numbers of a name such as v2beta1.
fn parse_name(name: &str) -> Option<(Maturity, u64, u64)> {
    let number = |text: &str| if text.bytes().all(|byte| byte.is_ascii_digit()) { text.parse().ok() } else { None };
    let rest = name.strip_prefix('v')?;
    for (word, maturity) in [("alpha", Maturity::Alpha), ("beta", Maturity::Beta)] {
        if let Some((major, minor)) = rest.split_once(word) {
            return Some((maturity, number(major)?, number(minor)?));
        }
    }
    Some((Maturity::Stable, number(rest)?, 0))
}

pub fn maturity(name: &str) -> Maturity {
    parse_name(name).map_or(Maturity::Unknown, |(maturity, ..)| maturity)
}

/// Of the served versions, the highest is the one that kubectl uses. As CompareKubeAwareVersionStrings in apimachinery.
pub fn priority(name: &str) -> impl Ord + use<'_> {
    (parse_name(name), std::cmp::Reverse(name))
}

impl<'a> Version<'a> {
    pub fn is_served(&self) -> bool {
        self.entry["served"] == true
    }

    pub fn is_storage(&self) -> bool {
        self.entry["storage"] == true
    }

    pub fn has_status_subresource(&self) -> bool {
        self.entry["subresources"]["status"].is_object()
    }

    pub fn label_selector_path(&self) -> Option<&'a str> {
        self.entry["subresources"]["scale"]["labelSelectorPath"].as_str()
    }

    pub fn selectable_paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let fields = self.entry["selectableFields"].as_array().into_iter().flatten();
        fields.filter_map(|field| field["jsonPath"].as_str())
    }
}
