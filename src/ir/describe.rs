//! How values, nodes and types are named to a reader.

use std::borrow::Cow;

use super::{Dim, ElemType, Model, NodeId, Type, ValueId};

impl<'a> Model<'a> {
    /// A value's name, or one made up for it.
    pub(crate) fn value_name(&self, value: ValueId) -> Cow<'a, str> {
        let name = self[value].name;
        if name.is_empty() { format!("zooscan#{}", value.index()).into() } else { name.text() }
    }

    /// Points a reader to a node: `Conv node "stem"`, or by its output if it has no name.
    pub(crate) fn describe(&self, node: NodeId) -> String {
        let node = &self[node];
        match node.results().next() {
            Some(output) if node.name.is_empty() => {
                format!("the {} node that computes \"{}\"", node.operator.op_type, self.value_name(output))
            }
            _ => format!("{} node \"{}\"", node.operator.op_type, node.name),
        }
    }

    /// A type as people write it: `float[batch,3,?]`, `sequence<int64>`.
    pub(crate) fn type_text(&self, ty: Type<'a>) -> String {
        let elem_text = |elem: Option<ElemType>| elem.map_or("?", ElemType::name);
        let dim_text = |dim: &Dim| match *dim {
            Dim::Known(size) => size.to_string(),
            Dim::Named(symbol) => self.symbol(symbol).to_string(),
            Dim::StaticUnknown(_) => "fixed".to_owned(),
            Dim::Unknown => "?".to_owned(),
        };
        match ty {
            Type::Tensor(elem, None) => elem_text(elem).to_owned(),
            Type::Tensor(elem, Some(shape)) => {
                format!("{}[{}]", elem_text(elem), shape.iter().map(dim_text).collect::<Vec<_>>().join(","))
            }
            Type::Sparse(inner) => format!("sparse<{}>", self.type_text(*inner)),
            Type::Sequence(inner) => format!("sequence<{}>", self.type_text(*inner)),
            Type::Optional(inner) => format!("optional<{}>", self.type_text(*inner)),
            Type::Map(key, inner) => format!("map<{},{}>", elem_text(key), self.type_text(*inner)),
        }
    }
}
