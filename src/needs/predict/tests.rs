use super::*;
use crate::catalog::Op::*;
use crate::needs::{Level, Platform};
use crate::testing::model;

const VALUES: &str =
    "opset 20; opset com.microsoft 1; input x: float[1,8,4,4]; input row: float[4]; input line: float[1,8,4]
    input q: uint8[1,8,4,4]; input sizes: int64[4]; const w: float[8,8,1,1]; const c: float[] = {2}
    const i: int64[1] = {0}; const two: int64[1] = {2}";
/// `d` is dequantised, and something is quantised.
const QDQ: &str = "d = DequantizeLinear(q, c); z = QuantizeLinear(x, c)";

/// The optimizer, an operator that it may create, and nodes that should make zooscan think so.
#[rustfmt::skip]
const CASES: &[(&str, Op, &[&str])] = &[
    ("MatMul_BatchNormalization_Fusion", Gemm, &["a = MatMul(x, w); b = Reshape(a, i); y = BatchNormalization(b, c, c, c, c)"]),
    ("MatMulAddFusion", Reshape, &["a = MatMul(x, w); b = Identity(a); y = Add(c, b)"]),
    ("GeluFusionL1", Gelu, &["y = Erf(x)"]),
    ("LayerNormFusionL1", LayerNormalization, &["m = ReduceMean(x); s = Sub(x, m); y = Sqrt(s)"]),
    ("SliceConcatToSpaceToDepthFusion", SpaceToDepth, &["s = Slice(x, i, two, i, two); y = Concat(s, s, s, s)"]),
    ("QDQPropagationTransformer", QuantizeLinear, &["d = DequantizeLinear(q, c); y = Reshape(d, i)"]),
    ("QDQPropagationTransformer", MsQuantizeLinear, &["d = com.microsoft.DequantizeLinear(q, c); y = Reshape(d, i)"]),
    ("WeightBiasQuantization", Round, &[QDQ, "y = Conv(d, d, c)"]),
    ("TransposeOptimizer", Unsqueeze, &["t = Transpose(x); y = Add(x, row)"]),
    ("TransposeOptimizer", Gather, &["t = Transpose(x); y = Shape(t)"]),
    ("TransposeOptimizer", Gather, &["t = Transpose(x); y = Tile(t, sizes)"]),
    ("TransposeOptimizer", Identity, &["y = Transpose(x); output y"]),
    ("TransposeOptimizer", MsNhwcMaxPool, &["t = Transpose(x); y = MaxPool(q)"]),
    ("QDQSelectorActionTransformer", MsQLinearAveragePool, &[QDQ, "y = AveragePool(d)"]),
    ("QDQSelectorActionTransformer", MsQLinearGlobalAveragePool, &[QDQ, "y = GlobalAveragePool(d)"]),
    ("QDQSelectorActionTransformer", MsQLinearSigmoid, &[QDQ, "t = Transpose(d); y = Sigmoid(t)"]),
    ("QDQSelectorActionTransformer", MsQLinearLeakyRelu, &[QDQ, "y = LeakyRelu(d)"]),
    ("QDQSelectorActionTransformer", MsQLinearSoftmax, &[QDQ, "y = Softmax(d)"]),
    ("QDQSelectorActionTransformer", MsQLinearAdd, &[QDQ, "y = Add(d, d)"]),
    ("QDQSelectorActionTransformer", MsQLinearMul, &[QDQ, "y = Mul(d, d)"]),
    ("QDQSelectorActionTransformer", MsQLinearConcat, &[QDQ, "y = Concat(d, d)"]),
    ("QDQSelectorActionTransformer", MsQLinearWhere, &[QDQ, "y = Where(i, d, d)"]),
    ("QDQSelectorActionTransformer", QLinearConv, &[QDQ, "y = Conv(d, d)"]),
    ("QDQSelectorActionTransformer", QLinearMatMul, &[QDQ, "y = MatMul(d, d)"]),
    ("QDQSelectorActionTransformer", MsMatMulIntegerToFloat, &["d = DequantizeLinear(q, c); y = MatMul(d, d)"]),
    ("QDQSelectorActionTransformer", MsMatMulNBits, &["d = DequantizeLinear(q, c); y = MatMul(x, d)"]),
    ("QDQSelectorActionTransformer", MsQGemm, &["d = DequantizeLinear(q, c); m = MatMul(d, d); y = Add(m, c)"]),
    ("GemmActivationFusion", MsFusedGemm, &["m = MatMul(x, w); a = Add(m, c); y = Selu(a)"]),
    ("MatMulIntegerToFloatFusion", MsMatMulIntegerToFloat, &["y = MatMulInteger(q, q)"]),
    ("DynamicQuantizeMatMulFusion", MsDynamicQuantizeMatMul, &["a, s, z = DynamicQuantizeLinear(x); y = MatMulInteger(a, q)"]),
    ("ConvActivationFusion", MsFusedConv, &["a = Conv(line, w); y = Clip(a)"]),
    ("GeluFusionL2", MsGelu, &["y = Erf(x)"]),
    ("LayerNormFusionL2", LayerNormalization, &["m = ReduceMean(x); s = Sub(x, m); y = Sqrt(s)"]),
    ("SimplifiedLayerNormFusion", SimplifiedLayerNormalization, &["m = ReduceMean(x); y = Sqrt(m)"]),
    ("AttentionFusion", MsAttention, &["n = LayerNormalization(x, c); m = MatMul(n, n); y = Softmax(m)"]),
    ("AttentionFusion", MsMultiHeadAttention, &["a, b = Split(x); k = Squeeze(b); m = MatMul(a, k); y = Softmax(m)"]),
    ("EmbedLayerNormFusion", MsEmbedLayerNormalization,
        &["g = Gather(w, sizes); a = Add(g, g); n = LayerNormalization(a, c); y = com.microsoft.Attention(n, w)"]),
    ("GatherSliceToSplitFusion", Split, &["a = Gather(x, i); b = Slice(x, i, two)"]),
    ("GatherToSliceFusion", Slice, &["r = Range(i, sizes, two); y = Gather(x, r)"]),
    ("MatmulTransposeFusion", MsFusedMatMul, &["t = Transpose(x); y = MatMul(x, t)"]),
    ("BiasGeluFusion", MsBiasGelu, &["a = Add(x, c); y = Erf(a)"]),
    ("BiasGeluFusion", MsFastGelu, &["a = Add(x, c); y = Gelu(a)"]),
    ("SkipLayerNormFusion", MsSkipLayerNormalization, &["a = Add(x, x); y = LayerNormalization(a, c)"]),
    ("FastGeluFusion", MsFastGelu, &["t = Tanh(x); a = Add(t, c); y = Mul(x, a)"]),
    ("QuickGeluFusion", MsQuickGelu, &["s = Sigmoid(x); y = Mul(x, s)"]),
    ("MatMulScaleFusion", MsFusedMatMul, &["s = Mul(x, c); y = MatMul(x, s)"]),
    ("MatMulScaleFusion", MsFusedMatMul, &["m = MatMul(x, x); y = Div(m, c)"]),
    ("QDQFinalCleanupTransformer", Identity, &["d = DequantizeLinear(q, c); y = QuantizeLinear(d, c)"]),
    ("NchwcTransformer", NchwcReorderOutput, &["y = Conv(x, w)"]),
    ("NchwcTransformer", NchwcConv, &["p = MaxPool(x); y = BatchNormalization(p, c, c, c, c)"]),
    ("NchwcTransformer", NchwcUpsample, &["p = AveragePool(x); y = Resize(p, _, c)"]),
    ("NchwcTransformer", NchwcGlobalMaxPool, &["y = GlobalMaxPool(x)"]),
    ("NchwcTransformer", Reshape, &["p = GlobalAveragePool(x); y = Add(x, p)"]),
    ("NhwcTransformer", Transpose, &["y = QLinearConv(q, c, _, q, c, _, c, _)"]),
    ("NhwcTransformer", MsNhwcFusedConv, &["input h: float16[1,8,4]; y = Conv(h, h)"]),
    ("NhwcTransformer", MsNhwcFusedConv, &["y = Conv(x, w)"]),
    ("NhwcTransformer", NhwcMaxPool, &["input h: float16[1,8,4,4]; y = MaxPool(h)"]),
    ("NhwcTransformer", NhwcAveragePool, &["input h: float16[1,8,4,4]; y = AveragePool(h)"]),
    ("NhwcTransformer", NhwcGlobalAveragePool, &["input h: float16[1,8,4,4]; y = GlobalAveragePool(h)"]),
    ("ConvAddActivationFusion", MsFusedConv, &["a = Conv(line, w); y = Add(a, line)"]),
];

