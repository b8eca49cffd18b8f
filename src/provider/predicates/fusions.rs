//! Operators that QNN takes only as part of a pattern, which it replaces as a whole.

use crate::catalog::Op;
use crate::ir::{Model, NodeId};
use crate::provider::site::Site;

/// The only reader of a node's first output, if it is an `op`.
fn next(model: &Model, node: NodeId, op: Op) -> Option<NodeId> {
    Some(model.sole_use(model[node].output(0)?)?.node).filter(|&reader| model[reader].op == op)
}

/// The Erf in `x * (1 + Erf(x / sqrt 2)) / 2`, wherever the halving is done.
pub(super) fn in_gelu(site: &Site) -> Option<bool> {
    let model = site.model;
    let pattern = || {
        let scaling = model.source(site.id, 0).filter(|&node| matches!(model[node].op, Op::Div | Op::Mul))?;
        let product = next(model, next(model, site.id, Op::Add)?, Op::Mul)?;
        let x = model.operands(scaling).find(|&value| !model[value].constant)?;
        let multiplies_x = |node: NodeId| model[node].op == Op::Mul && model.operands(node).any(|value| value == x);
        let sources = (0..2).filter_map(|input| model.source(product, input));
        sources.chain([product]).chain(next(model, product, Op::Mul)).any(multiplies_x).then_some(())
    };
    Some(pattern().is_some())
}

/// DynamicQuantizeLinear, then MatMulInteger or ConvInteger with constant weights, then Cast and Mul.
pub(super) fn in_dynamic_quantisation(site: &Site) -> Option<bool> {
    let model = site.model;
    if site.node.op != Op::DynamicQuantizeLinear {
        return Some(is_integer_product(model, site.id));
    }
    let fusable = |node: NodeId| model[node].op == Op::DequantizeLinear || is_integer_product(model, node);
    let quantised = site.node.output(0)?;
    Some(!model[quantised].is_graph_output() && model.uses(quantised).all(|reader| fusable(reader.node)))
}

fn is_integer_product(model: &Model, node: NodeId) -> bool {
    let weight_rank = match model[node].op {
        Op::MatMulInteger => 2,
        Op::ConvInteger => 4,
        _ => return false,
    };
    let weights = model.input(node, 1).map(|weights| &model[weights]);
    weights.is_some_and(|weights| weights.constant && weights.ty.rank() == Some(weight_rank))
        && model.source(node, 0).is_some_and(|source| model[source].op == Op::DynamicQuantizeLinear)
        && next(model, node, Op::Cast).and_then(|cast| next(model, cast, Op::Mul)).is_some()
}
