//! The order in which ONNX Runtime visits a graph's nodes, for the rewrites whose result depends on it.

use crate::ir::{GraphId, Model, NodeId, ValueId};

/// A topological order: depth first from the nodes that feed no other, always towards the newest node first.
pub(super) fn runtime_order(model: &Model, graph: GraphId) -> Vec<NodeId> {
    let nodes = model[graph].nodes();
    let feeds_none = |&node: &NodeId| model[node].alive && model[node].results().all(|v| model[v].use_count() == 0);
    let mut pending: Vec<_> = nodes.iter().copied().filter(feeds_none).map(Step::Enter).collect();
    pending.sort_unstable();

    let first = nodes.iter().min().map_or(0, |node| node.index());
    let mut entered = vec![false; nodes.iter().max().map_or(0, |node| node.index() + 1 - first)];
    let mut order = Vec::with_capacity(nodes.len());
    while let Some(step) = pending.pop() {
        match step {
            Step::Leave(node) => order.push(node),
            Step::Enter(node) if std::mem::replace(&mut entered[node.index() - first], true) => {}
            Step::Enter(node) => {
                pending.push(Step::Leave(node));
                let (start, captures) =
                    (pending.len(), if model[node].nests { model.captures(node) } else { Vec::new() });
                let mut wait_for = |value: ValueId| {
                    let source = model[value].producer.filter(|&other| model[other].graph == graph);
                    pending.extend(source.filter(|other| !entered[other.index() - first]).map(Step::Enter));
                };
                model.operands(node).for_each(&mut wait_for);
                captures.into_iter().for_each(wait_for);
                pending[start..].sort_unstable();
            }
        }
    }
    order
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Enter(NodeId),
    Leave(NodeId),
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn the_newest_branch_comes_first() {
        let model = testing::model("input x: float[2]; a = Neg(x); b = Abs(x); c = Add(a, b); d = Exp(a); output c");
        let order: Vec<_> = runtime_order(&model, GraphId::MAIN).iter().map(|&node| model[node].op.name()).collect();
        assert_eq!(order, ["Neg", "Exp", "Abs", "Add"]);
    }
}
