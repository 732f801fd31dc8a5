//! `format.dns1123Label()` and the other named formats.

use super::value::{Evaluated, Val};
use crate::server::formats::{self, name};

pub fn call<'a>(function: &str, args: &[Val<'a>]) -> Option<Evaluated<Val<'a>>> {
    let named = |name: &str| complaint(name, "").map(|_| Val::Format(name.into()));
    Some(Ok(match (function, args) {
        ("format.named", [Val::String(name)]) => Val::optional(named(name)),
        ("validate", [Val::Format(name), Val::String(text)]) => {
            Val::optional(complaint(name, text)?.map(|complaint| Val::list(vec![Val::string(complaint)])))
        }
        (_, []) => named(function.strip_prefix("format.")?)?,
        _ => return None,
    }))
}

/// What is wrong with the text, if anything; `None` if there is no such format.
fn complaint(format: &str, text: &str) -> Option<Option<String>> {
    let kind = match format {
        "dns1123Label" | "dns1123LabelPrefix" => name::LABEL,
        "dns1123Subdomain" | "dns1123SubdomainPrefix" => name::SUBDOMAIN,
        "dns1035Label" | "dns1035LabelPrefix" => name::LETTER_LABEL,
        "qualifiedName" => name::QUALIFIED,
        "labelValue" => name::LABEL_VALUE,
        "uri" | "uuid" | "byte" | "date" | "datetime" => {
            return Some((!(formats::find(format)?.accepts)(text)).then(|| format!("not a valid {format}")));
        }
        _ => return None,
    };
    // Of a prefix that ends in a hyphen, the server does not look at the last two bytes.
    let stem = text.strip_suffix('-').filter(|stem| !stem.is_empty() && format.ends_with("Prefix"));
    let completed = stem.map(|stem| String::from_utf8_lossy(&stem.as_bytes()[..stem.len() - 1]) + "a");
    Some((!(kind.accepts)(completed.as_deref().unwrap_or(text))).then(|| format!("takes {}", kind.takes)))
}
