//! The statements that copy a value.
//!
//! Each piece of generated code sees two pointers, `in` and `out`, and makes `*out` a copy of `*in`. To go down into
//! a field, an item, a map's value or what a pointer points to, it declares the two anew in an inner block.
//!
//! There is a function for each of those four places. They differ in small ways, as do `genStructDeepCopy`,
//! `genSliceDeepCopy`, `genMapDeepCopy` and `genPointerDeepCopy` in controller-tools' pkg/deepcopy/traverse.go.

use super::imports::Imports;
use super::known_methods::KnownMethods;
use super::strategy::{CopyStrategy, Strategies, uncopyable};
use crate::generators::go_code::Lines;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::limits;
use crate::text::source::Span;
use crate::types::compat::{Release, Switch};
use crate::types::go::{GoType, Kind, Package, Program, Receiver, StructField, is_exported};

const POINTER_TO_BY_HAND: &str = "it calls a hand-written copy method through one pointer too many";

/// Writes the methods of one package.
pub struct Writer<'a> {
    pub program: &'a Program,
    pub strategies: Strategies<'a>,
    pub imports: Imports<'a>,
    pub code: Lines,
    pub diagnostics: &'a mut Diagnostics,
    package: &'a Package,
    release: Release,
    pub keeps_traps: bool,
    known_methods: KnownMethods,
}

