//! The runtime's optimizers that create operators on the CPU, by level and in the order in which they run.
//!
//! The others need no row:
//! - They only remove nodes, or make more of a kind that they matched: the eliminations, ConstantSharing,
//!   CommonSubexpressionElimination, DivMulFusion, FuseReluClip, NotWhereFusion, Pad_Fusion, LabelEncoderFusion,
//!   ReshapeFusion, the Conv and Gemm folds, DoubleQDQPairsRemover, EnsureUniqueDQForNodeUnit, WhereDummyDq,
//!   ClipQuantRewrite, ReluQuantRewrite, QDQS8ToU8Transformer, MatMulNBitsFusion, BiasSkipLayerNormFusion and
//!   FuseFp16InitializerToFp32NodeTransformer.
//! - What they make has no CPU kernel: BiasSoftmaxFusion, BiasDropoutFusion, MatMulActivationFusion, SwiGluFusion, and
//!   the GroupQueryAttention and MatMulNBits Mlp, Qkv and QLoRA fusions.
//! - They are off unless a session option turns them on: GeluApproximation, DQMatMulNBitsFusion,
//!   GqaValueLayoutTransformer, CastChainElimination and Avx2WeightS8ToU8Transformer.

use super::rule::Condition::{self, Feeds, FromOpset, Has, OnImages, Shows};
use super::rule::Mark::*;
use super::rule::Rule;
use crate::catalog::Op::*;
use crate::catalog::{Op, Releases};
use crate::needs::{Level, Platform};
use crate::optimize::{history, names};

const DEQUANTIZE: &[Op] = &[DequantizeLinear, MsDequantizeLinear];
const QUANTIZE: &[Op] = &[QuantizeLinear, MsQuantizeLinear];
/// Quantisation is carried across these.
const DATA_MOVERS: &[Op] = &[MaxPool, Reshape, Slice, Squeeze, Transpose, Unsqueeze];
const CONV_ACTIVATIONS: &[Op] = &[Clip, HardSigmoid, HardSwish, LeakyRelu, Relu, Sigmoid, Tanh];
#[rustfmt::skip]
const GEMM_ACTIVATIONS: &[Op] = &[
    Elu, HardSigmoid, LeakyRelu, ParametricSoftplus, Relu, ScaledTanh, Selu, Sigmoid, Softplus, Softsign, Tanh,
    ThresholdedRelu,
];
const CONVOLUTIONS: &[Op] = &[Conv, MsFusedConv];
const BLOCKED: &[Op] = &[NchwcConv, NchwcMaxPool, NchwcAveragePool, NchwcGlobalMaxPool, NchwcGlobalAveragePool];
const QUANTIZES: Condition = Has(QUANTIZE);

type Conditions = &'static [Condition];
type Ops = &'static [Op];

const fn basic(optimizer: &'static str, when: Conditions, creates: Ops) -> Rule {
    Rule { optimizer, level: Level::Basic, only_on: None, releases: Releases::ALL, when, creates }
}

const fn extended(optimizer: &'static str, when: Conditions, creates: Ops) -> Rule {
    Rule { level: Level::Extended, ..basic(optimizer, when, creates) }
}

const fn all(optimizer: &'static str, when: Conditions, creates: Ops) -> Rule {
    Rule { level: Level::All, ..basic(optimizer, when, creates) }
}

const fn qdq(when: Conditions, creates: Ops) -> Rule {
    extended(names::QDQ_SELECTOR_ACTION, when, creates)
}

const fn nchwc(when: Conditions, creates: Ops) -> Rule {
    Rule { only_on: Some(Platform::Amd64), ..all("NchwcTransformer", when, creates) }
}

const fn nhwc_on_arm(when: Conditions, creates: Ops) -> Rule {
    Rule { only_on: Some(Platform::Arm), ..all("NhwcTransformer", when, creates) }
}

