//! ORT-format models in the commands, and the `--runtime` flags as far as they go without a runtime.

use crate::harness::Scratch;

const FUSED: &[u8] = include_bytes!("../fixtures/ort/fused.ort");
const DEFERRED: &[u8] = include_bytes!("../fixtures/ort/deferred.ort");
const QUANTISED: &[u8] = include_bytes!("../fixtures/ort/quantised.ort");
const BRANCHES: &[u8] = include_bytes!("../fixtures/ort/branches.ort");
const NEGATE: &str = "input x: float[2]; y = Neg(x); output y: float[2]";

/// The lines of the config for one `.ort` file.
fn config_of(model: &[u8], flags: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("m.ort", model).run(&format!("config create -f ORT {flags} m.ort c.config")).exits(0);
    scratch.config_lines("c.config")
}

#[test]
fn the_level_adds_nothing() {
    for level in ["written", "none", "all"] {
        let lines = config_of(FUSED, &format!("--level {level}"));
        assert_eq!(lines, ["ai.onnx;1;GlobalAveragePool", "com.microsoft;1;FusedConv"]);
    }
}

#[test]
fn types_are_written_as_the_script_writes_them() {
    let expected = [
        r#"ai.onnx;11;OneHot{"custom": [["int64_t", "float", "int64_t"]]}"#,
        concat!(
            r#"ai.onnx;13;Cast{"inputs": {"0": ["float"]}, "outputs": {"0": ["int32_t"]}},"#,
            r#"Neg{"inputs": {"0": ["float"]}},Sqrt{"inputs": {"0": ["float"]}}"#
        ),
        "ai.onnx;16;If",
    ];
    assert_eq!(config_of(BRANCHES, "-t"), expected);
}

#[test]
fn saved_optimisations_add_their_operators_and_keep_the_types_that_they_change() {
    assert!(config_of(DEFERRED, "").contains(&"com.microsoft;1;FusedConv".to_owned()));
    assert!(config_of(QUANTISED, "-t").contains(&"ai.onnx;12;MaxPool".to_owned()));
}

#[test]
fn inspect_shows_the_stored_graph_and_binds_its_sizes() {
    let json = Scratch::new().write("m.ort", FUSED).run("inspect m.ort --json --dim batch=3").exits(0).json();
    assert_eq!(json["nodes"][0]["op_type"], "FusedConv");
    assert_eq!(json["values"]["y"]["shape"], serde_json::json!([3, 2, 1, 1]));
}

#[test]
fn a_truncated_model_is_named_and_no_config_is_written() {
    let scratch = Scratch::new();
    scratch.write("zoo/whole.ort", FUSED).write("zoo/half.ort", &FUSED[..FUSED.len() / 2]);
    scratch.run("config create -f ORT zoo c.config").exits(1).complains("half.ort").complains("truncated");
    assert!(!scratch.path("c.config").exists());
}

#[test]
fn a_runtime_that_cannot_be_used_stops_the_command() {
    let scratch = Scratch::new();
    scratch.model("zoo/m.onnx", NEGATE).write("libonnxruntime.so", "text");
    for command in ["config create zoo", "scan zoo --out report"] {
        let with = |runtime: &str| scratch.run(&format!("{command} --runtime {runtime}")).exits(2);
        with("absent").complains("cannot open the runtime absent");
        with("zoo").complains("zoo holds no ONNX Runtime library");
        with("libonnxruntime.so").complains("is not a usable ONNX Runtime library");
    }
}

#[test]
fn saving_converted_models_needs_a_runtime() {
    Scratch::new().model("m.onnx", NEGATE).run("config create m.onnx --save-ort out").exits(2).complains("--runtime");
}

#[test]
fn two_models_with_one_destination_are_refused_before_any_work() {
    let scratch = Scratch::new();
    scratch.model("zoo/m.onnx", NEGATE).write("zoo/m.ort", FUSED).model("m.pb", NEGATE).model("m.onnx", NEGATE);
    let run = |command: &str| scratch.run(&format!("{command} --runtime absent --save-ort saved")).exits(2);
    // An .ort file is not converted, so it takes no place.
    run("scan zoo --out report").complains("cannot open the runtime");
    for command in ["scan m.onnx m.pb --out report --shard 1/2", "config why Neg m.onnx m.pb"] {
        run(command).complains("m.onnx and m.pb would both be saved as m.ort");
    }
    if !scratch.path("zoo/m.ONNX").exists() {
        scratch.model("zoo/m.ONNX", NEGATE);
        run("config create zoo").complains("m.ONNX and m.onnx would both be saved as m.ort");
    }
    assert!(!scratch.path("saved").exists());
}
