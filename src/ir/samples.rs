//! The few nodes that stand for all, where only operators and types matter.

use rustc_hash::FxHashSet;

use super::{Model, NodeId, Type};

impl Model<'_> {
    /// The first node for each operator and list of types.
    pub(crate) fn samples(&self) -> Vec<NodeId> {
        let mut seen = FxHashSet::with_capacity_and_hasher(2 * self.operators().len(), <_>::default());
        let (mut samples, mut latest) = (Vec::with_capacity(seen.capacity()), vec![None; self.operators().len()]);
        self.all_nodes().for_each(|node| {
            let (operator, types) = (self[node].operator.index, self.signature(node));
            let is_repeat = std::mem::replace(&mut latest[operator], types) == types;
            if types.is_none_or(|types| !is_repeat && seen.insert((operator, types))) {
                samples.push(node);
            }
        });
        samples
    }

    /// `None` for a node with a value that is no tensor, or with more values than fit.
    #[inline]
    fn signature(&self, node: NodeId) -> Option<u128> {
        const BITS_PER_TYPE: usize = 5;
        let (inputs, outputs) = (self.inputs(node), self[node].outputs);
        (inputs.len() + outputs.len() < u128::BITS as usize / BITS_PER_TYPE).then_some(())?;
        inputs.iter().chain(outputs).try_fold(inputs.len() as u128, |signature, value| {
            let Type::Tensor(elem, _) = value.map_or(Type::UNKNOWN, |value| self[value].ty) else { return None };
            Some(signature << BITS_PER_TYPE | elem.map_or(0, |elem| elem as u128))
        })
    }
}
