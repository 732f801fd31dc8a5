//! Holds the generated parts of the manual to the tables that they come from. `CRDFORGE_UPDATE` renews them instead.

use std::sync::{Mutex, PoisonError};

/// `page` gets the page as it is written, and gives it as it should be.
pub fn assert_page(name: &str, page: impl FnOnce(&str) -> String) {
    // Two tests may renew parts of one page.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    let written = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let page = page(&written);
    if std::env::var_os("CRDFORGE_UPDATE").is_some() {
        std::fs::write(path, page).unwrap();
    } else {
        assert!(written == page, "docs/{name} is stale; run with CRDFORGE_UPDATE=1");
    }
}

/// `rest` is all that follows the page's comment "The rest is generated".
pub fn assert_rest(name: &str, rest: &str) {
    assert_page(name, |written| {
        let comment = written.find("<!-- The rest is generated").unwrap();
        let end = comment + written[comment..].find('\n').unwrap();
        format!("{}\n{rest}", &written[..end])
    });
}

/// `rows` are those of the table that starts with the two lines of `head`.
pub fn assert_table(name: &str, head: &str, rows: &str) {
    assert_page(name, |written| {
        let (before, table) = written.split_once(head).unwrap();
        let after = table.find("\n\n").map_or("", |end| &table[end + 1..]);
        format!("{before}{head}{rows}{after}")
    });
}
