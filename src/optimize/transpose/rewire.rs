//! Gives a node's input or output another layout, in the cheapest way that the runtime knows.

use smallvec::SmallVec;

use super::pass::Pass;
use super::perm::{Axes, Perm, ints_attr};
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, Name, NodeId, Tensor, Type, Use, ValueId};
use crate::optimize::history;
use crate::optimize::qdq::{Granularity, Scheme, dequantize_before};

/// From this opset, Squeeze and Unsqueeze take their axes as an input.
pub(super) const AXES_INPUT_SINCE: u32 = 13;

#[derive(Clone, Copy)]
pub(super) enum Change<'p> {
    Transpose(&'p Perm),
    /// Puts this many axes of size 1 in front, as broadcasting does.
    Widen(usize),
}

impl Change<'_> {
    /// Where an axis ends up.
    pub(super) fn axis(self, axis: usize) -> Option<usize> {
        match self {
            Self::Transpose(perm) => perm.iter().position(|&from| from == axis),
            Self::Widen(count) => Some(axis + count),
        }
    }
}

impl<'a> Pass<'_, 'a> {
    pub(super) fn transpose_input(&mut self, at: Use, perm: &Perm) -> Option<()> {
        let change = Change::Transpose(perm);
        if self.change_constant(at, change).or_else(|| self.cancel(at, change)).is_some() {
            return Some(());
        }
        let value = self.model.input(at.node, at.input)?;
        let source = self.model.source(at.node, at.input);
        if let Some((earlier, both)) = source.and_then(|node| Some((node, Perm::of(&self.model[node])?.then(perm)?))) {
            let ty = self.changed_type(value, change);
            let merged = self.add_change(self.model.input(earlier, 0)?, Change::Transpose(&both), ty);
            self.model.set_input(at.node, at.input, merged);
            self.remove_if_unused(earlier);
            return Some(());
        }
        let does_it = |&reader: &NodeId| Perm::of(&self.model[reader]).as_ref() == Some(perm);
        match self.readers(value).nodes.into_iter().find(does_it) {
            Some(twin) => self.model.set_input(at.node, at.input, self.model[twin].output(0)?),
            None => self.insert_change(at, value, change),
        }
        Some(())
    }

    pub(super) fn widen_input(&mut self, at: Use, count: usize) -> Option<()> {
        let change = Change::Widen(count);
        if self.change_constant(at, change).or_else(|| self.cancel(at, change)).is_some() {
            return Some(());
        }
        let earlier = self.model.source(at.node, at.input).and_then(|source| Perm::of(&self.model[source]));
        self.insert_change(at, self.model.input(at.node, at.input)?, change);
        // The sweep never visits the new Unsqueeze, so a Transpose above it is pushed through now.
        if let Some(perm) = earlier {
            let node = self.model.source(at.node, at.input)?;
            self.transpose_input(Use { node, input: 0 }, &perm.inverse());
            self.transpose_outputs(node, &perm.with(&(0..count).collect::<Axes>()));
        }
        Some(())
    }

    /// Makes the node compute each output with `perm` undone, and a new Transpose restore it.
    pub(super) fn transpose_outputs(&mut self, node: NodeId, perm: &Perm) {
        if perm.is_identity() {
            return;
        }
        let (arena, outputs, inverse) = (self.model.arena, self.model[node].outputs, perm.inverse());
        let mut add =
            |old: ValueId| self.model.add_value(self.graph, Name::default(), inverse.apply(arena, self.model[old].ty));
        let fresh: SmallVec<[_; 2]> = outputs.iter().map(|output| output.map(&mut add)).collect();
        self.model.set_outputs(node, &fresh);
        for (&old, &new) in outputs.iter().flatten().zip(fresh.iter().flatten()) {
            self.model.add_node(Op::Transpose, &[Some(new)], &[perm.attr(arena)], old);
        }
    }

    /// The DQ that computes an input from a constant, if both can be re-laid without anyone else noticing.
    pub(super) fn dequantized_constant(&self, at: Use) -> Option<NodeId> {
        let dequantize = self.movable_dequantize(at)?;
        let stored = self.model.input(dequantize, 0)?;
        let scale = self.model[self.model.input(dequantize, 1)?];
        let has_one_scale = scale.constant && scale.ty.element_count() == Some(1);
        let is_movable = self.model[stored].constant
            && self.readers(stored).complete
            && (has_one_scale || self.model.is_loaded_by(history::TRANSPOSE_INTO_PER_AXIS_WEIGHTS));
        is_movable.then_some(dequantize)
    }

    /// The DQ that serves only this input, if its scales can follow a change of layout.
    fn movable_dequantize(&self, at: Use) -> Option<NodeId> {
        let dequantize = dequantize_before(self.model, at.node, at.input)?;
        self.model.sole_use(self.model.input(at.node, at.input)?)?;
        Scheme::of(self.model, dequantize)?.granularity(self.model).map(|_| dequantize)
    }

    /// Re-lays a constant. Its other readers get a node that undoes the change, which a later push may cancel.
    fn change_constant(&mut self, at: Use, change: Change) -> Option<()> {
        let dequantize = self.dequantized_constant(at);
        let old = self.model.input(dequantize.unwrap_or(at.node), if dequantize.is_some() { 0 } else { at.input })?;
        let value = self.model[old];
        let data = value.data.filter(|_| value.constant && value.graph == self.graph && self.readers(old).complete)?;
        let changed = match change {
            Change::Transpose(_) if value.ty.element_count() == Some(1) => return Some(()),
            Change::Transpose(_) => Data::Derived,
            Change::Widen(_) => data,
        };
        let tensor = Tensor { ty: self.changed_type(old, change), data: changed };
        let new = self.model.add_constant(self.graph, Name::default(), tensor);
        self.reconnect(at, dequantize, new, change);
        if self.model[old].is_used() {
            let restored = match change {
                Change::Transpose(perm) => self.add_change(new, Change::Transpose(&perm.inverse()), value.ty),
                Change::Widen(count) => self.add_front_axes_node(Op::Squeeze, new, count, value.ty),
            };
            self.model.replace_uses(old, restored);
            self.stand_ins.extend(self.model[restored].producer.map(|node| (node, data)));
        }
        Some(())
    }

    /// Bypasses a node that did the opposite of `change`, just before the input or before its DQ.
    fn cancel(&mut self, at: Use, change: Change) -> Option<()> {
        let dequantize = self.movable_dequantize(at);
        let opposite = dequantize.map_or(self.model.source(at.node, at.input), |node| self.model.source(node, 0))?;
        let cancels = match change {
            Change::Transpose(perm) => Perm::of(&self.model[opposite])?.then(perm)?.is_identity(),
            Change::Widen(count) => {
                self.model[opposite].op == Op::Squeeze
                    && self.listed_axes(opposite, AXES_INPUT_SINCE)?.into_iter().eq(0..count as i64)
            }
        };
        let original = self.model.input(opposite, 0).filter(|_| cancels)?;
        self.reconnect(at, dequantize, original, change);
        self.remove_if_unused(opposite);
        Some(())
    }

    /// Feeds an input, or the DQ before it, from a value that already has the changed layout.
    fn reconnect(&mut self, at: Use, dequantize: Option<NodeId>, changed: ValueId, change: Change) {
        let Some(dequantize) = dequantize else { return self.model.set_input(at.node, at.input, changed) };
        let granularity = Scheme::of(self.model, dequantize).and_then(|scheme| scheme.granularity(self.model));
        if let Some(Granularity::Axis(axis)) = granularity {
            self.set_axis(dequantize, change.axis(axis).unwrap_or(axis));
        }
        self.model.set_input(dequantize, 0, changed);
        for output in self.model[dequantize].results() {
            self.model.set_type(output, self.changed_type(output, change));
        }
    }

    /// Adds a node before the input. After a DQ, it becomes a quantised unit.
    fn insert_change(&mut self, at: Use, value: ValueId, change: Change) {
        let dequantize = dequantize_before(self.model, at.node, at.input);
        let changed = self.add_change(value, change, self.changed_type(value, change));
        self.model.set_input(at.node, at.input, changed);
        if let Some(dequantize) = dequantize {
            self.close_unit(dequantize, changed, |axis| change.axis(axis));
        }
    }

    fn changed_type(&self, value: ValueId, change: Change) -> Type<'a> {
        let (arena, ty) = (self.model.arena, self.model[value].ty);
        match change {
            Change::Transpose(perm) => perm.apply(arena, ty),
            Change::Widen(count) => {
                let dim = |shape: &[Dim], axis: usize| axis.checked_sub(count).map_or(Dim::Known(1), |old| shape[old]);
                let widen = |shape: &[Dim]| &*arena.alloc_slice_fill_with(count + shape.len(), |axis| dim(shape, axis));
                Type::Tensor(ty.elem(), ty.shape().map(widen))
            }
        }
    }

    fn add_change(&mut self, value: ValueId, change: Change, ty: Type<'a>) -> ValueId {
        match change {
            Change::Transpose(perm) => {
                self.model.compute(self.graph, Op::Transpose, &[value], &[perm.attr(self.model.arena)], ty)
            }
            Change::Widen(count) => self.add_front_axes_node(Op::Unsqueeze, value, count, ty),
        }
    }

    /// A Squeeze or Unsqueeze of the first `count` axes.
    fn add_front_axes_node(&mut self, op: Op, value: ValueId, count: usize, ty: Type<'a>) -> ValueId {
        let axes: Axes = (0..count).collect();
        if self.opset < AXES_INPUT_SINCE {
            return self.model.compute(self.graph, op, &[value], &[ints_attr(self.model.arena, "axes", &axes)], ty);
        }
        let axes = self.add_axes(ElemType::Int64, &axes);
        self.model.compute(self.graph, op, &[value, axes], &[], ty)
    }

    pub(super) fn add_axes(&mut self, elem: ElemType, axes: &[usize]) -> ValueId {
        let Tensor { ty, data } = Tensor::of_ints(self.model.arena, axes.iter().map(|&axis| Dim::Known(axis as i64)));
        self.model.add_constant(self.graph, Name::default(), Tensor { ty: Type::Tensor(Some(elem), ty.shape()), data })
    }

    pub(super) fn set_axis(&mut self, node: NodeId, axis: usize) {
        self.model.set_attr(node, Attr::new("axis", AttrValue::Int(axis as i64)));
    }
}
