//! The table of generators. The command line, the project file and their help all read it.

use std::sync::Arc;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::Generator;
use super::apply::ApplyOptions;
use super::object::ObjectOptions;
use super::options::{CrdOptions, RbacOptions, SchemapatchOptions, WebhookOptions};
use crate::text::diagnostic::Result;
use crate::text::source::Source;
use crate::text::yaml::{self, Node};
use crate::types::marker::Kind::{Bool, Int, List, Str};
use crate::types::marker::{Argument, Arguments, Kind};

pub struct Definition {
    pub name: &'static str,
    pub help: &'static str,
    pub makes: Makes,
    /// Its options in controller-gen's grammar.
    pub arguments: Arguments,
    pub read_options: ReadOptions,
    /// The JSON Schema of its options, for editors.
    pub options_schema: fn(&mut SchemaGenerator) -> schemars::Schema,
}

type ReadOptions = fn(&Node, &Arc<Source>) -> Result<Box<dyn Generator>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Makes {
    Crds,
    Manifests,
    /// Go source, which by default goes into the package that it belongs to.
    Code,
    /// Go packages, whose place their markers give. No output rule moves them.
    Packages,
}

#[rustfmt::skip]
pub static GENERATORS: &[Definition] = &[
    row::<CrdOptions>("crd", Makes::Crds, "Writes a CRD for each kind.", &[
        optional("maxDescLen", Int), optional("allowDangerousTypes", Bool), optional("ignoreUnexportedFields", Bool),
        optional("generateEmbeddedObjectMeta", Bool), optional("crdVersions", List(&Str)), optional("headerFile", Str),
        optional("year", Str), optional("deprecatedV1beta1CompatibilityPreserveUnknownFields", Bool),
        optional("omitToolVersion", Bool), optional("trivialVersions", Bool), optional("preserveUnknownFields", Bool),
    ]),
    row::<SchemapatchOptions>("schemapatch", Makes::Crds, "Replaces the schemas in existing CRD manifests.", &[
        Argument::required("manifests", Str), optional("maxDescLen", Int), optional("generateEmbeddedObjectMeta", Bool),
        optional("allowDangerousTypes", Bool), optional("ignoreUnexportedFields", Bool),
    ]),
    row::<RbacOptions>("rbac", Makes::Manifests, "Writes the roles that +kubebuilder:rbac markers ask for.", &[
        Argument::required("roleName", Str), optional("fileName", Str), optional("headerFile", Str), optional("year", Str),
    ]),
    row::<WebhookOptions>("webhook", Makes::Manifests, "Writes the configurations that +kubebuilder:webhook markers ask for.", &[
        optional("headerFile", Str), optional("year", Str),
    ]),
    row::<ObjectOptions>("object", Makes::Code, "Writes the DeepCopy methods that +kubebuilder:object markers ask for.", &[
        optional("headerFile", Str), optional("year", Str),
    ]),
    row::<ApplyOptions>("applyconfiguration", Makes::Packages, "Writes the builders for server-side apply that +kubebuilder:ac markers ask for.", &[
        optional("headerFile", Str), optional("externalApplyConfigurations", List(&Str)), optional("omitToolVersion", Bool),
    ]),
];

pub fn named(name: &str) -> Option<&'static Definition> {
    GENERATORS.iter().find(|definition| definition.name == name)
}

const fn row<Options: Generator + DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    makes: Makes,
    help: &'static str,
    arguments: &'static [Argument],
) -> Definition {
    Definition {
        name,
        help,
        makes,
        arguments: Arguments::Named(arguments),
        read_options: |node, source| Ok(Box::new(yaml::deserialize::<Options>(node, source)?)),
        options_schema: SchemaGenerator::subschema_for::<Options>,
    }
}

const fn optional(name: &'static str, kind: Kind) -> Argument {
    Argument::optional(name, kind)
}
