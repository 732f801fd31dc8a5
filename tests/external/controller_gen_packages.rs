//! Seeded Go packages that try the corners of controller-gen.
//!
//! They leave out what it does in hash order, what makes it panic, and what only crdforge accepts.

use fastrand::Rng;

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "the", "widget", "holds", "a", "value.", "Really?", "No!", "e.g.", "key:", "#tag", "# not", "'single'", "\"double\"",
    "`code`", "back\\slash", "a\tb", " ", "-", "*", "&x", "{braces}", "[list]", "<html>", "%", "@", "|", ">", "é", "naïve",
    "日本語。", "😀", "\u{A0}", "\u{3000}", "“quoted”", "\u{200B}", "\u{AD}", "yes", "null", "1.5", "0x1F", "1:30", "~",
    "https://example.com/a/long/address/that/does/not/fold/anywhere/at/all/within/eighty/columns#fragment",
];
#[rustfmt::skip]
const LINE_STARTS: &[&str] = &[
    "", "", "", "", "", "", "", "", " ", "  ", "\t", "- ", "TODO ", "TODO(x): ", "---", "--- ", "```", "~~~", "Deprecated: ",
    "? ", ": ", "# ", "...", "!", "'", "\"", "+unknown=", "+ ",
];
#[rustfmt::skip]
const ODD_LINES: &[&str] = &[
    "//", "//", "// ", "//\t", "//nolint:lll", "//nolint: lll", "//go:generate echo", "//tight", "///", "//export x", "//a:B",
    "// true", "// 12", "// 2024-01-01", "// =", "// <<", "/* block */", "/**/", "/*\n  two\n\n\n * lines\n*/",
    "/* +optional */", "// +genclient", "// +k8s:openapi-gen=true", "//\u{A0}+optional",
];
#[rustfmt::skip]
const BARE: &[&str] = &[
    "a", "Some-Name", "two words", "x.y/z", "yes", "No", "on", "null", "~", "é", "v1", "truely", "f", "a_b", "-x", "$", "*",
    "a=b", "TCP", "it's", "a\"b\"c", "a  b", "x[0]", "(a)", "a+b", "Inf", "a#b", "a1.5",
];
#[rustfmt::skip]
const QUOTED: &[&str] = &[
    "", " ", "true", "12", "-1.5", "1e3", "0777", "0o7", "1_000", "1:30", "12:30:45", ".inf", "2024-01-01", "2024-01-01T10:00:00Z",
    "2024-1-1 1:2:3", "a,b;c:d}", "- x", "x: y", "x #y", "<&>", "日本語", "😀", " lead", "trail ", "'", "%", "@a", "=", "<<", "Y", "OFF",
    "0b11", "+1", "1e999", "0x", "._", "-", "---", "1.", "+.5", "1__0", "30s", "[a]", "{}",
];
const ESCAPED: &[&str] = &[
    r"a\nb",
    r"a\n",
    r"\n\na\n\n",
    r" a\nb",
    r"a \nb",
    r"\t",
    r"a\n\tb",
    r"\u00e9\x41\101",
    r#"\"\\"#,
    r"\a\x00",
    r"a\r\nb",
];
#[rustfmt::skip]
const INTEGERS: &[&str] =
    &["0", "1", "-1", "42", "007", "65535", "1000000", "2147483648", "9007199254740993", "9223372036854775807"];
#[rustfmt::skip]
const FLOATS: &[&str] =
    &["0.5", "-1.25", "1.0", "1e3", "1E6", "1e-7", ".5", "5.", "1e20", "1e21", "1234567.5", "0.0001", "0.00001", "1.5e300"];
