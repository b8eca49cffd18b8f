//! Costs, shares of work, and the verdicts that follow the gain.

use serde_json::{Value, json};

use crate::harness::Scratch;

/// Nine light nodes, and a convolution of 462 million multiply-accumulates whose `dilations` are given.
fn heavy_conv(dilation: u32) -> String {
    let light: String = (0..9).map(|at| format!("r{} = Relu(r{at}); ", at + 1)).collect();
    format!(
        "input r0: float[1,64,112,112]; const w: float[64,64,3,3]; {light}
         y = Conv<dilations=[{dilation},{dilation}], pads=[{dilation},{dilation},{dilation},{dilation}]>(r9, w) as heavy
         output y"
    )
}

/// It has none of the operators of shape arithmetic, and Conv only without dilation.
const NPU: &str = r#"
[[rule]]
operators = ["Relu", "Reshape"]
[[rule]]
operators = ["Conv"]
require = ["@dilations in 1"]
"#;

fn judged(model: &str, flags: &str) -> Value {
    let scratch = Scratch::new();
    scratch.write("npu.toml", NPU).model("m.onnx", model);
    scratch.run(&format!("usability m.onnx --json --provider npu.toml {flags}")).exits(0).json()["providers"][0].take()
}

#[test]
fn a_heavy_convolution_on_the_cpu_is_no_however_many_nodes_are_taken() {
    let found = judged(&heavy_conv(2), "");
    let as_is = &found["as_is"];
    assert_eq!((&found["verdict"], &as_is["supported_nodes"]), (&json!("NO"), &json!(9)));
    assert!(as_is["work_percent"].as_f64().unwrap() < 20.0, "{as_is}");
    assert_eq!((&as_is["mac_percent"], &as_is["copied_bytes"]), (&json!(0.0), &json!(64 * 112 * 112 * 4)));
    assert_eq!(as_is["heaviest_on_cpu"][0]["node"], "Conv:heavy");
    assert_eq!(
        as_is["blockers"][0]["without"],
        json!({"supported_nodes": 10, "partitions": 1, "verdict": "YES", "gain": 4.0})
    );
}

#[test]
fn shape_arithmetic_on_the_cpu_costs_no_copies() {
    let model = "input x: float[N,16,32,32]; const w: float[16,16,3,3]; const i: int64[1] = {0}; const rest: int64[1] = {-1}
        c = Conv(x, w); s = Shape(c); n = Gather(s, i); m = Abs(n); to = Concat<axis=0>(m, rest); y = Reshape(c, to); output y";
    let found = judged(model, "");
    assert_eq!((&found["verdict"], &found["as_is"]["partition_sizes"]), (&json!("YES"), &json!([1, 1])));
    assert_eq!(found["as_is"]["copied_bytes"], 0);
    assert_eq!(judged(model, "--rules checker")["verdict"], "NO");
}

#[test]
fn a_model_taken_whole_is_yes_with_a_caution_if_it_is_tiny() {
    let tiny = judged("input x: float[1,4]; y = Relu(x); output y", "");
    assert_eq!((&tiny["verdict"], &tiny["as_is"]["cautions"][0]["id"]), (&json!("YES"), &json!("*/too_small")));
    let large = judged(&heavy_conv(1), "");
    assert_eq!((&large["verdict"], &large["as_is"]["cautions"]), (&json!("YES"), &json!([])));
    assert_eq!((&large["as_is"]["work_percent"], &large["as_is"]["gain"]), (&json!(100.0), &json!(4.0)));
}

#[test]
fn blockers_are_ranked_by_gain_and_not_by_nodes() {
    let model = heavy_conv(2).replace("output y", "a = Neg(y); b = Neg(a); c = Neg(b); z = Relu(c); output z");
    let found = judged(&model, "");
    let nodes: Vec<_> = found["as_is"]["blockers"].as_array().unwrap().iter().map(|it| &it["nodes"]).collect();
    assert_eq!(nodes, [1, 3]);
}

#[test]
fn a_value_in_a_loop_crosses_in_every_round() {
    let model = "input x: float[1000]; const n: int64[] = {5}; const go: bool[] = {1}
        y = Loop<body={ input i: int64[]; input c: bool[]; input v: float[1000]; a = Relu(v); b = Neg(a)
            output c: bool[]; output b: float[1000] }>(n, go, x); output y";
    let scratch = Scratch::new();
    scratch.write("npu.toml", format!("subgraphs = true\n{NPU}")).model("m.onnx", model);
    let found = scratch.run("usability m.onnx --json --provider npu.toml").exits(0).json();
    assert_eq!(found["providers"][0]["as_is"]["copied_bytes"], 5 * 2 * 4000);
}

