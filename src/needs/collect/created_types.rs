//! The types of the nodes that optimizers may create, which are in no graph that zooscan sees.
//!
//! An optimizer works on the model's own values, so a new node has one of the types in the model that its kernels take.
//! That would be too many for an operator that takes nearly any, and too few where an optimizer brings a type of its
//! own. Those cases are told apart here.

use crate::catalog::{ElemSet, ElemType, Op};
use crate::ir::{Model, NodeId, ValueId};
use crate::needs::types::Slot;
use crate::optimize::names;

/// The types that a model has in the places from which new nodes take theirs.
#[derive(Default)]
pub(super) struct Sources {
    any: ElemSet,
    /// Of the computed tensors that a Transpose can be pushed to.
    transposable: ElemSet,
    /// Of the results of QuantizeLinear and the data of DequantizeLinear.
    quantized: ElemSet,
    /// Of the data that Gather and Slice take parts of.
    sliced: ElemSet,
    multiplied: ElemSet,
}

impl Sources {
    pub fn gather(&mut self, model: &Model) {
        model.all_nodes().for_each(|node| self.gather_node(model, node));
    }

    fn gather_node(&mut self, model: &Model, node: NodeId) {
        let add = |set: &mut ElemSet, value: Option<ValueId>| set.extend(value.and_then(|value| model.elem(value)));
        for value in model.operands(node).chain(model[node].results()) {
            add(&mut self.any, Some(value));
            if !model[value].constant && model[value].ty.rank().is_none_or(|rank| rank > 1) {
                add(&mut self.transposable, Some(value));
            }
        }
        match model[node].op {
            Op::QuantizeLinear | Op::MsQuantizeLinear => add(&mut self.quantized, model[node].output(0)),
            Op::DequantizeLinear | Op::MsDequantizeLinear => add(&mut self.quantized, model.input(node, 0)),
            Op::Gather | Op::Slice => add(&mut self.sliced, model.input(node, 0)),
            Op::MatMul => add(&mut self.multiplied, model.input(node, 0)),
            _ => {}
        }
    }

    /// On x86-64, QDQS8ToU8Transformer makes signed pairs of QuantizeLinear and DequantizeLinear unsigned.
    pub fn allow_unsigned(&mut self) {
        if self.quantized.contains(ElemType::Int8) {
            self.any.extend([ElemType::Uint8]);
            self.quantized.extend([ElemType::Uint8]);
        }
    }

    /// Those of activations and weights. Only a bias is quantised to `int32`, and no node is moved onto one.
    pub fn quantized(&self) -> ElemSet {
        self.quantized.iter().filter(|&elem| elem != ElemType::Int32).collect()
    }

    /// The types that `optimizer` may give this slot of a new `op`. The operator's kernels may not take them all.
    pub fn of(&self, optimizer: &str, op: Op, slot: Slot) -> ElemSet {
        use ElemType::{Float, Int8, Int32, Int64};
        use Op::*;
        let just = |elems: &[ElemType]| elems.iter().copied().collect();
        let quantized_or = |set: ElemSet| set.iter().chain(self.quantized().iter()).collect();
        match (optimizer, op, slot) {
            // Weights become `int8`, and a bias is divided by its scale, rounded and cast to `int32`.
            (names::WEIGHT_BIAS_QUANTIZATION, QuantizeLinear, _) => just(&[Int8]),
            (names::WEIGHT_BIAS_QUANTIZATION, DequantizeLinear, _) => just(&[Int8, Int32]),
            (names::WEIGHT_BIAS_QUANTIZATION, Cast, Slot::Output(_)) => just(&[Int32]),
            (names::WEIGHT_BIAS_QUANTIZATION, ..) => self.any.iter().filter(|elem| elem.is_float()).collect(),
            // Masks and token numbers are cast to `int32`.
            (names::ATTENTION | names::EMBED_LAYER_NORM, Cast, Slot::Output(_)) => just(&[Int32]),
            (names::ATTENTION | names::EMBED_LAYER_NORM, Cast, _) => just(&[Int64, Float]),
            (_, Cast, _) => self.any.iter().filter(|elem| elem.is_float()).collect(),
            (_, Gather | Slice, Slot::Input(1)) => just(&[Int32, Int64]),
            // It reorders sizes, pads and scales.
            (names::TRANSPOSE, Gather, _) => just(&[Int64, Float]),
            (_, Gather | Slice | Split, _) => quantized_or(self.sliced),
            (_, Transpose, _) => quantized_or(self.transposable),
            (_, Gemm | MsFusedMatMul, _) => self.multiplied,
            (_, QuantizeLinear | DequantizeLinear | MsQuantizeLinear | MsDequantizeLinear, _)
            | (names::QDQ_SELECTOR_ACTION, QLinearConv | QLinearMatMul | MsQLinearAdd | MsQLinearMul, _) => {
                self.quantized()
            }
            _ => self.any,
        }
    }
}

/// Whether the runtime may drop the quantisation around this operator, and run it on the quantised data.
pub(super) fn may_run_quantized(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ArgMax
            | Expand
            | Gather
            | GatherElements
            | MaxPool
            | ReduceMax
            | ReduceMin
            | Resize
            | Slice
            | Split
            | Transpose
    )
}
