//! utils.go, which finds a builder by its kind.

use super::api::{Api, Settings};
use super::builder::MANAGED_FIELDS;
use super::go_file::{GoFile, capitalised};
use crate::text::diagnostic::Diagnostics;
use crate::types::compat::Switch;

const SCHEMA: &str = "k8s.io/apimachinery/pkg/runtime/schema";
const GROUP_VERSION: &str = "SchemeGroupVersion";

/// From the package clause on. `apis` share the folder.
pub fn source(apis: &[&Api], settings: &Settings, diagnostics: &mut Diagnostics) -> String {
    let base_path = &apis[0].base_path;
    let mut file = GoFile::new(base_path.clone());
    let kind_type = file.qualified(SCHEMA, "GroupVersionKind");

    let mut apis: Vec<&Api> = apis.iter().copied().filter(|api| !api.subjects.is_empty()).collect();
    apis.sort_by_key(|api| (api.group.to_lowercase(), api.version.to_lowercase()));
    let mut cases = String::new();
    for api in apis {
        let group = if api.group.is_empty() { "core" } else { &api.group };
        // To gofmt, a later comment belongs to the case above it.
        cases += if cases.is_empty() { "\t" } else { "\t\t" };
        cases += &format!("// Group={group}, Version={}\n", api.version);

        let package = &api.root.package;
        let is_declared = package.mentions(GROUP_VERSION);
        if !is_declared && settings.keeps_traps {
            let effect = format!("will not compile: this package has no variable {GROUP_VERSION}");
            diagnostics.report(settings.broken(&effect, api.subjects[0].declaration.span(), "declare it"));
        }
        let group_version = match is_declared || settings.keeps_traps {
            true => file.qualified(&package.import_path, GROUP_VERSION),
            false => format!(
                "({}{{Group: {:?}, Version: {:?}}})",
                file.qualified(SCHEMA, "GroupVersion"),
                api.group,
                api.version
            ),
        };
        for subject in &api.subjects {
            let kind = capitalised(subject.name());
            let name = if settings.keeps_traps { subject.name() } else { &kind };
            let builder = file.qualified(&api.builders_path(), &format!("{name}ApplyConfiguration"));
            cases += &format!("\tcase {group_version}.WithKind(\"{kind}\"):\n\t\treturn &{builder}{{}}\n");
        }
        cases.push('\n');
    }

    let scheme = file.qualified("k8s.io/apimachinery/pkg/runtime", "Scheme");
    let internal = format!("{base_path}/internal");
    let (converter_type, converter) = if settings.release.has(Switch::RuntimeBuilders) {
        let converter_type = file.qualified(MANAGED_FIELDS, "TypeConverter");
        let constructor = file.qualified(MANAGED_FIELDS, "NewSchemeTypeConverter");
        (converter_type, format!("{constructor}(scheme, {}())", file.qualified(&internal, "Parser")))
    } else {
        let name = file.qualified("k8s.io/client-go/testing", "TypeConverter");
        (
            format!("*{name}"),
            format!("&{name}{{Scheme: scheme, TypeResolver: {}()}}", file.qualified(&internal, "Parser")),
        )
    };
    file.with_body(&format!(
        "// ForKind returns an apply configuration type for the given GroupVersionKind, or nil if no
// apply configuration type exists for the given GroupVersionKind.
func ForKind(kind {kind_type}) interface{{}} {{
	switch kind {{
{cases}	}}
	return nil
}}

func NewTypeConverter(scheme *{scheme}) {converter_type} {{
	return {converter}
}}
"
    ))
}
