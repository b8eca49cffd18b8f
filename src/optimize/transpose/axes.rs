//! How each family of operators is adapted to an input that is no longer transposed.
//!
//! What was axis `a` of the node's input becomes axis `perm[a]`. Each function is an
//! [`Effect::Passes`](super::handlers::Effect::Passes).

use smallvec::SmallVec;

use super::inputs::Inputs;
use super::pass::{Meeting, Pass};
use super::perm::{Axes, Perm, ints_attr, normalise};
use super::rewire::AXES_INPUT_SINCE;
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, ElemType, Ints, Name, NodeId, Tensor, Use, ValueId};

/// Before this opset, Softmax and its kin flatten their input into a matrix at `axis`.
const SOFTMAX_ON_ONE_AXIS_SINCE: u32 = 13;
/// From this opset, every reduction takes its axes as an input. ReduceSum did so along with Squeeze.
const REDUCE_AXES_INPUT_SINCE: u32 = 18;
const PADS_INPUT_SINCE: u32 = 11;
const SLICE_INPUTS_SINCE: u32 = 10;
/// Of both Pad and Slice.
const AXES_INPUT: usize = 3;

pub(super) fn elementwise(_: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    Some(meeting.perm.clone())
}

/// Elementwise, unless a bias ties it to the last axis.
pub(super) fn unbiased(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    pass.model.input(meeting.node, 1).is_none().then(|| meeting.perm.clone())
}

/// Operands of lower rank are first given the axes that broadcasting implies.
pub(super) fn broadcast(pass: &mut Pass, &Meeting { node, ref perm, .. }: &Meeting, inputs: Inputs) -> Option<Perm> {
    let lacking = |input| Some((input, perm.len().checked_sub(pass.model[pass.model.input(node, input)?].ty.rank()?)?));
    let lacks: SmallVec<[_; 4]> = inputs.of(pass.model, node).into_iter().map(lacking).collect::<Option<_>>()?;
    for (input, count) in lacks.into_iter().filter(|&(_, count)| count > 0) {
        pass.widen_input(Use { node, input }, count);
    }
    Some(perm.clone())
}

pub(super) fn along_axis(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    pass.move_axis(meeting, 0).map(|_| meeting.perm.clone())
}

pub(super) fn softmax(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    let perm = &meeting.perm;
    if pass.opset >= SOFTMAX_ON_ONE_AXIS_SINCE {
        return pass.move_axis(meeting, -1).map(|_| perm.clone());
    }
    let rows = normalise(&[pass.model[meeting.node].int("axis").unwrap_or(1)], perm.len())?[0];
    perm[..rows].iter().all(|&axis| axis < rows).then(|| perm.clone())
}

pub(super) fn quantize(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    let node = pass.model[meeting.node];
    let has_axis = matches!(node.op, Op::MsQuantizeLinear | Op::MsDequantizeLinear) || node.since() >= 13;
    if has_axis && pass.model[pass.model.input(meeting.node, 1)?].ty.rank() != Some(0) {
        pass.move_axis(meeting, 1)?;
    }
    Some(meeting.perm.clone())
}

pub(super) fn arg_extreme(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    let axis = pass.move_axis(meeting, 0)?;
    Some(pass.reduced(meeting, &[axis]))
}

/// Only with one constant index, which drops the axis.
pub(super) fn gather(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    let index = pass.model[pass.model.input(meeting.node, 1)?];
    if !index.constant || index.ty.rank() != Some(0) {
        return None;
    }
    Some(meeting.perm.without(&[pass.move_axis(meeting, 0)?]))
}

pub(super) fn reduce(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    let node = pass.model[meeting.node];
    let input_since = if node.op == Op::ReduceSum { AXES_INPUT_SINCE } else { REDUCE_AXES_INPUT_SINCE };
    let is_listed = if pass.opset < input_since {
        node.attr("axes").is_some()
    } else {
        pass.model.input(meeting.node, 1).is_some()
    };
    if is_listed && !pass.listed_axes(meeting.node, input_since)?.is_empty() {
        let axes = pass.move_listed_axes(meeting, input_since)?;
        return Some(pass.reduced(meeting, &axes));
    }
    Some(pass.reduced(meeting, if node.flag("noop_with_empty_axes") { &[] } else { &meeting.perm }))
}

pub(super) fn squeeze(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    Some(meeting.perm.without(&pass.move_listed_axes(meeting, AXES_INPUT_SINCE)?))
}

pub(super) fn unsqueeze(pass: &mut Pass, meeting: &Meeting) -> Option<Perm> {
    let added = pass.listed_axes(meeting.node, AXES_INPUT_SINCE)?;
    Some(meeting.perm.with(&normalise(&added, meeting.perm.len() + added.len())?))
}

pub(super) fn slice(pass: &mut Pass, &Meeting { node, ref perm, .. }: &Meeting) -> Option<Perm> {
    let leading = |count: usize| (count <= perm.len()).then(|| (0..count as i64).collect::<Ints>());
    if pass.opset < SLICE_INPUTS_SINCE {
        let listed = pass.model[node].ints("axes").map(Ints::from);
        let axes = renumber(&listed.or_else(|| leading(pass.model[node].ints("starts")?.len()))?, perm)?;
        pass.model.set_attr(node, ints_attr(pass.model.arena, "axes", &axes));
        return Some(perm.clone());
    }
    let starts = pass.model[pass.model.input(node, 1)?].ty;
    let listed = match pass.model.input(node, AXES_INPUT) {
        Some(axes) => pass.constant_ints(axes)?,
        None => leading(starts.element_count()?)?,
    };
    pass.set_axes_input(Use { node, input: AXES_INPUT }, starts.elem(), &renumber(&listed, perm)?);
    Some(perm.clone())
}