#[rustfmt::skip]
const JSON_NAMES: &[&str] = &[
    "name", "y", "n", "on", "type", "a1", "a2", "a10", "a01", "A", "B_c", "b-c", "b.c", "é", "1", "10", "true", "null", "$ref",
    "items", "properties", "status", "Z", "_", "x/y", "ipV4", "ipv6", "description",
];
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "Widget", "Policy", "Ingress", "Gateway", "DNS", "HTTPRoute", "Status", "Endpoints", "Index", "Quota", "Proxy", "IPAddress",
    "Analysis", "Person", "S3Bucket", "Redis", "Schema", "Data", "Fish", "Leaf", "Alias", "Mesh", "OS", "Y", "Prometheus", "Größe",
];

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Text,
    Integer,
    Float,
    List,
    Map,
    Struct,
    /// Markers that check the type do not know it.
    Opaque,
}

#[rustfmt::skip]
const BASIC: &[(&str, Class)] = &[
    ("string", Class::Text), ("string", Class::Text), ("*string", Class::Text), ("[]byte", Class::Text), ("int", Class::Integer),
    ("int32", Class::Integer), ("*int64", Class::Integer), ("uint8", Class::Integer), ("uint32", Class::Integer),
    ("rune", Class::Integer), ("bool", Class::Opaque), ("[]uint8", Class::List), ("[4]byte", Class::List),
];
#[rustfmt::skip]
const IMPORTED: &[&str] = &[
    "metav1.Time", "*metav1.Duration", "metav1.MicroTime", "metav1.LabelSelector", "metav1.Condition", "metav1.ObjectMeta",
    "resource.Quantity", "intstr.IntOrString", "runtime.RawExtension", "extv1.JSON", "corev1.Protocol", "corev1.ResourceList",
    "corev1.ContainerPort", "corev1.SecretKeySelector", "corev1.Toleration", "corev1.PullPolicy", "time.Duration", "json.RawMessage",
    "net.IP", "shared.Level", "shared.Names", "shared.Box", "shared.Word", "shared.Crate",
];
const ALIASED: &[&str] =
    &["shared.Box", "shared.Names", "shared.Word", "shared.Crate", "metav1.Time", "resource.Quantity"];
const IMPORTS: &str = r#"import (
	"encoding/json"
	"net"
	"time"

	"example.com/generated/shared"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)
"#;

/// The package `example.com/generated/shared`, which the others import.
pub const SHARED: &str = r#"package shared

// Level is a number from another package.
// +kubebuilder:validation:Maximum=9
type Level int32

// Names is a list from another package.
// +listType=set
type Names []string

// Box is a struct from another package.
// +structType=atomic
// +kubebuilder:validation:XValidation:rule="has(self.size)"
type Box struct {
	Size Level `json:"size"`
}

// Word is an alias of a predeclared type.
// +kubebuilder:validation:MinLength=1
type Word = string

// Crate is an alias of a struct.
type Crate = Box
"#;

pub struct Api {
    pub group: String,
    pub kind: &'static str,
    /// The name and source of each version.
    pub versions: Vec<(&'static str, String)>,
}

/// `minor` is the minor version of the release that is to read the package.
pub fn api(seed: u64, minor: u32, for_schemapatch: bool) -> Api {
    let mut author = Author {
        rng: Rng::with_seed(seed),
        minor,
        for_schemapatch,
        out: String::new(),
        declared: Vec::new(),
        fields: 0,
        repeated: BASIC[0],
        repeats: 0,
    };
    let (group, kind) = (format!("p{seed}.example.com"), author.pick(KINDS));
    let names: &[&str] = if author.one_in(5) { &["v1", "v1beta1"] } else { &["v1"] };
    let versions = names.iter().map(|name| (*name, author.package(&group, name, kind))).collect();
    Api { group, kind, versions }
}

struct Author {
    rng: Rng,
    minor: u32,
    for_schemapatch: bool,
    out: String,
    /// Each type's name, and the class of what it is declared as.
    declared: Vec<(String, Class)>,
    fields: usize,
    /// The type of the property that two structs may have, and how many more may have it.
    repeated: (&'static str, Class),
    repeats: usize,
}

impl Author {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.rng.usize(..count) == 0
    }

