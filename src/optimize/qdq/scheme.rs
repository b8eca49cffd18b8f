//! How a Q or DQ node maps numbers to integers, and new nodes that map them in the same way.

use smallvec::SmallVec;

use super::{is_quantize, is_single};
use crate::catalog::Op;
use crate::infer::position;
use crate::ir::{Attr, AttrValue, ElemType, Model, Name, NodeId, Type, Use, ValueId};
use crate::optimize::history;

/// The first QuantizeLinear that can name its output type without a zero point.
const OUTPUT_DTYPE_SINCE: u32 = 21;

/// What one scale applies to. Quantisation by blocks has no variant: no BASIC pass moves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::optimize) enum Granularity {
    Tensor,
    Axis(usize),
}

#[derive(Clone, Copy)]
pub(in crate::optimize) struct Scheme {
    /// The Q or DQ node that it was read from.
    node: NodeId,
    pub scale: ValueId,
    pub zero_point: Option<ValueId>,
    /// The type of the quantised numbers.
    pub stored: Option<ElemType>,
    /// For new nodes, in place of the axis of `node`.
    axis: Option<usize>,
}

impl Scheme {
    pub(in crate::optimize) fn of(model: &Model, node: NodeId) -> Option<Self> {
        let quantised = if is_quantize(model[node].op) { model[node].output(0) } else { model.input(node, 0) };
        let (scale, zero_point) = (model.input(node, 1)?, model.input(node, 2));
        Some(Self { node, scale, zero_point, stored: model.elem(quantised?), axis: None })
    }

    /// As [`Self::of`], if the scale and any zero point are each one constant number.
    pub(super) fn constant(model: &Model, node: NodeId) -> Option<Self> {
        let is_fixed = |value: ValueId| model[value].constant && is_single(model, value);
        Self::of(model, node).filter(|scheme| is_fixed(scheme.scale) && scheme.zero_point.is_none_or(is_fixed))
    }

    pub(in crate::optimize) fn granularity(&self, model: &Model) -> Option<Granularity> {
        if is_single(model, self.scale) {
            return Some(Granularity::Tensor);
        }
        model.shape(self.scale).filter(|_| !model[self.node].flag("block_size"))?;
        let rank = model[model.input(self.node, 0)?].ty.rank()?;
        position(model[self.node].int("axis").unwrap_or(1), rank).map(Granularity::Axis)
    }

    /// The scheme for the same numbers with their axes moved. `None` if it cannot be carried along.
    pub(in crate::optimize) fn moved(self, model: &Model, to: impl FnOnce(usize) -> Option<usize>) -> Option<Self> {
        match self.granularity(model)? {
            Granularity::Tensor => Some(self),
            Granularity::Axis(axis) => Some(Self { axis: Some(to(axis)?), ..self }),
        }
    }

    /// Whether both give the same integers the same meaning. An omitted zero point is 0.
    pub(in crate::optimize) fn agrees_with(&self, other: &Self, model: &Model) -> bool {
        let numbers = |value: ValueId| model[value].constant.then(|| model.floats(value)).flatten();
        let equal =
            |a, b| a == b || (model.elem(a) == model.elem(b) && numbers(a).is_some_and(|a| Some(a) == numbers(b)));
        let zero_points_agree = match (self.zero_point, other.zero_point) {
            (Some(a), Some(b)) => equal(a, b),
            (Some(only), None) | (None, Some(only)) => numbers(only).is_some_and(|all| all.iter().all(|&n| n == 0.0)),
            (None, None) => true,
        };
        self.stored.is_some() && self.stored == other.stored && equal(self.scale, other.scale) && zero_points_agree
    }

    /// Whether a new Q node would give the type that this scheme stores.
    pub(in crate::optimize) fn can_quantize(&self, model: &Model) -> bool {
        let is_typed = self.zero_point.is_some() || self.stored == Some(ElemType::Uint8) || self.names_type(model);
        is_typed && self.stored != Some(ElemType::Int32)
    }

    /// Puts a Q and a DQ between a computed value and all who read it.
    pub(in crate::optimize) fn insert_after(&self, model: &mut Model, value: ValueId) -> Option<NodeId> {
        let producer = model[value].producer.filter(|&producer| !model[producer].is_wide())?;
        let index = model[producer].outputs.iter().position(|&output| output == Some(value))?;
        let exact = model.add_value(model[value].graph, Name::default(), model[value].ty);
        model.set_output(producer, index, exact);
        Some(self.add_pair(model, exact, value))
    }

    /// Puts a Q and a DQ before one input of one node.
    pub(super) fn insert_before(&self, model: &mut Model, at: Use, value: ValueId) {
        let rounded = model.add_value(model[at.node].graph, Name::default(), model[value].ty);
        self.add_pair(model, value, rounded);
        model.set_input(at.node, at.input, rounded);
    }

    /// Returns the DQ.
    fn add_pair(&self, model: &mut Model, exact: ValueId, rounded: ValueId) -> NodeId {
        let (quantize, dequantize) = match model[self.node].op {
            Op::QuantizeLinear | Op::DequantizeLinear => (Op::QuantizeLinear, Op::DequantizeLinear),
            _ => (Op::MsQuantizeLinear, Op::MsDequantizeLinear),
        };
        let stored =
            if self.can_quantize(model) || self.zero_point.is_some() { self.stored } else { Some(ElemType::Uint8) };
        let quantised =
            model.add_value(model[rounded].graph, Name::default(), Type::Tensor(stored, model.shape(exact)));

        let mut attrs = self.attrs(model, quantize);
        if let (Some(stored), None, Op::DequantizeLinear) = (stored, self.zero_point, model[self.node].op)
            && stored != ElemType::Uint8
            && self.names_type(model)
        {
            attrs.push(Attr::new("output_dtype", AttrValue::Int(stored as i64)));
        }
        model.add_node(quantize, &self.inputs(exact), &attrs, quantised);
        model.add_node(dequantize, &self.inputs(quantised), &self.attrs(model, dequantize), rounded)
    }

    fn names_type(&self, model: &Model) -> bool {
        let node = &model[self.node];
        node.since() >= OUTPUT_DTYPE_SINCE
            && (is_quantize(node.op) || model.is_loaded_by(history::NEW_QUANTIZE_NAMES_TYPE))
    }

    fn inputs(&self, data: ValueId) -> SmallVec<[Option<ValueId>; 3]> {
        [data, self.scale].into_iter().chain(self.zero_point).map(Some).collect()
    }

    /// For a new node of `op`. Q and DQ have only the axis in common.
    fn attrs<'a>(&self, model: &Model<'a>, op: Op) -> SmallVec<[Attr<'a>; 4]> {
        let node = &model[self.node];
        let carries = |attr: &Attr| if attr.name.0 == b"axis" { self.axis.is_none() } else { node.op == op };
        let axis = self.axis.map(|axis| Attr::new("axis", AttrValue::Int(axis as i64)));
        node.attrs.iter().copied().filter(carries).chain(axis).collect()
    }
}
