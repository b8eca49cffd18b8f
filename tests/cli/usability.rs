//! `zooscan usability`, on one small model for each way in which a verdict by operator name goes wrong.

use serde_json::{Value, json};

use crate::harness::Scratch;

const NNAPI: &str = "nnapi";
const NEURAL_NETWORK: &str = "coreml-neuralnetwork";
const ML_PROGRAM: &str = "coreml-mlprogram";
const CORE_ML: [&str; 2] = [NEURAL_NETWORK, ML_PROGRAM];
const MOBILE: [&str; 3] = [NNAPI, NEURAL_NETWORK, ML_PROGRAM];

/// x -> Tanh -> a -> middle -> b -> Sigmoid -> y
fn between(shape: &str, middle: &str) -> String {
    format!("input x: float[{shape}]; a = Tanh(x) as first; {middle}; y = Sigmoid(b) as last; output y")
}

fn reflecting_pad() -> String {
    between("1,1,4,4", "const p: int64[8] = {0,0,1,1,0,0,1,1}; b = Pad<mode=\"reflect\">(a, p)")
}

fn with(model: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.model("m.onnx", model);
    scratch
}

fn judged_under(release: &str, model: &str, provider: &str) -> Value {
    let line = format!("usability m.onnx --json --ort-version {release} --provider {provider}");
    with(model).run(&line).exits(0).json()["providers"][0].take()
}

fn judged(model: &str, provider: &str) -> Value {
    judged_under("1.24", model, provider)
}

fn sizes(judged: &Value) -> &Value {
    &judged["as_is"]["partition_sizes"]
}

fn causes(judged: &Value) -> Vec<&str> {
    judged["as_is"]["blockers"].as_array().unwrap().iter().map(|blocker| blocker["cause"].as_str().unwrap()).collect()
}

#[test]
fn ep_qdq_batch_matmul() {
    let model = "input x: uint8[1,3,4]; const s: float[] = {0.05}; const z: uint8[] = {128}; const w: uint8[4,4]
        xf = DequantizeLinear(x, s, z); wf = DequantizeLinear(w, s, z); m = MatMul(xf, wf)
        y = QuantizeLinear(m, s, z); output y";
    let nnapi = judged(model, NNAPI);
    assert_eq!((&nnapi["verdict"], sizes(&nnapi)), (&json!("NO"), &json!([])));
    assert!(causes(&nnapi).contains(&"MatMul: the inputs differ in rank or batch sizes"));
}

#[test]
fn ep_wide_conv() {
    for provider in CORE_ML {
        let found = judged(&between("1,1,1,16385", "const w: float[1,1,1,1] = {2}; b = Conv(a, w)"), provider);
        assert_eq!(sizes(&found), &json!([1, 1]));
        assert_eq!(causes(&found), ["Conv: a size of an input or output is above 16384"]);
    }
}

#[test]
fn ep_wide_elementwise() {
    let model = between("1,16385", "b = Relu(a)");
    for provider in CORE_ML {
        assert_eq!(sizes(&judged(&model, provider)), &json!([3]));
        assert_eq!(sizes(&judged_under("1.20", &model, provider)), &json!([]));
    }
}

#[test]
fn ep_rank6() {
    let model = between("1,8", "const s: int64[6] = {1,2,1,2,1,2}; b = Reshape(a, s)");
    for provider in CORE_ML {
        assert_eq!(sizes(&judged(&model, provider)), &json!([1]));
    }
    assert_eq!(causes(&judged(&model, NNAPI)), ["Sigmoid: the rank of input 0 is 6; only 1, 2, 3 or 4 is supported"]);
}

#[test]
fn ep_dynamic_batch() {
    let model = between("batch,4", "b = Relu(a)");
    for provider in CORE_ML {
        assert_eq!(sizes(&judged(&model, provider)), &json!([3]));
    }
    let nnapi = judged(&model, NNAPI);
    assert_eq!((sizes(&nnapi), &nnapi["fixed_verdict"]), (&json!([]), &json!("YES")));
    assert!(nnapi["next_step"].as_str().unwrap().starts_with("Fix the input shapes"));
}

#[test]
fn ep_pad_reflect() {
    for provider in [NNAPI, NEURAL_NETWORK] {
        let found = judged(&reflecting_pad(), provider);
        assert_eq!(sizes(&found), &json!([1, 1]));
        assert_eq!(causes(&found), ["Pad: mode is reflect; only constant is supported"]);
        assert!(found["as_is"]["blockers"][0]["id"].as_str().unwrap().starts_with("Pad/@mode in constant"));
        assert_eq!(
            found["as_is"]["blockers"][0]["without"],
            json!({"supported_nodes": 3, "partitions": 1, "verdict": "YES", "gain": found["device"]["advantage"]})
        );
    }
}

#[test]
fn ep_split_opset11() {
    let model = "opset 11; ".to_owned() + &between("1,4", "l, r = Split<axis=1>(a); b = Add(l, r)");
    for provider in CORE_ML {
        assert_eq!(
            causes(&judged(&model, provider)),
            ["Split: the operator's version is 11; at least 13 is supported"]
        );
        assert_eq!(sizes(&judged_under("1.32", &model, provider)), &json!([4]));
    }
}

#[test]
fn ep_table_typos() {
    let model =
        "input x: float[1,2,4]; const ax: int64[1] = {1}; s = ReduceSum(x, ax); y = ArgMax<axis=2>(s); output y";
    for provider in CORE_ML {
        assert_eq!(sizes(&judged(model, provider)), &json!([2]));
        assert_eq!(sizes(&judged(model, &format!("{provider} --rules checker"))), &json!([2]));
    }
}