fn evidence(nodes: &str) -> Evidence {
    let mut evidence = Evidence::default();
    evidence.gather(&model(&format!("{VALUES}\n{nodes}")));
    if nodes.contains("float16") {
        evidence.saw_float16();
    }
    evidence
}

fn created(nodes: &str, level: Level, platform: Option<Platform>) -> Vec<Op> {
    let mut ops: Vec<_> = creations(&evidence(nodes), &BuildTarget { level, platform, ..BuildTarget::default() })
        .iter()
        .map(|pair| pair.0)
        .collect();
    ops.sort_unstable();
    ops.dedup();
    ops
}

#[test]
fn each_case_sets_off_its_optimizer_and_each_rule_has_a_case() {
    let mut untested: Vec<&Rule> = optimizers::RULES.iter().collect();
    for &(optimizer, op, nodes) in CASES {
        let evidence = evidence(&nodes.join("\n"));
        let created = creations(&evidence, &BuildTarget::default());
        assert!(created.contains(&(op, optimizer)), "{optimizer} makes no {op:?} of {nodes:?}");
        let mut possible = evidence.present();
        created.iter().for_each(|&(op, _)| possible.insert(op));
        untested.retain(|rule| rule.optimizer != optimizer || !evidence.allows(rule, &possible));
    }
    assert_eq!(untested.iter().map(|rule| (rule.optimizer, rule.creates)).collect::<Vec<_>>(), []);
}

