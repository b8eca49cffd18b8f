//! Holds the types of each node's inputs against the constraints in each release's definition of its operator.

use super::findings::Findings;
use super::operators::Operators;
use crate::catalog::{Param, Schema};
use crate::infer::describe_as_written;
use crate::ir::{Model, NodeId, Type, ValueId};

pub(super) fn check(model: &Model, samples: &[NodeId], operators: &Operators, findings: &mut Findings) {
    for &node in samples {
        for in_force in operators.of(&model[node]) {
            if let Some((id, fault)) = fault(model, node, in_force.schema) {
                findings.refuse(in_force.releases, id, &|| format!("{} {fault}", describe_as_written(model, node)));
            }
        }
    }
}

fn fault(model: &Model, node: NodeId, schema: &Schema) -> Option<(&'static str, String)> {
    let shown = |value: ValueId| match model[value].ty {
        Type::Tensor(elem, _) => model.type_text(Type::Tensor(elem, None)),
        container => model.type_text(container),
    };
    let mut bound: Vec<Option<ValueId>> = vec![None; schema.vars.len()];
    for (index, input) in model.inputs(node).iter().enumerate() {
        let (Some(input), Some(param)) = (*input, schema.input(index)) else { continue };
        let var = &schema.vars[param.var()];
        let is_allowed = match model[input].ty {
            Type::Tensor(None, _) => continue,
            Type::Tensor(Some(elem), _) => var.tensors.contains(elem),
            _ => var.containers,
        };
        if !is_allowed {
            return Some(("input_type", format!("does not take {} as input {index}", shown(input))));
        } else if matches!(param, Param::Mixed(_)) {
            continue;
        }
        let first = *bound[param.var()].get_or_insert(input);
        if differ(model[first].ty, model[input].ty) {
            let (first, other) = (shown(first), shown(input));
            return Some(("mixed_types", format!("needs inputs of one type, but has {first} and {other}")));
        }
    }
    None
}

/// Whether two types are known to differ in more than their shapes.
pub(super) fn differ(first: Type, second: Type) -> bool {
    match (first, second) {
        (Type::Tensor(None, _), _) | (_, Type::Tensor(None, _)) => false,
        (Type::Tensor(one, _), Type::Tensor(other, _)) => one != other,
        (Type::Sequence(one), Type::Sequence(other))
        | (Type::Optional(one), Type::Optional(other))
        | (Type::Sparse(one), Type::Sparse(other))
        | (Type::Map(_, one), Type::Map(_, other)) => differ(*one, *other),
        _ => true,
    }
}