impl<'a> Writer<'a> {
    pub fn new(
        program: &'a Program,
        package: &'a Package,
        release: Release,
        keeps_traps: bool,
        diagnostics: &'a mut Diagnostics,
    ) -> Writer<'a> {
        let strategies = Strategies::new(program, release);
        let imports = Imports::new(package);
        Writer {
            program,
            strategies,
            imports,
            code: Lines::default(),
            diagnostics,
            package,
            release,
            keeps_traps,
            known_methods: KnownMethods::default(),
        }
    }

    /// In a project, this knows of the structs that have no method to call.
    fn strategy(&mut self, go_type: &GoType) -> Result<CopyStrategy> {
        let strategy = self.strategies.of(go_type)?;
        let calls_method = strategy == CopyStrategy::Struct
            || (strategy == CopyStrategy::FlatStruct && self.strategies.is_alias(go_type));
        if self.keeps_traps || !calls_method {
            return Ok(strategy);
        }
        Ok(match &self.program.unaliased(go_type).kind {
            Kind::Named(named) if self.known_methods.has_them(&named.declaration, self.package, self.release) => {
                strategy
            }
            // Its location is shared by design, and never changes.
            Kind::Named(named) if named.full_name() == "time.Time" => CopyStrategy::Assignment,
            _ if strategy == CopyStrategy::FlatStruct => CopyStrategy::Assignment,
            _ => CopyStrategy::InPlace,
        })
    }

    /// Makes `*out` a copy of `*in`, which is not nil. `own_name` is given for the type whose method this is.
    pub fn fill(&mut self, go_type: &GoType, own_name: Option<&str>) -> Result<()> {
        // The code for `type Tree map[string]Tree` would nest without end.
        if self.code.depth() > 2 * limits::TYPE_DEPTH.max {
            return Err(uncopyable(format!("{} contains itself with no struct between", go_type.text()), go_type));
        }
        match &self.program.underlying(go_type).kind {
            Kind::Struct(structure) => {
                self.code.line("*out = *in");
                for field in structure.fields() {
                    self.field(&field, go_type)?;
                }
                Ok(())
            }
            Kind::Slice(item) => {
                self.make(go_type, own_name)?;
                self.slice_items(item)
            }
            Kind::Array { item, .. } => {
                self.code.line("*out = *in");
                self.items(item)
            }
            Kind::Map { key, value } => {
                self.strategies.check_key(key)?;
                self.make(go_type, own_name)?;
                self.code.open("for key, val := range *in {");
                self.map_value(value)?;
                self.code.close();
                Ok(())
            }
            Kind::Pointer(target) => self.pointer_target(target),
            // Only a named function or channel comes here, and this says that it cannot be copied.
            _ => self.strategies.of(go_type).map(drop),
        }
    }

    fn make(&mut self, go_type: &GoType, own_name: Option<&str>) -> Result<()> {
        let name = match own_name {
            Some(name) => name.to_owned(),
            None => self.spelling(go_type)?,
        };
        self.code.line(&format!("*out = make({name}, len(*in))"));
        Ok(())
    }

    /// A block in which `in` and `out` are declared anew as `pointers`, and filled.
    fn descend(&mut self, head: &str, pointers: &str, go_type: &GoType) -> Result<()> {
        self.code.open(head);
        self.code.line(&format!("in, out := {pointers}"));
        self.fill(go_type, None)?;
        self.code.close();
        Ok(())
    }

    /// The struct as a whole has been assigned already.
    fn field(&mut self, field: &StructField, owner: &GoType) -> Result<()> {
        let name = field.name();
        let go_type = field.go_type(self.program);
        // `type Mine other.Theirs` has the private fields of `Theirs`, and cannot reach them.
        let is_foreign = field.scope.declaration.package.import_path != self.package.import_path;
        let is_out_of_reach = name == "_" || (is_foreign && !is_exported(name));
        if is_out_of_reach && !self.keeps_traps {
            return match name == "_"
                || matches!(self.strategy(&go_type), Ok(CopyStrategy::Assignment | CopyStrategy::FlatStruct))
            {
                true => Ok(()),
                false => Err(uncopyable(
                    format!("{} has no copy methods, and its field `{name}` is out of reach", owner.text()),
                    owner,
                )),
            };
        }
        let pointers = format!("&in.{name}, &out.{name}");
        match self.strategy(&go_type)? {
            CopyStrategy::Assignment => return Ok(()),
            CopyStrategy::FlatStruct if !self.strategies.is_alias(&go_type) => {
                self.code.line(&format!("out.{name} = in.{name}"))
            }
            CopyStrategy::ByHand(Receiver::Value) => self.code.line(&format!("out.{name} = in.{name}.DeepCopy()")),
            CopyStrategy::ByHand(Receiver::Pointer) => self.code.line(&format!("in.{name}.DeepCopyInto(&out.{name})")),
            CopyStrategy::FlatStruct | CopyStrategy::Struct => {
                self.call_generated(&go_type, &format!("in.{name}.DeepCopyInto(&out.{name})"));
            }
            CopyStrategy::Reference | CopyStrategy::PointerToByHand(_) => {
                self.descend(&format!("if in.{name} != nil {{"), &pointers, &go_type)?;
            }
            CopyStrategy::InPlace => self.descend("{", &pointers, &go_type)?,
        }
        if is_out_of_reach {
            let help = "write the DeepCopyInto method of the type that has this field by hand";
            self.will_not_compile(&format!("it names the field `{name}`, which is out of reach"), field.span(), help);
        }
        Ok(())
    }

    fn slice_items(&mut self, item: &GoType) -> Result<()> {
        match self.strategy(item)? {
            CopyStrategy::Assignment | CopyStrategy::FlatStruct => self.code.line("copy(*out, *in)"),
            CopyStrategy::PointerToByHand(_) if self.keeps_traps => {
                self.code.block("for i := range *in {", "(*in)[i].DeepCopyInto(&(*out)[i])");
                self.will_not_compile(POINTER_TO_BY_HAND, item.span.clone(), "make it a slice of values");
            }
            _ => self.items(item)?,
        }
        Ok(())
    }

    /// Copies the items of a slice or an array one by one.
    fn items(&mut self, item: &GoType) -> Result<()> {
        const POINTERS: &str = "&(*in)[i], &(*out)[i]";
        const CALL: &str = "(*in)[i].DeepCopyInto(&(*out)[i])";
        let strategy = self.strategy(item)?;
        if matches!(strategy, CopyStrategy::Assignment | CopyStrategy::FlatStruct) {
            return Ok(());
        }
        self.code.open("for i := range *in {");
        match strategy {
            CopyStrategy::Reference | CopyStrategy::PointerToByHand(_) => {
                self.descend("if (*in)[i] != nil {", POINTERS, item)?
            }
            CopyStrategy::InPlace => self.descend("{", POINTERS, item)?,
            CopyStrategy::ByHand(_) => self.code.line(CALL),
            _ => self.call_generated(item, CALL),
        }
        self.code.close();
        Ok(())
    }

    /// Sets `(*out)[key]` to a copy of `val`.
    fn map_value(&mut self, value: &GoType) -> Result<()> {
        match self.strategy(value)? {
            CopyStrategy::Assignment => self.code.line("(*out)[key] = val"),
            CopyStrategy::FlatStruct if !self.strategies.is_alias(value) => self.code.line("(*out)[key] = val"),
            CopyStrategy::FlatStruct | CopyStrategy::Struct => {
                self.call_generated(value, "(*out)[key] = *val.DeepCopy()")
            }
            CopyStrategy::ByHand(Receiver::Pointer) => self.code.line("(*out)[key] = *val.DeepCopy()"),
            CopyStrategy::ByHand(Receiver::Value) | CopyStrategy::PointerToByHand(Receiver::Pointer) => {
                self.code.line("(*out)[key] = val.DeepCopy()");
            }
            CopyStrategy::PointerToByHand(Receiver::Value) => {
                self.code.open("{");
                self.code.line("x := val.DeepCopy()");
                self.code.line("(*out)[key] = &x");
                self.code.close();
            }
            CopyStrategy::Reference => self.map_value_that_may_be_nil(value)?,
            CopyStrategy::InPlace => {
                self.code.line("outVal := val");
                self.descend("{", "&val, &outVal", value)?;
                self.code.line("(*out)[key] = outVal");
            }
        }
        Ok(())
    }

    /// Go gives no pointer to a map's value, so the copy is made in a variable.
    fn map_value_that_may_be_nil(&mut self, value: &GoType) -> Result<()> {
        let underlying = self.spelling(&self.program.underlying(value))?;
        self.code.line(&format!("var outVal {underlying}"));
        self.code.open("if val == nil {");
        self.code.line("(*out)[key] = nil");
        self.code.otherwise();
        if self.release.has(Switch::NoPointerToLoopVariable) {
            self.code.line("inVal := (*in)[key]");
            self.code.line("in, out := &inVal, &outVal");
        } else {
            self.code.line("in, out := &val, &outVal");
        }
        self.fill(value, None)?;
        self.code.close();
        self.code.line("(*out)[key] = outVal");
        Ok(())
    }

    /// Makes `*out` point to a copy of `**in`.
    fn pointer_target(&mut self, target: &GoType) -> Result<()> {
        match self.strategy(target)? {
            CopyStrategy::ByHand(result) => self.hand_written_target(result),
            CopyStrategy::PointerToByHand(result) if self.keeps_traps => {
                self.hand_written_target(result);
                self.will_not_compile(POINTER_TO_BY_HAND, target.span.clone(), "use a single pointer");
            }
            CopyStrategy::Assignment | CopyStrategy::FlatStruct => {
                self.allocate(target)?;
                self.code.line("**out = **in");
            }
            CopyStrategy::Struct => {
                self.allocate(target)?;
                self.call_generated(target, "(*in).DeepCopyInto(*out)");
            }
            CopyStrategy::Reference | CopyStrategy::PointerToByHand(_) => {
                let target = self.allocated_for(target);
                self.allocate(&target)?;
                self.descend("if **in != nil {", "*in, *out", &target)?;
            }
            CopyStrategy::InPlace => {
                self.allocate(target)?;
                self.descend("{", "*in, *out", target)?;
            }
        }
        Ok(())
    }

    /// The type that is allocated for a pointer to a pointer, slice or map. Earlier releases drop its name.
    fn allocated_for(&mut self, target: &GoType) -> GoType {
        if self.release.has(Switch::PointersKeepNamedTargets) || !self.keeps_traps {
            return target.clone();
        }
        if matches!(self.program.unaliased(target).kind, Kind::Named(_)) {
            let help = "drop the `*`, since this type can be nil itself, or match controller-gen v0.21.0 or later";
            self.will_not_compile("it allocates what this type is declared as", target.span.clone(), help);
        }
        self.program.underlying(target)
    }

    fn hand_written_target(&mut self, result: Receiver) {
        match result {
            Receiver::Pointer => self.code.line("*out = (*in).DeepCopy()"),
            Receiver::Value => {
                self.code.line("x := (*in).DeepCopy()");
                self.code.line("*out = &x");
            }
        }
    }

    fn allocate(&mut self, target: &GoType) -> Result<()> {
        let name = self.spelling(target)?;
        self.code.line(&format!("*out = new({name})"));
        Ok(())
    }

    /// A statement that counts on a struct having generated methods. Those stand in files that are not read, so only
    /// a struct that can never have them is reported.
    fn call_generated(&mut self, structure: &GoType, statement: &str) {
        self.code.line(statement);
        let help = match &self.program.unaliased(structure).kind {
            Kind::Named(named) if named.declaration.package.is_standard() => {
                "use a type that has them, such as metav1.Time for time.Time, or write DeepCopyInto by hand"
            }
            Kind::Named(_) => return,
            _ => "declare the struct as a type",
        };
        self.will_not_compile("it calls a copy method that this type does not have", structure.span.clone(), help);
    }

    /// How the generated file writes a type. As `namingInfo.Syntax` in controller-tools' pkg/deepcopy/traverse.go.
    fn spelling(&mut self, go_type: &GoType) -> Result<String> {
        let seen = self.strategies.as_seen(go_type);
        Ok(match &seen.kind {
            Kind::Basic(name) => (*name).to_owned(),
            Kind::Named(named) => {
                let package = &named.declaration.package;
                let name = self.imports.qualified(&package.import_path, &package.name, named.declaration.name());
                if !named.arguments.is_empty() && !self.keeps_traps {
                    let arguments: Result<Vec<String>> = named.arguments.iter().map(|it| self.spelling(it)).collect();
                    return Ok(format!("{name}[{}]", arguments?.join(", ")));
                }
                if !named.arguments.is_empty() {
                    let help = format!("declare `type Name {}`, and use that", seen.text());
                    self.will_not_compile("it leaves out these type arguments", seen.span.clone(), &help);
                }
                name
            }
            Kind::Parameter if !self.keeps_traps => seen.text().to_owned(),
            Kind::Pointer(target) => format!("*{}", self.spelling(target)?),
            Kind::Slice(item) => format!("[]{}", self.spelling(item)?),
            Kind::Map { key, value } => format!("map[{}]{}", self.spelling(key)?, self.spelling(value)?),
            // A constant as the length might not be in scope here.
            Kind::Array { length, item } if length.parse::<u64>().is_ok() => {
                format!("[{length}]{}", self.spelling(item)?)
            }
            Kind::Struct(structure) if structure.fields().next().is_none() => "struct{}".to_owned(),
            _ => {
                // That it cannot be copied at all is the better thing to say.
                self.strategies.of(go_type)?;
                let error = uncopyable("the copy needs to name this type, and it has no name".to_owned(), go_type);
                return Err(error.help("declare it as a type"));
            }
        })
    }

    pub fn will_not_compile(&mut self, reason: &str, place: Span, help: &str) {
        let message = format!("the deepcopy code is controller-gen's, and will not compile: {reason}");
        let warning = Diagnostic::of(code::DEEPCOPY_WILL_NOT_COMPILE, message)
            .at(place)
            .help(format!("{help}; or run `object` from a project file"));
        // One type may be written out several times.
        if !self.diagnostics.contains(&warning) {
            self.diagnostics.report(warning);
        }
    }
}