    fn several(&mut self, most: usize, separator: &str, mut item: impl FnMut(&mut Self) -> String) -> String {
        (0..self.rng.usize(1..=most)).map(|_| item(self)).collect::<Vec<_>>().join(separator)
    }

    fn prose(&mut self) -> String {
        let most = self.pick(&[2, 8, 40]);
        self.several(most, " ", |author| author.pick(WORDS).to_owned())
    }

    fn string(&mut self) -> String {
        match self.rng.usize(..8) {
            0 | 1 => self.pick(BARE).to_owned(),
            2 => format!("`{}`", self.pick(QUOTED)),
            3 => format!("\"{}\"", self.pick(ESCAPED)),
            4 => format!("`{}`", self.prose().replace('`', "")),
            _ => format!("\"{}\"", self.pick(QUOTED)),
        }
    }

    fn reads_floats(&self) -> bool {
        self.minor >= 9
    }

    fn number(&mut self, class: Class) -> String {
        let options = if class == Class::Float && self.reads_floats() && self.rng.bool() { FLOATS } else { INTEGERS };
        self.pick(options).to_owned()
    }

    fn any(&mut self, depth: usize) -> String {
        let comma = self.pick(&[",", ", "]);
        match self.rng.usize(..if depth < 2 { 10 } else { 5 }) {
            0 => self.rng.bool().to_string(),
            1 => self.number(Class::Float),
            2..=4 => self.string(),
            5 => "{}".to_owned(),
            6 => format!("{{{}}}", self.several(3, comma, Self::string)),
            7 => format!("{{{}}}", self.several(3, ",", |author| author.number(Class::Integer))),
            8 if depth == 0 => format!("{{{}}}", self.several(2, comma, |author| author.object(depth))),
            _ => self.object(depth),
        }
    }

    fn object(&mut self, depth: usize) -> String {
        let entry = |author: &mut Self| {
            format!("\"{}\": {}", author.pick(JSON_NAMES), author.any(depth + 1)).replace(": -", ":-")
        };
        format!("{{{}}}", self.several(3, ",", entry))
    }

    fn json(&mut self) -> String {
        match self.rng.usize(..6) {
            0 => self
                .pick(&["true", "null", "[]", "{}", "ref(Name)", "1.0", "1e21", "9007199254740993", "-2.5"])
                .to_owned(),
            1 => format!("{{\"z\": [1, {{\"b\": null}}], \"{}\": \"{}\"}}", self.pick(JSON_NAMES), self.pick(QUOTED)),
            _ => serde_json::Value::from(self.prose()).to_string(),
        }
    }

    /// A keyword of `kubebuilder:validation` that suits the class.
    fn keyword(&mut self, class: Class) -> String {
        let (count, end) = (self.rng.usize(..3), self.pick(&["Max", "Min"]));
        let equals = self.pick(&["=", "=", "=", ":="]);
        match (class, self.rng.usize(..6)) {
            (_, 0) => {
                let mut rule = format!("XValidation:rule={}", self.string());
                let extras = [",reason=FieldValueForbidden", ",fieldPath=\".a\"", ", optionalOldSelf=false", "", ""];
                rule += &format!(",{}={}", self.pick(&["message", "messageExpression"]), self.string());
                rule + self.pick(&extras)
            }
            (Class::Text | Class::Opaque, 1) if self.rng.bool() => {
                format!("Enum={}", self.several(4, ";", Self::string))
            }
            (Class::Text | Class::Opaque, 1) => format!("Enum={{{}}}", self.several(4, ",", Self::string)),
            (Class::Text, 2) => format!("Pattern{equals}{}", self.string()),
            (Class::Text, 3 | 4) => format!("{end}Length{equals}{count}"),
            (Class::Integer | Class::Float, 1) => {
                format!("Enum={}", self.several(3, ";", |author| author.number(class)))
            }
            (Class::Integer | Class::Float, 2) => format!("Exclusive{end}imum={}", self.rng.bool()),
            (Class::Integer | Class::Float, 3) => format!("MultipleOf={}", self.number(class)),
            (Class::Integer | Class::Float, 4) => format!("{end}imum{equals}{}", self.number(class)),
            (Class::List, 1) => format!("UniqueItems={}", self.rng.bool()),
            (Class::List, 2..=4) => format!("{end}Items={count}"),
            (Class::Map | Class::Struct, 1..=3) => format!("{end}Properties={count}"),
            (_, 2) => self.pick(&["XPreserveUnknownFields", "XEmbeddedResource", "XIntOrString"]).to_owned(),
            _ => format!("Format={}", self.pick(&["date-time", "int32", "byte", "\"\""])),
        }
    }