pub(super) fn pad(pass: &mut Pass, &Meeting { node, ref perm, .. }: &Meeting) -> Option<Perm> {
    let order = perm.inverse().twice();
    if pass.opset < PADS_INPUT_SINCE {
        let pads = pass.model.arena.alloc_slice_fill_iter(order.pick(pass.model[node].ints("pads")?)?);
        pass.model.set_attr(node, Attr::new("pads", AttrValue::Ints(pads)));
    } else if let Some(axes) = pass.model.input(node, AXES_INPUT) {
        // The runtime pushes here too, but overlooks this input and breaks the model. This is the graph that it meant.
        let renumbered = renumber(&pass.constant_ints(axes)?, perm)?;
        pass.set_axes_input(Use { node, input: AXES_INPUT }, pass.model.elem(axes), &renumbered);
    } else {
        pass.reorder_list(Use { node, input: 1 }, &order)?;
    }
    Some(perm.clone())
}

pub(super) fn tile(pass: &mut Pass, &Meeting { node, ref perm, .. }: &Meeting) -> Option<Perm> {
    pass.reorder_list(Use { node, input: 1 }, &perm.inverse()).map(|()| perm.clone())
}

/// These work with the channels first or last, so a Transpose between the two only flips the attribute.
pub(super) fn quantised_pool(pass: &mut Pass, &Meeting { node, ref perm, .. }: &Meeting) -> Option<Perm> {
    let last = perm.len().checked_sub(1).filter(|&last| last > 0)?;
    let to_first: Perm = [0, last].into_iter().chain(1..last).collect();
    let is_last = pass.model[node].flag("channels_last");
    if *perm != if is_last { to_first.inverse() } else { to_first } {
        return None;
    }
    pass.model.set_attr(node, Attr::new("channels_last", AttrValue::Int((!is_last).into())));
    Some(perm.clone())
}

fn renumber(axes: &[i64], perm: &Perm) -> Option<Axes> {
    Some(normalise(axes, perm.len())?.into_iter().map(|axis| perm[axis]).collect())
}

impl Pass<'_, '_> {
    /// The `axes` attribute or, from the given opset, the second input.
    pub(super) fn listed_axes(&self, node: NodeId, input_since: u32) -> Option<Ints> {
        if self.opset < input_since {
            return self.model[node].ints("axes").map(Ints::from);
        }
        self.constant_ints(self.model.input(node, 1)?)
    }

    fn constant_ints(&self, value: ValueId) -> Option<Ints> {
        self.model[value].constant.then(|| self.model.ints(value))?
    }

    /// Renumbers the `axis` attribute, and returns it.
    fn move_axis(&mut self, meeting: &Meeting, default: i64) -> Option<usize> {
        let axis = renumber(&[self.model[meeting.node].int("axis").unwrap_or(default)], &meeting.perm)?[0];
        self.set_axis(meeting.node, axis);
        Some(axis)
    }

    /// Renumbers and sorts [`Self::listed_axes`], and returns them.
    fn move_listed_axes(&mut self, &Meeting { node, ref perm, .. }: &Meeting, input_since: u32) -> Option<Axes> {
        let mut axes = renumber(&self.listed_axes(node, input_since)?, perm)?;
        axes.sort_unstable();
        if self.opset < input_since {
            self.model.set_attr(node, ints_attr(self.model.arena, "axes", &axes));
        } else {
            self.set_axes_input(Use { node, input: 1 }, None, &axes);
        }
        Some(axes)
    }

    fn set_axes_input(&mut self, at: Use, elem: Option<ElemType>, axes: &[usize]) {
        let axes = self.add_axes(elem.unwrap_or(ElemType::Int64), axes);
        self.model.set_input(at.node, at.input, axes);
    }

    /// The permutation for the result of a reduction over `axes`.
    fn reduced(&self, meeting: &Meeting, axes: &[usize]) -> Perm {
        meeting.perm.without(if self.model[meeting.node].int("keepdims") == Some(0) { axes } else { &[] })
    }

    /// Reorders an input that has an entry for each axis: a constant at once, any other with a Gather.
    fn reorder_list(&mut self, at: Use, order: &Perm) -> Option<()> {
        let list = self.model.input(at.node, at.input)?;
        let ty = self.model[list].ty;
        let reordered = if self.model[list].constant {
            let entries = self.model.int_elements(list).and_then(|entries| order.pick(entries));
            let data =
                entries.map_or(Data::Derived, |entries| Data::Ints(self.model.arena.alloc_slice_fill_iter(entries)));
            self.model.add_constant(self.graph, Name::default(), Tensor { ty, data })
        } else {
            let indices = self.add_axes(ElemType::Int64, order);
            self.model.compute(self.graph, Op::Gather, &[list, indices], &[], ty)
        };
        self.model.set_input(at.node, at.input, reordered);
        Some(())
    }
}
