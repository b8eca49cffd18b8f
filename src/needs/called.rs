//! Kernels that call the code of another operator, and so are trimmed by that operator's type list.
//!
//! The runtime's script does not know of them: its config lets such a model load, and the first run fails. The code is
//! compiled whether or not the config lists its operator, and has all its types unless that operator has a list.
//!
//! Most lists only drop registrations, which harms no other kernel. Code is trimmed in the files that use
//! `ORT_OP_KERNEL_ARG_ENABLED_TYPE_LIST`, and the table has each use of that code from another operator in release 1.24.
//! These uses need no row:
//! - QLinearConcat shares only Concat's check of shapes, and the attention kernels transpose with code of their own.
//! - The transpose optimizer calls Transpose's code, but a build that has the optimizer keeps all of Transpose's types.
//! - ShrunkenGather is Gather's kernel, but only a training build has it.

use std::collections::BTreeSet;

use super::type_usage::{cpp_name, type_name};
use super::types::{Slot, TypeFilter};
use crate::catalog::{ElemType, Op};
use crate::ir::{Model, NodeId, ValueId};

pub(crate) struct Call {
    pub caller: Op,
    hands_on: Handed,
    pub callee: Op,
    /// The list that trims the code.
    pub slot: Slot,
    /// Whether the code only moves elements, so that any type of the same size keeps it.
    by_size: bool,
}

/// The data with which a node makes the call.
enum Handed {
    FirstInput,
    /// The first input, from version 13 on, unless `axis` is its last.
    OffLastAxis,
    /// The inputs and outputs that are scanned along another axis than the first.
    OffFirstAxis,
    Always(ElemType),
}

const fn moves(caller: Op, hands_on: Handed, callee: Op) -> Call {
    Call { caller, hands_on, callee, slot: Slot::Input(0), by_size: true }
}

/// With the source of each call, under `onnxruntime/core/providers/cpu` or `onnxruntime/contrib_ops/cpu`.
#[rustfmt::skip]
static CALLS: &[Call] = {
    use Handed::*;
    use Op::*;
    &[
        moves(Softmax, OffLastAxis, Transpose),                  // math/softmax.cc
        moves(LogSoftmax, OffLastAxis, Transpose),               // math/softmax.cc
        moves(Hardmax, OffLastAxis, Transpose),                  // math/hardmax.cc
        moves(MsQLinearSoftmax, OffLastAxis, Transpose),         // quantization/qlinear_softmax.cc
        moves(Einsum, FirstInput, Transpose),                    // math/einsum_utils/einsum_auxiliary_ops.cc
        moves(MeanVarianceNormalization, FirstInput, Transpose), // tensor/mean_variance_normalization.cc
        moves(Scan, OffFirstAxis, Transpose),                    // controlflow/scan_9.cc
        moves(ConcatFromSequence, FirstInput, Concat),           // sequence/concat_from_sequence.cc
        moves(DynamicSlice, FirstInput, Slice),                  // dynamicslice.cc
        moves(MsPad, FirstInput, Pad),                           // tensor/pad.cc
        Call { by_size: false, ..moves(MsRange, FirstInput, Range) }, // generator/range.cc
        // transformers/sampling_cpu_helper.h
        Call { caller: MsSampling, hands_on: Always(ElemType::Int32), callee: Multinomial, slot: Slot::Output(0), by_size: false },
    ]
};

impl Call {
    pub fn by(caller: Op) -> Option<&'static Self> {
        CALLS.iter().find(|call| call.caller == caller)
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        CALLS.iter()
    }

    /// The types that a caller with this type list may hand on, or `None` if that is any.
    pub fn types_under(&self, list: &TypeFilter) -> Option<BTreeSet<String>> {
        match self.hands_on {
            Handed::Always(elem) => cpp_name(elem).map(|name| BTreeSet::from([name.to_owned()])),
            _ => list.inputs.get(&0).cloned(),
        }
    }

    /// The types that one of the caller's nodes hands on, or `None` if one is unknown.
    pub fn types(&self, model: &Model, node: NodeId) -> Option<Vec<&'static str>> {
        let values = match self.hands_on {
            Handed::Always(elem) => return Some(vec![cpp_name(elem)?]),
            Handed::OffLastAxis if !may_be_off_last_axis(model, node) => Vec::new(),
            Handed::FirstInput | Handed::OffLastAxis => Vec::from_iter(model.input(node, 0)),
            Handed::OffFirstAxis => scanned_off_first_axis(model, node),
        };
        values.into_iter().map(|value| type_name(model[value].ty)).collect()
    }

    /// The types of which any one, in the callee's list, keeps the code for `name`.
    pub fn stand_ins(&self, name: &str) -> impl Iterator<Item = &'static str> {
        let named = || ElemType::ALL.iter().filter_map(|&elem| Some((elem, cpp_name(elem)?)));
        let bits = named().find(|(_, other)| *other == name).and_then(|(elem, _)| elem.bits()).filter(|_| self.by_size);
        let fits = move |elem: ElemType| bits.is_some() && elem.bits() == bits;
        named().filter(move |&(elem, other)| other == name || fits(elem)).map(|(_, other)| other)
    }
}

fn may_be_off_last_axis(model: &Model, node: NodeId) -> bool {
    /// Earlier versions flatten their input instead.
    const TRANSPOSES_SINCE: i64 = 13;
    let version = match model[node].op {
        Op::MsQLinearSoftmax => model[node].int("opset").unwrap_or(TRANSPOSES_SINCE),
        _ => model[node].since().into(),
    };
    let axis = model[node].int("axis").unwrap_or(-1);
    let rank = model.input(node, 0).and_then(|data| model[data].ty.rank());
    version >= TRANSPOSES_SINCE && axis != -1 && rank.is_none_or(|rank| axis != rank as i64 - 1)
}

/// The scanned inputs and outputs come after the states.
fn scanned_off_first_axis(model: &Model, node: NodeId) -> Vec<ValueId> {
    let scanned = model[node].int("num_scan_inputs").and_then(|count| usize::try_from(count).ok()).unwrap_or(0);
    let states = model.inputs(node).len().saturating_sub(scanned);
    let mut values = Vec::new();
    for (name, all) in [("scan_input_axes", model.inputs(node)), ("scan_output_axes", model[node].outputs)] {
        let axes = model[node].ints(name).unwrap_or_default();
        values
            .extend(all.iter().skip(states).zip(axes).filter(|&(_, &axis)| axis != 0).filter_map(|(&value, _)| value));
    }
    values
}
