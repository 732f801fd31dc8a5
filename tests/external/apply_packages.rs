//! Seeded random API packages for `applyconfiguration`.

use fastrand::Rng;

pub const MODULE: &str = "example.com/forge";

/// A package beside the APIs, whose types have no builders.
pub const LIBRARY: &str = r#"package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type Template struct {
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

type Plain struct {
	Text  string            `json:"text"`
	Count *int32            `json:"count,omitempty"`
	Tags  map[string]string `json:"tags,omitempty"`
}

// +structType=atomic
type Optional struct {
	Limit *int64   `json:"limit,omitempty"`
	Words []string `json:"words,omitempty"`
}

type Level string
"#;

#[rustfmt::skip]
const LEAVES: &[&str] = &[
    "string", "string", "int32", "int64", "bool", "uint16", "float64", "[]byte", "Mode", "Names", "Labels", "Word",
    "metav1.Time", "metav1.Duration", "metav1.Condition", "metav1.LabelSelector", "resource.Quantity", "intstr.IntOrString",
    "runtime.RawExtension", "library.Plain", "library.Level", "int8",
];

#[rustfmt::skip]
const PROSE: &[&str] = &[
    "It holds the size.", "", "", "Examples", "A Title's Words", "#  Odd heading", "  - an indented item", "\tcode := 1",
    "Use ``quotes'' or '' here.", "```yaml", "See [the guide] and https://example.com/a''b.",
    "[the guide]: https://example.com/guide", "[unused]: https://example.com/other", "Größe: “wide” text.",
    "Deprecated: use another.", "+optional", "TODO: more", "---",
];

#[rustfmt::skip]
const STRING_MARKERS: &[&str] = &[
    "kubebuilder:default=fast", "kubebuilder:default=\"\"", "kubebuilder:default=\"1\"", "kubebuilder:default=\"true\"",
    "kubebuilder:default=\"a: b\"", "kubebuilder:default=\"Off\"", "kubebuilder:default=\"1:30\"", "kubebuilder:validation:Format=date",
    "kubebuilder:default=\"many words that go on for so long that the writer has to fold them over a second line\"",
];

fn comment(rng: &mut Rng, indentation: &str) -> String {
    let line = |rng: &mut Rng| format!("{indentation}// {}", rng.choice(PROSE).unwrap()).trim_end().to_owned() + "\n";
    (0..rng.usize(..7).saturating_sub(2)).map(|_| line(rng)).collect()
}

/// The type of a field and its markers. `earlier` are the structs that it may hold.
fn field_type(rng: &mut Rng, earlier: &[String]) -> (String, Vec<&'static str>) {
    let is_struct = !earlier.is_empty() && rng.u8(..3) == 0;
    let leaf = if is_struct { rng.choice(earlier).unwrap().as_str() } else { rng.choice(LEAVES).unwrap() };
    let (shape, markers): (&str, &[&str]) = match rng.u8(..24) {
        0..4 => ("*", &[]),
        4..6 => ("[]", &["listType=atomic", "listType=set"]),
        6 if is_struct => ("[]", &["listType=map\n\t// +listMapKey=key"]),
        7..9 => ("map[string]", &["mapType=atomic", "mapType=granular"]),
        9 if is_struct => (*rng.choice(&["[]*", "*[]", "map[string]*", "[][]"]).unwrap(), &[]),
        10 => (*rng.choice(&["*[]", "map[Mode][]", "*map[string]", "[]*"]).unwrap(), &[]),
        _ if is_struct => ("", &["structType=atomic", "kubebuilder:default={key: a}", "kubebuilder:default={}"]),
        _ if leaf == "string" => ("", STRING_MARKERS),
        _ if leaf == "int32" => ("", &["kubebuilder:default=0", "kubebuilder:default=3000000"]),
        _ if leaf == "float64" => ("", &["kubebuilder:default=0.5"]),
        _ if leaf == "bool" => ("", &["kubebuilder:default=false"]),
        _ if leaf == "Names" => ("", &["kubebuilder:default={a,b}"]),
        _ => ("", &["kubebuilder:validation:Schemaless", "kubebuilder:pruning:PreserveUnknownFields"]),
    };
    (format!("{shape}{leaf}"), Vec::from_iter(rng.choice(markers).copied().filter(|_| rng.bool())))
}

