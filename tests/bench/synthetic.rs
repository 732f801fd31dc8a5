//! Projects of any size, so that the benchmark runs without checkouts.

use std::path::{Path, PathBuf};

pub const MASK: &str = "k8s.io/api/core/v1.PodSpec:\n  dropFields: [Affinity, EphemeralContainers]\n";

fn write(path: PathBuf, text: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

fn project(folder: &Path, source: &str) -> PathBuf {
    write(
        folder.join("crdforge.yaml"),
        format!("size: {{serverSideApply: true}}\ntargets:\n  source: {source}\n  outputs: {{folder: crds}}\n"),
    );
    folder.to_owned()
}

fn crd(name: &str, properties: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: {name}s.example.com}}\n\
         spec:\n  group: example.com\n  names: {{kind: K{name}, plural: {name}s}}\n  scope: Namespaced\n  versions:\n\
         \x20 - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n\
         \x20       properties:\n{properties}"
    )
}

/// Templates that each embed PodSpec this many times. Several would not fit etcd with their descriptions.
pub fn templates(folder: &Path, crds: usize, pods: usize) -> PathBuf {
    let properties: String =
        (0..pods).map(|pod| format!("          pod{pod}: {{$ref: k8s.io/api/core/v1.PodSpec}}\n")).collect();
    for index in 0..crds {
        write(folder.join(format!("api/{index}.yaml")), crd(&format!("kind{index}"), &properties));
    }
    write(folder.join("schemapatch-config.yaml"), if pods > 1 { "'.': {maxDescLen: 0}" } else { "" });
    project(folder, "{templates: api}")
}

/// A Go module on the tests' stand-in for k8s.io/api.
pub fn go_module(folder: &Path, kinds: usize, types_per_kind: usize) -> PathBuf {
    let fixture = Path::new(super::ROOT).join("tests/fixtures/go-module");
    for path in
        glob::glob(fixture.join("**/*").to_str().unwrap()).unwrap().map(Result::unwrap).filter(|path| path.is_file())
    {
        write(folder.join(path.strip_prefix(&fixture).unwrap()), std::fs::read(&path).unwrap());
    }
    for kind in 0..kinds {
        let part = |part: usize| {
            format!(
                "// Part{kind}x{part} is one part.\n// It has a second line of comment, as most types do.\ntype Part{kind}x{part} struct {{\n\
                 \t// The name of the part.\n\t// +kubebuilder:validation:MaxLength=63\n\tName string `json:\"name\"`\n\
                 \t// How many there are.\n\t// +optional\n\t// +kubebuilder:default=1\n\tCount *int32 `json:\"count,omitempty\"`\n}}\n\n\
                 func (p *Part{kind}x{part}) Total() int32 {{\n\tif p.Count == nil {{\n\t\treturn 1\n\t}}\n\treturn *p.Count\n}}\n\n"
            )
        };
        let fields: String = (0..types_per_kind)
            .map(|part| format!("\tP{part} []Part{kind}x{part} `json:\"p{part},omitempty\"`\n"))
            .collect();
        let text = format!(
            "// +groupName=example.com\n// +kubebuilder:object:generate=true\npackage v1\n\nimport (\n\tcorev1 \"k8s.io/api/core/v1\"\n\
             \tmetav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n)\n\ntype Kind{kind} struct {{\n\tmetav1.TypeMeta `json:\",inline\"`\n\
             \tmetav1.ObjectMeta `json:\"metadata,omitempty\"`\n\tPod corev1.PodSpec `json:\"pod\"`\n{fields}}}\n\n{}",
            (0..types_per_kind).map(part).collect::<String>()
        );
        write(folder.join(format!("api/v1/kind{kind}.go")), text);
    }
    project(folder, "{go: {paths: ./api/...}}")
}

/// A CRD of about `bytes` whose properties no other call gives. Returns the file's name.
pub fn unlike_any_other(folder: &Path, word: &str, bytes: usize) -> String {
    let property = |index: usize| format!("          {word}{index:07}:\n            description: {word} {index:07}\n");
    let properties: String = (0..bytes / property(0).len()).map(property).collect();
    write(folder.join(format!("{word}.yaml")), crd("kind", &properties));
    format!("{word}.yaml")
}

/// `crd.yaml`, and `resources.yaml` with so many resources that it refuses.
pub fn failing_resources(folder: &Path, count: usize) {
    write(folder.join("crd.yaml"), crd("kind", "          size: {type: integer, maximum: 1}\n"));
    let resource =
        |index| format!("---\napiVersion: example.com/v1\nkind: Kkind\nmetadata:\n  name: r{index}\nsize: 2\n");
    write(folder.join("resources.yaml"), (0..count).map(resource).collect::<String>());
}

fn crd_of_numbers(fields: usize, maximum: usize) -> String {
    let field = |index| format!("          field{index}: {{type: integer, maximum: {maximum}}}\n");
    crd("kind", &(0..fields).map(field).collect::<String>())
}

/// `old.yaml`, and a project in which so many of its fields are tightened, each with a waiver of its own.
pub fn waived_changes(folder: &Path, count: usize) {
    write(folder.join("old.yaml"), crd_of_numbers(count, 9));
    write(folder.join("api/kind.yaml"), crd_of_numbers(count, 8));
    let file = project(folder, "{templates: api}").join("crdforge.yaml");
    let mut text = std::fs::read_to_string(&file).unwrap() + "changes:\n  waivers:\n";
    for index in 0..count {
        text += &format!(
            "  - {{rule: range-tightened, crd: kinds.example.com, version: v1, path: .field{index}, reason: Unused.}}\n"
        );
    }
    write(file, text);
}