#[rustfmt::skip]
pub(super) static RULES: &[Rule] = &[
    basic(names::MATMUL_BATCH_NORM, &[Feeds(&[MatMul], &[BatchNormalization])], &[Gemm]),
    basic(names::MATMUL_ADD, &[Feeds(&[MatMul], &[Add])], &[Gemm]),
    basic(names::MATMUL_ADD, &[Feeds(&[MatMul], &[Add])], &[Reshape]).only_in(history::GEMM_BETWEEN_RESHAPES),
    basic(names::BASIC_GELU, &[FromOpset(20), Has(&[Erf])], &[Gelu]).only_in(history::GELU_AND_LAYER_NORM),
    basic(names::BASIC_LAYER_NORM, &[FromOpset(17), Has(&[ReduceMean]), Has(&[Sub]), Has(&[Sqrt])],
        &[LayerNormalization]).only_in(history::GELU_AND_LAYER_NORM),
    basic(names::SPACE_TO_DEPTH, &[Shows(FourPhases)], &[SpaceToDepth, Gather]).only_in(history::SPACE_TO_DEPTH),
    basic(names::QDQ_PROPAGATION, &[Has(&[QuantizeLinear, DequantizeLinear]), Has(DATA_MOVERS)],
        &[QuantizeLinear, DequantizeLinear]),
    basic(names::QDQ_PROPAGATION, &[Has(&[MsQuantizeLinear, MsDequantizeLinear]), Has(DATA_MOVERS)],
        &[MsQuantizeLinear, MsDequantizeLinear]),
    basic(names::WEIGHT_BIAS_QUANTIZATION,
        &[Feeds(DEQUANTIZE, &[Conv, ConvTranspose, Gemm]), Shows(FloatParameters), QUANTIZES],
        &[QuantizeLinear, DequantizeLinear, Mul, Div, Round, Cast]).only_in(history::WEIGHT_BIAS_QUANTIZATION),
    basic(names::TRANSPOSE, &[Has(&[Transpose]), Shows(RankGap)], &[Unsqueeze, Squeeze]),
    basic(names::TRANSPOSE, &[Has(&[Transpose]), Has(&[Shape])], &[Gather]),
    basic(names::TRANSPOSE, &[Has(&[Transpose]), Shows(ComputedPerAxisInput)], &[Gather]),
    basic(names::TRANSPOSE, &[Shows(TransposedOutput)], &[Identity]),

    extended(names::TRANSPOSE, &[Has(&[Transpose]), Shows(QuantizedMaxPool)], &[MsNhwcMaxPool, Transpose]),
    qdq(&[Feeds(DEQUANTIZE, &[AveragePool]), QUANTIZES], &[MsQLinearAveragePool]),
    qdq(&[Feeds(DEQUANTIZE, &[GlobalAveragePool]), QUANTIZES], &[MsQLinearGlobalAveragePool]),
    qdq(&[Feeds(DEQUANTIZE, &[Sigmoid]), QUANTIZES], &[MsQLinearSigmoid]),
    qdq(&[Feeds(DEQUANTIZE, &[LeakyRelu]), QUANTIZES], &[MsQLinearLeakyRelu]),
    qdq(&[Feeds(DEQUANTIZE, &[Softmax]), QUANTIZES], &[MsQLinearSoftmax]),
    qdq(&[Feeds(DEQUANTIZE, &[Add]), QUANTIZES], &[MsQLinearAdd]),
    qdq(&[Feeds(DEQUANTIZE, &[Mul]), QUANTIZES], &[MsQLinearMul]),
    qdq(&[Feeds(DEQUANTIZE, &[Concat]), QUANTIZES], &[MsQLinearConcat]),
    qdq(&[Feeds(DEQUANTIZE, &[Where]), QUANTIZES], &[MsQLinearWhere]),
    qdq(&[Feeds(DEQUANTIZE, &[Conv]), QUANTIZES], &[QLinearConv]),
    qdq(&[Feeds(DEQUANTIZE, &[MatMul]), QUANTIZES], &[QLinearMatMul]),
    qdq(&[Feeds(DEQUANTIZE, &[MatMul])], &[MsMatMulIntegerToFloat]),
    qdq(&[Feeds(DEQUANTIZE, &[MatMul, Gemm])], &[MsMatMulNBits]).only_in(Releases::since(19)),
    qdq(&[Feeds(DEQUANTIZE, &[MatMul, Gemm]), Has(&[Gemm])], &[MsQGemm]),
    extended("GemmActivationFusion", &[Feeds(&[Gemm, MatMul], GEMM_ACTIVATIONS), Has(&[Gemm])], &[MsFusedGemm]),
    extended("MatMulIntegerToFloatFusion", &[Has(&[MatMulInteger])], &[MsMatMulIntegerToFloat]),
    extended("DynamicQuantizeMatMulFusion", &[Has(&[DynamicQuantizeLinear]), Has(&[MsMatMulIntegerToFloat])],
        &[MsDynamicQuantizeMatMul]),
    extended("ConvActivationFusion", &[Has(&[Conv]), Has(CONV_ACTIVATIONS)], &[MsFusedConv]),
    extended("GeluFusionL2", &[Has(&[Erf])], &[MsGelu]),
    extended("LayerNormFusionL2", &[Has(&[ReduceMean]), Has(&[Sub]), Has(&[Sqrt])], &[LayerNormalization]),
    extended("SimplifiedLayerNormFusion", &[Has(&[ReduceMean]), Has(&[Sqrt])], &[SimplifiedLayerNormalization]),
    extended(names::ATTENTION, &[Has(&[LayerNormalization]), Has(&[MatMul]), Has(&[Softmax])], &[MsAttention, Cast]),
    extended(names::ATTENTION, &[Feeds(&[Split], &[MatMul]), Has(&[Softmax])], &[MsMultiHeadAttention, Gemm])
        .only_in(Releases::since(25)),
    extended(names::EMBED_LAYER_NORM, &[Has(&[LayerNormalization]), Has(&[MsAttention]), Feeds(&[Gather], &[Add])],
        &[MsEmbedLayerNormalization, Cast]),
    extended("GatherSliceToSplitFusion", &[Shows(SlicedTwice)], &[Split, Squeeze]),
    extended("GatherToSliceFusion", &[Feeds(&[Range], &[Gather])], &[Slice, Unsqueeze]),
    extended("MatmulTransposeFusion", &[Has(&[Transpose]), Has(&[MatMul])], &[MsFusedMatMul]),
    extended("BiasGeluFusion", &[Has(&[Gelu, MsGelu]), Has(&[Add])], &[MsBiasGelu]),
    extended("BiasGeluFusion", &[Feeds(&[Add], &[Gelu])], &[MsFastGelu]),
    extended("SkipLayerNormFusion", &[Has(&[LayerNormalization]), Has(&[Add])], &[MsSkipLayerNormalization, Cast]),
    extended("FastGeluFusion", &[Feeds(&[Tanh], &[Add]), Has(&[Mul])], &[MsFastGelu]),
    extended("QuickGeluFusion", &[Feeds(&[Sigmoid], &[Mul])], &[MsQuickGelu]),
    extended("MatMulScaleFusion", &[Feeds(&[Mul, Div], &[MatMul])], &[MsFusedMatMul]),
    extended("MatMulScaleFusion", &[Feeds(&[MatMul], &[Mul, Div])], &[MsFusedMatMul]),
    extended("QDQFinalCleanupTransformer", &[Feeds(DEQUANTIZE, QUANTIZE)], &[Identity]),

    nchwc(&[OnImages(CONVOLUTIONS)], &[NchwcConv]),
    nchwc(&[OnImages(&[MaxPool])], &[NchwcMaxPool]),
    nchwc(&[OnImages(&[AveragePool])], &[NchwcAveragePool]),
    nchwc(&[OnImages(&[GlobalMaxPool])], &[NchwcGlobalMaxPool]),
    nchwc(&[OnImages(&[GlobalAveragePool])], &[NchwcGlobalAveragePool]),
    nchwc(&[Has(BLOCKED)], &[NchwcReorderInput, NchwcReorderOutput]),
    nchwc(&[Has(BLOCKED), Has(&[Resize, Upsample])], &[NchwcUpsample]),
    nchwc(&[Has(BLOCKED), Has(&[BatchNormalization, Mul])], &[NchwcConv]),
    nchwc(&[Has(BLOCKED), Has(&[Add, Sum, Mul])], &[Reshape]),
    all("NhwcTransformer", &[Has(&[QLinearConv, MsQLinearConv])], &[MsQLinearConv, Transpose]),
    // Float16 on any ARM build with the instructions for it, and float through KleidiAI.
    nhwc_on_arm(&[Has(CONVOLUTIONS), Shows(Float16)], &[MsNhwcFusedConv, Transpose]),
    nhwc_on_arm(&[OnImages(CONVOLUTIONS)], &[MsNhwcFusedConv, Transpose]).only_in(Releases::since(25)),
    nhwc_on_arm(&[Has(&[MaxPool]), Shows(Float16)], &[NhwcMaxPool, Transpose]),
    nhwc_on_arm(&[Has(&[AveragePool]), Shows(Float16)], &[NhwcAveragePool, Transpose]),
    nhwc_on_arm(&[Has(&[GlobalAveragePool]), Shows(Float16)], &[NhwcGlobalAveragePool, Transpose]),
    all("ConvAddActivationFusion", &[Has(&[Conv]), Has(&[Add])], &[MsFusedConv]),
];
