//! Every code in the table of `src/text/code` has a case that makes the binary report it.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

/// The text of each file with this extension in a folder of the repository, at any depth.
fn texts(folder: &str, extension: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    wanted.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

fn codes_of_the_table() -> BTreeSet<String> {
    let row = Regex::new(r#"(?m)^\s*[A-Z0-9_]+\s*=\s*"([^"]+)",\s*\w+;"#).unwrap();
    let files = texts("src/text/code", "rs");
    files.iter().flat_map(|file| row.captures_iter(file)).map(|found| found[1].to_owned()).collect()
}

/// The names that the `stdout` and `stderr` steps of a case ask for, as `[the-code]` or as `"code": "the-code"`.
fn codes_asked_for(case: &str) -> Vec<String> {
    let script = case.lines().take_while(|line| !(line.starts_with("-- ") && line.ends_with(" --")));
    let steps = script.filter(|line| line.starts_with("stdout ") || line.starts_with("stderr "));
    let words = steps.map(|step| shlex::split(step).unwrap().join(" "));
    let mut codes = Vec::new();
    for text in words {
        for (opening, closing) in [("[", ']'), (r#""code": ""#, '"')] {
            let enclosed = text.split(opening).skip(1).filter_map(|rest| rest.split_once(closing));
            codes.extend(enclosed.map(|(code, _)| code.to_owned()));
        }
    }
    codes
}

#[test]
fn each_code_is_asked_for_by_a_case() {
    let table = codes_of_the_table();
    assert!(table.len() > 250, "only {} rows of the table were read", table.len());
    let asked: BTreeSet<String> = texts("tests/cases", "txt").iter().flat_map(|case| codes_asked_for(case)).collect();
    let untested: Vec<&String> = table.difference(&asked).collect();
    assert!(untested.is_empty(), "no case in tests/cases has a step such as `stderr [the-code]` for: {untested:#?}");
}

#[test]
fn only_a_positive_check_asks_for_a_code() {
    let case = r#"
# stderr [in-a-comment]
1: crdforge check --allow allowed
stderr 'a message [in-text]\n --> a.yaml:1' # [after-the-step]
stdout '"code": "in-json"'
!stderr [denied]
write a.yaml [written]
-- a.txt --
stderr [in-a-file]
"#;
    assert_eq!(codes_asked_for(case), ["in-text", "in-json"]);
}
