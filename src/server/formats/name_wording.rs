//! What the server answers to a name that it does not take. Tests and `messageExpression`s depend on these words.

use super::name::{LONGEST_LABEL, LONGEST_SUBDOMAIN, is_dns_word, is_label_word};
use crate::crd::Kubernetes;
use crate::server::switch::Switch;

const DNS_WORD: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const LABEL_WORD: &str = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const LOWER_CASE: &str = "must consist of lower case alphanumeric characters";
const ANY_CASE: &str = "consist of alphanumeric characters, '-', '_' or '.'";
const ENDS: &str = "and must start and end with an alphanumeric character";

pub fn label(text: &str, _: Kubernetes) -> Vec<String> {
    let mut complaints = too_long(text, LONGEST_LABEL, "characters");
    if !text.split('.').all(is_dns_word) {
        let rule = format!("a lowercase RFC 1123 label {LOWER_CASE} or '-', {ENDS}");
        complaints.push(with_examples(&rule, &["my-name", "123-abc"], DNS_WORD));
    } else if text.contains('.') {
        complaints.push("must not contain dots".to_owned());
    }
    complaints
}

pub fn letter_label(text: &str, _: Kubernetes) -> Vec<String> {
    let mut complaints = too_long(text, LONGEST_LABEL, "characters");
    if !is_dns_word(text) || !text.starts_with(|first: char| first.is_ascii_lowercase()) {
        let ends = "start with an alphabetic character, and end with an alphanumeric character";
        let rule = format!("a DNS-1035 label {LOWER_CASE} or '-', {ends}");
        complaints.push(with_examples(&rule, &["my-name", "abc-123"], "[a-z]([-a-z0-9]*[a-z0-9])?"));
    }
    complaints
}

pub fn kind(text: &str, server: Kubernetes) -> Vec<String> {
    let complaints = letter_label(&text.to_lowercase(), server).join(",");
    if complaints.is_empty() {
        Vec::new()
    } else {
        vec![format!("may have mixed case, but should otherwise match: {complaints}")]
    }
}

pub fn subdomain(text: &str, _: Kubernetes) -> Vec<String> {
    subdomain_in(text, "characters")
}

fn subdomain_in(text: &str, unit: &str) -> Vec<String> {
    let mut complaints = too_long(text, LONGEST_SUBDOMAIN, unit);
    if !text.split('.').all(is_dns_word) {
        let rule = format!("a lowercase RFC 1123 subdomain {LOWER_CASE}, '-' or '.', {ENDS}");
        complaints.push(with_examples(&rule, &["example.com"], &format!(r"{DNS_WORD}(\.{DNS_WORD})*")));
    }
    complaints
}

pub fn qualified(text: &str, server: Kubernetes) -> Vec<String> {
    let rule = || with_examples(&format!("must {ANY_CASE}, {ENDS}"), &["MyName", "my.name", "123-abc"], LABEL_WORD);
    let (of_prefix, name) = match text.split('/').collect::<Vec<_>>()[..] {
        [name] => (Vec::new(), name),
        ["", name] => (vec!["must be non-empty".to_owned()], name),
        [prefix, name] => (subdomain_in(prefix, unit_of_labels(server)), name),
        _ => {
            let noun = if server.has(Switch::LabelKeysInErrors) { "valid label key" } else { "qualified name" };
            let prefix = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            return vec![format!("a {noun} {} {prefix}", rule())];
        }
    };

    let mut of_name = too_long(name, LONGEST_LABEL, unit_of_labels(server));
    if name.is_empty() {
        of_name.push("must be non-empty".to_owned());
    }
    if !is_label_word(name) {
        of_name.push(rule());
    }
    let of_prefix = of_prefix.iter().map(|complaint| format!("prefix part {complaint}"));
    of_prefix.chain(of_name.iter().map(|complaint| format!("name part {complaint}"))).collect()
}

pub fn label_value(text: &str, server: Kubernetes) -> Vec<String> {
    let mut complaints = too_long(text, LONGEST_LABEL, unit_of_labels(server));
    if !text.is_empty() && !is_label_word(text) {
        let rule = format!("a valid label must be an empty string or {ANY_CASE}, {ENDS}");
        complaints.push(with_examples(&rule, &["MyValue", "my_value", "12345"], &format!("({LABEL_WORD})?")));
    }
    complaints
}

pub fn path_segment(text: &str, server: Kubernetes) -> Vec<String> {
    if matches!(text, "." | "..") { vec![format!("may not be '{text}'")] } else { path_segment_prefix(text, server) }
}

pub fn path_segment_prefix(text: &str, _: Kubernetes) -> Vec<String> {
    ['/', '%'].into_iter().filter(|sign| text.contains(*sign)).map(|sign| format!("may not contain '{sign}'")).collect()
}

fn unit_of_labels(server: Kubernetes) -> &'static str {
    if server.has(Switch::LabelKeysInErrors) { "bytes" } else { "characters" }
}

fn too_long(text: &str, most: usize, unit: &str) -> Vec<String> {
    if text.len() > most { vec![format!("must be no more than {most} {unit}")] } else { Vec::new() }
}

fn with_examples(rule: &str, examples: &[&str], pattern: &str) -> String {
    let examples: Vec<String> = examples.iter().map(|example| format!("'{example}', ")).collect();
    format!("{rule} (e.g. {}regex used for validation is '{pattern}')", examples.join(" or "))
}
