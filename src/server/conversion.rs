//! The rules for `spec.conversion`.

use rustc_hash::FxHashSet;

use super::field::{Field, Problems};
use super::formats::name;
use super::formats::url::Url;
use super::shape::STRINGS;
use super::shape::Shape::{self, Base64, Int32, Str, Struct};

pub const SHAPE: Shape = Struct(&[
    ("strategy", Str),
    ("webhook", Struct(&[("clientConfig", CLIENT), ("conversionReviewVersions", STRINGS)])),
]);

const CLIENT: Shape = Struct(&[
    ("url", Str),
    ("service", Struct(&[("namespace", Str), ("name", Str), ("path", Str), ("port", Int32)])),
    ("caBundle", Base64),
]);

pub fn check(conversion: &Field, problems: &mut Problems) {
    if !conversion.is_set() {
        return;
    }
    let (strategy, webhook) = (conversion.get("strategy"), conversion.get("webhook"));
    let (client, versions) = (webhook.get("clientConfig"), webhook.get("conversionReviewVersions"));
    problems.require_one_of(&strategy, &["None", "Webhook"]);
    if strategy.text() != "Webhook" {
        if client.is_set() || versions.items().next().is_some() {
            problems.refuse(&webhook, "a webhook needs `strategy: Webhook`");
        }
        return;
    }
    match (client.get("url"), client.get("service")) {
        (url, service) if url.is_set() == service.is_set() => {
            problems.refuse(&client, "a webhook needs either `url` or `service`");
        }
        (url, _) if url.is_set() => check_url(&url, problems),
        (_, service) => check_service(&service, problems),
    }
    let mut seen = FxHashSet::default();
    for version in versions.items() {
        problems.require_name(&version, name::LETTER_LABEL);
        if !seen.insert(version.text()) {
            problems.refuse(&version, "this version is listed twice");
        }
    }
    if !seen.contains("v1") && !seen.contains("v1beta1") {
        problems.refuse(&versions, "the list must hold v1 or v1beta1");
    }
}

fn check_url(field: &Field, problems: &mut Problems) {
    let is_plain = |url: Url| {
        url.scheme.eq_ignore_ascii_case("https")
            && !url.host.is_empty()
            && !url.has_user
            && url.query.is_empty()
            && url.fragment.is_empty()
    };
    if !Url::with_fragment(field.text()).is_some_and(is_plain) {
        problems.refuse(field, "a webhook's URL is https://HOST/PATH, with no user, query or fragment");
    }
}

fn check_service(service: &Field, problems: &mut Problems) {
    problems.require(&service.get("namespace"));
    problems.require(&service.get("name"));
    let (port, path) = (service.get("port"), service.get("path"));
    if port.value.as_i64().is_some_and(|port| !(1..=65535).contains(&port)) {
        problems.refuse(&port, "a port is between 1 and 65535");
    }
    match path.text().strip_prefix('/') {
        None if !path.text().is_empty() => problems.refuse(&path, "this path must start with `/`"),
        None | Some("") => {}
        Some(segments) => {
            let segments = segments.strip_suffix('/').unwrap_or(segments).split('/');
            segments.for_each(|segment| problems.check_name(&path, segment, name::SUBDOMAIN));
        }
    }
}