    /// Markers that both types and fields take.
    fn markers(&mut self, class: Class) -> Vec<String> {
        let mut markers = Vec::new();
        for _ in 0..self.rng.usize(..3) {
            match (class, self.rng.usize(..12)) {
                (Class::List, 0) => markers.push(format!("listType={}", self.pick(&["atomic", "set"]))),
                (Class::List, 1) if markers.is_empty() => {
                    return ["listMapKey=name", "listType=map", "listMapKey=y"].map(str::to_owned).into();
                }
                (Class::List, 2 | 3) => {
                    markers.push(format!("kubebuilder:validation:items:{}", self.keyword(Class::Opaque)))
                }
                (Class::Map, 0..=2) => markers.push(format!("mapType={}", self.pick(&["atomic", "granular"]))),
                (Class::Struct | Class::Opaque, 0) if self.rng.bool() => markers.push("structType=granular".to_owned()),
                (_, 4) => markers.push("kubebuilder:pruning:PreserveUnknownFields".to_owned()),
                (_, 5) if self.rng.bool() => markers.push(format!("kubebuilder:title={}", self.string())),
                (_, 5) => markers
                    .push(format!("kubebuilder:externalDocs:url=\"https://a.example\",description={}", self.string())),
                _ => markers.push(format!("kubebuilder:validation:{}", self.keyword(class))),
            }
        }
        markers
    }

    /// A doc comment with the markers in it, above it, or so far above that they are lost.
    fn comment(&mut self, markers: Vec<String>) {
        let line = |author: &mut Self| match author.one_in(5) {
            true => author.pick(ODD_LINES).to_owned(),
            false => format!("// {}{}", author.pick(LINE_STARTS), author.prose()),
        };
        let mut doc: Vec<String> = (0..self.pick(&[0, 1, 1, 2, 5])).map(|_| line(self)).collect();
        // As a description's first line, `schemapatch` writes this so that it cannot be read.
        doc.iter_mut().filter(|_| self.for_schemapatch).for_each(|line| *line = line.replacen("// \t", "// .\t", 1));
        let mut above = String::new();
        for marker in markers {
            let line = format!("//{}+{marker}{}", self.pick(&[" ", " ", "", "\t "]), self.pick(&["", "", " "]));
            match self.one_in(6) && !marker.starts_with("list") {
                true => above += &format!("{line}\n"),
                false => doc.insert(self.rng.usize(..=doc.len()), line),
            }
        }
        if !above.is_empty() {
            let gap = self.pick(&["\n", "\n", "\n\n", "\n// Between.\n\n"]);
            self.out += &format!("\n{above}{gap}");
        }
        self.out.extend(doc.into_iter().map(|line| line + "\n"));
    }

