//! The main outputs, compared whole with the files in tests/whole. `SNAPSHOTS=overwrite cargo test` renews those.

use std::path::Path;

use crate::support::{Sandbox, copy};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

/// Each runs on an accepted project, after a bound was tightened and a column and an override went astray.
const COMMANDS: [(&str, &str); 13] = [
    ("usage", "-h"),
    ("check", "check"),
    ("generate", "generate"),
    ("accept", "accept"),
    ("diff", "diff crds api"),
    ("diff-markdown", "diff crds api --format markdown"),
    ("diff-json", "diff crds api --format json"),
    ("validate", "validate api sample.yaml"),
    ("validate-json", "validate api sample.yaml --format json"),
    ("lint", "lint"),
    ("size", "size api"),
    ("patch", "patch api --config schemapatch-config.yaml"),
    ("explain", "explain .spec"),
];

#[test]
fn each_command_prints_what_it_did() {
    let start = Sandbox::new();
    copy(&Path::new(TESTS).join("fixtures/two-kinds/.spare/widget.yaml"), &start.path("api/widget.yaml"));
    start.write("crdforge.yaml", "targets: {source: {templates: api}, outputs: {folder: crds}}\n");
    start.write(
        "sample.yaml",
        "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {size: 7, txet: a}\n",
    );
    start.run(&["generate"]).expect(0);
    start.run(&["accept"]).expect(0);
    let column = "storage: true\n    additionalPrinterColumns: [{name: Age, type: string, jsonPath: .spec.age}]";
    start.write(
        "api/widget.yaml",
        start.read("api/widget.yaml").replace("maximum: 9", "maximum: 5").replace("storage: true", column),
    );
    start.write(
        "schemapatch-config.yaml",
        "'.spec.text': {description: Words.}\n'.spec.sise': {description: How many.}\n",
    );
    for (name, command) in COMMANDS {
        let sandbox = Sandbox::new();
        copy(&start.path(""), &sandbox.path(""));
        let run = sandbox.run(&Vec::from_iter(command.split(' ')));
        let transcript =
            format!("$ crdforge {command}\nexit {}\n--- stdout\n{}--- stderr\n{}", run.code, run.stdout, run.stderr);
        let expected = snapbox::Data::read_from(&Path::new(TESTS).join(format!("whole/{name}.txt")), None);
        snapbox::assert_data_eq!(transcript, expected.raw());
    }
}
