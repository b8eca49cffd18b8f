use super::*;
use crate::infer::{self, InferenceMode};
use crate::ir::Model;
use crate::optimize;
use crate::testing::model;

fn inferred(text: &str) -> Model<'static> {
    let mut model = model(&format!("opset 23; opset com.microsoft 1; opset ai.onnx.ml 3; {text}; output y"));
    infer::run(&mut model, InferenceMode::Full);
    model
}

fn footprint(text: &str) -> Footprint {
    Footprint::new(&Estimate::new(&inferred(text)), 0)
}

#[track_caller]
fn have_macs(cases: &[(&str, u64)]) {
    for &(text, macs) in cases {
        assert_eq!(footprint(text).macs, macs, "{text}");
    }
}

const SCALES: &str = "const s: float[]; const z: uint8[]";

#[test]
fn convolutions_multiply_each_window() {
    let x = "input x: float[2,8,10,10]";
    let q = format!("{SCALES}; input x: uint8[2,8,10,10]; const w: uint8[4,8,3,3]");
    have_macs(&[
        (&format!("{x}; const w: float[4,8,3,3]; const b: float[4]; y = Conv(x, w, b)"), 2 * 4 * 8 * 8 * 8 * 9),
        (&format!("{x}; const w: float[4,4,1,1]; y = Conv<group=2, strides=[2,2]>(x, w)"), 2 * 4 * 5 * 5 * 4),
        (&format!("{x}; const w: float[8,1,3,3]; y = Conv<group=8, pads=[1,1,1,1]>(x, w)"), 2 * 8 * 100 * 9),
        (&format!("{x}; const w: float[4,8,3,3]; y = com.microsoft.FusedConv(x, w)"), 2 * 4 * 64 * 8 * 9),
        (&format!("{x}; const w: float[8,3,2,2]; y = ConvTranspose<strides=[2,2]>(x, w)"), 2 * 8 * 100 * 3 * 4),
        ("input x: float[1,2,9]; const w: float[5,2,4]; y = Conv(x, w)", 5 * 6 * 2 * 4),
        (&format!("{q}; y = ConvInteger(x, w)"), 2 * 4 * 64 * 8 * 9),
        (&format!("{q}; y = QLinearConv(x, s, z, w, s, z, s, z)"), 2 * 4 * 64 * 8 * 9),
    ]);
}

#[test]
fn matrix_products_multiply_rows_by_columns() {
    let q = format!("{SCALES}; input x: uint8[3,5]; const w: uint8[5,7]");
    have_macs(&[
        ("input x: float[2,1,3,5]; input w: float[4,5,7]; y = MatMul(x, w)", 2 * 4 * 3 * 5 * 7),
        ("input x: float[5]; input w: float[5,7]; y = MatMul(x, w)", 5 * 7),
        ("input x: float[5,3]; const w: float[7,5]; y = Gemm<transA=1, transB=1>(x, w)", 3 * 5 * 7),
        ("input x: float[2,5,3]; input w: float[5,7]; y = com.microsoft.FusedMatMul<transA=1>(x, w)", 2 * 3 * 5 * 7),
        (&format!("{q}; y = MatMulInteger(x, w)"), 3 * 5 * 7),
        (&format!("{q}; y = QLinearMatMul(x, s, z, w, s, z, s, z)"), 3 * 5 * 7),
        (&format!("{q}; y = com.microsoft.QGemm(x, s, z, w, s, z)"), 3 * 5 * 7),
        (&format!("input x: float[2,3,64]; {PACKED}"), 2 * 3 * 64 * 10),
        ("input x: float[2,3,5]; input w: float[2,7,5]; y = Einsum<equation=\"bik,bjk->bij\">(x, w)", 2 * 3 * 5 * 7),
        ("input x: float[2,3,5]; input w: float[5,7]; y = Einsum<equation=\"...k, kj\">(x, w)", 2 * 3 * 5 * 7),
        ("input x: float[3,5]; y = Einsum<equation=\"ij->ji\">(x)", 0),
        ("input x: float[3,2]; y = ai.onnx.ml.LinearRegressor<targets=4>(x)", 3 * 2 * 4),
        (
            "input x: float[3,8]; input r: float[3,4]; const a: float[4,8,16]; const b: float[4,16,8]
             y = com.microsoft.MoE<k=2>(x, r, a, _, b)",
            3 * 2 * (8 * 16 + 16 * 8),
        ),
    ]);
}

