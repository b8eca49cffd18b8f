//! Which rule each operator has.

use super::ops::*;
use super::site::{Done, Site};
use crate::catalog::Op::{self, *};

pub(super) struct Row {
    pub ops: &'static [Op],
    rule: fn(&mut Site) -> Done,
    /// The runtime's schemas of earlier versions derive no shapes.
    derived_since: u32,
}

const fn row(rule: fn(&mut Site) -> Done, ops: &'static [Op]) -> Row {
    Row { ops, rule, derived_since: 0 }
}

impl Row {
    const fn in_runtime_since(self, derived_since: u32) -> Self {
        Self { derived_since, ..self }
    }

    const fn not_in_runtime(self) -> Self {
        self.in_runtime_since(u32::MAX)
    }
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    row(elementwise::same, &[
        Abs, Acos, Acosh, Affine, Asin, Asinh, Atan, Atanh, BitwiseNot, CastLike, Ceil, Celu, Clip, Cos, Cosh, CumProd,
        CumSum, Elu, Erf, Exp, Expm1, Floor, GeGLU, Gelu, HardSigmoid, HardSwish, Hardmax, ImageScaler,
        InstanceNormalization, IsInf, IsNaN, LRN, LeakyRelu, Log, Log1p, LogCumSumExp, LogSoftmax, LpNormalization,
        MemcpyFromHost, MemcpyToHost, Mish, Neg, Not, PRelu, RMSNormalization, Reciprocal, RegexFullMatch, Relu,
        ReverseSequence, RotaryEmbedding, Round, Scale, ScaledTanh, Scatter, ScatterElements, ScatterND, Selu, Shrink,
        Sigmoid, Sign, Sin, Sinh, Softmax, Softplus, Softsign, Sqrt, SwiGLU, Swish, Tan, Tanh, TensorScatter,
        ThresholdedRelu, Trilu, ParametricSoftplus, MlBinarizer,
        MsBiasAdd, MsBiasGelu, MsBiasSoftmax, MsFastGelu, MsGelu, MsGroupNorm, MsInverse, MsMoE, MsQLinearLeakyRelu,
        MsQLinearSigmoid, MsQLinearSoftmax, MsQMoE, MsQOrderedGelu, MsQOrderedLayerNormalization, MsQuickGelu,
        MsRotaryEmbedding, MsSampleOp, MsTrilu, MsLongformerAttention, MsQuantizeWithOrder,
        NhwcBatchNormalization, NhwcInstanceNormalization, NhwcLRN,
    ]),
    row(elementwise::same, &[
        GroupNormalization, MeanVarianceNormalization, MlImputer, MlNormalizer, MlScaler,
    ]).not_in_runtime(),
    row(elementwise::all_same, &[MsBiasDropout, MsSkipGroupNorm]),
    row(elementwise::identity, &[Identity, SequenceErase]),
    row(elementwise::cast, &[BitCast, Cast, MsDequantizeWithOrder]),
    row(elementwise::like, &[Bernoulli, EyeLike, RandomNormalLike, RandomUniformLike]),
    row(elementwise::dropout, &[Dropout]),
    row(elementwise::split_gate, &[MsBiasSplitGelu]),
    row(elementwise::binary, &[Add, And, Div, Equal, Greater, Less, Mul, Or, Pow, Sub, Xor]),
    row(elementwise::binary, &[GreaterOrEqual, LessOrEqual]).in_runtime_since(16),
    row(elementwise::broadcast_all, &[
        BitShift, BitwiseAnd, BitwiseOr, BitwiseXor, Max, Mean, Min, Mod, StringConcat, Sum, Where,
    ]),

    row(layout::shape, &[Shape]),
    row(layout::scalar, &[OptionalHasElement, SequenceLength, Size]),
    row(layout::reshape, &[Reshape]),
    row(layout::flatten, &[Flatten]),
    row(layout::squeeze, &[Squeeze]),
    row(layout::unsqueeze, &[Unsqueeze, MsExpandDims]),
    row(layout::transpose, &[Transpose]),
    row(layout::concat, &[Concat]),
    row(layout::split, &[Split]),
    row(layout::expand, &[Expand]),
    row(layout::tile, &[Tile]),
    row(layout::pad, &[Pad, MsPad]),
    row(layout::unfold, &[MsUnfoldTensor]),

    row(indexing::gather, &[Gather, MsTorchEmbedding]),
    row(indexing::gather_elements, &[GatherElements]),
    row(indexing::gather_nd, &[GatherND, MsGatherND]),
    row(indexing::slice, &[Slice]),
    row(indexing::slice, &[DynamicSlice]).not_in_runtime(),
    row(indexing::one_hot, &[OneHot]),
    row(indexing::top_k, &[TopK]),
    row(indexing::non_zero, &[NonZero]),
    row(indexing::compress, &[Compress]).in_runtime_since(11),
    row(indexing::unique, &[Unique, MsUnique]),
    row(indexing::non_max_suppression, &[NonMaxSuppression]).in_runtime_since(11),

