//! Quantised units: an operator between DequantizeLinear and QuantizeLinear nodes, which some providers take or
//! refuse as one, and run on the integers.

use smallvec::SmallVec;

use super::operands::{Operand, OperandTable};
use crate::catalog::{Op, Releases};
use crate::ir::{ElemType, Model, NodeId, ValueId};

pub(super) struct Units {
    /// As those of the graph, but the middle of a unit has the integer tensors as its operands.
    pub operands: OperandTable,
    /// For each position, that of the middle of its unit.
    pub middles: Vec<Option<u32>>,
}

/// Whether the node at `position` is the middle of a unit, going by [`Units::middles`], which may be empty.
#[inline]
pub(super) fn is_middle(middles: &[Option<u32>], position: usize) -> bool {
    middles.get(position) == Some(&Some(position as u32))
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
            let Some(Members { before, after, activation }) = members(model, node) else { continue };
            let (inputs, outputs) = units.operands.of_mut(position);
            let behind = |member: &Option<Member>| member.map(|(node, value)| Operand::new(model, value, Some(node)));
            for (slot, member) in inputs.iter_mut().zip(&before).chain(outputs.iter_mut().zip(&after)) {
                *slot = behind(member).or(*slot);
            }
            for member in before.iter().chain(&after).flatten().map(|member| member.0).chain([node]).chain(activation) {
                units.middles[positions[member.index()] as usize] = Some(position as u32);
            }
        }
        Some(Self { operands: units.operands.classified(model, nodes), ..units })
    }
}

/// A DequantizeLinear or QuantizeLinear node, and its integer tensor.
type Member = (NodeId, ValueId);

/// The nodes around an operator that form its unit.
struct Members {
    /// At each input, and at each output.
    before: SmallVec<[Option<Member>; 4]>,
    after: SmallVec<[Option<Member>; 4]>,
    /// A Relu or Clip before the QuantizeLinear, which cuts off nothing that quantising would keep.
    activation: Option<NodeId>,
}

fn members(model: &Model, node: NodeId) -> Option<Members> {
    let required = quantised_inputs(model[node].op)?;
    let (dequantise, first) = dequantiser(model, node, required.start)?;
    let before: SmallVec<_> = (0..model.inputs(node).len()).map(|index| dequantiser(model, node, index)).collect();
    let lacking = |(index, member): (usize, &Option<_>)| {
        member.is_none() && required.contains(&index) && model.input(node, index).is_some()
    };
    if before.iter().enumerate().any(lacking) {
        return None;
    }
    let op = model[node].op;
    let activation = if moves_data(op) || op == Op::Split { None } else { redundant_activation(model, node) };
    let after = model[activation.unwrap_or(node)].outputs.iter().map(|&output| match output {
        Some(output) if model.elem(output).is_none_or(ElemType::is_float) => {
            quantiser(model, output).filter(|member| model.elem(member.1) == model.elem(first)).map(Some)
        }
        _ => Some(None),
    });
    let after: SmallVec<[_; 4]> = after.collect::<Option<_>>()?;
    let requantises = || after.iter().flatten().any(|member| !same_parameters(model, dequantise, member.0));
    let is_other_pool = op == Op::MaxPool && model[node].since() != 12;
    (types_fit(model, op, &before) && !is_other_pool && !(moves_data(op) && requantises())).then_some(Members {
        before,
        after,
        activation,
    })
}

/// Whether the operator computes no new numbers, and so forms a unit only if its scale and zero point stay.
fn moves_data(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Expand
            | Flatten
            | Gather
            | GatherElements
            | MaxPool
            | Reshape
            | Resize
            | Squeeze
            | Tile
            | TopK
            | Transpose
            | Unsqueeze
    )
}

fn same_parameters(model: &Model, a: NodeId, b: NodeId) -> bool {
    (1..=2).all(|input| match (model.input(a, input), model.input(b, input)) {
        (Some(a), Some(b)) => {
            let is_scalar = |value: ValueId| model[value].constant && model[value].ty.element_count() == Some(1);
            is_scalar(a) && is_scalar(b) && (a == b || model.scalar(a) == model.scalar(b))
        }
        _ => false,
    })
}

/// Whether the integer inputs have types that go together.
fn types_fit(model: &Model, op: Op, before: &[Option<Member>]) -> bool {
    let mut types = before.iter().flatten().map(|member| model.elem(member.1));
    let first = types.next().flatten();
    match op {
        Op::Conv | Op::ConvTranspose | Op::Gemm | Op::MatMul => {
            let (weights, bias) = (types.next().flatten(), types.next().flatten());
            (first != Some(ElemType::Int8) || weights == first) && bias.is_none_or(|bias| bias == ElemType::Int32)
        }
        Op::Add | Op::Concat | Op::Div | Op::Max | Op::Min | Op::Mul | Op::Pow | Op::Sub | Op::Where => {
            types.all(|other| other == first)
        }
        _ => true,
    }
}

/// The Relu or Clip after a node, if the QuantizeLinear after that saturates at its bounds or sooner.
fn redundant_activation(model: &Model, node: NodeId) -> Option<NodeId> {
    let activation = model.sole_use(model[node].output(0)?).filter(|only| only.input == 0)?.node;
    let (low, high) = match model[activation].op {
        Op::Relu => (0.0, f64::MAX),
        Op::Clip => clip_range(model, activation)?,
        _ => return None,
    };
    let (quantise, result) = quantiser(model, model[activation].output(0)?)?;
    let (least, most) = match model.elem(result)? {
        ElemType::Uint8 => (0.0, 255.0),
        ElemType::Int8 => (-128.0, 127.0),
        ElemType::Uint16 => (0.0, 65535.0),
        ElemType::Int16 => (-32768.0, 32767.0),
        _ => return None,
    };
    let scalar =
        |value: ValueId| model.scalar(value).filter(|_| model[value].constant && model[value].ty.rank() == Some(0));
    let (scale, zero) = (scalar(model.input(quantise, 1)?)?, model.input(quantise, 2).map_or(Some(0.0), scalar)?);
    let quantised = |bound: f64| (bound / scale).round_ties_even() + zero;
    (quantised(low) <= least && quantised(high) >= most && model.is_loaded_by(Releases::since(21)))
        .then_some(activation)
}

/// The bounds of a Clip, which are attributes before opset 11 and inputs from then on.
pub(super) fn clip_range(model: &Model, clip: NodeId) -> Option<(f64, f64)> {
    let bound = |input, name, default| match model.input(clip, input) {
        Some(value) => model.scalar(value),
        None => Some(model[clip].float(name).map_or(default, f64::from)),
    };
    Some((bound(1, "min", f64::MIN)?, bound(2, "max", f64::MAX)?))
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
