//! `zooscan config`.

use serde_json::json;

use crate::harness::Scratch;

const CONV_RELU: &str = "input x: float[1,8,4,4]; const w: float[8,8,1,1]; c = Conv(x, w); y = Relu(c); output y";
const ABS: &str = "input x: float[4]; y = Abs(x); output y";
const WITH_FUNCTION: &str = "opset zoo 1; input x: float[4]; y = zoo.Root(x); output y
    function zoo.Root(p) -> (q) { a = Abs(p); q = Sqrt(a) }";
const BRANCHES_ORT: &[u8] = include_bytes!("../fixtures/ort/branches.ort");
const DEFERRED_ORT: &[u8] = include_bytes!("../fixtures/ort/deferred.ort");

fn zoo() -> Scratch {
    let scratch = Scratch::new();
    scratch.model("zoo/abs.onnx", ABS).model("zoo/vision/conv.onnx", CONV_RELU);
    scratch
}

/// A config's lines without its comments.
fn entries(scratch: &Scratch, path: &str) -> Vec<String> {
    scratch.read(path).lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
}

/// The entries and the diagnostics for one model.
fn created(model: &str, flags: &str) -> (Vec<String>, String) {
    let scratch = Scratch::new();
    let outcome = scratch.model("m.onnx", model).run(&format!("config create {flags} m.onnx")).exits(0);
    (entries(&scratch, "required_operators.config"), outcome.stderr)
}

#[test]
fn create_writes_where_the_python_script_does() {
    let scratch = zoo();
    scratch.write("ort/b.ort", BRANCHES_ORT).write("existing/other", "");
    let destinations = [
        ("zoo", "zoo/required_operators.config"),
        ("zoo/vision/conv.onnx", "zoo/vision/required_operators.config"),
        ("zoo existing", "existing/required_operators.config"),
        ("zoo new/", "new/required_operators.config"),
        ("zoo deep/er/my.config", "deep/er/my.config"),
        ("-f ORT --enable_type_reduction ort", "ort/required_operators_and_types.config"),
    ];
    for (arguments, destination) in destinations {
        scratch.run(&format!("config create {arguments}")).exits(0);
        assert!(scratch.read(destination).contains("\nai.onnx;"), "{arguments}");
    }
}

#[test]
fn create_never_overwrites_a_model() {
    let scratch = zoo();
    scratch.run("config create zoo/abs.onnx zoo/vision/conv.onnx").exits(2).complains("names a model");
    scratch.run("inspect zoo/vision/conv.onnx").exits(0);
}

#[test]
fn level_written_lists_what_the_python_script_lists() {
    assert_eq!(created(CONV_RELU, "--level written").0, ["ai.onnx;17;Conv,Relu"]);
    assert_eq!(created(WITH_FUNCTION, "--level written").0, ["zoo;1;Root"]);
}

#[test]
fn kernels_made_at_load_time_are_listed_for_the_platform() {
    let nchwc = "com.microsoft.nchwc;1;Conv,ReorderInput,ReorderOutput";
    let arm = ["ai.onnx;17;Conv,Relu,Transpose", "com.microsoft;1;FusedConv,NhwcFusedConv"];
    assert_eq!(created(CONV_RELU, "").0, [arm[0], arm[1], nchwc]);
    assert_eq!(created(CONV_RELU, "--target-platform arm").0, arm);
    assert_eq!(
        created(CONV_RELU, "--target-platform amd64").0,
        ["ai.onnx;17;Conv,Relu", "com.microsoft;1;FusedConv", nchwc]
    );
}

#[test]
fn a_fusion_is_listed_at_any_opset() {
    let (entries, _) = created(&format!("opset 22; {CONV_RELU}"), "--level extended");
    assert_eq!(entries, ["ai.onnx;22;Conv,Relu", "com.microsoft;1;FusedConv"]);
}

#[test]
fn function_bodies_are_listed() {
    assert_eq!(created(WITH_FUNCTION, "").0, ["ai.onnx;17;Abs,Sqrt"]);
    let (entries, _) = created("input x: float[1,4]; y = HardSwish(x); output y", "");
    assert_eq!(entries, ["ai.onnx;17;HardSigmoid,HardSwish,Mul"]);
}

#[test]
fn a_type_without_a_kernel_is_a_warning() {
    let (_, stderr) = created("input x: int16[4]; y = Relu(x); output y", "");
    assert!(stderr.contains("warning: m.onnx: Relu-14 on int16 has no CPU kernel"), "{stderr}");
}

#[test]
fn the_last_import_of_a_domain_holds() {
    let (entries, stderr) = created("opset 17; opset ai.onnx 11; input x: float[1,2,3]; y = Softmax(x); output y", "");
    assert_eq!(entries, ["ai.onnx;11;Softmax"]);
    assert!(stderr.contains("imported as opset 17 and as 11"), "{stderr}");
}