const PACKED: &str = "const w: uint8[10,2,16]; const s: float[20]
    y = com.microsoft.MatMulNBits<K=64, N=10, bits=4, block_size=32>(x, w, s)";

#[test]
fn recurrent_layers_multiply_at_each_step() {
    let layer = |op: &str, directions: u64, gates: u64| {
        let (rows, direction) = (gates * 6, if directions == 2 { "bidirectional" } else { "forward" });
        let text = format!(
            "input x: float[9,2,5]; const w: float[{directions},{rows},5]; const r: float[{directions},{rows},6]
             y = {op}<hidden_size=6, direction=\"{direction}\">(x, w, r)"
        );
        have_macs(&[(&text, 9 * 2 * directions * gates * 6 * (5 + 6))]);
    };
    layer("RNN", 1, 1);
    layer("GRU", 1, 3);
    layer("LSTM", 2, 4);
    layer("com.microsoft.DynamicQuantizeLSTM", 2, 4);
}

#[test]
fn attention_multiplies_by_keys_and_by_values() {
    // A batch of 2, 4 heads of size 8, 3 queries, and 5 keys or 3 new ones after 7 in the cache.
    let scores = |keys: u64| 2 * 4 * 3 * keys * (8 + 8);
    let flat = "input q: float[2,3,32]; input k: float[2,5,32]";
    have_macs(&[
        ("input q: float[2,4,3,8]; input k: float[2,2,5,8]; y = Attention(q, k, k)", scores(5)),
        ("input q: float[2,4,3,8]; input p: float[2,4,7,8]; y, a, b = Attention(q, q, q, _, p, p)", scores(10)),
        (&format!("{flat}; y = Attention<q_num_heads=4, kv_num_heads=4>(q, k, k)"), scores(5)),
        (&format!("{flat}; y = com.microsoft.MultiHeadAttention<num_heads=4>(q, k, k)"), scores(5)),
        (
            "input q: float[2,3,32]; input k: float[2,3,16]; input p: float[2,2,7,8]; input l: int32[2]; input t: int32[]
             y, a, b = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, k, k, p, p, l, t)",
            scores(10),
        ),
        (
            "input x: float[2,3,20]; const w: float[20,96]; const b: float[96]
             y = com.microsoft.Attention<num_heads=4>(x, w, b)",
            2 * 3 * 20 * 96 + scores(3),
        ),
    ]);
}

const MATRICES: &str = "input x: float[2,8]; const w: float[8,8]";
const PRODUCT: u64 = 2 * 8 * 8;

#[test]
fn only_one_branch_runs() {
    let branches = "y = If<then_branch={ t = MatMul(x, w); output t },
        else_branch={ a = MatMul(x, w); e = MatMul(a, w); output e }>(flag)";
    have_macs(&[
        (&format!("{MATRICES}; const flag: bool[] = {{1}}; {branches}"), PRODUCT),
        (&format!("{MATRICES}; const flag: bool[] = {{0}}; {branches}"), 2 * PRODUCT),
        (&format!("{MATRICES}; input flag: bool[]; {branches}"), 2 * PRODUCT),
        (
            &format!(
                "{MATRICES}; input n: float[batch]; const one: int64[] = {{1}}; s = Size(n); flag = Equal(s, one)
                 {branches}"
            ),
            PRODUCT,
        ),
    ]);
}

#[test]
fn bodies_count_once_a_round() {
    let body = "y = Loop<body={ input i: int64[]; input c: bool[]; input v: float; r = MatMul(v, w)
        output c; output r }>(n, _, x)";
    let open = format!("{MATRICES}; input n: int64[]; {body}");
    have_macs(&[
        (&format!("{MATRICES}; const n: int64[] = {{5}}; {body}"), 5 * PRODUCT),
        (&open, 16 * PRODUCT),
        (
            "input x: float[7,2,8]; const w: float[8,8]
             y = Scan<num_scan_inputs=1, body={ input v: float; r = MatMul(v, w); output r }>(x)",
            7 * PRODUCT,
        ),
        (
            &format!(
                "opset zoo 1; function zoo.F(p, q) -> (r) {{ r = MatMul(p, q) }}
                 {MATRICES}; a = zoo.F(x, w); y = zoo.F(a, w)"
            ),
            2 * PRODUCT,
        ),
    ]);
    assert_eq!(footprint(&open).assumed_sizes, ["loop rounds=16"]);
}

