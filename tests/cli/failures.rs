//! How failures are told, and the names and flags that come from other tools.

use crate::harness::Scratch;

const SHAPE_END: &str = "input x: float[a,b]; y = Shape<start=1, end=2>(x) as dims; output y";

fn with(model: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.model("m.onnx", model);
    scratch
}

#[test]
fn usability_leads_with_a_failure_and_gives_the_way_round() {
    let line = "usability m.onnx --provider coreml-mlprogram --ort-version 1.24";
    let outcome = with(SHAPE_END).run(line).exits(0).prints("Next step: Run `zooscan fix m.onnx ");
    let mut lines = outcome.stdout.lines().skip_while(|line| !line.starts_with("CoreML MLProgram"));
    assert!(lines.nth(1).unwrap().starts_with(r#"  Fails: making the session throws, because Shape node "dims""#));
    let advice = with(SHAPE_END).run(&format!("{line} --json")).json()["providers"][0].take();
    assert_eq!(
        (&advice["verdict"], &advice["failures"][0]["id"]),
        (&"NO".into(), &"Shape/failure/axis-out-of-range".into())
    );
    assert_eq!(advice["failure"], advice["as_is"]["failure"]);
    assert!(advice["failures"][0].to_string().contains("the end of each Shape"), "{advice}");
}

#[test]
fn a_release_that_does_not_load_the_model_is_a_failure_and_the_cpu_no_way_out() {
    let scratch = with("opset 21; input x: float[4]; y = Relu(x); output y");
    let outcome = scratch.run("usability m.onnx --provider nnapi --ort-version 1.17").exits(0);
    let outcome = outcome.prints("Fails: the model does not load").prints("the CPU alone cannot load the model");
    assert!(!outcome.stdout.contains("use the CPU") && !outcome.stdout.contains("nothing to place"));
}

#[test]
fn the_conclusion_agrees_with_the_next_step() {
    let outcome = with("input x: float[4]; y = Erf(x); output y").run("usability m.onnx --provider nnapi").exits(0);
    outcome.prints("Replace the Erf node").prints("Worth trying after the next step: NNAPI (YES).");
}

#[test]
fn the_runtimes_own_names_for_providers_are_taken() {
    let scratch = with(SHAPE_END);
    let report = scratch.run("usability m.onnx --json --provider QNNExecutionProvider,CoreML,Qnn").exits(0).json();
    let ids: Vec<_> = report["providers"].as_array().unwrap().iter().map(|row| &row["provider"]).collect();
    assert_eq!(ids, ["qnn", "coreml-neuralnetwork", "coreml-mlprogram"]);
    scratch.run("inspect m.onnx --provider CoreMLExecutionProvider").exits(0);
}

#[test]
fn scripts_for_the_checker_find_its_lines_and_flags() {
    let scratch = with("input x: float[n]; y = Relu(x); output y");
    let outcome = scratch.run("usability m.onnx --rules checker --log_level warning").exits(0);
    let outcome = outcome.prints("NNAPI as is: NO").prints("NNAPI if modified to have fixed input shapes: YES");
    assert!(!outcome.stdout.contains("Refused"));
    scratch
        .run("usability m.onnx --config_path ops.config")
        .exits(2)
        .complains("zooscan config check ops.config m.onnx");
}

#[test]
fn each_release_says_how_far_it_can_be_trusted() {
    let line = "usability m.onnx --json --provider xnnpack --ort-version 1.18,1.24,1.32";
    let report = with(SHAPE_END).run(line).json();
    let basis = |row: &serde_json::Value| ["known", "compared", "estimated"].map(|key| row[key].as_bool().unwrap());
    let found: Vec<_> = report["providers"].as_array().unwrap().iter().map(basis).collect();
    assert_eq!(found, [[true, false, false], [true, true, false], [true, false, true]]);
}

#[test]
fn a_fault_above_the_basic_level_leaves_the_figures_and_advises_that_level() {
    let norm =
        "opset 13; input x: float16[2,4]; const two: float[] = {2}; const e: float[] = {0.001}; const g: float[4]
        f = Cast<to=1>(x); m = ReduceMean<axes=[-1]>(f); d = Sub(f, m); p = Pow(d, two); v = ReduceMean<axes=[-1]>(p)
        a = Add(v, e); s = Sqrt(a); n = Div(d, s); k = Mul(n, g); y = Add(k, g); output y";
    let line = "usability m.onnx --json --provider nnapi --ort-version 1.17";
    let advice = with(&format!("ir 8; {norm}")).run(line).json()["providers"][0].take();
    assert_eq!((&advice["verdict"], &advice["failure"]), (&"NO".into(), &().into()));
    assert_eq!(advice["as_is"]["cautions"][0]["id"], "*/not_loaded");
    assert!(advice["as_is"]["supported_nodes"].as_u64().unwrap() > 0);
    assert!(advice["next_step"].as_str().unwrap().starts_with("Make the session at the basic level"));
}