#[test]
fn an_old_release_is_served_with_a_warning() {
    let (entries, stderr) = created(ABS, "--ort-version 1.15");
    assert_eq!(entries, ["ai.onnx;17;Abs"]);
    assert!(stderr.contains("kernel facts start at release 1.17"), "{stderr}");
}

#[test]
fn unreadable_models_are_all_named_and_nothing_is_written() {
    let scratch = zoo();
    scratch.write("zoo/empty.onnx", "").write("zoo/text.onnx", "hello").write("c", "before");
    scratch.run("config create zoo c").exits(1).complains("empty.onnx: empty").complains("text.onnx: not a model");
    assert_eq!(scratch.read("c"), "before");

    scratch.run("config create --allow-failures --level none zoo c").exits(0).complains("warning: empty.onnx");
    assert!(scratch.read("c").starts_with("# INCOMPLETE: 2 models could not be read:\n# - empty.onnx"));
    assert_eq!(entries(&scratch, "c"), ["ai.onnx;17;Abs,Conv,Relu"]);
}

#[test]
fn an_empty_config_is_never_written() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", "input x: float[4]; output x").run("config create m.onnx c").exits(2).complains("empty");
    assert!(!scratch.path("c").exists());
}

#[test]
fn the_format_flag_chooses_the_models() {
    let scratch = zoo();
    scratch.write("zoo/d.ort", DEFERRED_ORT);
    scratch.run("config create --level none zoo c").exits(0).complains("passed over 1 .ort file");
    assert_eq!(entries(&scratch, "c"), ["ai.onnx;17;Abs,Conv,Relu"]);
    scratch.run("config create -f ort zoo c").exits(0).complains("passed over 2 .onnx files");
    assert_eq!(
        entries(&scratch, "c"),
        ["ai.onnx;1;GlobalAveragePool", "ai.onnx;11;Conv", "ai.onnx;14;Relu", "com.microsoft;1;FusedConv"]
    );
    scratch.run("config create -f BOTH zoo c").exits(0).complains("for 3 models");
}

