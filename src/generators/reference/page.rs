//! Writes an index of types as one page.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::checks;
use super::index::{Content, Field, Index, Kind, Section, TypeReference, TypeSection, Use};
use super::markdown::{LINE_BREAK, anchor, code, heading_word, link_to, prose};

pub fn write(title: &str, index: &Index) -> String {
    let title: Vec<String> = title.split(' ').map(heading_word).collect();
    let mut headings = Headings::default();
    let title = headings.unique([title.join(" ")]);
    let of_section = |section: &Section| heading_word(&format!("{}/{}", section.group, section.version));
    let sections: Vec<String> = index.sections.iter().map(|section| headings.unique([of_section(section)])).collect();
    let mut page = Page { index, headings: headings.of_entries(index), out: format!("# {title}\n\n") };
    for (section, heading) in index.sections.iter().zip(&sections) {
        let kinds = page.links(section.kinds.iter().map(|kind| kind.entry));
        page.out += &format!("- {}: {kinds}\n", link_to(heading));
    }
    for (position, (section, heading)) in index.sections.iter().zip(&sections).enumerate() {
        page.paragraph(&format!("## {heading}"));
        for kind in &section.kinds {
            page.kind(kind);
        }
        let is_type =
            |entry: &usize| index.entries[*entry].section == position && !index.entries[*entry].users.is_empty();
        let mut types: Vec<usize> = (0..index.entries.len()).filter(is_type).collect();
        types.sort_by_key(|entry| page.headings[*entry].to_lowercase());
        for entry in types {
            page.introduction(entry);
            page.content(&index.entries[entry]);
        }
    }
    page.out
}

/// Renderers number the anchors of equal headings in different ways, so no two are equal here.
#[derive(Default)]
struct Headings {
    anchors: FxHashSet<String>,
}

impl Headings {
    /// The first of `choices` whose anchor is free, or else the last with a number.
    fn unique<const COUNT: usize>(&mut self, choices: [String; COUNT]) -> String {
        let last = choices[COUNT - 1].clone();
        let mut all = choices.into_iter().chain((2..).map(|number| format!("{last} {number}")));
        all.find(|heading| self.anchors.insert(anchor(heading))).expect("the numbers do not run out")
    }

    /// One for each entry. The kinds choose first.
    fn of_entries(&mut self, index: &Index) -> Vec<String> {
        let mut order: Vec<usize> = (0..index.entries.len()).collect();
        order.sort_by_key(|entry| !index.entries[*entry].users.is_empty());
        let mut headings = vec![String::new(); order.len()];
        let mut in_section = FxHashSet::default();
        for position in order {
            let TypeSection { name, section, first_use, .. } = &index.entries[position];
            let version = heading_word(index.sections[*section].version);
            headings[position] = if in_section.insert((name, section)) {
                self.unique([name.clone(), format!("{name} ({version})")])
            } else {
                self.unique([format!("{name} (in {first_use})"), format!("{name} (in {first_use}, {version})")])
            };
        }
        headings
    }
}

struct Page<'a> {
    index: &'a Index<'a>,
    /// One for each entry.
    headings: Vec<String>,
    out: String,
}

