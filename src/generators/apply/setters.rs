//! The methods of a builder: `WithFIELD` for each field, those of embedded structs too, and a few getters.

use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::go_file::Written;
use super::members::{Member, is_of_meta};
use crate::text::diagnostic::Result;
use crate::text::limits;
use crate::text::source::Span;
use crate::types::compat::Switch;
use crate::types::go::{GoType, Kind};

const TAKEN_FOR_BUILDER: &str = "will not compile: it sets the fields of this struct as if that were a builder";
const NAME_ITS_BUILDER: &str = "name its builder under externalApplyConfigurations";

/// An embedded struct whose fields the builder sets.
pub struct Embedded {
    /// Its type in the builder, whose name is also that of its field.
    written: Written,
    /// It is a builder itself. Otherwise its fields are as the API has them.
    is_builder: bool,
    /// It is behind a pointer, and must be made before its first use.
    is_optional: bool,
    /// Where the API's own package embeds it, or the struct around it.
    span: Span,
}

/// How a setter takes its value.
enum Setter {
    Assigns {
        value: Written,
        takes_address: bool,
    },
    /// With `derefs`, it takes pointers to the items. With `list`, the field is a pointer to a slice of that.
    Appends {
        item: Written,
        derefs: bool,
        list: Option<Written>,
    },
    Puts {
        map: Written,
    },
}

impl Embedded {
    fn field(&self) -> &str {
        if let Written::Named { name, .. } = &self.written { name } else { "" }
    }
}