#[test]
fn near_misses_create_nothing() {
    let near_misses = [
        "m = MatMul(x, w); r = Relu(m); y = Add(r, c)",
        "s = Sigmoid(x); y = Add(s, x)",
        "s = Shape(x); a = Gather(s, i); b = Gather(s, two)",
        "a = Gather(x, sizes); b = Gather(x, sizes)",
        "s = Slice(x, i, two); y = Concat(s, s, s, s)",
        "t = Transpose(x); y = Add(x, i)",
        "y = Conv(line, w)",
        "d = DequantizeLinear(q, c); y = Softmax(d)",
    ];
    for nodes in near_misses {
        assert_eq!(created(nodes, Level::All, None), [], "{nodes}");
    }
}

#[test]
fn levels_and_platforms_limit_the_rules() {
    let nodes = "a = Conv(x, w); y = Relu(a)";
    assert_eq!(created(nodes, Level::Basic, None), []);
    assert_eq!(created(nodes, Level::Extended, None), [MsFusedConv]);
    assert_eq!(created(nodes, Level::All, Some(Platform::Arm)), [Transpose, MsFusedConv, MsNhwcFusedConv]);
    assert_eq!(
        created(nodes, Level::All, Some(Platform::Amd64)),
        [MsFusedConv, NchwcConv, NchwcReorderInput, NchwcReorderOutput]
    );
}

#[test]
fn an_inserted_transpose_sets_off_earlier_rules() {
    let nodes = format!("{QDQ}; a = Conv(d, d); y = MaxPool(d)");
    assert!(!created(&nodes, Level::Extended, None).contains(&MsNhwcMaxPool));
    assert!(created(&nodes, Level::All, Some(Platform::Amd64)).contains(&MsNhwcMaxPool));
}
