//! Equal small constants become one, and then equal computations do.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Trace;
use super::fold::is_deterministic;
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, GraphId, Model, Node, NodeId, Type, ValueId};

/// The runtime compares constants up to this many elements.
const MAX_SHARED_ELEMENTS: usize = 8;

pub(super) fn share_constants(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    let mut first_of = FxHashMap::default();
    for value in model[graph].initializers.clone() {
        let Some(key) = sharing_key(model, value) else { continue };
        let first = *first_of.entry(key).or_insert(value);
        if first != value {
            model.replace_uses(value, first);
            trace.fire("ConstantSharing");
        }
    }
}

/// The type, and the elements as integers or bit patterns.
fn sharing_key<'a>(model: &mut Model<'a>, value: ValueId) -> Option<(Type<'a>, &'a [Dim])> {
    let ty = model[value].ty;
    let is_small = ty.element_count().is_some_and(|count| (1..=MAX_SHARED_ELEMENTS).contains(&count));
    if !is_small || model[value].use_count() == 0 || model[value].is_graph_output() || model.is_captured(value) {
        return None;
    }
    let elements = match ty.elem()? {
        ElemType::Int32 | ElemType::Int64 => {
            let elements = model.int_elements(value)?;
            // Later passes read the survivors many times.
            model[value].data = Some(Data::Ints(elements));
            elements
        }
        ElemType::Float | ElemType::Float16 | ElemType::Double => {
            let patterns = model.floats(value)?.iter().map(|number| Dim::Known(number.to_bits().cast_signed()));
            model.arena.alloc_slice_fill_iter(patterns)
        }
        _ => return None,
    };
    Some((ty, elements))
}

/// Readers are rewired as soon as a twin is found, so in one pass equal inputs are the same values.
pub(super) fn share_subexpressions(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    let mut first_of: FxHashMap<u64, NodeId> = FxHashMap::default();
    for index in 0..model[graph].nodes().len() {
        let node = model[graph].nodes()[index];
        if !may_have_twin(model, node) {
            continue;
        }
        match first_of.entry(fingerprint(model, node)) {
            Entry::Vacant(vacancy) => _ = vacancy.insert(node),
            Entry::Occupied(first) if are_twins(model, *first.get(), node) => {
                if merge(model, *first.get(), node) {
                    trace.fire("CommonSubexpressionElimination");
                }
            }
            Entry::Occupied(_) => {}
        }
    }
}

fn may_have_twin(model: &Model, node: NodeId) -> bool {
    let op = model[node].op;
    model.operands(node).all(|input| model[input].use_count() > 1)
        && !model[node].nests
        && is_deterministic(op)
        // Each quantised operator needs a DequantizeLinear of its own.
        && !matches!(op, Op::DequantizeLinear | Op::MsDequantizeLinear)
}

/// The runtime fills in defaults before it compares nodes. These are the ones that exporters may or may not spell out.
fn telling_attrs<'a>(node: &Node<'a>) -> impl Iterator<Item = &'a Attr<'a>> + use<'a> {
    use AttrValue::{Float, Int};
    let (op, since) = (node.op, node.since());
    node.attrs.iter().filter(move |attr| {
        let default = match (attr.name.0, op) {
            (b"allowzero" | b"block_size" | b"fmod" | b"noop_with_empty_axes" | b"output_dtype" | b"start", _) => {
                Int(0)
            }
            (b"keepdims" | b"saturate", _) => Int(1),
            (b"axis", Op::Gather | Op::GatherElements | Op::Split | Op::ArgMax | Op::ArgMin) => Int(0),
            (b"axis", Op::Softmax | Op::LogSoftmax | Op::Hardmax) => Int(if since < 13 { 1 } else { -1 }),
            (b"axis", Op::Flatten | Op::QuantizeLinear) => Int(1),
            (b"alpha", Op::LeakyRelu) => Float(0.01),
            _ => return true,
        };
        attr.value != default
    })
}

fn fingerprint(model: &Model, node: NodeId) -> u64 {
    let hash_attr = |attr: &Attr| {
        let mut hasher = FxBuildHasher.build_hasher();
        match attr.value {
            AttrValue::Int(number) => number.hash(&mut hasher),
            AttrValue::Float(number) => number.to_bits().hash(&mut hasher),
            AttrValue::Ints(numbers) => numbers.hash(&mut hasher),
            AttrValue::String(text) => text.hash(&mut hasher),
            AttrValue::Tensor(tensor) => tensor.floats(model.arena).iter().flat_map(|all| *all).for_each(|number| {
                number.to_bits().hash(&mut hasher);
            }),
            _ => {}
        }
        attr.name.hash(&mut hasher);
        hasher.finish()
    };
    let attrs = telling_attrs(&model[node]).map(hash_attr).fold(0, u64::wrapping_add);
    FxBuildHasher.hash_one((model[node].op, model.inputs(node), attrs))
}

fn are_twins(model: &Model, a: NodeId, b: NodeId) -> bool {
    // Of tensor attributes, the runtime compares only raw ones of shape [1] and of these types.
    let is_comparable = |attr: &Attr| match attr.value {
        AttrValue::Tensor(tensor) => {
            matches!(tensor.data, Data::Raw(_))
                && matches!(tensor.ty.elem(), Some(ElemType::Float | ElemType::Float16 | ElemType::Int64))
                && tensor.ty.shape() == Some(&[Dim::Known(1)])
        }
        AttrValue::Type(_) | AttrValue::Other => false,
        _ => true,
    };
    let (first, second) = (&model[a], &model[b]);
    first.op == second.op
        && model.inputs(a) == model.inputs(b)
        && telling_attrs(first).count() == telling_attrs(second).count()
        && telling_attrs(first).all(|attr| is_comparable(attr) && second.attrs.contains(attr))
}

/// Returns whether anything changed: a twin that computes a graph output stays.
fn merge(model: &mut Model, first: NodeId, twin: NodeId) -> bool {
    let mut changed = false;
    for (&kept, &copy) in model[first].outputs.iter().zip(model[twin].outputs) {
        if let (Some(kept), Some(copy)) = (kept, copy)
            && !model[copy].is_graph_output()
        {
            changed |= model[copy].is_used();
            model.replace_uses(copy, kept);
        }
    }
    if !model[twin].results().any(|value| model[value].is_used()) {
        model.remove_node(twin);
        return true;
    }
    changed
}
