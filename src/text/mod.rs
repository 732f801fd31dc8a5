//! Text and what a run has to say about it: sources, diagnostics, the bounds on input, and YAML.

pub mod allowance;
pub mod code;
pub mod data;
pub mod diagnostic;
pub mod json_length;
pub mod limits;
pub mod name_pattern;
pub mod repository;
pub mod source;
pub mod yaml;

/// Holds a page of the manual to what `page` makes of it. `CRDFORGE_UPDATE` renews it instead.
#[cfg(test)]
pub fn assert_page(name: &str, page: impl FnOnce(&str) -> String) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    let written = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let page = page(&written);
    if std::env::var_os("CRDFORGE_UPDATE").is_some() {
        std::fs::write(path, page).unwrap();
    } else {
        assert!(written == page, "docs/{name} is stale; run with CRDFORGE_UPDATE=1");
    }
}