impl Page<'_> {
    fn paragraph(&mut self, text: &str) {
        self.out += &format!("\n{text}\n");
    }

    fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.paragraph(&format!("- {}", items.join("\n- ")));
        }
    }

    fn table<const WIDTH: usize>(&mut self, header: [&str; WIDTH], rows: Vec<[String; WIDTH]>) {
        if rows.is_empty() {
            return;
        }
        self.paragraph(&format!("| {} |\n|{}", header.join(" | "), "---|".repeat(WIDTH)));
        for row in rows {
            self.out += &format!("| {} |\n", row.join(" | "));
        }
    }

    fn links(&self, entries: impl Iterator<Item = usize>) -> String {
        entries.map(|entry| link_to(&self.headings[entry])).collect::<Vec<_>>().join(", ")
    }

    fn kind(&mut self, kind: &Kind) {
        self.introduction(kind.entry);
        if kind.version.entry["deprecated"] == true {
            let warning = kind.version.entry["deprecationWarning"].as_str().map(prose).unwrap_or_default();
            self.paragraph(format!("**This version is deprecated.** {warning}").trim_end());
        }
        self.list(&facts(kind));
        self.content(&self.index.entries[kind.entry]);
    }

    fn introduction(&mut self, position: usize) {
        let entry = &self.index.entries[position];
        self.paragraph(&format!("### {}", self.headings[position]));
        let description = prose(entry.description.as_deref().unwrap_or_default());
        if !description.is_empty() {
            self.paragraph(&description);
        }
        if let Some(link) = &entry.upstream {
            self.paragraph(&format!("This is Kubernetes' {link} with changes. It has only the fields below."));
        }
        if !entry.users.is_empty() {
            self.paragraph(&format!("Appears in: {}", self.links(entry.users.iter().copied())));
        }
    }

    fn content(&mut self, entry: &TypeSection) {
        let mut checks = entry.checks.clone();
        if let Content::Underlying(underlying) = &entry.content {
            self.paragraph(&format!("Type: {}", self.type_name(underlying)));
            checks.extend(self.checks(underlying));
        }
        if !checks.is_empty() {
            self.paragraph("Validation:");
            self.list(&checks);
        }
        if let Content::Fields(fields) = &entry.content {
            let rows = fields.iter().map(|field| self.row(field)).collect();
            self.table(["Field", "Description", "Default", "Validation"], rows);
        }
        let constants = entry.constants.iter().map(|constant| {
            [checks::value(&constant.value.as_str().into()), prose(constant.description.as_deref().unwrap_or_default())]
        });
        self.table(["Value", "Description"], constants.collect());
    }

    fn row(&self, field: &Field) -> [String; 4] {
        let mut head = vec![field.name.clone(), self.type_name(&field.value)];
        if field.is_required {
            head.push("**Required**".to_owned());
        }
        if field.is_deprecated {
            head.push("**Deprecated**".to_owned());
        }
        head.extend(field.gates.iter().map(|gate| format!("**Gate:** {gate}")));
        let checks = self.checks(&field.value).join(LINE_BREAK);
        [head.join(LINE_BREAK), field.description.clone(), field.default.clone(), checks]
    }

    fn type_name(&self, value: &Use) -> String {
        match &value.of {
            TypeReference::Written(text) => text.clone(),
            TypeReference::TypeSection(entry) => link_to(&self.headings[*entry]),
            TypeReference::List(items) => format!("list of {}", self.type_name(items)),
            TypeReference::Map(values) => format!("map of {}", self.type_name(values)),
        }
    }

    /// What a struct checks wherever it is used is said once, under its own heading.
    fn checks(&self, value: &Use) -> Vec<String> {
        let mut checks = value.checks.clone();
        let labelled = |label: &str, element| {
            self.checks(element).into_iter().map(|check| format!("{label}: {check}")).collect::<Vec<_>>()
        };
        match &value.of {
            TypeReference::Written(_) => {}
            TypeReference::TypeSection(position) => {
                let entry = &self.index.entries[*position];
                if matches!(entry.content, Content::Fields(_)) {
                    checks.retain(|check| !entry.checks.contains(check));
                }
            }
            TypeReference::List(items) => checks.extend(labelled("Each item", items)),
            TypeReference::Map(values) => checks.extend(labelled("Each value", values)),
        }
        checks
    }
}

/// What a user of kubectl wants to know of a kind.
fn facts(Kind { crd, version, .. }: &Kind) -> Vec<String> {
    let spec = &crd.document()["spec"];
    let texts = |list: &Value, key: Option<&str>| -> Vec<String> {
        let items = list.as_array().into_iter().flatten();
        items.filter_map(|item| key.map_or(item, |key| &item[key]).as_str()).map(code).collect()
    };
    let subresources = version.entry["subresources"].as_object().into_iter().flatten();
    let scope = if spec["scope"] == "Cluster" { "cluster-wide" } else { "namespaced" };
    let mut facts = vec![format!("Resource: {}, {scope}", code(crd.name()))];
    let lists = [
        ("Short names", texts(&spec["names"]["shortNames"], None)),
        ("Categories", texts(&spec["names"]["categories"], None)),
        ("Subresources", subresources.map(|(name, _)| code(name)).collect()),
        ("Field selectors", texts(&version.entry["selectableFields"], Some("jsonPath"))),
    ];
    for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        facts.push(format!("{label}: {}", items.join(", ")));
    }
    if version.is_storage() && crd.versions().count() > 1 {
        facts.push("This is the storage version.".to_owned());
    }
    facts
}
