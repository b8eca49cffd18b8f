//! Which types of a node go into its operator's type list, for a build with type reduction.
//!
//! The runtime's build can drop types only where its kernels were written for that. Each such operator has fixed
//! inputs or outputs whose types count, and a config must list exactly those. A list of globally allowed types reaches
//! further: it also drops each kernel of any other operator that is registered under a type's name.

use smallvec::SmallVec;

use super::types::{Slot, TypeFilter};
use crate::catalog::{ElemType, Op};
use crate::ir::{Model, NodeId, Type, ValueId};

enum Tracked {
    /// These inputs and outputs, each with a list of its own.
    Lists { inputs: &'static [u32], outputs: &'static [u32] },
    /// These inputs together, since each combination of them is a kernel.
    Triple([usize; 3]),
    /// The kernel is registered under `float`, whatever its arguments are.
    Float,
}

#[rustfmt::skip]
fn tracked(op: Op) -> Option<Tracked> {
    use Op::*;
    let lists = |inputs, outputs| Some(Tracked::Lists { inputs, outputs });
    match op {
        // Element by element
        Abs | Add | BitShift | Ceil | Clip | Div | Equal | Exp | Floor | Greater | IsNaN | Less | Log | Max | Mean | Min
        | Mul | Neg | Reciprocal | Relu | Round | Shrink | Sigmoid | Sign | Sin | Sqrt | Sub | Sum | Tanh
        // Along axes
        | ArgMax | ArgMin | CumSum | LogSoftmax | LpNormalization | ReduceL1 | ReduceL2 | ReduceLogSum | ReduceLogSumExp
        | ReduceMax | ReduceMean | ReduceMin | ReduceProd | ReduceSum | ReduceSumSquare | Softmax | TopK | Unique
        // Layers
        | AveragePool | BatchNormalization | Conv | Gemm | MatMul | MaxPool | Resize | RoiAlign
        // Moving and making data
        | Concat | Expand | NonZero | Pad | Range | ReverseSequence | Scatter | ScatterElements | ScatterND | Split
        | SplitToSequence | Transpose
        // Quantised
        | DequantizeLinear | QLinearConv | QLinearMatMul | MsQLinearAdd | MsQLinearConv | MsQLinearMul
            => lists(&[0], &[]),
        ConstantOfShape | DynamicQuantizeLinear | Multinomial | QuantizeLinear | RandomNormal | RandomNormalLike
        | RandomUniform | RandomUniformLike
            => lists(&[], &[0]),
        Gather | GatherElements | Pow | Slice => lists(&[0, 1], &[]),
        Where => lists(&[1], &[]),
        Cast => lists(&[0], &[0]),
        MsGatherPacked => lists(&[0, 1], &[0]),
        // Indices, values, depth
        OneHot => Some(Tracked::Triple([0, 2, 1])),
        _ => None,
    }
}

/// The other operators that a global list trims, from the registrations in `cpu_execution_provider.cc` and
/// `cpu_contrib_kernels.cc` of release 1.24.
#[rustfmt::skip]
fn tracked_globally(op: Op) -> Option<Tracked> {
    use Op::*;
    let lists = |inputs, outputs| Some(Tracked::Lists { inputs, outputs });
    match op {
        AffineGrid | Attention | BitwiseAnd | BitwiseNot | BitwiseOr | BitwiseXor | Erf | GlobalAveragePool
        | GreaterOrEqual | GridSample | IsInf | LayerNormalization | LeakyRelu | LessOrEqual | MatMulInteger | Mod
        | RMSNormalization | RotaryEmbedding | SimplifiedLayerNormalization | Upsample
        | MlArrayFeatureExtractor | MlOneHotEncoder | MlScaler | MlTreeEnsemble | MlTreeEnsembleClassifier
        | MlTreeEnsembleRegressor
        | MsCDist | MsDequantizeLinear | MsFusedConv | MsGroupQueryAttention | MsMatMulIntegerToFloat | MsMatMulNBits
        | MsNhwcFusedConv | MsNhwcMaxPool | MsQGemm | MsQLinearLeakyRelu | MsQLinearSigmoid | MsQMoE | MsRotaryEmbedding
        | MsSkipLayerNormalization | MsSkipSimplifiedLayerNormalization | MsSparseAttention | MsTokenizer
        | NhwcAveragePool | NhwcGlobalAveragePool | NhwcMaxPool
        // Later releases have a kernel for each type.
        | Celu | Cos | Gelu | MsFusedMatMul
        // These came later, and are taken to have one.
        | CumProd | DeformConv | MsBranchwiseRMSNorm | MsCausalConvWithState | MsEngramGate | MsGatedAdd
        | MsGatedDeltaNet | MsGatedRMSNorm | MsHyperConnectionPostMix | MsHyperConnectionPreMix | MsLinearAttention
        | MsLinearAttentionGate | MsMRotaryEmbedding | MsMoEGroupRouter | MsNGramHashMapping | MsScaledSiLU
        | MsVarlenCausalConvWithState | MsVarlenNGramHashMapping
            => lists(&[0], &[]),
        EyeLike | MsQuantizeLinear => lists(&[], &[0]),
        MsAttention | MsBeamSearch | MsConvTransposeWithDynamicPads | MsCropAndResize
        | MsDecoderMaskedMultiHeadAttention | MsDynamicQuantizeLSTM | MsDynamicQuantizeMatMul
        | MsEmbedLayerNormalization | MsExpandDims | MsFusedGemm | MsGreedySearch | MsGridSample | MsMaxpoolWithMask
        | MsMoE | MsMultiHeadAttention | MsQAttention | MsQEmbedLayerNormalization | MsSampleOp | MsSampling
        | MsWhisperBeamSearch
        | NchwcAveragePool | NchwcConv | NchwcGlobalAveragePool | NchwcGlobalMaxPool | NchwcMaxPool | NchwcReorderInput
        | NchwcReorderOutput | NchwcUpsample
            => Some(Tracked::Float),
        _ => None,
    }
}