#[test]
fn type_reduction_needs_converted_models() {
    let scratch = zoo();
    scratch.run("config create -t zoo").exits(2).complains("--runtime");
    scratch.write("zoo/b.ort", BRANCHES_ORT).run("config create -t -f ORT zoo c").exits(0);
    assert!(scratch.read("c").contains(r#"OneHot{"custom": [["int64_t", "float", "int64_t"]]}"#));
}

#[test]
fn show_reads_a_config_as_meant_and_says_where_the_runtime_would_not() {
    let typed = |name: &str| format!("ai.onnx;13;ReduceProd{{\"inputs\": {{\"0\": [{name}]}}}}\n");
    let utf16: Vec<u8> = "\u{feff}ai.onnx;14;Add\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases = [
        ((typed("\"int64_t\"") + &typed("\"float\"")).into_bytes(), typed("\"float\", \"int64_t\""), 2),
        ("\u{feff}ai.onnx;14;Add\r\n".into(), "ai.onnx;14;Add\n".into(), 1),
        (utf16, "ai.onnx;14;Add\n".into(), 1),
        ("ai.onnx;13,14;Add\nai.onnx;13;Mul\n".into(), "ai.onnx;13;Add,Mul\nai.onnx;14;Add\n".into(), 2),
    ];
    for (saved, normal_form, line) in cases {
        let shown = Scratch::new().write("ops.config", saved).run("config show ops.config");
        assert_eq!(shown.exits(0).complains(&format!("warning: ops.config:{line}: ")).stdout, normal_form);
    }
}

#[test]
fn a_faulty_config_is_an_error_with_its_place() {
    let scratch = Scratch::new();
    scratch.write("c", "# ops\nai.onnx;x;Add").run("config show c").exits(2).complains("c:2: the opset `x`");
    scratch.run("config show absent").exits(2).complains("cannot read the config absent");
}

#[test]
fn merge_unites_types() {
    let scratch = Scratch::new();
    scratch.write("a", r#"ai.onnx;6;Abs{"inputs": {"0": ["float"]}}"#);
    scratch.write("b", r#"ai.onnx;13;Abs{"inputs": {"0": ["int8_t"]}},Neg"#);
    assert_eq!(scratch.run("config merge a b -o c").exits(0).stdout, "");
    assert_eq!(
        scratch.run("config show c --json").exits(0).json(),
        json!({"format_version": 1, "all_operators": false, "global_types": null, "operators": [
            {"domain": "ai.onnx", "operator": "Abs", "opsets": [6, 13], "types": {"inputs": {"0": ["float", "int8_t"]}}},
            {"domain": "ai.onnx", "operator": "Neg", "opsets": [13], "types": null},
        ]})
    );
    scratch.write("global", "!globally_allowed_types;float\nai.onnx;13;Sin");
    scratch.run("config merge a global").exits(0).complains("global types of global are dropped");
}

#[test]
fn diff_compares_kernels_not_text() {
    let scratch = Scratch::new();
    scratch.write("old", "ai.onnx;13;Abs,Add,Conv").write("same", "ai.onnx;17;Conv,Abs,Constant\nai.onnx;13;Add");
    scratch.write("new", r#"ai.onnx;17;Abs{"inputs": {"0": ["float"]}},Add,Conv"#);
    assert_eq!(scratch.run("config diff old same").exits(0).stdout, "The builds are the same: 3 kernels.\n");
    assert_eq!(
        scratch.run("config diff old new").exits(0).stdout,
        "+ Add 14+\n- Add 13\n~ Abs input 0: all -> float\n1 kernel added, 1 removed, 2 kept; 1 type list changed.\n\
         5,042,473 -> 5,018,914 bytes (-23,559) for the reference build, on x86-64.\n"
    );
    assert_eq!(
        scratch.run("config diff old new --json").json()["added"],
        json!([{"domain": "ai.onnx", "operator": "Add", "first_opset": 14, "last_opset": null}])
    );
}

#[test]
fn check_names_what_each_model_lacks_and_what_none_needs() {
    let scratch = zoo();
    scratch.write("shipped", "ai.onnx;13;Abs,Conv,Relu,Sin");
    assert_eq!(
        scratch.run("config check shipped zoo --level extended").exits(1).stdout,
        "vision/conv.onnx lacks
  Relu 14+ (written in the model)
  com.microsoft:FusedConv 1+ (may be created by ConvActivationFusion)
No model needs
  ai.onnx;13;Relu,Sin
The build serves 1 of 2 models.\n"
    );
    let report = scratch.run("config check shipped zoo --level none --json").exits(1).json();
    assert_eq!(
        report["failing"],
        json!([{"path": "vision/conv.onnx", "lacks": [{"kind": "kernel", "domain": "ai.onnx", "operator": "Relu",
            "first_opset": 14, "last_opset": null, "origins": [{"origin": "written"}]}]}])
    );
}

#[test]
fn a_created_config_passes_its_own_check() {
    let scratch = zoo();
    scratch.write("zoo/b.ort", BRANCHES_ORT).run("config create -f BOTH zoo c").exits(0);
    assert_eq!(scratch.run("config check c zoo").exits(0).stdout, "The build serves 3 of 3 models.\n");
    scratch.write("all", "!no_ops_specified_means_all_ops_are_required").run("config check all zoo").exits(0);
    scratch.write("zoo/empty.onnx", "").run("config check c zoo").exits(1).prints("1 more cannot be read");
}

#[test]
fn check_names_missing_types() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", "input x: double[4]; input n: int64[4]; y = Abs(x); z = Neg(n); output y; output z");
    scratch.write("each", r#"ai.onnx;17;Abs{"inputs": {"0": ["float"]}},Neg{"inputs": {"0": ["float"]}}"#);
    scratch.write("global", "!globally_allowed_types;float\nai.onnx;17;Abs,Neg");
    for config in ["each", "global"] {
        let report = scratch.run(&format!("config check {config} m.onnx")).exits(1).stdout;
        assert_eq!(report, "m.onnx lacks\n  double for input 0 of Abs\nThe build serves 0 of 1 model.\n");
    }
    // The runtime computes a float16 Sin in float.
    scratch.model("half.onnx", "input x: float16[4]; y = Sin(x); output y");
    scratch.write("float", r#"ai.onnx;17;Cast,Sin{"inputs": {"0": ["float"]}}"#);
    scratch.run("config check float half.onnx").exits(0);
}

#[test]
fn why_gives_the_origin_in_each_model() {
    let scratch = zoo();
    scratch.model("zoo/function.onnx", WITH_FUNCTION);
    assert_eq!(
        scratch.run("config why abs zoo").exits(0).stdout,
        "abs.onnx\n  Abs, opset 17: written in the model
function.onnx\n  Abs, opset 17: from the function zoo:Root
abs is needed by 2 of 3 models.
Its kernels add 32,538 bytes for the reference build, on x86-64.\n"
    );
    assert_eq!(
        scratch.run("config why com.microsoft.nchwc:Conv zoo --json").exits(0).json()["models"],
        json!([{"path": "vision/conv.onnx", "reasons": [{"domain": "com.microsoft.nchwc", "operator": "Conv",
            "opset": 1, "origin": "optimizer", "source": "NchwcTransformer"}]}])
    );
    scratch.run("config why Gemm zoo").exits(0).prints("needed by 0 of 3");
    scratch.run("config why FusedCnov zoo").exits(2).complains("did you mean FusedConv");
}
