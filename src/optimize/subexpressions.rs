//! Nodes that compute the same from the same inputs become one.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::fold::trusting;
use super::order::runtime_order;
use super::qdq::is_dequantize;
use super::{Trace, history};
use crate::catalog::{Op, Releases};
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, GraphId, Model, Node, NodeId, ValueId};

/// More than any operator has. Attributes are compared each with each.
const MAX_COMPARED_ATTRS: usize = 64;

/// Readers are rewired as soon as a twin is found, so in one pass equal inputs are the same values.
pub(super) fn share(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    // Which twin survives depends on the runtime's order, which is worth working out only if there are any.
    let mut seen = Computations::default();
    seen.by_fingerprint.reserve(model[graph].nodes().len() / 4);
    let shares_inputs = |&&node: &&NodeId| model.operands(node).all(|input| model[input].use_count() > 1);
    if !model[graph].nodes().iter().filter(shares_inputs).any(|&node| seen.earlier_twin(model, node).is_some()) {
        return;
    }
    let mut seen = Computations::default();
    seen.by_fingerprint.reserve(model[graph].nodes().len());
    for node in runtime_order(model, graph) {
        if seen.earlier_twin(model, node).is_some_and(|first| seen.merge(model, first, node)) {
            trace.fire("CommonSubexpressionElimination");
        }
    }
}

/// Whether two nodes would be merged if each pair of values were one.
pub(super) fn would_have_twins(model: &Model, graph: GraphId, equals: Vec<(ValueId, ValueId)>) -> bool {
    let paired: FxHashSet<_> = equals.iter().flat_map(|&(value, first)| [value, first]).collect();
    let mut readers = model[graph].nodes().iter().filter(|&&node| model.operands(node).any(|x| paired.contains(&x)));
    let mut seen = Computations { equals: equals.into_iter().collect(), ..Computations::default() };
    !paired.is_empty() && readers.any(|&node| seen.earlier_twin(model, node).is_some())
}

#[derive(Default)]
struct Computations {
    by_fingerprint: FxHashMap<u64, NodeId>,
    /// A twin that computes a graph output stays, with its readers. This has the value that it is equal to.
    equals: FxHashMap<ValueId, ValueId>,
}

impl Computations {
    /// Records the node if it is the first of its kind.
    fn earlier_twin(&mut self, model: &Model, node: NodeId) -> Option<NodeId> {
        if !is_shareable(&model[node]) {
            return None;
        }
        let inputs = self.inputs(model, node);
        let first = *self.by_fingerprint.entry(fingerprint(model, node, &inputs)).or_insert(node);
        let is_twin = first != node && do_the_same(&model[first], &model[node]) && self.inputs(model, first) == inputs;
        (is_twin && model.is_loaded_by(merging(&model[node]))).then_some(first)
    }

    fn inputs(&self, model: &Model, node: NodeId) -> SmallVec<[Option<ValueId>; 6]> {
        let given = model.inputs(node).iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let first_equal = |value| self.equals.get(&value).copied().unwrap_or(value);
        model.inputs(node)[..given].iter().map(|input| input.map(first_equal)).collect()
    }

    /// Returns whether anything changed.
    fn merge(&mut self, model: &mut Model, first: NodeId, twin: NodeId) -> bool {
        let mut changed = false;
        for (&kept, &copy) in model[first].outputs.iter().zip(model[twin].outputs) {
            let Some((kept, copy)) = kept.zip(copy) else { continue };
            if model[copy].is_graph_output() {
                self.equals.insert(copy, kept);
            } else {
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
}

/// Each quantised operator needs a DequantizeLinear of its own.
fn is_shareable(node: &Node) -> bool {
    !node.nests && node.attrs.len() <= MAX_COMPARED_ATTRS && !trusting(node.op).is_empty() && !is_dequantize(node.op)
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

fn fingerprint(model: &Model, node: NodeId, inputs: &[Option<ValueId>]) -> u64 {
    let hash_attr = |attr: &Attr| {
        let mut hasher = FxBuildHasher.build_hasher();
        attr.hash_plain(&mut hasher);
        // A longer tensor is never compared, so it need not be read.
        if let AttrValue::Tensor(tensor) = attr.value
            && tensor.ty.element_count() == Some(1)
        {
            tensor.floats(model.arena).and_then(<[f64]>::first).map(|number| number.to_bits()).hash(&mut hasher);
        }
        hasher.finish()
    };
    let attrs = telling_attrs(&model[node]).map(hash_attr).fold(0, u64::wrapping_add);
    FxBuildHasher.hash_one((model[node].op, inputs, attrs))
}

/// The releases that merge a node with its twin.
fn merging(node: &Node) -> Releases {
    use ElemType::{Float, Float16, Int64};
    let comparing = |attr: &Attr| match attr.value {
        AttrValue::Tensor(tensor) => match (tensor.data, tensor.ty.elem()) {
            (Data::Raw(_), Some(Float | Float16 | Int64)) => history::PLAIN_TENSOR_ATTRIBUTES_COMPARED,
            _ => history::ANY_TENSOR_ATTRIBUTES_COMPARED,
        },
        _ => Releases::ALL,
    };
    node.attrs.iter().map(comparing).fold(trusting(node.op), |all, each| all & each)
}

fn do_the_same(first: &Node, second: &Node) -> bool {
    let is_comparable = |attr: &Attr| match attr.value {
        AttrValue::Tensor(tensor) => tensor.ty.shape() == Some(&[Dim::Known(1)]),
        AttrValue::Type(_) | AttrValue::Other => false,
        _ => true,
    };
    first.op == second.op
        && first.outputs.len() == second.outputs.len()
        && telling_attrs(first).count() == telling_attrs(second).count()
        && telling_attrs(first).all(|attr| is_comparable(attr) && second.attrs.contains(attr))
}
