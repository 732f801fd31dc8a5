//! Seeded Go packages for the `object` generator, made of what controller-gen accepts.

use fastrand::Rng;

pub const MODULE: &str = "example.com/copied";

/// The folders and names of the packages that the generated ones import. Their paths clash in the ways that
/// an import's name can: in the last part, in the last two, with a digit first, and with a dash.
pub const LIBRARIES: [(&str, &str); 5] = [
    ("lib/core/v1", "v1"),
    ("other/core/v1", "v1"),
    ("lib/two-words/v1", "v1"),
    ("lib/2fa", "twofactor"),
    ("lib/runtime", "runtime"),
];

/// What each of those packages declares.
pub const LIBRARY: &str = "
type Flat struct{ A int; B string }
type Deep struct{ List []Flat; Table map[string]*Flat }
type Name string
type Names []Name
type Table map[Name][]Deep

// +kubebuilder:object:generate=false
type Same = Flat

type Stamp struct{ at *int }

func (in *Stamp) DeepCopyInto(out *Stamp) { *out = *in }

type Amount struct{ digits []byte }

func (in Amount) DeepCopy() Amount { return in }
";

/// The standard packages that a file may import.
const STANDARD: [&str; 5] = ["encoding/json", "net", "net/http", "net/url", "time"];

/// What a type may be used for without controller-gen failing.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// Also a map's key.
    Basic,
    Struct,
    /// A struct that is not declared here and has private fields, or any type with a hand-written method.
    Opaque,
    /// A pointer to such a type.
    PointerToOpaque,
    /// An alias of a basic type, which controller-gen refuses as a map's value.
    BasicAlias,
    Other,
}

#[derive(Clone)]
struct Type {
    text: String,
    class: Class,
}

struct Author {
    random: Rng,
    /// The named types that can be used so far.
    known: Vec<Type>,
    /// Whether to include what makes controller-gen write code that does not compile.
    is_careless: bool,
}

/// The files of one package, by name.
pub fn package(seed: u64) -> Vec<(&'static str, String)> {
    let mut author = Author { random: Rng::with_seed(seed), known: Vec::new(), is_careless: seed % 8 == 7 };
    for basic in ["string", "bool", "int32", "byte", "rune", "float64", "uintptr", "complex64"] {
        author.learn(basic, Class::Basic);
    }
    let name = author.pick(&["v1", "v1alpha1", "api", "corev1", "runtime"]);
    let switch = author.pick(&["kubebuilder:object:generate=true", "k8s:deepcopy-gen=package,register"]);
    let mut files = vec![("doc.go", format!("// +{switch}\npackage {name}\n"))];
    // The second file sorts first, so its types name their imports first.
    for (file, prefix) in [("types.go", "T"), ("more.go", "M")] {
        let mut text = format!("package {name}\n\n{}", author.imports());
        for index in 0..author.random.usize(1..9) {
            text += &author.declaration(&format!("{prefix}{}", 20 - index));
        }
        author.known.retain(|known| !known.text.contains('.'));
        files.push((file, text));
    }
    files
}

