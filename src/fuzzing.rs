//! The bodies of the targets in fuzz/. Each panics if its input breaks a law.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use crate::changes::{diff, snapshot};
use crate::crd::schema::{Schema, Type};
use crate::crd::{Crd, KubernetesChoice};
use crate::files::manifest::{Manifest, Rewrite};
use crate::frontends::project::{Project, Run};
use crate::init;
use crate::overrides::{Engine, Overrides};
use crate::server;
use crate::text::data::{Data, ToData};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Source;
use crate::text::yaml;
use crate::text::yaml::{Change, Keys, Node, Style};
use crate::types::compat::Release;
use crate::types::go;
use crate::types::lower::{Conflicts, Depths, Lowerer};
use crate::types::marker;
use crate::types::marker::Target;

fn decode(bytes: &[u8]) -> Option<Arc<Source>> {
    Source::decode("input".to_owned(), bytes.to_vec()).ok()
}

/// A diagnostic must point at whole characters of its file.
fn check(diagnostic: &Diagnostic) {
    for span in diagnostic.span.iter().chain(diagnostic.related.iter().map(|(span, _)| span)) {
        assert!(span.source.text.get(span.start as usize..span.end as usize).is_some(), "{diagnostic:?}");
    }
}

fn check_all<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        check(diagnostic);
    }
}

fn read_yaml(source: &Arc<Source>) -> Option<Vec<Node>> {
    let mut warnings = Diagnostics::default();
    let documents = yaml::read(source, Keys::Kubernetes, &mut warnings).inspect_err(check).ok();
    check_all(warnings.iter());
    documents
}

fn assert_holds(text: &str, wanted: &[Data]) {
    let documents = read_yaml(&Source::new("output", text)).unwrap_or_else(|| panic!("unreadable:\n{text}"));
    assert!(documents.iter().map(Node::to_data).eq(wanted.iter().cloned()), "wrong data:\n{text}");
}

/// Scans a file, and lowers each of its types.
pub fn go_source(bytes: &[u8]) {
    static MODULE: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap().keep();
        std::fs::write(folder.join("go.mod"), "module example.com/fuzz\n").unwrap();
        folder
    });
    let scanned = decode(bytes).and_then(|source| go::scan(&source).inspect_err(check).ok());
    if scanned.is_none_or(|file| file.types.is_empty()) {
        return;
    }
    std::fs::write(MODULE.join("types.go"), bytes).unwrap();
    let program = go::Loader::default().load(&MODULE, &[], &[], &mut Diagnostics::default());
    let release = [Release::OF_BUILT_IN_TYPES, Release::NEWEST, Release::OLDEST][bytes.len() % 3];
    let options = go::Options {
        release,
        ignore_unexported_fields: true,
        allow_floats: true,
        object_meta: go::ObjectMeta::Common,
        keeps_traps: false,
    };
    let (mut types, depths) = (go::Types::new(&program, options), Depths::default());
    let mut lowerer = Lowerer::new(Conflicts::Like(release), &depths);
    for root in &program.roots {
        check_all(root.package.stray_markers(release).iter());
        for declaration in root.package.declarations() {
            let id = types.add(&declaration);
            match lowerer.root(&types.model, id) {
                Ok(schema) => check_all(&schema.origin.faults),
                Err(error) => check(&error),
            }
        }
    }
}

/// The order of versions must not depend on the side that they stand on.
pub fn go_mod(bytes: &[u8]) {
    let Some(file) = decode(bytes).and_then(|source| go::ModFile::parse(&source).inspect_err(check).ok()) else {
        return;
    };
    for pair in file.requires.windows(2) {
        let (left, right) = (&pair[0].module.version, &pair[1].module.version);
        assert_eq!(go::compare_versions(left, right), go::compare_versions(right, left).reverse());
    }
}

/// Each line is a marker, without its `+`.
pub fn markers(bytes: &[u8]) {
    let Some(source) = decode(bytes) else { return };
    for (target, release) in [(Target::Field, Release::OF_BUILT_IN_TYPES), (Target::Type, Release::NEWEST)] {
        let mut schema = Schema::of(Type::ALL[bytes.len() % Type::ALL.len()]);
        let mut crd = Crd::of_kind("example.com", "Widget", "widgets");
        let version = crd.add_version("v1");
        for line in source.text.lines().take(10) {
            match marker::parse(line, target, release, || source.span(0..0)) {
                Some(Ok(marker)) => drop((marker.apply(&mut schema), marker.apply_to_crd(&mut crd, version, target))),
                Some(Err(error)) => check(&error),
                None if source.text.len() == line.len() => drop(marker::explain_unknown(line, Some(target), release)),
                None => {}
            }
        }
        assert_round_trip(schema.to_data());
    }
}

fn assert_round_trip(data: Data) {
    for style in [Style::V2, Style::V3, Style { step: 4, ..Style::V3 }] {
        let wrapped = [Data::Map(vec![("value", data.clone())])];
        let mut text = String::new();
        yaml::to_yaml(&mut text, wrapped[0].clone(), style);
        assert_holds(&text, &wrapped);
    }
}

/// What is read, written and read again is the same.
pub fn yaml_reading(bytes: &[u8]) {
    for document in decode(bytes).and_then(|source| read_yaml(&source)).unwrap_or_default() {
        if depth(&document) < 200 {
            assert_round_trip(document.to_data());
        }
    }
}

fn depth(node: &Node) -> usize {
    let children = node.entries().iter().map(|entry| &entry.value).chain(node.items());
    1 + children.map(depth).max().unwrap_or(0)
}