/// `flat` are the earlier structs that embed nothing.
fn structure(rng: &mut Rng, name: &str, earlier: &[String], flat: &[String]) -> (String, bool) {
    let mut text = comment(rng, "") + ["", "\n"][rng.usize(..2)] + &comment(rng, "");
    text += ["", "", "", "// +structType=atomic\n", "// +kubebuilder:pruning:PreserveUnknownFields\n"][rng.usize(..5)];
    text += &format!("type {name} struct {{\n\tKey string `json:\"key\"`\n");
    let embedded = match rng.u8(..14) {
        0 | 1 if !flat.is_empty() => format!("\t{} `json:\",inline\"`\n", rng.choice(flat).unwrap()),
        2 if !flat.is_empty() => format!("\t{} `json:\"inner\"`\n", rng.choice(flat).unwrap()),
        3 => "\tmetav1.ObjectMeta `json:\"metadata,omitempty\"`\n".to_owned(),
        4 => "\tlibrary.Optional `json:\",inline\"`\n".to_owned(),
        5 if rng.bool() => "\tlibrary.Plain `json:\",inline\"`\n".to_owned(),
        _ => String::new(),
    };
    text += &embedded;
    for index in 0..rng.usize(1..7) {
        let (go_type, markers) = field_type(rng, earlier);
        let field = format!("{name}{}{index}", ["", "Long", "Ü"][rng.usize(..3)]);
        let json = [format!("f{index}{name},omitempty"), format!("f{index}{name}"), "-".to_owned()];
        text += ["", "\n"][rng.usize(..2)];
        text += &comment(rng, "\t");
        text.extend(markers.iter().map(|marker| format!("\t// +{marker}\n")));
        let trailing = ["", "", "", " // It trails."][rng.usize(..4)];
        text += &format!("\t{field} {go_type} `json:\"{}\"`{trailing}\n", json[rng.usize(..9) / 4]);
    }
    (text + "}\n\n", embedded.is_empty())
}

fn resource(rng: &mut Rng, kind: &str, parts: &[String]) -> String {
    let markers = [
        "kubebuilder:resource:path=things",
        "kubebuilder:resource:scope=Cluster",
        "kubebuilder:ac:generate=true",
        "genclient\n// +genclient:nonNamespaced\n// +genclient:noStatus",
        "kubebuilder:resource:path=things\n// +genclient:method=GetScale,verb=get,subresource=scale",
        "kubebuilder:resource:path=things\n// +kubebuilder:ac:generate=false",
        "genclient\n// +genclient:readonly",
    ];
    let marker = if kind == "Widget" { markers[rng.usize(..2)] } else { *rng.choice(&markers).unwrap() };
    let status = format!("\tStatus {} `json:\"status,omitempty\"`\n", rng.choice(parts).unwrap());
    format!(
        "// +{marker}\n\n// {kind} is a resource.\ntype {kind} struct {{\n\tmetav1.TypeMeta `json:\",inline\"`\n{}\
         \tmetav1.ObjectMeta `json:\"metadata,omitempty\"`\n\tSpec {} `json:\"spec\"`\n{}}}\n\n\
         func (it *{kind}) DeepCopyObject() runtime.Object {{ return it }}\n\n",
        comment(rng, "\t"),
        parts[parts.len() - 1],
        if rng.bool() { &status } else { "" }
    )
}

/// Its files, by name. The package is to be named `v1`.
pub fn package(seed: u64) -> [(&'static str, String); 2] {
    let mut rng = Rng::with_seed(seed);
    let mut types = format!(
        r#"package v1

import (
	library "{MODULE}/library/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var SchemeGroupVersion = schema.GroupVersion{{}}
var _ = []any{{library.Plain{{}}, resource.Quantity{{}}, runtime.RawExtension{{}}, intstr.IntOrString{{}}}}

// +kubebuilder:default=on-demand
type Mode string

// +listType=set
type Names []string
type Labels map[string]Mode
type Word = string

"#
    );
    let (mut parts, mut flat) = (Vec::new(), Vec::new());
    for index in 0..rng.usize(2..7) {
        let name = format!("Part{index}");
        let (text, is_flat) = structure(&mut rng, &name, &parts, &flat);
        types += &text;
        flat.extend(is_flat.then(|| name.clone()));
        parts.push(name.clone());
        match rng.u8(..8) {
            0 => types += &format!("// Like it.\ntype Like{index} {name}\n\n"),
            1 => types += &format!("// The same.\ntype Like{index} = {name}\n\n"),
            _ => continue,
        }
        parts.push(format!("Like{index}"));
    }
    for kind in &["Widget", "HTTPRoute", "Gadget"][..rng.usize(1..=3)] {
        types += &resource(&mut rng, kind, &parts);
    }
    let folder = ["", "", "// +kubebuilder:ac:output:package=../builders\n"][rng.usize(..3)];
    let doc = format!("// +groupName=p{seed}.example.com\n// +kubebuilder:ac:generate=true\n{folder}package v1\n");
    [("doc.go", doc), ("types.go", types)]
}
