//! The rewrites. To add one, add a row here, a case to `tests/external/fix_rewrites.py` and a line to `docs/fix.md`.
//!
//! A rewrite answers only for its result being the same. Whether it helps is found by trying it.

mod arithmetic;
mod attention;
mod constants;
mod fused;
mod layout;
mod normalization;
mod rank;
mod window;

pub(super) use attention::mask_covers_keys;
pub(super) use constants::inline;
pub(super) use window::{ceil_as_padding, slides};

use super::site::{Found, Site};
use crate::catalog::Op::{self, *};
use crate::provider::CauseId;
use Fidelity::*;
use Trigger::*;

/// How near a rewrite's results are to the node's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fidelity {
    /// The same operations on the same numbers.
    Same,
    /// Equal in exact arithmetic.
    Rounding,
    Approximate,
}

/// When a rewrite is worth trying on a node.
#[derive(Clone, Copy)]
pub(super) enum Trigger {
    /// A provider refuses the node or fails at it, and the cause's id has one of these words after the operator.
    Refused(&'static [&'static str]),
    /// The runtime replaces the node by others, which may cost a provider even if it takes them all.
    Always,
}

pub(super) struct Rule {
    /// What programs go by. Rows that do one thing to several operators share it.
    pub id: &'static str,
    pub description: &'static str,
    /// Empty for every operator. Such a rewrite declines without a reason, since it seldom applies.
    pub ops: &'static [Op],
    pub trigger: Trigger,
    pub fidelity: Fidelity,
    pub find: for<'m, 'a> fn(&Site<'m, 'a>) -> Found,
}

macro_rules! rules {
    ($($id:literal $description:literal: $([$($op:ident),*] $trigger:expr, $fidelity:ident, $find:path;)+)*) => {
        /// Of those that apply to a node, the first is tried first.
        pub(super) static RULES: &[Rule] = &[$($(Rule {
            id: $id, description: $description, ops: &[$($op),*], trigger: $trigger, fidelity: $fidelity, find: $find,
        },)+)*];
    };
}

const UNSUPPORTED: Trigger = Refused(&["unsupported"]);
const FAILURE: Trigger = Refused(&["failure"]);
const RANK: Trigger = Refused(&[".rank"]);
const ANY_CAUSE: Trigger = Refused(&[""]);