fn tracked_by_any(op: Op) -> Option<Tracked> {
    tracked(op).or_else(|| tracked_globally(op))
}

/// Whether the kernels for this opset are registered under two types at once. No global list can name such a pair, so
/// each drops them all.
pub(crate) fn is_registered_in_pairs(op: Op, opset: u32) -> bool {
    match op {
        Op::Dropout => opset >= 12,
        Op::MlLabelEncoder => opset >= 2,
        Op::MlDictVectorizer | Op::MsGatherBlockQuantized => true,
        _ => false,
    }
}

/// Whether a type list of either kind trims the operator's kernels.
pub(crate) fn is_trimmed(op: Op) -> bool {
    tracked_by_any(op).is_some()
}

/// The parts of the operator's signature whose types count.
pub(crate) fn slots(op: Op) -> SmallVec<[Slot; 3]> {
    match tracked_by_any(op) {
        None => SmallVec::new(),
        Some(Tracked::Float) => SmallVec::from_slice(&[Slot::Input(0)]),
        Some(Tracked::Triple(_)) => SmallVec::from_slice(&[Slot::Triple]),
        Some(Tracked::Lists { inputs, outputs }) => {
            inputs.iter().copied().map(Slot::Input).chain(outputs.iter().copied().map(Slot::Output)).collect()
        }
    }
}

/// Whether the operator counts as `float` whatever it is used with.
pub(crate) fn is_always_float(op: Op) -> bool {
    matches!(tracked_globally(op), Some(Tracked::Float))
}

/// Whether the runtime's build heeds a type list for this operator.
pub(crate) fn is_tracked(domain: &str, operator: &str) -> bool {
    Op::named(domain, operator).and_then(tracked).is_some()
}

/// Adds a node's types to its operator's lists. False if one is unknown: then no list is safe for the operator.
pub(crate) fn record(model: &Model, node: NodeId, filter: &mut TypeFilter) -> bool {
    let name_of = |value: ValueId| type_name(model[value].ty);
    match tracked_by_any(model[node].op) {
        None => true,
        Some(Tracked::Float) => {
            filter.add(Slot::Input(0), "float");
            true
        }
        Some(Tracked::Triple(inputs)) => {
            let names = inputs.map(|index| model.input(node, index).and_then(name_of));
            let [Some(first), Some(second), Some(third)] = names else { return false };
            filter.custom.insert([first, second, third].map(str::to_owned));
            true
        }
        Some(Tracked::Lists { inputs, outputs }) => {
            // An input may be absent because it is an attribute in this version, as the bounds of Slice once were.
            let mut add = |slot: Slot, value: Option<ValueId>| {
                value.is_none_or(|value| name_of(value).inspect(|name| filter.add(slot, name)).is_some())
            };
            inputs.iter().all(|&index| add(Slot::Input(index), model.input(node, index as usize)))
                && outputs.iter().all(|&index| add(Slot::Output(index), model[node].output(index as usize)))
        }
    }
}

