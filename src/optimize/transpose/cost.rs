//! Whether a push is worth making. The runtime weighs a Transpose by the number of its axes that are not of size 1.

use rustc_hash::FxHashMap;

use super::handlers::Handler;
use super::pass::{Meeting, Pass};
use super::perm::Perm;
use crate::catalog::{Op, Releases};
use crate::ir::{Dim, Node, NodeId, Use, ValueId};
use crate::optimize::history;
use crate::optimize::qdq::dequantize_before;

const WEIGHT_OF_UNKNOWN_RANK: i64 = 5;

/// What lies ahead of each value, as the graph was before the sweep.
#[derive(Default)]
pub(super) struct Prospects {
    /// The values from which a Transpose could travel on until it meets another. Each has a bit for every one of
    /// `undone` that would arrive unchanged and cancel.
    ahead: FxHashMap<ValueId, u64>,
    /// The inverses of the graph's permutations, as many as there are bits.
    undone: Vec<Perm>,
}

impl Prospects {
    fn bit(&self, perm: &Perm) -> u64 {
        self.undone.iter().position(|undone| undone == perm).map_or(0, |index| 1 << index)
    }

    fn bit_undone_by(&mut self, transpose: &Node) -> u64 {
        let Some(inverse) = Perm::of(transpose).map(|perm| perm.inverse()) else { return 0 };
        if self.bit(&inverse) == 0 && self.undone.len() < u64::BITS as usize {
            self.undone.push(inverse.clone());
        }
        self.bit(&inverse)
    }
}

fn keeps_axes(node: &Node) -> bool {
    !matches!(node.op, Op::Squeeze | Op::Unsqueeze | Op::Gather) && node.int("keepdims") != Some(0)
}

impl Pass<'_, '_> {
    pub(super) fn prospects(&self, order: &[NodeId]) -> Prospects {
        let (model, mut prospects) = (&*self.model, Prospects::default());
        for &id in order.iter().rev() {
            let node = &model[id];
            let Some(handler) = Handler::of(node.op) else { continue };
            let carried = |output| {
                let bits = *prospects.ahead.get(&output)?;
                Some(if bits != 0 && keeps_axes(node) && self.readers(output).complete { bits } else { 0 })
            };
            let bits = match node.op {
                Op::Transpose => Some(prospects.bit_undone_by(node)),
                _ => node.results().filter_map(carried).reduce(|a, b| a | b).filter(|_| handler.passes()),
            };
            let Some(bits) = bits.filter(|_| model.is_loaded_by(handler.releases)) else { continue };
            for value in handler.inputs.of(model, id).into_iter().filter_map(|index| model.input(id, index)) {
                *prospects.ahead.entry(value).or_default() |= bits;
            }
        }
        prospects
    }

    /// Whether a Transpose on `value` is expected to go: by cancelling or, if it has one reader, at least by merging.
    fn may_end(&self, value: ValueId, perm: &Perm, prospects: &Prospects) -> bool {
        prospects.ahead.get(&value).is_some_and(|bits| {
            let readers = self.readers(value);
            readers.complete && (readers.nodes.len() <= 1 || bits & prospects.bit(perm) != 0)
        })
    }

    /// A push must lighten the inputs, and by more than it adds to the outputs unless that may cancel later.
    pub(super) fn gains(&self, meeting: &Meeting, handler: Handler, inputs: &[usize], prospects: &Prospects) -> bool {
        let node = meeting.node;
        if self.model[node].op == Op::Transpose {
            return true;
        }
        let before: i64 = inputs.iter().filter_map(|&input| self.input_cost(Use { node, input }, &meeting.perm)).sum();
        let outputs = || self.model[node].results();
        before < 0
            && (!handler.passes()
                || outputs().all(|output| before + self.weight(output) < 0)
                || outputs().any(|output| self.may_end(output, &meeting.perm, prospects))
                || (outputs().any(|output| prospects.ahead.contains_key(&output))
                    && self.model.is_loaded_by(history::TRANSPOSE_INTO_FORKS & handler.releases)))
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
            let handling = |&node: &NodeId| Handler::of(self.model[node].op).map_or(Releases::NONE, |own| own.releases);
            readers.complete
                && self
                    .model
                    .is_loaded_by(readers.nodes.iter().map(handling).fold(Releases::ALL, |all, each| all & each))
        })
    }

    fn weight(&self, value: ValueId) -> i64 {
        let spread = |shape: &[Dim]| shape.iter().filter(|&&dim| dim != Dim::Known(1)).count() as i64;
        self.model.shape(value).map_or(WEIGHT_OF_UNKNOWN_RANK, spread)
    }
}
