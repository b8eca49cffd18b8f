//! The runtime's TransposeOptimizer, which moves Transpose nodes down the graph in the hope that they meet and cancel.
//!
//! `Transpose → Relu` equals `Relu → Transpose`. To *push* a Transpose through a node, each of the node's data inputs
//! gets the inverse permutation (which cancels the Transpose, and re-lays a constant for free), its axes are renumbered,
//! and its outputs get the permutation back. One sweep tries this on every node, wherever [`cost`] expects a gain.
//! [`handlers`] lists the operators that allow it.

mod axes;
mod cost;
mod handlers;
mod inputs;
mod merge;
mod pass;
mod perm;
mod rewire;
#[cfg(test)]
mod tests;
mod units;

use smallvec::SmallVec;

use self::handlers::{Effect, Handler};
use self::pass::{Meeting, Pass};
use self::perm::Perm;
use super::order::runtime_order;
use super::pattern::MAX_READERS;
use super::{Trace, names, qdq};
use crate::catalog::Op;
use crate::ir::{GraphId, Model, NodeId, Use, ValueId};

/// The runtime leaves older models alone.
const OLDEST_OPSET: u32 = 7;

pub(super) fn push(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    let has =
        |ops: &[Op]| model.may_have(ops) && model[graph].nodes().iter().any(|&node| ops.contains(&model[node].op));
    let (has_transposes, is_quantised) = (has(&[Op::Transpose]), has(&qdq::DEQUANTIZE));
    let opset = model.opset();
    if opset < OLDEST_OPSET {
        return;
    }
    let mut pass = Pass { model, graph, opset, stand_ins: Vec::new() };
    if has_transposes {
        pass.sweep(trace);
    }
    if is_quantised {
        pass.repair_units(trace);
    }
}

impl Pass<'_, '_> {
    fn sweep(&mut self, trace: &mut Trace) {
        let order = runtime_order(self.model, self.graph);
        let prospects = self.prospects(&order);
        for node in order {
            let is_transposed =
                |value: ValueId| self.model[value].producer.is_some_and(|it| self.model[it].op == Op::Transpose);
            let handler = self.model.operands(node).any(is_transposed).then(|| Handler::of(self.model[node].op));
            let Some(handler) = handler.flatten() else { continue };
            if self.try_node(node, handler, &prospects) {
                trace.fire(names::TRANSPOSE);
            }
        }
        for (node, data) in std::mem::take(&mut self.stand_ins) {
            if let Some(output) = self.model[node].output(0).filter(|_| self.model[node].alive) {
                self.model.remove_node(node);
                self.model.make_constant(output, data);
            }
        }
    }

    /// Pushes the first Transpose among the node's inputs that is worth it and can pass.
    fn try_node(&mut self, node: NodeId, handler: Handler, prospects: &cost::Prospects) -> bool {
        let inputs = handler.inputs.of(self.model, node);
        let mut refused: SmallVec<[Perm; 1]> = SmallVec::new();
        for &input in &inputs {
            let Some(transpose) = self.model.source(node, input) else { continue };
            let Some(perm) = Perm::of(&self.model[transpose]).filter(|perm| !refused.contains(perm)) else { continue };
            let meeting = Meeting { transpose, perm, node };
            if self.gains(&meeting, handler, &inputs, prospects)
                && self.model.is_loaded_by(handler.releases)
                && self.apply(&meeting, handler, &inputs).is_some()
            {
                return true;
            }
            refused.push(meeting.perm);
            if refused.len() == MAX_READERS {
                break;
            }
        }
        false
    }

    fn apply(&mut self, meeting: &Meeting, handler: Handler, inputs: &[usize]) -> Option<()> {
        match handler.effect {
            Effect::Absorbs(absorb) => absorb(self, meeting),
            Effect::Passes(adapt) => {
                let after = adapt(self, meeting)?;
                self.move_past(meeting, inputs, &after);
                Some(())
            }
        }
    }

    /// Undoes the Transpose on the given inputs of the node, and puts `after` on its outputs.
    fn move_past(&mut self, meeting: &Meeting, inputs: &[usize], after: &Perm) {
        let inverse = meeting.perm.inverse();
        for &input in inputs {
            self.transpose_input(Use { node: meeting.node, input }, &inverse);
        }
        self.transpose_outputs(meeting.node, after);
    }
}