/// A sequence counts as the type of its elements.
pub(crate) fn type_name(ty: Type) -> Option<&'static str> {
    match ty {
        Type::Sequence(inner) => type_name(*inner),
        _ => cpp_name(ty.elem()?),
    }
}

/// The runtime's C++ name for a type, if it has kernels for it.
pub(crate) fn cpp_name(elem: ElemType) -> Option<&'static str> {
    use ElemType::*;
    Some(match elem {
        Float => "float",
        Double => "double",
        Float16 => "MLFloat16",
        Bfloat16 => "BFloat16",
        Int8 => "int8_t",
        Int16 => "int16_t",
        Int32 => "int32_t",
        Int64 => "int64_t",
        Uint8 => "uint8_t",
        Uint16 => "uint16_t",
        Uint32 => "uint32_t",
        Uint64 => "uint64_t",
        Bool => "bool",
        String => "std::string",
        Float8E4M3Fn => "Float8E4M3FN",
        Float8E4M3Fnuz => "Float8E4M3FNUZ",
        Float8E5M2 => "Float8E5M2",
        Float8E5M2Fnuz => "Float8E5M2FNUZ",
        Float8E8M0 => "Float8E8M0",
        Float4E2M1 => "Float4E2M1x2",
        Int4 => "Int4x2",
        Uint4 => "UInt4x2",
        Int2 => "Int2x4",
        Uint2 => "UInt2x4",
        Complex64 | Complex128 | Float6E2M3 | Float6E3M2 => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::needs::types::{GLOBAL_TYPE_NAMES, PER_OPERATOR_TYPE_NAMES};

    /// The lists for all nodes of a model, or `None` if a type is unknown.
    fn lists(nodes: &str) -> Option<String> {
        let values = "input f: float; input h: float16; input i: int64; input b: bool; input s: string; input q: int4";
        let model = crate::testing::model(&format!("{values}; input unknown; {nodes}"));
        let mut filter = TypeFilter::default();
        model.all_nodes().all(|node| record(&model, node, &mut filter)).then(|| filter.to_string())
    }

    #[test]
    fn each_kind_of_operator_lists_its_own_arguments() {
        for (nodes, expected) in [
            ("x = Abs(i); y = Abs(h); z = Abs(i)", r#"{"inputs": {"0": ["MLFloat16", "int64_t"]}}"#),
            ("y = Gather(s, i)", r#"{"inputs": {"0": ["std::string"], "1": ["int64_t"]}}"#),
            ("opset 9; y = Slice(f)", r#"{"inputs": {"0": ["float"]}}"#),
            ("y = Where(b, f, f)", r#"{"inputs": {"1": ["float"]}}"#),
            ("y = Cast(b); value y: double", r#"{"inputs": {"0": ["bool"]}, "outputs": {"0": ["double"]}}"#),
            ("y = QuantizeLinear(f, f); value y: uint8", r#"{"outputs": {"0": ["uint8_t"]}}"#),
            ("opset 21; y = DequantizeLinear(q, f)", r#"{"inputs": {"0": ["Int4x2"]}}"#),
            ("y = OneHot(i, f, s)", r#"{"custom": [["int64_t", "std::string", "float"]]}"#),
            (
                "y = com.microsoft.GatherPacked(b, i); value y: float",
                r#"{"inputs": {"0": ["bool"], "1": ["int64_t"]}, "outputs": {"0": ["float"]}}"#,
            ),
            ("y = Reshape(unknown, i)", "{}"),
        ] {
            assert_eq!(lists(nodes).as_deref(), Some(expected), "{nodes}");
        }
    }

    #[test]
    fn one_unknown_type_voids_the_lists() {
        for nodes in ["x = Abs(f); y = Abs(unknown)", "y = Cast(f)", "y = OneHot(i, unknown, f)"] {
            assert_eq!(lists(nodes), None, "{nodes}");
        }
    }

    #[test]
    fn the_names_that_are_written_are_those_that_are_read() {
        let written: BTreeSet<_> = ElemType::ALL.iter().filter_map(|&elem| cpp_name(elem)).collect();
        assert_eq!(written, GLOBAL_TYPE_NAMES.iter().chain(PER_OPERATOR_TYPE_NAMES).copied().collect());
    }

    #[test]
    fn operators_are_tracked_by_domain_and_name() {
        assert!(is_tracked("ai.onnx", "Conv") && is_tracked("com.microsoft", "QLinearConv"));
        assert!(!is_tracked("com.microsoft.nchwc", "Conv") && !is_tracked("ai.onnx", "Reshape"));
    }
}
