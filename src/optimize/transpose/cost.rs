//! Whether a push is worth making. The runtime weighs a Transpose by the number of its axes that are not of size 1.

use rustc_hash::FxHashSet;

use super::handlers::Handler;
use super::{Meeting, Pass, Perm};
use crate::catalog::Op;
use crate::ir::{Dim, Model, NodeId, Use, ValueId};
use crate::optimize::qdq::dequantize_before;

const WEIGHT_OF_UNKNOWN_RANK: i64 = 5;

/// The values from which a Transpose could travel on until it meets another, as the graph was before the sweep.
pub(super) struct Prospects(FxHashSet<ValueId>);

impl Prospects {
    pub(super) fn of(model: &Model, order: &[NodeId]) -> Self {
        let mut prospects = Self(FxHashSet::default());
        for &node in order.iter().rev() {
            let is_transpose = model[node].op == Op::Transpose;
            if !is_transpose && !model[node].results().any(|output| prospects.0.contains(&output)) {
                continue;
            }
            let Some(handler) = Handler::of(model[node].op).filter(|handler| is_transpose || handler.passes()) else {
                continue;
            };
            prospects.0.extend(handler.inputs.of(model, node).into_iter().filter_map(|index| model.input(node, index)));
        }
        prospects
    }
}

impl Pass<'_, '_> {
    /// A push must lighten the inputs, and by more than it adds to the outputs unless that may cancel later.
    pub(super) fn gains(&self, meeting: &Meeting, handler: Handler, inputs: &[usize], prospects: &Prospects) -> bool {
        let node = meeting.node;
        if self.model[node].op == Op::Transpose {
            return true;
        }
        let before: i64 = inputs.iter().filter_map(|&input| self.input_cost(Use { node, input }, &meeting.perm)).sum();
        let may_cancel = |output| prospects.0.contains(&output) && !self.model[output].is_graph_output();
        let is_free_after = !handler.passes() || self.model[node].results().any(may_cancel);
        let after = self.model[node].results().filter(|_| !is_free_after).map(|output| self.weight(output)).max();
        before + after.unwrap_or(0) < 0
    }

    /// What it adds to undo `perm` on one input; negative if that removes a Transpose.
    fn input_cost(&self, at: Use, perm: &Perm) -> Option<i64> {
        let value = self.model.input(at.node, at.input)?;
        if self.model[value].constant || self.dequantized_constant(at).is_some() {
            return Some(0);
        }
        Some(match self.transpose_behind(at) {
            Some((transpose, own)) if own == *perm && self.may_vanish(transpose) => -self.weight(value),
            Some(_) => 0,
            None => self.weight(value),
        })
    }

    /// The Transpose that feeds an input: directly, through a DQ, or through a Squeeze and a DQ.
    fn transpose_behind(&self, at: Use) -> Option<(NodeId, Perm)> {
        let model = &*self.model;
        let source = match dequantize_before(model, at.node, at.input) {
            None => model.source(at.node, at.input)?,
            Some(dequantize) => match model.source(dequantize, 0)? {
                squeeze if model[squeeze].op == Op::Squeeze => model.source(squeeze, 0)?,
                other => other,
            },
        };
        Some((source, Perm::of(&model[source])?))
    }

    /// Whether every reader of a Transpose is of a kind that it can be pushed into.
    fn may_vanish(&self, transpose: NodeId) -> bool {
        self.model[transpose].output(0).map(|output| self.readers(output)).is_some_and(|readers| {
            readers.complete && readers.nodes.iter().all(|&reader| Handler::of(self.model[reader].op).is_some())
        })
    }

    fn weight(&self, value: ValueId) -> i64 {
        let spread = |shape: &[Dim]| shape.iter().filter(|&&dim| dim != Dim::Known(1)).count() as i64;
        self.model.shape(value).map_or(WEIGHT_OF_UNKNOWN_RANK, spread)
    }
}