/// The text before a NUL is spliced so that its first document becomes the one after the NUL.
pub fn yaml_splicing(bytes: &[u8]) {
    let mut halves = bytes.splitn(2, |byte| *byte == 0).map(|half| {
        let source = decode(half)?;
        Some((read_yaml(&source).filter(|documents| !documents.is_empty())?, source))
    });
    let (Some(Some((old, source))), Some(Some((new, _)))) = (halves.next(), halves.next()) else { return };
    let style = Style::detect(&old[0], &source.text);
    let change =
        Change { node: &old[0], before: old[0].to_data(), after: new[0].to_data(), style, rewrite_key: Some("r") };
    let wanted: Vec<Data> = new[..1].iter().chain(&old[1..]).map(Node::to_data).collect();
    yaml::splice(&source.text, &old, &[change]).inspect(|text| assert_holds(text, &wanted));
}

/// Reads overrides, and applies them to a small CRD.
pub fn config(bytes: &[u8]) {
    static CRD: LazyLock<Value> =
        LazyLock::new(|| serde_yaml::from_str(include_str!("../tests/fixtures/validated-widget/crd.yaml")).unwrap());
    let Some(source) = decode(bytes) else { return };
    let mut diagnostics = Diagnostics::default();
    let overrides = Overrides::parse(&source, &mut diagnostics);
    let mut engine = Engine::new(&overrides);
    engine.apply(&mut Crd::from_value(&CRD));
    check_all(diagnostics.iter().chain(&engine.finish()));
}

/// A snapshot that crdforge wrote reads back as itself.
pub fn snapshots(bytes: &[u8]) {
    let Some(crd) = decode(bytes).and_then(|source| snapshot::read(&source).inspect_err(check).ok()) else { return };
    let rewritten = |text: &str| {
        snapshot::write(
            &snapshot::read(&Source::new("output", text)).unwrap_or_else(|error| panic!("{error:?}\n{text}")),
        )
    };
    // A hand-made file may lack what every CRD has, which the first reading fills in.
    let settled = rewritten(&snapshot::write(&crd));
    assert_eq!(rewritten(&settled), settled);
}

/// A CRD whose spec has a field of each type, and this rule.
fn crd_with_rule(rule: &str) -> Crd {
    let text = serde_json::json!({ "type": "string", "maxLength": 9, "default": "a" });
    let properties = serde_json::json!({
        "s": text,
        "i": { "type": "integer", "default": 1 },
        "b": { "type": "boolean" },
        "l": { "type": "array", "maxItems": 3, "items": text, "default": ["a"] },
        "m": { "type": "object", "maxProperties": 3, "additionalProperties": text },
    });
    // The server runs the rule on the default.
    let spec = serde_json::json!({
        "type": "object", "properties": properties, "default": { "s": "a", "i": 1, "l": ["a"] },
        "x-kubernetes-validations": [{ "rule": rule }],
    });
    let root = Schema::from_value(&serde_json::json!({ "type": "object", "properties": { "spec": spec } })).unwrap();
    let mut crd = Crd::of_kind("example.com", "Widget", "widgets");
    let version = crd.add_version("v1");
    crd.set_storage_version(version);
    crd.set_schema(version, Arc::new(root));
    crd
}

/// The first line is a rule, which is compiled, priced and run. It is then compared with the second line.
pub fn cel(bytes: &[u8]) {
    let Some(source) = decode(bytes) else { return };
    let crds: Vec<Crd> = source.text.lines().take(2).map(crd_with_rule).collect();
    for crd in &crds {
        check_all(server::check_crd(crd, KubernetesChoice::Unchosen).iter().map(|fault| &fault.diagnostic));
    }
    if let [old, new] = &crds[..] {
        diff::compare(diff::Side::manifests(&[old.clone().into()]), diff::Side::manifests(&[new.clone().into()]));
    }
}

/// A manifest or a Helm template whose CRDs do not change is written back as it was.
pub fn manifests(bytes: &[u8]) {
    let Some(source) = decode(bytes) else { return };
    let Ok(manifest) = Manifest::parse(Arc::clone(&source), &mut Diagnostics::default()).inspect_err(check) else {
        return;
    };
    check_all(&manifest.obstacles_to_kubectl());
    if let Ok(text) = manifest.rewritten(&manifest.crds, Rewrite::ChangedLines) {
        assert_eq!(text, source.text);
    }
}

/// Reads a text as a Makefile, as a shell script and for its `//go:generate` lines.
pub fn scripts(bytes: &[u8]) {
    if let Some(source) = decode(bytes) {
        init::read_as_scripts(&source.text);
    }
}

/// Does all that `check` does to the project in fuzz/project, with `bytes` as the text of one of its files.
pub fn project_file(name: &str, bytes: &[u8]) {
    static COPY: LazyLock<PathBuf> = LazyLock::new(|| {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
        let copy = tempfile::tempdir().unwrap().keep();
        for top in ["tests/fixtures/small-module", "fuzz/project"].map(|folder| repository.join(folder)) {
            for file in walkdir::WalkDir::new(&top).into_iter().flatten().filter(|it| it.file_type().is_file()) {
                let path = copy.join(file.path().strip_prefix(&top).unwrap());
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::fs::copy(file.path(), path).unwrap();
            }
        }
        copy
    });
    std::fs::write(COPY.join(name), bytes).unwrap();

    let mut diagnostics = Diagnostics::default();
    let project = Project::read(&COPY.join("crdforge.yaml"), &[], &mut diagnostics).unwrap();
    if let Ok(Some(mut run)) = Run::start(project, None, &mut diagnostics).inspect_err(check) {
        check_all(&run.plan_outputs(true, &mut diagnostics).stale);
        run.check_samples(&mut diagnostics);
        check_all(&run.build.lint(&run.job));
    }
    check_all(diagnostics.iter());
}