#[test]
fn ep_transpose_default_perm() {
    for provider in MOBILE {
        assert_eq!(sizes(&judged(&between("2,3", "b = Transpose(a)"), provider)), &json!([3]));
    }
}

#[test]
fn ep_omitted_input() {
    let resize = "const k: float[4] = {1,1,2,2}
        b = Resize<mode=\"linear\", coordinate_transformation_mode=\"asymmetric\">(a, _, k)";
    for provider in MOBILE {
        for rules in ["provider", "checker"] {
            let found = judged(&between("1,1,4,4", resize), &format!("{provider} --rules {rules}"));
            assert_eq!(found["as_is"]["refused"]["dynamic_shape"], 0);
        }
    }
}

#[test]
fn ep_folds_to_nothing() {
    let outcome = with("const k: float[4] = {1,2,3,4}; y = Neg(k); output y").run("usability m.onnx").exits(0);
    outcome.prints("NNAPI in ONNX Runtime 1.32: NO").prints("No provider is worth trying: there is nothing to place.");
}

#[test]
fn ep_custom_op() {
    let model = "opset zoo.custom 1; ".to_owned() + &between("1,4", "b = zoo.custom.Mystery(a)");
    for provider in MOBILE {
        let found = judged(&model, provider);
        assert_eq!(found["as_is"]["partition_sizes"][0], 1);
        assert!(causes(&found).contains(&"zoo.custom:Mystery: the operator is not supported"));
    }
}

#[test]
fn the_report_reads_as_advice() {
    let model = reflecting_pad().replace("float[1,", "float[batch,");
    let outcome = with(&model).run("usability m.onnx --provider nnapi,webgpu --provider coreml-neuralnetwork").exits(0);
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn the_checkers_flags_are_accepted_and_debug_lists_partitions() {
    let scratch = with(&between("1,4", "k = Constant<value=float[1]{2}>(); b = Mul(a, k)"));
    let line = "usability m.onnx --provider nnapi --log_level debug";
    scratch.run(line).exits(0).prints("Partition 1: Tanh:first, Mul:b, Sigmoid:last");
    scratch
        .run(&format!("{line} --skip_optimize"))
        .prints("3 of 4 nodes")
        .prints("Constant: the operator is not supported");
}

#[test]
fn the_checkers_rules_list_what_they_pass_over() {
    let outcome = with(&reflecting_pad()).run("usability m.onnx --provider nnapi --rules checker").exits(0);
    outcome.prints("1.32: YES").prints("Left unchecked:").prints("Pad: mode must be constant");
}

#[test]
fn every_release_is_judged_and_one_without_facts_is_unknown() {
    let report = with(&format!("ir 8; {}", between("1,4", "b = Relu(a)")))
        .run("usability m.onnx --json --provider coreml-mlprogram --ort-version all")
        .json();
    let verdicts: Vec<_> = report["providers"].as_array().unwrap().iter().map(|row| &row["verdict"]).collect();
    assert_eq!(verdicts, [["UNKNOWN"; 4].as_slice(), &["YES"; 14]].concat());
}

#[test]
fn a_table_saved_on_windows_is_a_provider() {
    let table = "\u{feff}|Operator|Note|\r\n|---|---|\r\n|ai.onnx:Tanh|Small inputs only.|\r\n";
    let scratch = with(&between("1,4", "b = Relu(a)"));
    scratch.write("my npu.md", table.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let outcome = scratch.run_args(&["usability", "m.onnx", "--provider", "my npu.md"]).exits(0);
    outcome.prints("my npu in ONNX Runtime 1.32: NO").prints("1 of 3 nodes").prints("Tanh: Small inputs only.");
}

#[test]
fn text_from_a_model_cannot_steer_the_terminal() {
    // The first shows in a blocker, and the second in the reason why the model does not load.
    let cases = [
        ("nearest_mode=\"\x1b[2J\", coordinate_transformation_mode=\"asymmetric\"", r"mode is \u{1b}[2J"),
        ("mode=\"\x1b[2J\"", r#"has "\u{1b}[2J" in mode"#),
    ];
    for (attributes, shown) in cases {
        let node = format!("y = Resize<{attributes}>(x, _, s)");
        let model = format!("input x: float[1,1,4,4]; const s: float[4] = {{1,1,2,2}}; {node}; output y");
        let outcome = with(&model).run("usability m.onnx --provider coreml-neuralnetwork").exits(0).prints(shown);
        assert!(!outcome.stdout.contains('\x1b'));
    }
}

#[test]
fn mistakes_are_named() {
    let scratch = with(&between("1,4", "b = Relu(a)"));
    scratch
        .write("nnapi.toml", "include = 'nnapi'")
        .write("bad.toml", "[[rule]]\noperators = ['Rellu']")
        .write("empty.onnx", "");
    let cases = [
        ("m.onnx --provider napi", "did you mean `nnapi`?"),
        ("m.onnx --provider gone.toml", "cannot read the profile gone.toml"),
        ("m.onnx --provider bad.toml", "bad.toml is not a valid profile: TOML parse error at line 2"),
        ("m.onnx --provider nnapi --provider nnapi.toml", "two providers have the id `nnapi`"),
        ("m.onnx --ort-version 1.2", "from 1.15 to 1.32, nor `all`"),
        ("m.onnx --rules strict", "give provider or checker"),
        ("m.onnx --dim batch=1", "a size named \"batch\""),
        ("empty.onnx", "empty.onnx: "),
    ];
    for (args, complaint) in cases {
        scratch.run(&format!("usability {args}")).exits(2).complains(complaint);
    }
}
