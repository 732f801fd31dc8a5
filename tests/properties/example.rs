//! The project at the root is current, however its files were saved.

use crate::support::Sandbox;

fn files(sandbox: &Sandbox) -> Vec<String> {
    let patterns = ["*.yaml", "api/**/*.yaml", "crds/*", "snapshots/*"];
    let paths = patterns.iter().flat_map(|pattern| glob::glob(sandbox.path(pattern).to_str().unwrap()).unwrap());
    paths.map(|path| path.unwrap().to_str().unwrap().to_owned()).collect()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn it_is_current_and_has_no_warnings() {
    let sandbox = Sandbox::with_example();
    sandbox.run(&["check", "--strict"]).expect(0);
    let run = sandbox.run(&["init", "--schemas"]).expect(0);
    assert_eq!(run.stderr, "", "run `cargo run -- init --schemas`");
}

#[test]
fn every_encoding_reads_the_same_and_is_kept() {
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    for encode in encodings {
        let sandbox = Sandbox::with_example();
        let manifest = "crds/forge.example.com_caches.yaml";
        let text = sandbox.read(manifest);
        files(&sandbox).iter().for_each(|name| sandbox.write(name, encode(&sandbox.read(name))));
        sandbox.run(&["check", "--strict"]).expect(0);
        sandbox.write(manifest, encode(&text.replace("Oldest", "Eldest")));
        sandbox.run(&["generate"]).expect(0);
        assert_eq!(std::fs::read(sandbox.path(manifest)).unwrap(), encode(&text));
    }
}

#[test]
fn every_layout_of_the_inputs_reads_the_same() {
    let layouts: [fn(&str) -> String; 4] = [
        |text| text.trim_end().to_owned(),
        |text| format!("---\n# Nothing.\n---\n{text}---\n...\n"),
        |text| text.lines().map(|line| format!("    {line}  \n")).collect(),
        |text| match serde_yaml::from_str::<serde_json::Value>(text) {
            Ok(one_document) => serde_json::to_string_pretty(&one_document).unwrap(),
            Err(_) => text.to_owned(),
        },
    ];
    for layout in layouts {
        let sandbox = Sandbox::with_example();
        for name in files(&sandbox).iter().filter(|name| {
            name.ends_with(".yaml") && !name.contains("forge.example.com") && !name.ends_with("resources.yaml")
        }) {
            sandbox.write(name, layout(&sandbox.read(name)));
        }
        sandbox.run(&["check", "--strict"]).expect(0);
    }
}

#[test]
fn bytes_that_are_not_utf8_are_an_error_with_a_line() {
    let sandbox = Sandbox::with_example();
    sandbox.write("api/common.yaml", b"Status:\n  description: caf\xE9\n");
    let run = sandbox.run(&["check"]).expect(2);
    assert!(run.stderr.contains("not UTF-8") && run.stderr.contains("common.yaml:2"), "{}", run.stderr);
}

#[test]
fn the_editors_schemas_take_its_files_and_refuse_a_slip() {
    let sandbox = Sandbox::with_example();
    for (schema, file, key) in
        [("project", "crdforge.yaml", "outputs"), ("overrides", "schemapatch-config.yaml", "fieldMask")]
    {
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        let index = compiler
            .compile(sandbox.path(&format!(".crdforge/{schema}.schema.json")).to_str().unwrap(), &mut schemas)
            .unwrap();
        let takes = |text: &str| schemas.validate(&serde_yaml::from_str(text).unwrap(), index).is_ok();
        assert!(takes(&sandbox.read(file)) && !takes(&sandbox.read(file).replace(key, "slip")), "{file}");
    }
}
