//! Which releases make which rewrites. Whatever is not named here, every release does alike.
//!
//! `tests/external/optimize_differential.py` holds these ranges against the releases' wheels.

#[cfg(test)]
mod tests;

use crate::catalog::Releases;
use crate::ir::Model;

/// The releases that make a rewrite which has this trait: `releases` if it has, and all if not.
pub(super) const fn given(has_trait: bool, releases: Releases) -> Releases {
    if has_trait { releases } else { Releases::ALL }
}

/// An optimizer passes over operator versions that are not in its lists. Until 1.25 brought them all up to date, many
/// had fallen behind: this is for one whose lists ended at `last_opset`.
pub(super) fn listing(model: &Model, last_opset: u32) -> Releases {
    given(model.opset() > last_opset, Releases::since(25))
}

/// Whether the model's graph still stands for any of these. If not, a search for what only they would do can be spared.
pub(super) fn is_in_question(model: &Model, releases: Releases) -> bool {
    !(model.releases_alike() & releases).is_empty()
}

// Whole optimizers.
pub(super) const LABEL_ENCODERS: Releases = Releases::since(18);
pub(super) const SHAPE_INPUT_MERGE: Releases = Releases::between(18, 18);
/// ClipQuantRewrite and ReluQuantRewrite, which then moved to the next level.
pub(super) const ACTIVATION_BEFORE_QUANTIZE: Releases = Releases::until(18);
/// Before, Gelu and LayerNormalization were fused only at the next level.
pub(crate) const GELU_AND_LAYER_NORM: Releases = Releases::since(20);
pub(crate) const WEIGHT_BIAS_QUANTIZATION: Releases = Releases::since(21);
pub(super) const WHERE_DUMMY_DQ: Releases = Releases::since(24);
pub(crate) const SPACE_TO_DEPTH: Releases = Releases::since(25);

// Local rules and fusions.
pub(super) const EMPTY_OPERAND_IS_NEUTRAL: Releases = Releases::until(26);
pub(super) const CONV_TRANSPOSE_BATCH_NORM: Releases = Releases::since(31);
pub(super) const GEMM_ABSORBS_ANY_PERM: Releases = Releases::until(29);
pub(super) const PAD_BEFORE_CAST_OR_AVERAGE_POOL: Releases = Releases::since(19);
pub(super) const PAD_WITHOUT_OWN_PADS: Releases = Releases::since(20);
/// Although the pool's own padding does not count towards the average.
pub(super) const PAD_BEFORE_ANY_AVERAGE: Releases = Releases::until(20);
pub(super) const PAD_BEFORE_ANY_MAX_POOL: Releases = Releases::until(31);
pub(super) const PAD_BEFORE_CEIL_MODE: Releases = Releases::until(31);
pub(super) const PAD_AS_WIDE_AS_WINDOW: Releases = Releases::until(31);
pub(super) const BATCH_NORM_OF_UNKNOWN_RANK: Releases = Releases::until(20);
/// Although the product's columns have not become the channels.
pub(super) const BATCH_NORM_ON_ANY_AXIS: Releases = Releases::until(31);
pub(crate) const GEMM_BETWEEN_RESHAPES: Releases = Releases::since(21);
/// A size is copied from another tensor if the two agree on that axis. Before, their whole shapes had to be static and equal.
pub(super) const RESHAPE_COMPARES_ONE_AXIS: Releases = Releases::since(29);
pub(super) const RESHAPE_COPIES_SIZES_FROM_OPSET_21: Releases = Releases::since(28);
pub(super) const RESHAPE_RUNS: Releases = Releases::since(21);
/// With `allowzero` in the run, or a size of 0 in its result.
pub(super) const RESHAPE_RUNS_WITH_ZEROS: Releases = Releases::until(26);
pub(crate) const LAYER_NORM_WITH_ANY_EPSILON: Releases = Releases::until(31);
pub(super) const LOSSY_CAST_BEFORE_BOOL_GOES: Releases = Releases::until(25);

// Sharing and folding.
pub(super) const CONSTANTS_SHARED_IN_EVERY_STEP: Releases = Releases::until(17);
/// Of one element. At first they had to be raw, and `float`, `float16` or `int64`.
pub(super) const PLAIN_TENSOR_ATTRIBUTES_COMPARED: Releases = Releases::since(18);
pub(super) const ANY_TENSOR_ATTRIBUTES_COMPARED: Releases = Releases::since(25);
pub(super) const DROPOUT_IS_DETERMINISTIC: Releases = Releases::until(17);
/// Also results that are huge, or whose size cannot be told beforehand.
pub(super) const FOLDS_ANY_SIZE: Releases = Releases::until(26);

// Quantised graphs.
pub(super) const DOUBLE_PAIRS_WITH_FORKS: Releases = Releases::since(19);
/// Also past Slice, and past the operators of opset 21.
pub(super) const PROPAGATION_WITH_FORKS: Releases = Releases::since(19);
pub(super) const PROPAGATION_FROM_CONSTANTS: Releases = Releases::until(26);
/// A new QuantizeLinear without a zero point names its type, and otherwise gives `uint8`.
pub(crate) const NEW_QUANTIZE_NAMES_TYPE: Releases = Releases::since(27);
/// Although the result is not quantised.
pub(super) const WEIGHTS_OF_OPEN_UNITS: Releases = Releases::until(21);
pub(super) const WEIGHTS_PER_AXIS_AT_OPSET_21: Releases = Releases::since(23);
/// Before, a ConvTranspose's output channels were taken to be axis 0 of its weights.
pub(super) const CONV_TRANSPOSE_CHANNEL_AXIS: Releases = Releases::since(24);
/// Although the result is not quantised alike, or the caller may override the scalar.
pub(super) const WHERE_OF_OPEN_UNITS: Releases = Releases::until(25);

// TransposeOptimizer. `transpose/handlers.rs` has the releases for each operator.
pub(super) const TRANSPOSE_GAINS_DEQUANTIZE: Releases = Releases::since(19);
pub(super) const TRANSPOSE_INTO_PER_AXIS_WEIGHTS: Releases = Releases::since(20);
pub(super) const EMPTY_UNIT_AT_OUTPUT_GOES: Releases = Releases::since(20);
pub(super) const TRANSPOSE_PAST_SPLITTING_RESHAPE: Releases = Releases::since(29);
/// Any Transpose further on is reason to push one, although the way there forks.
pub(super) const TRANSPOSE_INTO_FORKS: Releases = Releases::until(30);
