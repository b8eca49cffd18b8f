//! The graph and the kernels of each release.

use crate::harness::Scratch;

const PROJECTION: &str = "input x: float[2,3,4]; const w: float[4,4]; const b: float[4]
    m = MatMul(x, w); y = Add(m, b); output y";

fn config(model: &str, flags: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.model("m.onnx", model).run(&format!("config create m.onnx c {flags}")).exits(0);
    scratch.config_lines("c")
}

#[test]
fn inspect_shows_the_graph_of_the_release() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", PROJECTION);
    scratch.run("inspect m.onnx --ort-version 1.20").exits(0).prints("MatMul");
    scratch.run("inspect m.onnx --ort-version 1.21").exits(0).prints("Gemm");
}

#[test]
fn a_config_has_nothing_for_an_optimizer_that_came_later() {
    assert_eq!(config(PROJECTION, "--ort-version 1.20"), ["ai.onnx;17;Add,Gemm,MatMul"]);
    assert_eq!(config(PROJECTION, "--ort-version 1.21"), ["ai.onnx;17;Add,Gemm,MatMul,Reshape"]);
}

#[test]
fn a_config_has_no_opset_beyond_its_release() {
    let pool = "input x: float16[1,2,4,4]; y = MaxPool<kernel_shape=[2,2]>(x); output y";
    for (release, line) in [("1.18", "com.ms.internal.nhwc;21;MaxPool"), ("1.32", "com.ms.internal.nhwc;28;MaxPool")] {
        let lines = config(pool, &format!("--ort-version {release}"));
        assert!(lines.iter().any(|own| own == line), "{lines:?}");
    }
}

#[test]
fn an_operator_without_a_kernel_needs_the_body_of_that_release() {
    let attention = "opset 23; input q: double[1,2,4,8]; y = Attention<is_causal=1>(q, q, q); output y";
    let has_trilu = |release| config(attention, &format!("--ort-version {release}")).concat().contains("Trilu");
    assert_eq!(["1.23", "1.32"].map(has_trilu), [true, false]);
}

#[test]
fn a_scan_of_all_releases_gives_each_the_rows_of_its_own_scan() {
    let (scratch, zoo) = (Scratch::new(), crate::harness::sample_zoo());
    // From 1.27 on, CoreML would give up its partition even if it had the operator.
    scratch.model("ceil.onnx", "input x: float[2]; y = Ceil(x); output y");
    let rows = |releases: &str| {
        scratch
            .run_args(&["scan", zoo.to_str().unwrap(), "ceil.onnx", "--out", releases, "--ort-version", releases])
            .exits(0);
        scratch.rows(&format!("{releases}/providers.csv"))
    };
    let all = rows("all");
    for release in ["1.17", "1.20", "1.23", "1.24", "1.28", "1.32"] {
        assert!(all.iter().filter(|row| row["ort_version"] == release).eq(&rows(release)), "{release}");
    }
}