impl Builder<'_> {
    /// Of two fields with one name, the first gets the setter. `named` has the names so far.
    pub fn setters(
        &mut self,
        members: &[Member],
        within: Option<&Embedded>,
        named: &mut FxHashSet<String>,
    ) -> Result<()> {
        for member in members.iter().filter(|member| member.tag.is_some()) {
            if !named.insert(member.name.clone()) {
                continue;
            }
            if !member.is_embedded {
                let setter = self.setter_for(member, within)?;
                self.write_setter(member, &setter, within);
                continue;
            }

            // controller-gen gives no setters to the fields behind an embedded pointer.
            let embedded = self.embedded(member, within)?;
            self.setters(&Member::all_of(&member.go_type, self.settings), Some(&embedded), named)?;
            if embedded.is_optional {
                let (label, field) = (embedded.written.label(), embedded.field());
                let spelled = self.file.spell(&embedded.written);
                let is_struct = matches!(
                    self.settings.program.underlying(&self.without_pointers(&member.go_type)).kind,
                    Kind::Struct(_)
                );
                self.write_maker(
                    &label,
                    field,
                    &if is_struct { format!("&{spelled}{{}}") } else { format!("new({spelled})") },
                );
            }
        }
        Ok(())
    }

    fn embedded(&mut self, member: &Member, within: Option<&Embedded>) -> Result<Embedded> {
        let (is_builder, is_optional) = (self.builder_of(&member.go_type).is_some(), !member.is_inline());
        let mut span = member.span.clone();
        if let Some(outer) = within.filter(|outer| !outer.is_builder) {
            span = outer.span.clone();
            if (is_builder || is_optional) && !self.is_trapped(TAKEN_FOR_BUILDER, &span, NAME_ITS_BUILDER) {
                let written = self.as_it_is(&self.without_pointers(&member.go_type))?;
                return Ok(Embedded { written, is_builder: false, is_optional: false, span });
            }
        }
        Ok(Embedded { written: self.in_builder(&member.go_type)?, is_builder, is_optional, span })
    }

    fn setter_for(&mut self, member: &Member, within: Option<&Embedded>) -> Result<Setter> {
        let go_type = &member.go_type;
        let written = self.in_builder(go_type)?;
        if let Some(outer) = within.filter(|outer| !outer.is_builder) {
            let as_it_is = self.as_it_is(go_type)?;
            let fits = as_it_is == if member.may_be_nil() { written.clone() } else { written.clone().pointer() };
            if !fits && !self.is_trapped(TAKEN_FOR_BUILDER, &outer.span, NAME_ITS_BUILDER) {
                return Ok(setter_as_it_is(as_it_is));
            }
        }

        let target = self.without_pointers(go_type);
        let is_pointer = !matches!(go_type.kind, Kind::Slice(_));
        Ok(match (&target.kind, written) {
            (Kind::Slice(element), Written::Slice(item)) if self.builder_of(element).is_some() => {
                Setter::Appends { list: is_pointer.then(|| (*item).clone()), item: item.pointer(), derefs: true }
            }
            (_, Written::Slice(item)) if member.may_be_nil() => {
                let effect = "will not compile: it appends values to a slice of pointers";
                let derefs =
                    matches!(*item, Written::Pointer(_)) && self.is_trapped(effect, &member.span, "drop the `*`");
                Setter::Appends { item: *item, derefs, list: None }
            }
            (_, map @ Written::Map { .. }) if member.may_be_nil() => Setter::Puts { map },
            (_, value) if self.builder_of(go_type).is_some() => {
                Setter::Assigns { value: value.pointer(), takes_address: false }
            }
            (_, value) => Setter::Assigns { value, takes_address: true },
        })
    }

    fn write_setter(&mut self, member: &Member, setter: &Setter, within: Option<&Embedded>) {
        let (field, mut making) = (&member.name, making(within));
        let place = place(field, within);
        let (comment, parameter, statements) = match setter {
            Setter::Assigns { value, takes_address } => (
                format!(
                    "sets the {field} field in the declarative configuration to the given value
// and returns the receiver, so that objects can be built by chaining \"With\" function invocations.
// If called multiple times, the {field} field is set to the value of the last call."
                ),
                format!("value {}", self.file.spell(value)),
                format!("\t{place} = {}value\n", if *takes_address { "&" } else { "" }),
            ),
            Setter::Appends { item, derefs, list } => {
                let mut place = place;
                if let Some(element) = list {
                    making += &self.list_maker(member, element);
                    place.insert(0, '*');
                }
                let guard =
                    format!("\t\tif values[i] == nil {{\n\t\t\tpanic(\"nil value passed to With{field}\")\n\t\t}}\n");
                let (guard, star) = if *derefs { (guard.as_str(), "*") } else { ("", "") };
                (
                    format!(
                        "adds the given value to the {field} field in the declarative configuration
// and returns the receiver, so that objects can be build by chaining \"With\" function invocations.
// If called multiple times, values provided by each call will be appended to the {field} field."
                    ),
                    format!("values ...{}", self.file.spell(item)),
                    format!(
                        "\tfor i := range values {{\n{guard}\t\t{place} = append({place}, {star}values[i])\n\t}}\n"
                    ),
                )
            }
            Setter::Puts { map } => {
                let map = self.file.spell(map);
                (
                    format!(
                        "puts the entries into the {field} field in the declarative configuration
// and returns the receiver, so that objects can be build by chaining \"With\" function invocations.
// If called multiple times, the entries provided by each call will be put on the {field} field,
// overwriting an existing map entries in {field} field with the same key."
                    ),
                    format!("entries {map}"),
                    format!(
                        "\tif {place} == nil && len(entries) > 0 {{\n\t\t{place} = make({map}, len(entries))\n\t}}\n\
                         \tfor k, v := range entries {{\n\t\t{place}[k] = v\n\t}}\n"
                    ),
                )
            }
        };
        let name = &self.name;
        self.body += &format!(
            "\n// With{field} {comment}\nfunc (b *{name}) With{field}({parameter}) *{name} {{\n{making}{statements}\treturn b\n}}\n"
        );
    }

    /// Writes the method that makes the slice behind a pointer, and returns the statement that calls it.
    fn list_maker(&mut self, member: &Member, element: &Written) -> String {
        let mut label = element.label();
        let effect = "will not compile: two pointers to one kind of slice declare the same method";
        if self.methods.contains(&format!("ensure{label}Exists"))
            && !self.is_trapped(effect, &member.span, "drop the `*`")
        {
            label += &member.name;
        }
        let spelled = self.file.spell(element);
        self.write_maker(&label, &member.name, &format!("&[]{spelled}{{}}"));
        format!("\tb.ensure{label}Exists()\n")
    }

    fn write_maker(&mut self, label: &str, field: &str, value: &str) {
        self.body += &format!(
            "\nfunc (b *{}) ensure{label}Exists() {{\n\tif b.{field} == nil {{\n\t\tb.{field} = {value}\n\t}}\n}}\n",
            self.name
        );
        self.methods.insert(format!("ensure{label}Exists"));
    }

    /// Those that a client needs to send the builder: for the name, the namespace, the kind and the version.
    pub fn getters(&mut self, owner: &GoType, within: Option<&Embedded>, depth: usize) -> Result<()> {
        if depth > limits::TYPE_DEPTH.max {
            return Err(limits::TYPE_DEPTH.exceeded());
        }
        let has_all = self.settings.release.has(Switch::RuntimeBuilders);
        for member in Member::all_of(owner, self.settings).iter().filter(|member| member.tag.is_some()) {
            if member.is_embedded {
                let embedded = self.embedded(member, within)?;
                self.getters(&member.go_type, Some(&embedded), depth + 1)?;
                continue;
            }
            let field = &member.name;
            let is_wanted = match field.as_str() {
                "Name" => is_of_meta(owner, "ObjectMeta"),
                "Namespace" => has_all && is_of_meta(owner, "ObjectMeta"),
                "Kind" | "APIVersion" => has_all && is_of_meta(owner, "TypeMeta"),
                _ => false,
            };
            if !self.settings.keeps_traps && within.is_some_and(|embedded| !embedded.is_builder) {
                continue;
            }
            let effect = "will not compile: it has two getters for this field";
            let is_first = is_wanted && self.methods.insert(format!("Get{field}"));
            if is_first || (is_wanted && self.is_trapped(effect, &owner.span, "embed the metadata only once")) {
                self.body += &format!(
                    "\n// Get{field} retrieves the value of the {field} field in the declarative configuration.\n\
                     func (b *{}) Get{field}() *string {{\n{}\treturn {}\n}}\n",
                    self.name,
                    making(within),
                    place(field, within)
                );
            }
        }
        Ok(())
    }
}

/// For a field of an embedded struct that has no builder.
fn setter_as_it_is(written: Written) -> Setter {
    match written {
        Written::Pointer(value) => Setter::Assigns { value: *value, takes_address: true },
        Written::Slice(item) => Setter::Appends { item: *item, derefs: false, list: None },
        map @ Written::Map { .. } => Setter::Puts { map },
        value => Setter::Assigns { value, takes_address: false },
    }
}

/// Such as `b.ObjectMetaApplyConfiguration.Name`.
fn place(field: &str, within: Option<&Embedded>) -> String {
    within.map_or_else(|| format!("b.{field}"), |embedded| format!("b.{}.{field}", embedded.field()))
}

/// The statement that makes the embedded struct, if it may be missing.
fn making(within: Option<&Embedded>) -> String {
    let optional = within.filter(|embedded| embedded.is_optional);
    optional.map(|embedded| format!("\tb.ensure{}Exists()\n", embedded.written.label())).unwrap_or_default()
}