#[test]
fn a_profile_that_extends_a_built_in_one_replaces_only_its_figures() {
    let scratch = Scratch::new();
    scratch.model("zoo/m.onnx", &heavy_conv(1)).write("mine.toml", "extends = \"qnn\"\n[device]\nadvantage = 9.5");
    let found = scratch.run("usability zoo/m.onnx --json --provider mine.toml").exits(0).json()["providers"][0].take();
    assert_eq!((&found["provider"], &found["as_is"]["gain"]), (&json!("qnn"), &json!(9.5)));
    assert_eq!(
        found["device"],
        json!({"advantage": 9.5, "crossing_microseconds": 200.0, "copy_gigabytes_per_second": 5.0})
    );
    scratch.run("scan zoo --out a --provider qnn").exits(0);
    scratch.run("scan zoo --out b --provider mine.toml").exits(0);
    scratch.run("diff a/scan.json b/scan.json").prints("a provider's profile changed");

    for (text, complaint) in [
        ("extends = \"qnn\"\n[device]\nadvantage = 0", "must be at least 0.01"),
        ("extends = \"qnn\"\n[device]\nadvantage = -1", "give a number from 0"),
        ("extends = \"qnn\"\nsubgraphs = true", "unknown field `subgraphs`"),
        ("extends = \"tpu\"", "it extends `tpu`, which is not built in"),
    ] {
        scratch.write("bad.toml", text).run("usability zoo/m.onnx --provider bad.toml").exits(2).complains(complaint);
    }
}

#[test]
fn inspect_gives_each_node_its_cost_and_shows_what_it_assumed() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", "input x: float[batch,8]; const w: float[8,4]; y = MatMul(x, w); output y");
    let shown = scratch.run("inspect m.onnx --json").exits(0).json();
    let cost = &shown["nodes"][0]["cost"];
    assert_eq!((&cost["macs"], &cost["bytes"]), (&json!(32), &json!(4 * (8 + 32 + 4))));
    assert_eq!(shown["footprint"]["assumed_sizes"], json!(["batch=1"]));
    assert_eq!(shown["values"]["y"]["shape"], json!(["batch", 4]));
    scratch.run("inspect m.onnx --dim batch=100").exits(0).prints("# 100.0% of the time, 3,200 MACs, 4.9 kB");
}

#[test]
fn diffs_and_trends_show_growth_and_shares_of_work() {
    let scratch = Scratch::new();
    scratch.write("npu.toml", NPU).model("zoo/m.onnx", &heavy_conv(1));
    scratch.run("scan zoo --out a --provider npu.toml").exits(0);
    scratch.model("zoo/m.onnx", &heavy_conv(2).replace("float[64,64,3,3]", "float[96,64,3,3]"));
    scratch.run("scan zoo --out b --provider npu.toml").exits(0);
    let growth = "parameters 36,864 -> 55,296 (+50.0%)";
    scratch.run("diff a/scan.json b/scan.json").prints(growth).prints("work on npu 100.0% ->").prints("gain 4.00 ->");
    scratch.run("trend a/scan.json b/scan.json --model m.onnx").exits(0).prints(growth).prints("100.0% of the work");
}

/// Rewrites a run as one from before verdicts followed the gain, in which every model was YES.
fn as_judged_by_nodes(scratch: &Scratch, path: &str) {
    fn strip(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields
                .retain(|key, _| !["device", "work", "partition_work", "blocker_gains", "footprint"].contains(&&**key));
            fields.get_mut("verdict").into_iter().for_each(|verdict| *verdict = json!("YES"));
            fields.values_mut().for_each(strip);
        }
        value.as_array_mut().into_iter().flatten().for_each(strip);
    }
    let mut run: Value = serde_json::from_str(&scratch.read(path)).unwrap();
    strip(&mut run);
    scratch.write(path, run.to_string());
}

#[test]
fn a_verdict_that_only_the_new_rule_moves_is_blamed_on_zooscan() {
    let scratch = Scratch::new();
    scratch.write("npu.toml", NPU);
    for name in ["same", "grown", "split"] {
        scratch.model(&format!("zoo/{name}.onnx"), &heavy_conv(2));
    }
    scratch.run("scan zoo --out a --provider npu.toml").exits(0);
    as_judged_by_nodes(&scratch, "a/scan.json");
    scratch.model("zoo/grown.onnx", &heavy_conv(2).replace("float[64,64,3,3]", "float[96,64,3,3]"));
    scratch.model("zoo/split.onnx", &heavy_conv(2).replace("Relu(r3)", "Neg(r3)").replace("Relu(r6)", "Neg(r6)"));
    scratch.run("scan zoo --out b --provider npu.toml").exits(0);

    let diff = scratch.run("diff a/scan.json b/scan.json --json").json();
    let causes: Vec<_> = diff["verdicts"].as_array().unwrap().iter().map(|it| [&it["path"], &it["cause"]]).collect();
    assert_eq!(json!(causes), json!([["grown.onnx", "zooscan"], ["same.onnx", "zooscan"], ["split.onnx", "model"]]));
    assert_eq!(diff["options"], json!(["verdicts follow: counts of nodes -> the estimated gain"]));
    scratch.run("trend a/scan.json b/scan.json").exits(0).prints(",,,nodes,false").prints(",gain,true");
    scratch
        .run("trend a/scan.json b/scan.json --model same.onnx")
        .exits(0)
        .prints("verdicts follow the estimated gain");
}