    fn expression(&mut self, depth: usize) -> (String, Class) {
        match self.rng.usize(..if depth < 2 { 12 } else { 9 }) {
            0 if !self.for_schemapatch && self.reads_floats() => ("float64".to_owned(), Class::Float),
            1 if self.minor >= 23 && self.one_in(3) => {
                let (name, class) = self.pick(&[("shared.Names", Class::List), ("corev1.ResourceList", Class::Map)]);
                (name.to_owned(), class)
            }
            1 | 2 => (self.pick(IMPORTED).to_owned(), Class::Opaque),
            3..=5 if !self.declared.is_empty() => {
                let (name, class) = self.declared[self.rng.usize(..self.declared.len())].clone();
                let is_scalar = matches!(class, Class::Text | Class::Integer | Class::Float);
                let shows_its_type = is_scalar || (self.minor >= 23 && matches!(class, Class::List | Class::Map));
                (
                    format!("{}{name}", self.pick(&["", "*"])),
                    if shows_its_type && self.one_in(3) { class } else { Class::Opaque },
                )
            }
            9 | 10 => (format!("[]{}", self.expression(depth + 1).0), Class::List),
            11 => {
                let key = self.pick(&["string", "string", "corev1.ResourceName"]);
                (format!("map[{key}]{}", self.expression(depth + 1).0), Class::Map)
            }
            _ => {
                let (name, class) = self.pick(BASIC);
                (name.to_owned(), class)
            }
        }
    }

    /// Kubernetes' own validation markers, which releases before v0.23 ignore.
    fn declarative_markers(&mut self, class: Class) -> Vec<String> {
        let bound = match class {
            Class::Integer | Class::Float => format!("{}={}", self.pick(&["minimum", "maximum"]), self.number(class)),
            Class::List => format!("maxItems={}", self.pick(&["3", "+3", " 3"])),
            _ => "optional".to_owned(),
        };
        let comment = self.pick(&["", " # Why."]);
        vec![format!("k8s:{bound}{comment}"), "k8s:required".to_owned()]
    }

    fn field(&mut self, json_name: &str, (expression, class): (String, Class)) {
        let mut markers = self.markers(class);
        for _ in 0..self.rng.usize(..3) {
            let presence = [
                "optional",
                "required",
                "k8s:optional",
                "k8s:required",
                "kubebuilder:validation:Optional",
                "kubebuilder:validation:Required",
                "nullable",
                "kubebuilder:validation:EmbeddedResource",
            ];
            markers.push(match self.rng.usize(..8) {
                0 | 1 => format!("kubebuilder:default{}{}", self.pick(&["=", ":="]), self.any(0)),
                2 => format!("kubebuilder:example={}", self.any(0)),
                3 => format!("default={}", self.json()),
                _ => self.pick(&presence).to_owned(),
            });
        }
        match self.rng.usize(..20) {
            0 => markers = vec!["k8s:immutable".to_owned()],
            1 => markers = ["Schemaless", "Type=object"].map(|name| format!("kubebuilder:validation:{name}")).into(),
            2..=5 => markers = self.declarative_markers(class),
            _ => {}
        }
        self.comment(markers);
        self.fields += 1;
        let options = self.pick(&["", "", ",omitempty", ",omitempty", ",omitzero", ",string", ",omitempty,omitzero"]);
        let tag = match self.rng.usize(..16) {
            0 => "`json:\"-\"`".to_owned(),
            1 => format!("\"json:\\\"{json_name}{options}\\\"\""),
            2 => format!("`yaml:\"x\"  json:\"{json_name}{options}\" protobuf:\"bytes,1\"`"),
            _ => format!("`json:\"{json_name}{options}\"`"),
        };
        let trailing = self.pick(&["", "", "", " // +optional", " // Trailing.", " /* a */ // +nullable", "\n"]);
        self.out += &format!("\tField{} {expression} {tag}{trailing}\n", self.fields);
    }

