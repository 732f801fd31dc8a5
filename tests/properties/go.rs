//! Go source as editors save it, and input that is built to exhaust the tool.

use std::path::Path;

use crate::support::Sandbox;

const KIND: &str = "// +groupName=example.com\npackage v1\n\nimport metav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n\n\
    type Widget struct {\n\tmetav1.TypeMeta `json:\",inline\"`\n\tmetav1.ObjectMeta `json:\"metadata\"`\n\tSpec T0 `json:\"spec\"`\n}\n\n";
const CRD: [&str; 3] = ["crd:allowDangerousTypes=true", "paths=./api/...", "output:stdout"];

fn module(fixtures: &[&str], save: impl Fn(String) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    for fixture in fixtures {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture);
        let pattern = format!("{}/**/*.*", glob::Pattern::escape(root.to_str().unwrap()));
        for path in glob::glob(&pattern).unwrap().map(Result::unwrap).filter(|path| path.is_file()) {
            sandbox.write(
                path.strip_prefix(&root).unwrap().to_str().unwrap(),
                save(std::fs::read_to_string(&path).unwrap()),
            );
        }
    }
    sandbox
}

#[test]
fn a_byte_order_mark_and_line_ends_make_no_difference() {
    let crd = |save: fn(String) -> String| module(&["go-module", "go-constructs"], save).run(&CRD).expect(0).stdout;
    let plain = crd(|text| text);
    assert_eq!(crd(|text| format!("\u{FEFF}{}", text.replace('\n', "\r\n"))), plain);
    assert_eq!(crd(|text| text.replace('\n', "\r\n").replacen("\r\n", "\n", 1)), plain);
    assert_eq!(crd(|text| text.trim_end().to_owned()), plain);
}

#[test]
fn schemapatch_does_not_rewrite_a_file_that_would_not_change() {
    let sandbox = module(&["go-module"], |text| text);
    sandbox.write("api/v1/types.go", format!("{KIND}type T0 string\n"));
    sandbox.run(&["crd", "paths=./api/...", "output:dir=crds"]).expect(0);
    let path = sandbox.path("crds/example.com_widgets.yaml");
    std::fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    sandbox.run(&["schemapatch:manifests=crds", "paths=./api/...", "output:dir=crds"]).expect(0);
    assert_eq!(path.metadata().unwrap().modified().unwrap(), std::time::UNIX_EPOCH);
}

/// Within 1 GiB of address space and 5 s of processor time.
#[cfg(target_os = "linux")]
#[test]
fn input_past_a_limit_is_refused_by_the_limits_name() {
    const DEEP: usize = 100_000;
    let chain = |count: usize, line: fn(usize, usize) -> String| {
        (0..count).map(|at| line(at, at + 1)).collect::<String>() + &format!("type T{count} struct{{}}\n")
    };
    let bomb: String = (1..40).map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}, *a{0}]\n", at - 1)).collect();
    let yaml = [
        (format!("a0: &a0 x\n{bomb}"), "alias expansion"),
        ("[".repeat(DEEP) + &"]".repeat(DEEP), "YAML nesting depth"),
        ("{\"a\":".repeat(DEEP) + "1" + &"}".repeat(DEEP), "YAML nesting depth"),
        ("- ".repeat(DEEP) + "a", "YAML nesting depth"),
    ];
    let go = [
        (format!("type T0 {}string", "[]".repeat(DEEP)), "type nesting depth"),
        (format!("type T0 {}int{}", "struct{ A ".repeat(DEEP), "}".repeat(DEEP)), "type nesting depth"),
        (chain(DEEP, |at, next| format!("type T{at} []T{next}\n")), "type nesting depth"),
        (chain(DEEP, |at, next| format!("type T{at} T{next}\n")), "type nesting depth"),
        (format!("// +kubebuilder:validation:Enum={}\ntype T0 int", "{".repeat(DEEP)), "marker nesting depth"),
        (format!("// +kubebuilder:title={}\ntype T0 int", "{a:".repeat(DEEP)), "marker nesting depth"),
        (format!("type T0 struct{{\n// +default={}\nA int `json:\"a\"`}}", "[".repeat(DEEP)), "marker nesting depth"),
        (
            chain(40, |at, next| format!("type T{at} struct{{ A T{next} `json:\"a\"`; B T{next} `json:\"b\"` }}\n")),
            "expanded schema size",
        ),
        (
            chain(40, |at, next| format!("type T{at} struct{{ A, B T{next} `json:\",inline\"` }}\n")),
            "expanded schema size",
        ),
    ];
    let sandbox = module(&["go-module"], |text| text);
    let yaml = yaml.map(|(text, limit)| ("input.yaml", text, &["validate", "input.yaml"][..], limit));
    let go = go.map(|(text, limit)| ("api/v1/types.go", format!("{KIND}{text}\n"), &CRD[..], limit));
    for (at, (file, text, arguments, limit)) in yaml.into_iter().chain(go).enumerate() {
        sandbox.write(file, text);
        let mut command = std::process::Command::new("sh");
        command.current_dir(sandbox.path("")).env("NO_COLOR", "1");
        command.args(["-c", "ulimit -v 1048576 && ulimit -t 5 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_crdforge")]);
        let run = crate::support::capture(command.args(arguments), b"");
        let start: String = run.stderr.chars().take(1000).collect();
        assert!(
            run.code == 2 && start.contains(limit) && start.contains(file),
            "input {at}: exit {}\n{start}",
            run.code
        );
        assert!(run.stderr.len() < 10_000, "input {at}: {} bytes of messages", run.stderr.len());
    }
}