    row(convolution::conv::<1>, &[
        Conv, ConvInteger, DeformConv, MsFusedConv, MsNhwcConv, MsNhwcFusedConv, NchwcConv, NhwcConv,
    ]),
    row(convolution::conv::<3>, &[QLinearConv, MsQLinearConv, NhwcQLinearConv]),
    row(convolution::conv_transpose::<1>, &[ConvTranspose, NhwcConvTranspose]),
    row(convolution::conv_transpose::<3>, &[NhwcQLinearConvTranspose]),
    row(convolution::pool, &[
        AveragePool, LpPool, MaxPool, MsMaxpoolWithMask, MsNhwcMaxPool, MsQLinearAveragePool, NchwcAveragePool,
        NchwcMaxPool, NhwcAveragePool, NhwcLpPool, NhwcMaxPool, NhwcQLinearAveragePool,
    ]),
    row(convolution::global_pool, &[
        GlobalAveragePool, GlobalLpPool, GlobalMaxPool, MsQLinearGlobalAveragePool, NchwcGlobalAveragePool,
        NchwcGlobalMaxPool, NhwcGlobalAveragePool, NhwcGlobalLpPool, NhwcGlobalMaxPool,
    ]),
    row(convolution::max_unpool, &[MaxUnpool, NhwcMaxUnpool]),
    row(convolution::causal_conv, &[CausalConvWithState]),

    row(image::resize, &[Resize, NhwcResize]),
    row(image::upsample, &[Upsample, NchwcUpsample]),
    row(image::center_crop_pad, &[CenterCropPad]),
    row(image::depth_to_space, &[DepthToSpace, NhwcDepthToSpace]),
    row(image::space_to_depth, &[SpaceToDepth, NhwcSpaceToDepth]),
    row(image::grid_sample, &[GridSample, MsGridSample, NhwcGridSample]),
    row(image::affine_grid, &[AffineGrid]),
    row(image::col_to_image, &[Col2Im]),
    row(image::roi_align, &[RoiAlign]),
    row(image::max_roi_pool, &[MaxRoiPool]),
    row(image::crop_and_resize, &[MsCropAndResize]).not_in_runtime(),
    row(image::crop, &[Crop]).not_in_runtime(),
    row(image::decode, &[ImageDecoder]),
    row(image::to_blocked, &[NchwcReorderInput]),
    row(image::from_blocked, &[NchwcReorderOutput]),

    row(matrix::matmul::<1>, &[
        MatMul, MatMulInteger, MsDynamicQuantizeMatMul, MsGemmFastGelu, MsMatMulInteger16, MsMatMulIntegerToFloat,
    ]),
    row(matrix::matmul::<3>, &[QLinearMatMul]),
    row(matrix::fused_matmul, &[MsFusedMatMul, MsFusedMatMulActivation, MsTransposeMatMul]),
    row(matrix::gemm::<1>, &[Gemm, MsFusedGemm]),
    row(matrix::packed_matmul, &[MsMatMulBnb4, MsMatMulNBits]),
    row(matrix::grouped_matmul, &[GroupedMatMul]),
    row(matrix::determinant, &[Det]),
    row(matrix::distances, &[MsCDist]).not_in_runtime(),
    row(matrix::einsum, &[Einsum]),
    row(matrix::recurrent, &[GRU, LSTM, RNN, MsDynamicQuantizeLSTM]),

    row(reduction::reduce, &[
        ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
        ReduceSumSquare,
    ]),
    row(reduction::arg_reduce, &[ArgMax, ArgMin]),
    row(reduction::loss, &[NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss]),

    row(normalization::batch, &[BatchNormalization]),
    row(normalization::layer, &[LayerNormalization, SimplifiedLayerNormalization]),
    row(normalization::skip_layer, &[MsSkipLayerNormalization, MsSkipSimplifiedLayerNormalization]),
    row(normalization::embed_layer, &[MsEmbedLayerNormalization, MsQEmbedLayerNormalization]),

    row(generator::constant, &[Constant]),
    row(generator::constant_of_shape, &[ConstantOfShape]),
    row(generator::of_listed_shape, &[DequantizePacked, RandomNormal, RandomUniform]),
    row(generator::multinomial, &[Multinomial]),
    row(generator::range, &[Range, MsRange]),

    row(signal::window, &[BlackmanWindow, HammingWindow, HannWindow]),
    row(signal::mel_weights, &[MelWeightMatrix]),
    row(signal::dft, &[DFT]),
    row(signal::stft, &[STFT]),

