//! `format.dns1123Label()` and the other named formats.

use super::value::{Evaluated, Val};
use crate::crd::Kubernetes;
use crate::server::formats::{self, name};

pub fn call<'a>(function: &str, args: &[Val<'a>], kubernetes: Kubernetes) -> Option<Evaluated<Val<'a>>> {
    let named = |name: &str| complaints(name, "", kubernetes).map(|_| Val::Format(name.into()));
    Some(Ok(match (function, args) {
        ("format.named", [Val::String(name)]) => Val::optional(named(name)),
        ("validate", [Val::Format(name), Val::String(text)]) => {
            let complaints: Vec<Val> = complaints(name, text, kubernetes)?.into_iter().map(Val::string).collect();
            Val::optional(if complaints.is_empty() { None } else { Some(Val::list(complaints)) })
        }
        (_, []) => named(function.strip_prefix("format.")?)?,
        _ => return None,
    }))
}

/// What is wrong with the text, in the server's words. `None` if there is no such format.
fn complaints(format: &str, text: &str, kubernetes: Kubernetes) -> Option<Vec<String>> {
    let kind = match format {
        "dns1123Label" | "dns1123LabelPrefix" => name::LABEL,
        "dns1123Subdomain" | "dns1123SubdomainPrefix" => name::SUBDOMAIN,
        "dns1035Label" | "dns1035LabelPrefix" => name::LETTER_LABEL,
        "qualifiedName" => name::QUALIFIED,
        "labelValue" => name::LABEL_VALUE,
        "uri" | "uuid" | "byte" | "date" | "datetime" => {
            let complaint = match format {
                "uuid" => "does not match the UUID format".to_owned(),
                "byte" => "invalid base64".to_owned(),
                _ => format!("invalid {format}"),
            };
            return Some(if (formats::find(format)?.accepts)(text) { Vec::new() } else { vec![complaint] });
        }
        _ => return None,
    };
    // Of a prefix that ends in a hyphen, the server does not look at the last two bytes.
    let stem = text.strip_suffix('-').filter(|stem| !stem.is_empty() && format.ends_with("Prefix"));
    let completed = stem.map(|stem| String::from_utf8_lossy(&stem.as_bytes()[..stem.len() - 1]) + "a");
    Some((kind.complaints)(completed.as_deref().unwrap_or(text), kubernetes))
}
