//! The rules for `spec.conversion`.

use rustc_hash::FxHashSet;

use super::fault::ValueFaults;
use super::field::Field;
use super::formats::name;
use super::formats::url::Url;
use super::go_type::GoType::{self, Base64, Int32, Str, Struct};
use super::go_type::STRINGS;
use crate::text::code;

pub const GO_TYPE: GoType = Struct(&[
    ("strategy", Str),
    ("webhook", Struct(&[("clientConfig", CLIENT), ("conversionReviewVersions", STRINGS)])),
]);

const CLIENT: GoType = Struct(&[
    ("url", Str),
    ("service", Struct(&[("namespace", Str), ("name", Str), ("path", Str), ("port", Int32)])),
    ("caBundle", Base64),
]);

/// As validateCustomResourceConversion in apiextensions-apiserver.
pub fn check(conversion: &Field, faults: &mut ValueFaults) {
    if !conversion.is_set() {
        return;
    }
    let strategy = conversion.get("strategy");
    let webhook = conversion.get("webhook");
    let client = webhook.get("clientConfig");
    let review_versions = webhook.get("conversionReviewVersions");
    faults.require_one_of(code::CONVERSION_STRATEGY_INVALID, &strategy, &["None", "Webhook"]);
    if strategy.text() == "Webhook" {
        check_client(&client, faults);
        check_review_versions(&review_versions, faults);
    } else if client.is_set() || review_versions.items().next().is_some() {
        faults.refuse(code::CONVERSION_STRATEGY_INVALID, &webhook, "a webhook needs `strategy: Webhook`");
    }
}

fn check_client(client: &Field, faults: &mut ValueFaults) {
    let url = client.get("url");
    let service = client.get("service");
    match (url.is_set(), service.is_set()) {
        (true, false) => check_url(&url, faults),
        (false, true) => check_service(&service, faults),
        _ => faults.refuse(code::CONVERSION_ADDRESS_COUNT, client, "a webhook needs either `url` or `service`"),
    }
}

fn check_url(field: &Field, faults: &mut ValueFaults) {
    let is_plain = |url: Url| {
        url.scheme.eq_ignore_ascii_case("https")
            && !url.host.is_empty()
            && !url.has_user
            && url.query.is_empty()
            && url.fragment.is_empty()
    };
    if !Url::with_fragment(field.text()).is_some_and(is_plain) {
        let message = "a webhook's URL is https://HOST/PATH, with no user, query or fragment";
        faults.refuse(code::CONVERSION_URL_INVALID, field, message);
    }
}

fn check_service(service: &Field, faults: &mut ValueFaults) {
    faults.require(&service.get("namespace"));
    faults.require(&service.get("name"));
    let port = service.get("port");
    if port.value.as_i64().is_some_and(|port| !(1..=65535).contains(&port)) {
        faults.refuse(code::CONVERSION_SERVICE_INVALID, &port, "a port is between 1 and 65535");
    }
    let path = service.get("path");
    if matches!(path.text(), "" | "/") {
        return;
    }
    let Some(segments) = path.text().strip_prefix('/') else {
        faults.refuse(code::CONVERSION_SERVICE_INVALID, &path, "this path must start with `/`");
        return;
    };
    for segment in segments.strip_suffix('/').unwrap_or(segments).split('/') {
        faults.check_name(code::CONVERSION_SERVICE_INVALID, &path, segment, name::SUBDOMAIN);
    }
}

fn check_review_versions(versions: &Field, faults: &mut ValueFaults) {
    let mut seen = FxHashSet::default();
    for version in versions.items() {
        faults.require_name(&version, name::LETTER_LABEL);
        if !seen.insert(version.text()) {
            faults.refuse(code::CONVERSION_REVIEW_VERSIONS_INVALID, &version, "this version is listed twice");
        }
    }
    if !seen.contains("v1") && !seen.contains("v1beta1") {
        faults.refuse(code::CONVERSION_REVIEW_VERSIONS_INVALID, versions, "the list must hold v1 or v1beta1");
    }
}
