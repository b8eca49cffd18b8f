//! The runtime's names for the optimizers that more than one file speaks of. Any other is named where it is defined.
//!
//! A name is the one that an optimizer registers under and that `disabled_optimizers` takes, which is not always the
//! name of its C++ class.

pub(crate) const MATMUL_BATCH_NORM: &str = "MatMul_BatchNormalization_Fusion";
pub(crate) const MATMUL_ADD: &str = "MatMulAddFusion";
pub(crate) const SPACE_TO_DEPTH: &str = "SliceConcatToSpaceToDepthFusion";
pub(crate) const BASIC_GELU: &str = "GeluFusionL1";
pub(crate) const BASIC_LAYER_NORM: &str = "LayerNormFusionL1";
pub(crate) const QDQ_PROPAGATION: &str = "QDQPropagationTransformer";
pub(crate) const WEIGHT_BIAS_QUANTIZATION: &str = "WeightBiasQuantization";
pub(crate) const TRANSPOSE: &str = "TransposeOptimizer";
pub(crate) const QDQ_SELECTOR_ACTION: &str = "QDQSelectorActionTransformer";
pub(crate) const ATTENTION: &str = "AttentionFusion";
pub(crate) const EMBED_LAYER_NORM: &str = "EmbedLayerNormFusion";
