//! Whether Arm's float16 kernels may give a model another graph than x86-64 gives it.
//!
//! Kernels shape a graph in two ways: a node that has none runs as its function body, and it is not folded. These tests
//! spare most models, and most float16 ones, a second trip through the stages.

use super::support::has_float16;
use crate::catalog::{ElemType, Op, Registry, Release};
use crate::ir::{Model, NodeId};
use crate::optimize;

/// For a model as it is decoded. One with functions of its own has bodies put in while it is prepared.
pub(super) fn may_be_prepared_differently(model: &Model) -> bool {
    let nodes = || (0..model.node_limit()).map(|index| &model[NodeId::at(index)]);
    let makes_float16 =
        || nodes().any(|node| ["to", "dtype"].iter().any(|name| node.int(name) == Some(ElemType::Float16 as i64)));
    nodes().any(|node| node.body.is_some()) && (has_float16(model) || makes_float16())
}

/// For a prepared model.
pub(super) fn may_be_optimized_differently(model: &Model, release: Release) -> bool {
    has_float16(model)
        && (optimize::expandable(model, Registry::x86(release)).next().is_some() || may_fold_more(model, release))
}

fn may_fold_more(model: &Model, release: Release) -> bool {
    let mut foldable = vec![false; model.value_limit()];
    model.all_nodes().any(|node| {
        let may_fold = matches!(model[node].op, Op::Shape | Op::Size)
            || model.operands(node).all(|value| model[value].constant || foldable[value.index()]);
        model[node].results().for_each(|value| foldable[value.index()] = may_fold);
        may_fold && !model.has_kernel(node, Registry::x86(release)) && model.has_kernel(node, Registry::arm(release))
    })
}