/// `old.yaml` and `new.yaml`, with an object whose rules all change. Every other one gets tighter.
pub fn changed_rules(folder: &Path, count: usize) {
    for (file, limits) in [("old.yaml", [50, 50]), ("new.yaml", [40, 60])] {
        let rule = |index: usize| format!("{{rule: 'self.size != {index} || self.limit < {}'}}", limits[index % 2]);
        let rules = Vec::from_iter((0..count).map(rule)).join(", ");
        let spec = format!(
            "          spec: {{type: object, required: [size, limit], x-kubernetes-validations: [{rules}], \
             properties: {{size: {{type: integer}}, limit: {{type: integer}}}}}}\n"
        );
        write(folder.join(file), crd("kind", &spec));
    }
}

/// `old.yaml` and `new.yaml`, with an enum that loses half its values and gains as many.
pub fn changed_enum(folder: &Path, count: usize) {
    for (file, first) in [("old.yaml", 0), ("new.yaml", count / 2)] {
        let values = Vec::from_iter((first..first + count).map(|index| format!("v{index}"))).join(", ");
        write(folder.join(file), crd("kind", &format!("          mode: {{type: string, enum: [{values}]}}\n")));
    }
}

/// A project with so many fields, each with a path rule of its own.
pub fn path_rules(folder: &Path, count: usize) {
    write(folder.join("api/kind.yaml"), crd_of_numbers(count, 9));
    let rule = |index| format!(".field{index}: {{set: {{minimum: 1}}}}\n");
    write(folder.join("schemapatch-config.yaml"), (0..count).map(rule).collect::<String>());
    project(folder, "{templates: api}");
}

/// A chart with one template of two CRDs and a folder with one of each, and a source with so many more.
pub fn new_kinds(folder: &Path, count: usize) {
    let kind = |index: usize| crd(&format!("kind{index}"), "          size: {type: integer}\n");
    let template = |text: String| format!("{{{{- if .Values.crds }}}}\n{text}{{{{- end }}}}\n");
    for index in 0..count + 2 {
        write(folder.join(format!("api/{index}.yaml")), kind(index));
    }
    for index in 0..2 {
        write(folder.join(format!("chart/templates/each/kind{index}s.yaml")), template(kind(index)));
    }
    write(folder.join("chart/templates/all.yaml"), template(kind(0) + "---\n" + &kind(1)));
    write(folder.join("chart/Chart.yaml"), "name: chart\n");
    let outputs = "[{copy: chart/templates/all.yaml}, {copy: chart/templates/each}]";
    write(folder.join("crdforge.yaml"), format!("targets: {{source: {{templates: api}}, outputs: {outputs}}}\n"));
}

/// A Go type with so many fields, and a CRD in which each has a bound that the type lacks.
pub fn edited_crds(folder: &Path, count: usize) {
    go_module(folder, 0, 0);
    let fields: String =
        (0..count).map(|index| format!("\tF{index} int `json:\"field{index},omitempty\"`\n")).collect();
    let text = format!(
        "// +groupName=example.com\npackage v1\n\nimport metav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n\n\
         // +kubebuilder:resource:path=kinds\ntype Kkind struct {{\n\tmetav1.TypeMeta `json:\",inline\"`\n\
         \tmetav1.ObjectMeta `json:\"metadata,omitempty\"`\n{fields}}}\n"
    );
    write(folder.join("api/v1/kind.go"), text);
    write(folder.join("crds/kinds.yaml"), crd_of_numbers(count, 9));
}

/// A project of one CRD, whose output folder holds so many other manifests.
pub fn neighbours(folder: &Path, count: usize) {
    write(folder.join("api/kind.yaml"), crd_of_numbers(1, 9));
    for index in 0..count {
        let text = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c{index}}}\n");
        write(folder.join(format!("crds/c{index}.yaml")), text);
    }
    project(folder, "{templates: api}");
}

/// A project with so many targets of one CRD each. Half of them share an output folder.
pub fn targets(folder: &Path, count: usize) {
    let mut text = "targets:\n".to_owned();
    for index in 0..count {
        write(
            folder.join(format!("api/{index}.yaml")),
            crd(&format!("kind{index}"), "          size: {type: integer}\n"),
        );
        let output = if index % 2 == 0 { "crds".to_owned() } else { format!("own/{index}") };
        text += &format!("- {{source: {{templates: api/{index}.yaml}}, outputs: {{folder: {output}}}}}\n");
    }
    write(folder.join("crdforge.yaml"), text);
    write(folder.join("schemapatch-config.yaml"), ".size: {set: {minimum: 1}}\n");
}

/// `crd.yaml` with so many fields, and `resource.yaml`, which misspells each.
pub fn unknown_fields(folder: &Path, count: usize) {
    write(folder.join("crd.yaml"), crd_of_numbers(count, 9));
    let fields: String = (0..count).map(|index| format!("feild{index}: 1\n")).collect();
    write(
        folder.join("resource.yaml"),
        format!("apiVersion: example.com/v1\nkind: Kkind\nmetadata: {{name: a}}\n{fields}"),
    );
}

/// `old.yaml` and `new.yaml`, in which each of so many fields has another bound.
pub fn changed_fields(folder: &Path, count: usize) {
    write(folder.join("old.yaml"), crd_of_numbers(count, 9));
    write(folder.join("new.yaml"), crd_of_numbers(count, 8));
}
