//! The operators that a Transpose can be pushed into: one row each.

use super::inputs::Inputs;
use super::pass::{Meeting, Pass};
use super::perm::Perm;
use super::{axes, merge};
use crate::catalog::{Op, Releases};

#[derive(Clone, Copy)]
pub(super) struct Handler {
    pub inputs: Inputs,
    pub effect: Effect,
    /// Those that have the handler.
    pub releases: Releases,
}

/// Either function returns `None`, having changed nothing, if the node does not allow the push after all.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// The Transpose comes out on the other side. The function adapts the node to inputs that are not transposed, and
    /// returns the permutation that its outputs then need.
    Passes(fn(&mut Pass, &Meeting) -> Option<Perm>),
    /// The Transpose is expected to end here. The function does the whole rewrite.
    Absorbs(fn(&mut Pass, &Meeting) -> Option<()>),
}

impl Handler {
    pub(super) fn of(op: Op) -> Option<Self> {
        use Effect::{Absorbs, Passes};
        use Inputs::{All, First, QuantisedList, QuantisedPair, Shaped};
        use Op::*;

        #[rustfmt::skip]
        let (inputs, effect) = match op {
            Abs | Acos | Acosh | Asin | Asinh | Atan | Atanh | Cast | CastLike | Ceil | Celu | Clip | Cos | Cosh | Elu
            | Erf | Exp | Floor | Gelu | HardSigmoid | HardSwish | Identity | IsInf | IsNaN | LeakyRelu | Log | Neg
            | Not | Reciprocal | Relu | Round | Selu | Shrink | Sigmoid | Sign | Sin | Sinh | Softplus | Softsign
            | Sqrt | Tan | Tanh | ThresholdedRelu | MsGelu | MsQuickGelu | MsQLinearLeakyRelu | MsQLinearSigmoid
                => (First, Passes(axes::elementwise)),
            Add | And | BitShift | Div | Equal | Greater | GreaterOrEqual | Less | LessOrEqual | Max | Mean | Min | Mod
            | Mul | Or | Pow | PRelu | Sub | Sum | Where | Xor
                => (Shaped, Passes(|pass, meeting| axes::broadcast(pass, meeting, Shaped))),
            MsQLinearAdd | MsQLinearMul
                => (QuantisedPair, Passes(|pass, meeting| axes::broadcast(pass, meeting, QuantisedPair))),
            ReduceL1 | ReduceL2 | ReduceLogSum | ReduceLogSumExp | ReduceMax | ReduceMean | ReduceMin | ReduceProd
            | ReduceSum | ReduceSumSquare | MsQLinearReduceMean
                => (First, Passes(axes::reduce)),
            QuantizeLinear | DequantizeLinear | MsQuantizeLinear | MsDequantizeLinear => (First, Passes(axes::quantize)),
            Softmax | LogSoftmax | Hardmax | MsQLinearSoftmax => (First, Passes(axes::softmax)),
            MsQLinearAveragePool | MsQLinearGlobalAveragePool => (First, Passes(axes::quantised_pool)),
            MsFastGelu => (First, Passes(axes::unbiased)),
            ArgMax | ArgMin => (First, Passes(axes::arg_extreme)),
            Concat => (All, Passes(axes::along_axis)),
            MsQLinearConcat => (QuantisedList, Passes(axes::along_axis)),
            Split => (First, Passes(axes::along_axis)),
            Gather => (First, Passes(axes::gather)),
            Pad => (First, Passes(axes::pad)),
            Slice => (First, Passes(axes::slice)),
            Squeeze => (First, Passes(axes::squeeze)),
            Tile => (First, Passes(axes::tile)),
            Unsqueeze => (First, Passes(axes::unsqueeze)),
            // These pass only once a provider has taken them, after BASIC, but the cost estimate counts on them already.
            MaxPool | Resize => (First, Passes(|_, _| None)),
            Reshape => (First, Absorbs(merge::reshape)),
            Shape => (First, Absorbs(merge::shape)),
            Transpose => (First, Absorbs(merge::transpose)),
            _ => return None,
        };
        let releases = match op {
            MsQLinearSoftmax => Releases::since(21),
            Gelu => Releases::since(23),
            Gather => Releases::since(28),
            Elu | MsGelu | MsFastGelu | MsQuickGelu => Releases::since(30),
            _ => Releases::ALL,
        };
        Some(Self { inputs, effect, releases })
    }

    pub(super) fn passes(self) -> bool {
        matches!(self.effect, Effect::Passes(_))
    }
}
