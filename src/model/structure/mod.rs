//! A digest of a model's graph, by which a comparison knows that the model changed without reading its weights.
//!
//! It covers operators, wiring, attributes, declared types and small integer constants, such as pads and axes. It
//! leaves out the names of nodes and inner values, and the values of weights: a retrained model keeps its structure.
//!
//! Stored runs hold this digest, so what it covers must never change. What it misses goes into [`attributes`].

pub(crate) mod attributes;

use super::Analysis;
use crate::digest::Digest;
use crate::ir::{AttrValue, Data, Dim, ElemType, GraphId, Model, NodeId, Operator, Tensor, Type, ValueId};

/// Room for the pads of a tensor of rank 8. So few bytes lie on the page of the tensor's header, which is read anyway.
const MAX_CONSTANT_BYTES: usize = 128;

impl Analysis {
    /// Whether the two are of different graphs, going by the digests that both have.
    pub(crate) fn graph_differs(&self, other: &Self) -> bool {
        self.structure != other.structure
            || self.attributes.zip(other.attributes).is_some_and(|(own, other)| own != other)
    }
}

/// The digest of a model that has just been decoded.
pub(crate) fn digest(model: &Model) -> Digest {
    let name =
        |operator: &&Operator| Digest::of(operator.domain.0).bytes(operator.op_type.0).number(operator.opset.into()).0;
    let operators: Vec<u64> = model.operators().iter().map(name).collect();
    let mut walk = Walk { model, digest: Digest::START, numbers: vec![0; model.value_limit()], seen: 0 };
    let mut graphs = vec![GraphId::MAIN];
    while let Some(graph) = graphs.pop() {
        model[graph].inputs.iter().for_each(|&input| walk.value(input));
        for &node in model[graph].nodes() {
            walk.add(operators[model[node].operator.index]);
            walk.node(node);
            if model[node].nests {
                graphs.extend(model[node].nested());
            }
        }
        model[graph].outputs().iter().for_each(|&output| walk.value(output));
    }
    walk.digest
}

struct Walk<'m, 'a> {
    model: &'m Model<'a>,
    digest: Digest,
    /// Values are numbered from 1 as they are met, so that the digest does not depend on how the loader stores them.
    numbers: Vec<u32>,
    seen: u32,
}

impl<'a> Walk<'_, 'a> {
    fn add(&mut self, number: u64) {
        self.digest = self.digest.number(number);
    }

    fn node(&mut self, node: NodeId) {
        let model = self.model;
        for slot in model.inputs(node).iter().chain(model[node].outputs) {
            match *slot {
                Some(value) => self.value(value),
                None => self.add(0),
            }
        }
        for attr in model[node].attrs {
            self.digest = self.digest.bytes(attr.name.0);
            match attr.value {
                AttrValue::Int(number) => self.add(number.cast_unsigned()),
                AttrValue::Float(number) => self.add(number.to_bits().into()),
                AttrValue::String(text) => self.digest = self.digest.bytes(text),
                AttrValue::Ints(list) => self.digest = self.digest.numbers(list.iter().map(|n| n.cast_unsigned())),
                AttrValue::Tensor(tensor) => self.tensor(*tensor),
                _ => {}
            }
        }
    }

    fn value(&mut self, id: ValueId) {
        if self.numbers[id.index()] == 0 {
            self.seen += 1;
            self.numbers[id.index()] = self.seen;
            let value = &self.model[id];
            match value.tensor() {
                Some(tensor) => self.tensor(tensor),
                None if value.producer.is_none() => self.ty(value.ty),
                None => {}
            }
        }
        self.add(self.numbers[id.index()].into());
    }

    fn tensor(&mut self, tensor: Tensor<'a>) {
        self.ty(tensor.ty);
        if let Data::Raw(bytes) = tensor.data
            && bytes.len() <= MAX_CONSTANT_BYTES
            && tensor.ty.elem() == Some(ElemType::Int64)
        {
            self.digest = self.digest.bytes(bytes);
        }
    }

    fn ty(&mut self, ty: Type<'a>) {
        self.add(ty.elem().map_or(0, |elem| elem as u64));
        let size = |dim: &Dim| dim.known().map_or(u64::MAX, i64::cast_unsigned);
        self.digest = self.digest.numbers(ty.shape().unwrap_or_default().iter().map(size));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::model;

    #[test]
    fn structure_counts_and_names_and_weights_do_not() {
        let base = "opset 17; input x: float[1,2]; const w: float[2] = {1,2}; const p: int64[4] = {0,1,0,1}
                    a = Add(x, w); b = Pad<mode=\"edge\">(a, p); c = Mul(b, b) as last; output c";
        let same = |from, to| digest(&model(base)) == digest(&model(&base.replace(from, to)));
        assert!(same("{1,2}", "{3,4}") && same("last", "end"));
        for (from, to) in [
            ("opset 17", "opset 18"),
            ("float[1,2]", "float[N,2]"),
            ("Add", "Sub"),
            ("edge", "reflect"),
            ("{0,1,0,1}", "{0,2,0,0}"),
            ("Mul(b, b)", "Mul(b, a)"),
        ] {
            assert!(!same(from, to), "{from} to {to}");
        }
    }
}