impl Author {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.random.usize(..times) == 0
    }

    fn learn(&mut self, text: &str, class: Class) {
        self.known.push(Type { text: text.to_owned(), class });
    }

    fn imports(&mut self) -> String {
        let mut imports = String::new();
        // Go refuses an import that nothing uses.
        let mut uses = String::new();
        for (index, (folder, _)) in LIBRARIES.iter().enumerate() {
            if self.random.bool() {
                imports += &format!("import lib{index} \"{MODULE}/{folder}\"\n");
                uses += &format!("var _ lib{index}.Flat\n");
                self.learn_library(&format!("lib{index}"));
            }
        }
        if self.one_in(3) {
            imports += "import apiruntime \"k8s.io/apimachinery/pkg/runtime\"\n";
            uses += "var _ apiruntime.Object\n";
        }
        if self.one_in(3) {
            imports.extend(STANDARD.map(|path| format!("import \"{path}\"\n")));
            self.learn("time.Duration", Class::Basic);
            uses += "var _ time.Duration\n";
            for text in ["json.RawMessage", "net.IP", "http.Header", "url.Values"] {
                self.learn(text, Class::Other);
                uses += &format!("var _ {text}\n");
            }
        }
        format!("{imports}\n{uses}\n")
    }

    fn learn_library(&mut self, qualifier: &str) {
        use Class::{Basic, Opaque, Other, Struct};
        let types = [("Flat", Struct), ("Deep", Struct), ("Same", Struct), ("Name", Basic), ("Names", Other)];
        for (name, class) in types.into_iter().chain([("Table", Other), ("Stamp", Opaque), ("Amount", Opaque)]) {
            self.learn(&format!("{qualifier}.{name}"), class);
        }
    }

    /// One of the named types so far that `fits` accepts. Every class that is asked for has a predeclared member.
    fn named(&mut self, fits: impl Fn(Class) -> bool) -> Type {
        let fitting: Vec<Type> = self.known.iter().filter(|known| fits(known.class)).cloned().collect();
        self.pick(&fitting)
    }

    fn expression(&mut self, depth: usize) -> Type {
        if depth == 0 || self.one_in(3) {
            return self.named(|_| true);
        }
        let inner = self.expression(depth - 1);
        let goes_wrong = inner.class == Class::PointerToOpaque && !self.is_careless;
        match self.random.usize(..3) {
            0 if !goes_wrong => {
                let class = if inner.class == Class::Opaque { Class::PointerToOpaque } else { Class::Other };
                Type { text: format!("*{}", inner.text), class }
            }
            1 if !goes_wrong => Type { text: format!("[]{}", inner.text), class: Class::Other },
            _ if inner.class == Class::BasicAlias => inner,
            _ => {
                let key = self.named(|class| class == Class::Basic);
                Type { text: format!("map[{}]{}", key.text, inner.text), class: Class::Other }
            }
        }
    }

    fn structure(&mut self, name: &str) -> String {
        let mut fields = String::new();
        let embedded = self.named(|class| matches!(class, Class::Struct | Class::Opaque | Class::Basic));
        if self.one_in(3) {
            fields += &format!("\t{}{}\n", self.pick(&["", "*"]), embedded.text);
        }
        for index in 0..self.random.usize(..6) {
            let names = self.pick(&["F#", "F#", "f#", "A#, B#"]).replace('#', &index.to_string());
            let text = match self.random.usize(..16) {
                0 => format!("[]*{name}"),
                1 => "struct{ X, Y int }".to_owned(),
                2 if self.is_careless => "struct{ X []int }".to_owned(),
                _ => self.expression(3).text,
            };
            fields += &format!("\t{names} {text} {}\n", self.pick(&["", "`json:\"-\"`", "`json:\"name\"`"]));
        }
        format!("struct {{\n{fields}}}")
    }

    /// A slice or a map. Unlike a named pointer, these can have methods.
    fn collection(&mut self) -> String {
        loop {
            let text = self.expression(3).text;
            if text.starts_with("[]") || text.starts_with("map[") {
                return text;
            }
        }
    }

    fn declaration(&mut self, name: &str) -> String {
        const NO_METHODS: &str = "// +kubebuilder:object:generate=false\n";
        let root = self.pick(&[
            "",
            "",
            "// +kubebuilder:object:root=true\n",
            "// +kubebuilder:object:root=true\n\n// A doc.\n",
            "// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object\n",
        ]);
        let (text, class) = match self.random.usize(..12) {
            0 => (format!("{root}type {name} {}", self.named(|class| class == Class::Basic).text), Class::Basic),
            1 | 2 => (format!("{root}type {name} {}", self.collection()), Class::Other),
            3 => (format!("type {name} *{}", self.named(|class| class == Class::Basic).text), Class::Other),
            // Releases before v0.17.2 crash on an alias that is asked for methods.
            4 => {
                let target = self.named(|class| matches!(class, Class::Basic | Class::Struct));
                let class = if target.class == Class::Basic { Class::BasicAlias } else { Class::Struct };
                (format!("{NO_METHODS}type {name} = {}", target.text), class)
            }
            5 => (format!("{NO_METHODS}type {name} = {}", self.collection()), Class::Other),
            6 | 7 => (self.with_hand_written_methods(name, root), Class::Opaque),
            8 => (
                format!("type {name} {}", self.named(|class| class == Class::Struct || class == Class::Basic).text),
                Class::Other,
            ),
            _ => (format!("{root}type {name} {}", self.structure(name)), Class::Struct),
        };
        self.learn(name, class);
        format!("{text}\n\n")
    }

    fn with_hand_written_methods(&mut self, name: &str, marker: &str) -> String {
        let underlying = self.pick(&["struct{ Held *int }", "struct{ Held int }", "[]string", "map[string]int", "int"]);
        let copy = self.pick(&[
            "func (in *#) DeepCopy() *# { return in }\n",
            "func (# ) DeepCopy() (copied #) { return }\n",
            "",
        ]);
        let into = ["func (in *#) DeepCopyInto(out *#) {}\n", "func (in #) DeepCopyInto(*#) {}\n", ""];
        let into = self.pick(if copy.is_empty() { &into[..2] } else { &into });
        format!("{marker}type {name} {underlying}\n\n{copy}{into}").replace('#', name)
    }
}

/// A file of comments, spaced and indented at random.
pub fn header(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let mut text = pick(&["", "\n", "  "]).to_owned();
    for _ in 0..6 {
        if pick(&["line", "block", "block"]) == "line" {
            const LINES: [&str; 6] =
                ["// Copyright YEAR", "//no space  ", "//\ttab", "//", "// +build linux", "//go:build linux"];
            // A build constraint has its line to itself.
            text += pick(if text.trim_end_matches(' ').ends_with("*/") { &LINES[..4] } else { &LINES });
            text += pick(&["\n", "\r\n", "\n\n", "\n\n\n\t"]);
            continue;
        }
        text += pick(&["/*", "/*", "/**", "/* First", "/*\tFirst", "/*First", "/*  "]);
        let margin = pick(&["", " ", "  ", "    ", "      ", "\t", "\t\t", " * ", "* ", "\t * "]);
        for _ in 0..4 {
            match pick(&["text", "text", "blank", "none"]) {
                "text" => text += &format!("\n{margin}{}", pick(&["Licence YEAR", "    link ", "\ttab", "*star", "é"])),
                "blank" => text += pick(&["\n", "\n  "]),
                _ => {}
            }
        }
        text += pick(&["\n*/", "\n */", "\n\t*/", " */", "\n last */"]);
        text += pick(&["\n", "\n\n", "\n\n\n", " ", ""]);
    }
    text
}
