//! Quantised units: an operator between DequantizeLinear and QuantizeLinear nodes, which some providers take or
//! refuse as one, and run on the integers.

use smallvec::SmallVec;

use super::operands::{Operand, OperandTable};
use crate::catalog::Op;
use crate::ir::{ElemType, Model, NodeId, ValueId};

pub(super) struct Units {
    /// As those of the graph, but the middle of a unit has the integer tensors as its operands.
    pub operands: OperandTable,
    /// For each position, that of the middle of its unit.
    pub middles: Vec<Option<u32>>,
}

/// The inputs that must be dequantised for an operator to form a unit; for one that can form none, `None`.
fn quantised_inputs(op: Op) -> Option<std::ops::Range<usize>> {
    use Op::*;
    match op {
        Abs | ArgMax | ArgMin | Asin | Atan | AveragePool | Ceil | Clip | Cos | CumSum | DepthToSpace | Elu | Exp
        | Expand | Flatten | Floor | Gather | GatherElements | Gelu | GlobalAveragePool | GlobalMaxPool
        | HardSigmoid | HardSwish | LRN | LeakyRelu | Log | LogSoftmax | LpNormalization | MaxPool | MsGelu | Neg
        | Pad | Reciprocal | ReduceMax | ReduceMean | ReduceMin | ReduceProd | ReduceSum | Relu | Reshape | Resize
        | Round | Sigmoid | Sign | Sin | Slice | Softmax | SpaceToDepth | Split | Sqrt | Squeeze | Tanh | Tile
        | TopK | Transpose | Unsqueeze => Some(0..1),
        InstanceNormalization | LayerNormalization | RMSNormalization => Some(0..2),
        BatchNormalization => Some(0..3),
        Where => Some(1..3),
        Add | Concat | Conv | ConvTranspose | Div | Einsum | Equal | Gemm | Greater | GreaterOrEqual | GridSample
        | Less | LessOrEqual | MatMul | Max | Min | Mul | PRelu | Pow | Sub => Some(0..usize::MAX),
        _ => None,
    }
}

impl Units {
    /// `nodes` is by position, and `positions` by [`NodeId::index`].
    pub(super) fn find(model: &Model, nodes: &[NodeId], positions: &[u32], operands: &OperandTable) -> Option<Self> {
        if !model.operators().iter().any(|operator| dequantises(operator.op)) {
            return None;
        }
        let mut units = Self { operands: operands.clone(), middles: vec![None; nodes.len()] };
        for (position, &node) in nodes.iter().enumerate() {
            let Some([before, after]) = members(model, node) else { continue };
            let (inputs, outputs) = units.operands.of_mut(position);
            let behind = |member: &Option<Member>| member.map(|(node, value)| Operand::new(model, value, Some(node)));
            for (slot, member) in inputs.iter_mut().zip(&before).chain(outputs.iter_mut().zip(&after)) {
                *slot = behind(member).or(*slot);
            }
            for member in before.iter().chain(&after).flatten().map(|member| member.0).chain([node]) {
                units.middles[positions[member.index()] as usize] = Some(position as u32);
            }
        }
        Some(Self { operands: units.operands.classified(model, nodes), ..units })
    }
}

/// A DequantizeLinear or QuantizeLinear node, and its integer tensor.
type Member = (NodeId, ValueId);

/// The member, if any, at each input and at each output of a node that forms a unit.
fn members(model: &Model, node: NodeId) -> Option<[SmallVec<[Option<Member>; 4]>; 2]> {
    let required = quantised_inputs(model[node].op)?;
    let (_, first) = dequantiser(model, node, required.start)?;
    let before: SmallVec<_> = (0..model.inputs(node).len()).map(|index| dequantiser(model, node, index)).collect();
    let lacking = |(index, member): (usize, &Option<_>)| {
        member.is_none() && required.contains(&index) && model.input(node, index).is_some()
    };
    if before.iter().enumerate().any(lacking) {
        return None;
    }
    let after = model[node].outputs.iter().map(|&output| match output {
        Some(output) if model.elem(output).is_none_or(ElemType::is_float) => {
            quantiser(model, output).filter(|member| model.elem(member.1) == model.elem(first)).map(Some)
        }
        _ => Some(None),
    });
    Some([before, after.collect::<Option<_>>()?])
}

fn dequantises(op: Op) -> bool {
    matches!(op, Op::DequantizeLinear | Op::MsDequantizeLinear)
}

fn dequantiser(model: &Model, node: NodeId, input: usize) -> Option<Member> {
    let source = model.source(node, input).filter(|&source| dequantises(model[source].op))?;
    model.sole_use(model.input(node, input)?)?;
    Some((source, model.input(source, 0)?))
}

fn quantiser(model: &Model, output: ValueId) -> Option<Member> {
    let reader = model.sole_use(output).filter(|reader| reader.input == 0)?.node;
    let quantises = matches!(model[reader].op, Op::QuantizeLinear | Op::MsQuantizeLinear);
    Some((reader, model[reader].output(0).filter(|_| quantises)?))
}