#[test]
fn bytes_are_those_read_and_written() {
    let bytes = |text| {
        let model = inferred(text);
        Estimate::new(&model).costs(&model).total().bytes
    };
    assert_eq!(bytes("input x: float16[2,8]; const b: float16[8]; y = Add(x, b)"), 2 * (16 + 8 + 16));
    assert_eq!(bytes("input i: int64[3]; const table: float[1000,8]; y = Gather(table, i)"), 2 * 4 * 3 * 8);
    assert_eq!(bytes("input x: float[2,8]; y = Flatten(x)"), 0);
}

#[test]
fn dynamic_sizes_are_assumed_by_name_or_by_place() {
    for (input, assumed) in [
        ("float[batch_size,num_channels,height,width]", "batch_size=1 num_channels=3 height=224 width=224"),
        ("float[?,3,?,?]", "x[0]=1 x[2]=224 x[3]=224"),
        ("float[N,H,W,3]", "N=1 H=224 W=224"),
        ("float[3,H,W]", "H=224 W=224"),
        ("float[s0,s1]", "s0=1 s1=16000"),
        ("int64[s0,s1]", "s0=1 s1=128"),
        ("float[seq,batch,8]", "seq=128 batch=1"),
        ("float[1,4,past_sequence_length,8]", "past_sequence_length=0"),
        ("float[2,8]", ""),
    ] {
        assert_eq!(footprint(&format!("input x: {input}; y = Neg(x)")).assumed_sizes.join(" "), assumed);
    }
}

#[test]
fn a_selection_is_taken_to_select_everything() {
    let text = "input x: float[9,8]; input keep: bool[9]; const w: float[8,8]; a = Compress<axis=0>(x, keep)
        y = MatMul(a, w)";
    have_macs(&[(text, 9 * 8 * 8)]);
    assert_eq!(footprint(text).assumed_sizes, ["guessed inner shapes=1"]);
}

#[test]
fn fixing_the_inputs_keeps_the_sizes() {
    // Only with fixed sizes do the MatMul and the Add become a Gemm between two Reshapes.
    let mut model = model(
        "input x: float[batch,seq,8]; const w: float[8,4]; const b: float[4]; m = MatMul(x, w); y = Add(m, b); output y",
    );
    optimize::prepare(&mut model);
    optimize::basic(&mut model);
    let fixed = optimize::with_fixed_inputs(&model).unwrap();
    assert_eq!(crate::testing::ops(&fixed), "Reshape Gemm Reshape");
    let estimate = Estimate::new(&model);
    assert_eq!([&model, &fixed].map(|graph| estimate.costs(graph).total().macs), [128 * 8 * 4; 2]);
}

#[test]
fn memory_is_freed_after_the_last_reader() {
    let memory = |nodes| {
        let found = footprint(&format!("input x: float[100]; const w: float[100,30]; {nodes}"));
        (found.peak_bytes, found.largest_value_bytes)
    };
    assert_eq!(memory("a = Neg(x); b = Neg(a); y = Neg(b)"), (800, 400));
    assert_eq!(memory("a = Neg(x); b = Neg(a); y = Add(b, x)"), (1200, 400));
    assert_eq!(memory("v = Neg(w); y = MatMul(x, v)"), (520, 12_000));
}

#[test]
fn parameters_are_the_weights_unpacked() {
    let count = |text: &str| parameters(&model(&format!("opset 17; opset com.microsoft 1; {text}; output y")));
    assert_eq!(
        count("input x: float[8]; const w: float[8,3]; const s: int64[1]; a = MatMul(x, w); y = Tile(a, s)"),
        24
    );
    assert_eq!(count(&format!("input x: float[1,64]; {PACKED}")), 64 * 10 + 20);
}

#[test]
fn huge_sizes_saturate() {
    let found = footprint("input x: float[4000000000000,4000000000000]; a = MatMul(x, x); y = MatMul(a, a)");
    assert_eq!([found.macs, found.peak_bytes, found.largest_value_bytes], [u64::MAX; 3]);
}
