//! The types of values, as coarsely as a proof needs them.

use crate::crd::schema::Schema;
use crate::server::cel::{Form, SchemaView, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    List,
    Map,
    Object,
    Optional,
    IntOrString,
    /// Null, a type, or a value whose type is not known.
    Other,
}

impl Sort {
    pub fn of_type(ty: &Ty) -> Sort {
        match ty {
            Ty::Bool => Sort::Bool,
            Ty::Int => Sort::Int,
            Ty::Uint => Sort::Uint,
            Ty::Double => Sort::Double,
            Ty::String => Sort::String,
            Ty::Bytes => Sort::Bytes,
            Ty::Duration => Sort::Duration,
            Ty::Timestamp => Sort::Timestamp,
            Ty::List(_) => Sort::List,
            Ty::Map(..) => Sort::Map,
            Ty::Object(_) => Sort::Object,
            Ty::Optional(_) => Sort::Optional,
            _ => Sort::Other,
        }
    }

    /// `None` if rules cannot read the schema's values.
    pub fn of_schema(schema: &Schema) -> Option<Sort> {
        match SchemaView::of(schema).form() {
            Form::Scalar(Ty::Dyn) => Some(Sort::IntOrString),
            Form::Scalar(ty) => Some(Sort::of_type(&ty)),
            Form::List(_) => Some(Sort::List),
            Form::Map(_) => Some(Sort::Map),
            Form::Object => Some(Sort::Object),
            Form::Untyped => None,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Sort::Int | Sort::Uint | Sort::Double)
    }

    pub fn is_scalar(self) -> bool {
        self.is_number() || matches!(self, Sort::Bool | Sort::String | Sort::Bytes | Sort::Duration | Sort::Timestamp)
    }
}