    fn structure(&mut self, name: &str) {
        let comment = self.pick(&["", "", "", " // +optional", " // After the brace."]);
        self.out += &format!("struct {{{comment}\n");
        let mut names = JSON_NAMES.to_vec();
        self.rng.shuffle(&mut names);
        // Names differ between structs, but for one that an outer struct may declare again.
        let prefix = if name == "T0" { String::new() } else { format!("{name}x") };
        if self.repeats > 0 && self.rng.bool() {
            self.repeats -= 1;
            self.field("repeated", (self.repeated.0.to_owned(), self.repeated.1));
        }
        for json_name in &names[..self.pick(&[0, 1, 2, 3, 4, 6])] {
            let expression = match self.one_in(40) {
                true => (format!("{}{name}", self.pick(&["*", "[]", "map[string]"])), Class::Opaque),
                false => self.expression(0),
            };
            self.field(&format!("{prefix}{json_name}"), expression);
        }
        self.embed();
        let close = self.pick(&["}\n", "}\n", "// +optional\n}\n", "} // +kubebuilder:validation:MinProperties=7\n"]);
        self.out += close;
    }

    fn embed(&mut self) {
        let mut structs: Vec<String> =
            self.declared.iter().filter(|(_, class)| *class == Class::Struct).map(|(name, _)| name.clone()).collect();
        structs.extend(["shared.Box", "corev1.LocalObjectReference"].map(str::to_owned));
        self.rng.shuffle(&mut structs);
        for name in &structs[..self.pick(&[0, 0, 1, 2])] {
            let markers = if self.one_in(3) { self.markers(Class::Opaque) } else { Vec::new() };
            self.comment(markers);
            let (pointer, tag) =
                (self.pick(&["", "*"]), self.pick(&[",inline", ",inline", "", ",omitempty", "embedded"]));
            self.out += &format!("\t{pointer}{name} `json:\"{tag}\"`\n");
        }
    }

    fn declaration(&mut self, name: String) {
        let is_struct = self.rng.usize(..5) < 2;
        let (mut expression, mut class) = if is_struct { (String::new(), Class::Struct) } else { self.expression(0) };
        // v0.23 panics on an alias of an imported scalar, and fails on a slice or map that is written as a string.
        let is_v23 = self.minor == 23;
        if is_v23 && expression == "[]byte" {
            expression = "string".to_owned();
        }
        let may_be_aliased = !expression.contains(['*', '[', '.']) || ALIASED.contains(&expression.as_str());
        let is_alias = !is_struct && may_be_aliased && !(is_v23 && expression == "shared.Word") && self.one_in(3);
        let is_collection = expression.starts_with('[') || matches!(class, Class::List | Class::Map);
        let stops_controller_gen = is_v23 && is_collection;
        let may_marshal = !is_alias && !expression.starts_with('*') && !stops_controller_gen;
        let mut markers = self.markers(class);
        let mut after = String::new();
        match self.rng.usize(..12) {
            0 | 1 if may_marshal && class != Class::Opaque => {
                let method = self.pick(&["JSON", "Text"]);
                let receiver = self.pick(&["", "*", "v ", "v *"]);
                after = format!(
                    "func ({receiver}{name}) Marshal{method}() ([]byte, error) {{ return []byte(\"}}\"), nil }}\n"
                );
                markers =
                    if self.rng.bool() { vec!["kubebuilder:validation:Type=string".to_owned()] } else { Vec::new() };
                class = Class::Opaque;
            }
            2..=7 if expression == "string" && !is_alias => {
                let (first, second) = (self.pick(QUOTED), self.pick(QUOTED));
                after = format!(
                    "const (\n\t{name}A {name} = \"{first}\"\n\t{name}B, {name}C {name} = `{second}`, \"c\"\n\t{name}D = \"d\"\n)\n"
                );
                markers = vec!["k8s:enum".to_owned()];
            }
            2 | 3 if is_struct => {
                let rule = self.pick(&["AtMost", "Exactly", "AtLeast"]);
                markers.push(format!("kubebuilder:validation:{rule}OneOf={}", self.pick(&["p;q", "{p,q,r}", "p"])));
            }
            _ => {}
        }
        let is_grouped = self.one_in(6);
        self.out += if is_grouped { "\n// The group.\n// +kubebuilder:title=Group\ntype (\n" } else { "\n" };
        self.comment(markers);
        self.out += &format!("{}{name} {}", if is_grouped { "" } else { "type " }, if is_alias { "= " } else { "" });
        if is_struct {
            self.structure(&name);
        } else {
            self.out += &format!("{expression}\n");
        }
        self.out += &format!("{}{after}", if is_grouped { ")\n" } else { "" });
        let keeps_class = !expression.starts_with(['*', '[']) || (self.minor >= 23 && expression.starts_with("[]"));
        self.declared.push((name, if keeps_class { class } else { Class::Opaque }));
    }