    row(quantization::quantize, &[QuantizeLinear, MsQuantizeLinear]),
    row(quantization::dequantize, &[DequantizeLinear, MsDequantizeLinear]),
    row(quantization::dynamic_quantize, &[DynamicQuantizeLinear]),
    row(quantization::binary, &[MsQLinearAdd, MsQLinearMul]),
    row(quantization::integer_product, &[MsMulInteger]).not_in_runtime(),
    row(quantization::select, &[MsQLinearWhere]),
    row(quantization::concat, &[MsQLinearConcat]),
    row(quantization::gemm, &[MsQGemm]),
    row(quantization::float8_gemm, &[MsGemmFloat8]),
    row(quantization::gather_blocks, &[MsGatherBlockQuantized]),
    row(quantization::pack, &[Pack]),
    row(quantization::unpack, &[Unpack]),

    row(attention::standard, &[Attention]),
    row(attention::flex, &[PreviewFlexAttention]),
    row(attention::linear, &[LinearAttention]),
    row(attention::projecting::<4>, &[MsAttention, MsDecoderMaskedSelfAttention, MsPackedAttention]),
    row(attention::projecting::<8>, &[MsQAttention]),
    row(attention::multi_head::<6>, &[MsMultiHeadAttention]),
    row(attention::multi_head::<5>, &[MsDecoderMaskedMultiHeadAttention]),
    row(attention::group_query, &[MsGroupQueryAttention]),
    row(attention::packed_multi_head, &[MsPackedMultiHeadAttention]),
    row(attention::remove_padding, &[MsRemovePadding]),
    row(attention::restore_padding, &[MsRestorePadding]),
    row(attention::position_bias, &[MsRelativePositionBias]),
    row(attention::gated_position_bias, &[MsGatedRelativePositionBias]),

    row(container::empty, &[SequenceEmpty]),
    row(container::construct, &[SequenceConstruct]),
    row(container::insert, &[SequenceInsert]),
    row(container::at, &[SequenceAt]),
    row(container::split, &[SplitToSequence]),
    row(container::concat, &[ConcatFromSequence]),
    row(container::optional, &[Optional]),
    row(container::get_element, &[OptionalGetElement]),

    row(text::normalize, &[StringNormalizer]),
    row(text::split, &[StringSplit, MsTokenizer]),
    row(text::tf_idf, &[TfIdfVectorizer]),
    row(text::hash, &[MsMurmurHash3]),

    row(ml::tree_classifier, &[MlTreeEnsembleClassifier]).in_runtime_since(3),
    row(ml::linear_classifier, &[MlLinearClassifier]),
    row(ml::svm_classifier, &[MlSVMClassifier]).not_in_runtime(),
    row(ml::regressor, &[MlTreeEnsemble, MlTreeEnsembleRegressor]).in_runtime_since(3),
    row(ml::regressor, &[MlLinearRegressor, MlSVMRegressor]).not_in_runtime(),
    row(ml::extract_features, &[MlArrayFeatureExtractor]),
    row(ml::join_features, &[MlFeatureVectorizer]).not_in_runtime(),
    row(ml::one_hot, &[MlOneHotEncoder]),
    row(ml::map_categories, &[MlCategoryMapper]),
    row(ml::encode_labels, &[MlLabelEncoder]).in_runtime_since(2),
    row(ml::cast_map, &[MlCastMap]).not_in_runtime(),
    row(ml::vectorize_map, &[MlDictVectorizer]).not_in_runtime(),
    row(ml::zip_map, &[MlZipMap]),

    row(training::update::<1>, &[TrainingAdagrad, TrainingMomentum]),
    row(training::update::<2>, &[TrainingAdam]),
    row(training::gradient, &[TrainingGradient]).not_in_runtime(),
];

/// Each operator's row, worked out at compile time.
static ROW_OF: [Option<&Row>; Op::COUNT] = {
    let mut table = [None; Op::COUNT];
    let mut rows = ROWS;
    while let [row, later_rows @ ..] = rows {
        let mut ops = row.ops;
        while let [op, later_ops @ ..] = ops {
            assert!(table[*op as usize].is_none(), "an operator has two rows");
            table[*op as usize] = Some(row);
            ops = later_ops;
        }
        rows = later_rows;
    }
    table
};

/// Runs the operator's rule. One that has none keeps the element types that its constraints give.
#[inline]
pub(super) fn apply(site: &mut Site) {
    let Some(row) = ROW_OF[site.node.op as usize] else { return };
    (row.rule)(site);
    if site.node.since() < row.derived_since && !site.is_full() {
        site.forget_shapes();
    }
}
