//! Input above 8 MiB is shelved, built in batches or skimmed first. None of that may show in the results.

use crate::support::{Run, Sandbox};

const CRDS: usize = 5;
/// Three such files are over the size at which input counts as large.
const PADDING: usize = 3 << 20;

fn crd(index: usize, max_length: usize) -> String {
    // Only the last has the type that the overrides name.
    let extra = if index + 1 < CRDS { "" } else { TOLERATION };
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kind{index}s.example.com
spec:
  group: example.com
  names:
    kind: Kind{index}
    plural: kind{index}s
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          name:
            type: string
            maxLength: {max_length}
{extra}"
    )
}

const TOLERATION: &str = "          toleration:
            type: object
            properties:
              effect:
                type: string
              key:
                type: string
              operator:
                type: string
              tolerationSeconds:
                type: integer
                format: int64
              value:
                type: string
";

const OVERRIDES: &str = "k8s.io/api/core/v1.Toleration: {fieldMask: [Key]}
k8s.io/api/core/v1.Tolerashun: {fieldMask: [Key]}
.name: {set: {minLength: 1}}
";

/// Two releases of some CRDs, each file with a long comment at its end.
fn project(comment: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut samples = String::new();
    for index in 0..CRDS {
        sandbox.write(&format!("old/{index}.yaml"), crd(index, 9) + comment);
        sandbox.write(&format!("new/{index}.yaml"), crd(index, 8 + index % 2) + comment);
        samples += &format!(
            "---\n{{apiVersion: example.com/v1, kind: Kind{index}, metadata: {{name: a}}, name: '123456789'}}\n"
        );
    }
    sandbox.write("samples.yaml", samples);
    sandbox.write("twice/0.yaml", crd(0, 1) + comment);
    sandbox.write("o.yaml", OVERRIDES);
    sandbox
}

#[test]
fn a_large_input_gives_what_a_small_one_does() {
    let commands = [
        ("validate new samples.yaml --format json", 1, "Kind4/a is refused"),
        ("diff old new --witnesses", 1, "kind4s.example.com"),
        ("diff old new --format unified", 1, "maxLength: 8"),
        ("diff old [nt]*/*.yaml", 2, "defined twice"),
        ("patch new --config o.yaml --verbose", 0, "Toleration"),
        ("patch new --config o.yaml --in-place", 0, "wrote new/0.yaml"),
        ("diff old new --format json-patch", 1, "minLength"),
    ];
    let comment = format!("#{}\n", "x".repeat(PADDING));
    let (small, large) = (project("#\n"), project(&comment));
    for (command, code, sign) in commands {
        let arguments: Vec<&str> = command.split(' ').collect();
        let printed = |run: Run| run.stdout + &run.stderr;
        let expected = printed(small.run(&arguments).expect(code));
        assert!(expected.contains(sign), "{command}:\n{expected}");
        assert_eq!(printed(large.run(&arguments).expect(code)).replace(&comment, "#\n"), expected, "{command}");
    }
}

#[test]
fn a_large_text_that_is_too_deep_at_its_end_is_refused_on_that_line() {
    let comment = format!("#{}\n", "x".repeat(3 * PADDING));
    let deep = "[".repeat(300) + &"]".repeat(300);
    for end in [format!("- a\n- {deep}"), format!("[{{a: 'b'}},\n{deep}]\n"), format!("a:\n{}b\n", "- ".repeat(300))] {
        let sandbox = Sandbox::new();
        sandbox.write("deep.yaml", format!("{comment}{end}"));
        let stderr = sandbox.run(&["validate", "deep.yaml"]).expect(2).stderr;
        assert!(stderr.contains("YAML nesting depth") && stderr.contains("deep.yaml:3:"), "{stderr}");
    }
}