    fn kind_markers(&mut self, version: &str) -> Vec<String> {
        let mut markers = self.markers(Class::Struct);
        for _ in 0..self.rng.usize(..5) {
            let marker = match self.rng.usize(..8) {
                0 => "subresource:status".to_owned(),
                1 => format!(
                    "subresource:scale:specpath=.spec.a,statuspath=.status.b{}",
                    self.pick(&["", ",selectorpath=.c"])
                ),
                2 if version == "v1" => {
                    let arguments = ["scope=Cluster", "shortName=a;b,categories={all}", "path=things,singular=thing"];
                    format!("resource:{}", self.pick(&arguments))
                }
                3 if version == "v1" => {
                    format!("metadata:annotations=\"a.b/c={}\",labels={{\"l=1\",m=n}}", self.pick(QUOTED))
                }
                4 => format!("deprecatedversion:warning={}", self.string()),
                5 => "selectablefield:JSONPath=`.spec.a`".to_owned(),
                _ => {
                    let (name, description, priority) = (self.string(), self.string(), self.rng.usize(..2));
                    format!(
                        "printcolumn:name={name},type=string,JSONPath=\".a[?(@.b==\\\"c\\\")]\",description={description},priority={priority}"
                    )
                }
            };
            markers.push(format!("kubebuilder:{marker}"));
        }
        markers.extend((version != "v1" && self.one_in(3)).then(|| "kubebuilder:unservedversion".to_owned()));
        markers
    }

    fn package(&mut self, group: &str, version: &str, kind: &str) -> String {
        self.declared.clear();
        let types = [("string", Class::Text), ("shared.Box", Class::Opaque), ("shared.Level", Class::Opaque)];
        (self.repeated, self.repeats) = (self.pick(&types), 2);
        let optional = if self.one_in(6) { "// +kubebuilder:validation:Optional\n" } else { "" };
        self.out = match self.rng.usize(..3) {
            0 => format!("// +groupName={group}\n{optional}package {version}\n\n{IMPORTS}"),
            1 => format!("// +groupName=\"{group}\"\n\n// Doc.\npackage {version}\n\n{optional}\n{IMPORTS}"),
            _ => format!(
                "package other\n\n{IMPORTS}\n//+groupName={group}\n//+versionName={version}\n{optional}\nvar _ = '}}'\n"
            ),
        };
        for index in 0..self.rng.usize(1..6) {
            self.declaration(format!("T{index}"));
        }
        let markers = self.kind_markers(version);
        self.out += "\n";
        self.comment(markers);
        self.out += if version == "v1" { "// +kubebuilder:storageversion\n" } else { "" };
        self.out += &format!("type {kind} struct {{\n\tmetav1.TypeMeta `json:\",inline\"`\n");
        self.out += "\t// Lost.\n\tmetav1.ObjectMeta `json:\"metadata,omitempty\"`\n";
        // Every type is used, as controller-gen reports malformed markers on unused ones too.
        for (index, (name, _)) in self.declared.clone().into_iter().enumerate() {
            self.out += &format!("\tUse{name} {name} `json:\"use{index}\"`\n");
        }
        let spec = self.expression(0);
        self.field("spec", spec);
        self.embed();
        std::mem::take(&mut self.out) + "}\n"
    }
}
