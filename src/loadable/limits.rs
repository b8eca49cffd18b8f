//! The values that operators allow their attributes, and the ranks that they allow their inputs, beyond their schemas.

use std::ops::RangeInclusive;

use self::Bound::*;
use crate::catalog::Op::{self, *};
use crate::catalog::Releases;

pub(super) struct Limit {
    pub ops: &'static [Op],
    /// The operators' versions that it holds for.
    pub versions: RangeInclusive<u32>,
    pub releases: Releases,
    pub bound: Bound,
}

/// An absent attribute or input, and an unknown rank, are within every bound but `Given`.
pub(super) enum Bound {
    /// For each of these attributes, which is an integer or a list of them.
    Ints(&'static [&'static str], RangeInclusive<i64>),
    /// The least value of each of these attributes.
    Floats(&'static [&'static str], f32),
    Words(&'static str, &'static [&'static str]),
    /// The schema lets these attributes be left out, but the kernel does not.
    Given(&'static [&'static str]),
    /// The ranks that each of these inputs may have.
    Ranks(&'static [usize], &'static [usize]),
    /// These inputs must be scalars, or vectors of one element.
    Single(&'static [usize]),
}

const fn limit(ops: &'static [Op], bound: Bound) -> Limit {
    Limit { ops, versions: 0..=u32::MAX, releases: Releases::ALL, bound }
}

impl Limit {
    const fn since(mut self, release: u8) -> Self {
        self.releases = Releases::since(release);
        self
    }

    const fn versions(mut self, first: u32, last: u32) -> Self {
        self.versions = first..=last;
        self
    }
}

const POSITIVE: RangeInclusive<i64> = 1..=i64::MAX;
const NOT_NEGATIVE: RangeInclusive<i64> = 0..=i64::MAX;
const FLAG: RangeInclusive<i64> = 0..=1;
const NEWEST: u32 = u32::MAX;
const ABOVE_ZERO: f32 = f32::from_bits(1);

const POOLS: &[Op] = &[AveragePool, LpPool, MaxPool, MsMaxpoolWithMask, MsNhwcMaxPool, MsQLinearAveragePool];
#[rustfmt::skip]
const WINDOWS: &[Op] = &[
    AveragePool, Conv, ConvInteger, ConvTranspose, LpPool, MaxPool, MsFusedConv, MsNhwcMaxPool, MsQLinearAveragePool,
    MsQLinearConv, QLinearConv,
];
const RECURRENT: &[Op] = &[GRU, LSTM, MsAttnLSTM, MsDynamicQuantizeLSTM];
#[rustfmt::skip]
const ATTENTIONS: &[Op] = &[
    MsAttention, MsDecoderMaskedMultiHeadAttention, MsGroupQueryAttention, MsMultiHeadAttention, MsQAttention,
    MsSparseAttention,
];
const SKIP_NORMS: &[Op] = &[
    MsEmbedLayerNormalization,
    MsQEmbedLayerNormalization,
    MsSkipLayerNormalization,
    MsSkipSimplifiedLayerNormalization,
];
#[rustfmt::skip]
const TRANSFORMS: &[&str] = &[
    "align_corners", "asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_crop_and_resize",
    "tf_half_pixel_for_nn",
];

#[rustfmt::skip]
pub(super) const LIMITS: &[Limit] = &[
    limit(WINDOWS, Words("auto_pad", &["", "NOTSET", "SAME_LOWER", "SAME_UPPER", "VALID"])),
    limit(WINDOWS, Ints(&["strides", "dilations"], POSITIVE)).since(26),
    limit(POOLS, Ints(&["kernel_shape"], POSITIVE)),
    limit(&[AveragePool, LpPool, MaxPool], Ints(&["pads"], NOT_NEGATIVE)).since(30),
    limit(&[MaxPool], Ints(&["storage_order"], FLAG)).since(29),
    limit(&[MaxUnpool], Ints(&["kernel_shape"], POSITIVE)),
    limit(&[MaxUnpool], Ints(&["strides"], POSITIVE)).since(26),
    limit(&[MsMaxpoolWithMask], Given(&["kernel_shape"])),

    limit(RECURRENT, Ints(&["hidden_size"], POSITIVE)),
    limit(RECURRENT, Floats(&["clip"], ABOVE_ZERO)),
    limit(&[GRU, LSTM, MsAttnLSTM, MsDynamicQuantizeLSTM, RNN], Given(&["hidden_size"])),
    limit(&[GRU, LSTM, RNN], Ints(&["layout"], 0..=0)),
    limit(&[GRU, LSTM, RNN], Words("direction", &["bidirectional", "forward", "reverse"])),

    limit(&[Resize, Upsample], Words("mode", &["cubic", "linear", "nearest"])),
    limit(&[Resize], Words("coordinate_transformation_mode", TRANSFORMS)),
    limit(&[Resize], Words("keep_aspect_ratio_policy", &["not_larger", "not_smaller", "stretch"])),
    limit(&[GridSample, MsGridSample], Words("mode", &["bicubic", "bilinear", "nearest"])).versions(1, 19),
    limit(&[GridSample], Words("mode", &["cubic", "linear", "nearest"])).versions(20, NEWEST),
    limit(&[GridSample, MsGridSample], Words("padding_mode", &["border", "reflection", "zeros"])),
    limit(&[MsGridSample], Ranks(&[0, 1], &[4])),
    limit(&[RoiAlign], Ints(&["sampling_ratio"], NOT_NEGATIVE)),
    limit(&[RoiAlign], Ranks(&[0], &[4])),
    limit(&[RoiAlign], Ranks(&[1], &[2])),
    limit(&[RoiAlign], Ranks(&[2], &[1])),
    limit(&[DepthToSpace, SpaceToDepth], Ints(&["blocksize"], POSITIVE)),
    limit(&[DepthToSpace, SpaceToDepth], Words("mode", &["CRD", "DCR"])),
    limit(&[NonMaxSuppression], Ints(&["center_point_box"], FLAG)),
    limit(&[MsPad, Pad], Words("mode", &["constant", "edge", "reflect", "wrap"])),

    limit(&[BatchNormalization], Ranks(&[1, 2, 3, 4], &[1])).versions(14, NEWEST),
    limit(&[LRN], Ints(&["size"], POSITIVE)),
    limit(&[LRN], Floats(&["alpha", "beta"], ABOVE_ZERO)),
    limit(&[LpNormalization], Ints(&["p"], 1..=2)),
    limit(SKIP_NORMS, Floats(&["epsilon"], 0.0)),
    limit(&[MsEmbedLayerNormalization, MsQEmbedLayerNormalization], Ranks(&[0], &[2])),

    limit(&[BitShift], Words("direction", &["LEFT", "RIGHT"])),
    limit(&[CumProd, CumSum], Ints(&["exclusive", "reverse"], FLAG)).since(27),
    limit(&[Mod], Ints(&["fmod"], FLAG)),
    limit(&[ReverseSequence], Ints(&["batch_axis", "time_axis"], i64::MIN..=1)),
    limit(&[TensorScatter], Words("mode", &["circular", "linear"])),
    limit(&[MsCDist], Words("metric", &["euclidean", "sqeuclidean"])),
    limit(&[MsUnfoldTensor], Ints(&["step"], POSITIVE)),

    limit(&[RegexFullMatch], Given(&["pattern"])),
    limit(&[StringNormalizer], Words("case_change_action", &["LOWER", "NONE", "UPPER"])),
    limit(&[TfIdfVectorizer], Words("mode", &["IDF", "TF", "TFIDF"])),
    limit(&[TfIdfVectorizer], Ints(&["min_gram_length", "max_gram_length"], POSITIVE)),
    limit(&[TfIdfVectorizer], Ints(&["max_skip_count"], NOT_NEGATIVE)),
    limit(&[MsTokenizer], Ranks(&[0], &[1, 2])),
    limit(&[MsBifurcationDetector, MsNGramRepeatBlock], Ints(&["min_ngram_size", "max_ngram_size", "ngram_size"], POSITIVE)),
    limit(&[MsNGramHashMapping, MsVarlenNGramHashMapping], Ints(&["max_ngram_size"], 2..=i64::MAX)),
    limit(&[MsNGramHashMapping], Ranks(&[0], &[2])),
    limit(&[MsVarlenNGramHashMapping], Ranks(&[0, 3], &[1])),

    limit(&[DequantizeLinear, QuantizeLinear], Ints(&["block_size"], NOT_NEGATIVE)).since(19),
    limit(&[MsQLinearAdd, MsQLinearMul], Single(&[1, 2, 4, 5, 6, 7])),
    limit(&[MsQLinearAveragePool], Single(&[1, 2, 3, 4])),
    limit(&[MsMatMulBnb4], Ints(&["quant_type"], FLAG)),
    limit(&[MsMatMulNBits], Ints(&["block_size"], 16..=i64::MAX)).since(27),

    limit(ATTENTIONS, Ints(&["num_heads", "kv_num_heads"], POSITIVE)),
    limit(&[Attention], Ranks(&[0], &[3, 4])),
    limit(&[MsDecoderMaskedMultiHeadAttention, MsMultiHeadAttention], Ranks(&[0], &[3, 5])),
    limit(&[MsGroupQueryAttention, MsSparseAttention], Ranks(&[0], &[3])),
    limit(&[MsSparseAttention], Ranks(&[3], &[4])),
    limit(&[MsRotaryEmbedding, RotaryEmbedding], Ints(&["num_heads", "rotary_embedding_dim"], NOT_NEGATIVE)).since(26),
    limit(&[MsMoE, MsQMoE], Ints(&["k"], POSITIVE)).since(29),
];

/// For each operator, a bit for each of its limits. It is worked out at compile time.
pub(super) static LIMITS_OF: [u128; Op::COUNT] = {
    let (mut table, mut index) = ([0; Op::COUNT], 0);
    while index < LIMITS.len() {
        let mut ops = LIMITS[index].ops;
        while let [op, later @ ..] = ops {
            table[*op as usize] |= 1 << index;
            ops = later;
        }
        index += 1;
    }
    table
};