rules! {
    "constant-inputs" "initializers that are also inputs made constant":
        [] Refused(&["constant"]), Same, constants::freeze;
    "fold-sizes" "sizes that never change written as constants":
        [] ANY_CAUSE, Same, constants::fold;
    "declare-shapes" "shapes declared that the runtime does not work out":
        [] Refused(&["fixed", "ranked", "failure"]), Same, constants::declare;
    "inline-functions" "calls replaced by their functions' nodes":
        [Custom] Always, Same, constants::inline;
    "needless" "nodes that change nothing removed":
        [Cast, Expand, Tile, Concat, Sum, Mean, Max, Min] ANY_CAUSE, Same, layout::needless;
    "cast-like" "CastLike as Cast":
        [CastLike] Always, Same, layout::cast_like;
    "as-reshape" "Flatten and its like as Reshape":
        [Flatten, Squeeze, Unsqueeze, Identity, Expand] UNSUPPORTED, Same, layout::as_reshape;
    "expand-as-product" "Expand as a product with ones":
        [Expand] UNSUPPORTED, Same, layout::expand_as_product;
    "split-as-slices" "Split as Slices":
        [Split] Refused(&["unsupported", "splits-evenly", "opset", "failure"]), Same, layout::split_as_slices;
    "plain-pad" "Pad with pads for every axis, and no blank input":
        [Pad] Refused(&["failure", "input2", "input3"]), Same, layout::plain_pad;
    "pad-as-gather" "Pad that repeats elements as Gather":
        [Pad] Refused(&["unsupported", "@mode", "pads-last-two-axes"]), Same, layout::pad_as_gather;
    "other-rank" "ranks lowered or raised around an operator":
        [Reshape, Squeeze, Unsqueeze, Flatten] RANK, Same, rank::reshape_from_source;
        [Transpose] RANK, Same, rank::transpose;
        [Slice] RANK, Same, rank::slice;
        [Gather] RANK, Same, rank::gather;
        [Concat] Refused(&[".rank", "@axis"]), Same, rank::concat;
        [Add, Sub, Mul, Div, Pow, Max, Min, Neg, Relu, LeakyRelu, Sigmoid, Tanh, Sqrt] RANK, Same, rank::elementwise;
        [MatMul] Refused(&[".rank", "batches-match"]), Same, rank::matmul;
        [BatchNormalization, GlobalAveragePool, GlobalMaxPool] RANK, Same, rank::per_channel;
        [Conv, ConvTranspose, AveragePool, MaxPool] RANK, Rounding, rank::window;
        [PRelu] RANK, Same, rank::slope;
    "ceil-as-padding" "ceil_mode as padding":
        [MaxPool] Refused(&["@ceil_mode"]), Same, window::ceil_as_padding;
        [AveragePool] Refused(&["@ceil_mode"]), Rounding, window::ceil_as_padding;
    "uncounted-padding" "count_include_pad cleared where nothing is padded":
        [AveragePool] Refused(&["@count_include_pad"]), Same, window::uncounted_padding;
    "nearest-by-floor" "nearest Resize by whole factors as asymmetric and floor":
        [Resize] Refused(&["@coordinate_transformation_mode", "@nearest_mode"]), Same, window::nearest_by_floor;
    "blocks-as-channels" "ConvTranspose as Conv and DepthToSpace":
        [ConvTranspose] UNSUPPORTED, Rounding, window::blocks_as_channels;
    "hard-swish" "HardSwish as HardSigmoid and Mul":
        [HardSwish] Always, Same, arithmetic::hard_swish;
    "hard-sigmoid" "HardSigmoid as Mul, Add and Clip":
        [HardSigmoid] UNSUPPORTED, Same, arithmetic::hard_sigmoid;
    "clip" "Clip in other operators":
        [Clip] Refused(&["unsupported", "clips-", "constant"]), Same, arithmetic::clip;
    "arithmetic" "Neg, Reciprocal and longer sums as binary operators":
        [Neg] UNSUPPORTED, Same, arithmetic::negation;
        [Reciprocal] UNSUPPORTED, Rounding, arithmetic::reciprocal;
        [Sum, Max, Min] Refused(&["unsupported", "inputs.count"]), Same, arithmetic::pairs;
    "activation" "Gelu and Swish in their parts":
        [Gelu, MsGelu, MsBiasGelu, MsFastGelu] UNSUPPORTED, Rounding, arithmetic::gelu;
        [Swish, MsQuickGelu] UNSUPPORTED, Rounding, arithmetic::swish;
    "reduction" "ReduceL2 and its like as simpler reductions":
        [ReduceL2, ReduceSumSquare] UNSUPPORTED, Rounding, arithmetic::sum_of_squares;
        [ReduceSum] UNSUPPORTED, Rounding, arithmetic::sum_as_mean;
    "normalization" "normalisations in their parts":
        [LayerNormalization, RMSNormalization, SimplifiedLayerNormalization]
            Refused(&["unsupported", "constant", "axis-is-last"]), Rounding, normalization::layer;
        [MsSkipLayerNormalization, MsSkipSimplifiedLayerNormalization] UNSUPPORTED, Rounding, normalization::skip_layer;
        [InstanceNormalization] UNSUPPORTED, Rounding, normalization::instance;
        [GroupNormalization] UNSUPPORTED, Rounding, normalization::group;
    "attention" "Attention and RotaryEmbedding in their parts":
        [Attention] UNSUPPORTED, Rounding, attention::attention;
        [RotaryEmbedding] UNSUPPORTED, Rounding, attention::rotary;
    "fused" "fused products in their parts":
        [MsFusedConv] Refused(&["unsupported", "input3"]), Rounding, fused::conv;
        [MsFusedGemm] UNSUPPORTED, Rounding, fused::gemm;
        [MsFusedMatMul] UNSUPPORTED, Rounding, fused::matmul;
    "gemm-factors" "Gemm's alpha and beta moved into its weights":
        [Gemm] Refused(&["@alpha", "@beta"]), Rounding, fused::gemm_factors;
    "gemm-bias" "Gemm given a bias of zeros":
        [Gemm] FAILURE, Same, fused::gemm_bias;
    "explicit-pads" "ConvTranspose given its pads of 0":
        [ConvTranspose] FAILURE, Same, window::explicit_pads;
    "shape-to-end" "Shape without an end that is the rank":
        [Shape] FAILURE, Same, layout::shape_to_end;
    "no-empty-scales" "Resize without its empty scales":
        [Resize] FAILURE, Same, window::without_empty_scales;
    "erf-as-tanh" "Erf approximated by Tanh, to within 0.0004":
        [Erf] Refused(&["unsupported", "in-gelu"]), Approximate, arithmetic::erf_as_tanh;
}

impl Rule {
    pub fn is_for(&self, op: Op) -> bool {
        self.ops.is_empty() || self.ops.contains(&op)
    }

    /// Whether it is meant for a node that is refused with this cause.
    pub fn answers(&self, cause: &str) -> bool {
        let ground = cause.split('/').nth(1).unwrap_or_default();
        // What follows `if` says when a condition holds, and not what it demands.
        let demand = ground.split(" if ").next().unwrap_or_default();
        match self.trigger {
            Refused(words) => words.iter().any(|word| demand.contains(word)),
            Always => demand == "unsupported",
        }
    }
}

/// The id of the rewrite that is meant for a cause of fallback. Whether it applies and helps depends on the model.
pub(crate) fn rewrite_for(cause: CauseId) -> Option<&'static str> {
    let name = cause.as_str().split('/').next()?;
    let (domain, operator) = name.split_once(':').unwrap_or(("", name));
    let op = Op::named(domain, operator)?;
    // A rewrite for any cause at all applies to few of the nodes that have this one.
    let is_meant = |rule: &&Rule| rule.ops.contains(&op) && rule.answers(cause.as_str()) && !rule.answers("");
    RULES.iter().filter(|rule| rule.fidelity != Approximate).find(is_meant).map(|rule| rule.id)
}
