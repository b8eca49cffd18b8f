//! `zooscan audit`, on a checkout written for these tests.

use crate::harness::Scratch;

const FUSION: &str = "ort/onnxruntime/core/optimizer/fusion.cc";
const SOURCE: &str = r#"bool Fusable(const Node& node) {
  return IsSupportedOptypeVersionAndDomain(node, "Relu", {6, 13}) ||
         IsSupportedOptypeVersionAndDomain(node, "Cast", {9, 13, 19}) ||
         IsSupportedOptypeVersionAndDomain(node, node.OpType(), {1});
}
"#;

fn checkout(onnx: &str) -> Scratch {
    let scratch = Scratch::new();
    let dependencies = format!("onnx_extra;v9.9.zip;0\nonnx;https://example.org/archive/{onnx}.zip;0\n");
    scratch.write(FUSION, SOURCE).write("ort/cmake/deps.txt", dependencies);
    scratch
}

fn write_headers(scratch: &Scratch, root: &str, relu: u32) {
    let class = |arguments: &str| format!("class ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME({arguments});\n");
    let standard = class("Onnx, 13,\n Relu") + &class(&format!("Onnx, {relu}, Relu")) + &class("Onnx, 19, Cast");
    scratch.write(&format!("{root}/onnx/defs/operator_sets.h"), standard);
    scratch.write(&format!("{root}/onnx/defs/operator_sets_ml.h"), class("OnnxML, 1, Scaler"));
}

#[test]
fn without_headers_the_named_release_decides() {
    let outcome = checkout("v1.16.1").run("audit -o ort").exits(1).complains("catalog for ONNX 1.16.1");
    insta::assert_snapshot!(outcome.stdout, @r"
    onnxruntime/core/optimizer/fusion.cc:2 Relu stale-call: lists [6, 13], misses [14]
    onnxruntime/core/optimizer/fusion.cc:3 Cast stale-call: lists [9, 13, 19], misses [21]
    onnxruntime/core/optimizer/fusion.cc:4 unresolved: the operator `node.OpType()` is no constant of this file or its headers
    ");
}

#[test]
fn a_list_that_could_not_be_read_fails_until_it_is_accepted() {
    let scratch = checkout("v1.8.0");
    let report = scratch.run("audit -o ort").exits(1).prints("unresolved").complains("0 findings in 2 lists").stdout;
    for entry in [&report, "fusion.cc unresolved"] {
        scratch
            .write("ok.txt", entry)
            .run("audit -o ort --accepted ok.txt")
            .exits(0)
            .complains("1 accepted, 0 unresolved");
    }
}

#[test]
fn a_version_that_joined_its_opset_late_counts_from_its_own_release() {
    let source = r#"IsSupportedOptypeVersionAndDomain(node, "Attention", {23, 24});"#;
    checkout("v1.22.0").write(FUSION, source).run("audit -o ort").exits(0);
    checkout("v1.23.0").write(FUSION, source).run("audit -o ort").exits(1).prints("misses [25]");
}

#[test]
fn headers_come_before_the_catalog_and_the_flag_before_both() {
    let scratch = checkout("v1.16.1");
    write_headers(&scratch, "ort/cmake/external/onnx", 40);
    write_headers(&scratch, "onnx", 50);
    scratch.run("audit --ort-root ort").exits(1).prints("misses [40]").complains("1 finding in");
    scratch.run("audit --ort-root ort --onnx-root onnx").exits(1).prints("misses [50]");
}

#[test]
fn missing_sources_say_what_to_do() {
    checkout("v1.16.1").run("audit -o ort/cmake").exits(2).complains("top folder of an ONNX Runtime checkout");
    checkout("v1.16.1").run("audit -o ort --onnx-root ort").exits(2).complains("operator_sets.h is absent");
    checkout("e2525550194c").run("audit -o ort").exits(2).complains("names no ONNX release; give --onnx-root");
    checkout("v7.0.0").run("audit -o ort").exits(2).complains("no catalog for ONNX 7.0.0");
}

#[test]
fn json_and_csv_hold_accepted_findings_too() {
    let scratch = checkout("v1.16.1");
    scratch.write("ok.txt", "\u{feff}# looked at\r\n\r\noptimizer\\fusion.cc\tCast  # on purpose\r\n");
    let json = scratch.run("audit -o ort --accepted ok.txt --json").exits(1).json();
    let cast = serde_json::json!({
        "file": "onnxruntime/core/optimizer/fusion.cc", "line": 3, "kind": "stale-call", "domain": "ai.onnx",
        "operator": "Cast", "listed": [9, 13, 19], "missing": [21], "accepted": true, "models": null,
    });
    assert_eq!((&json["findings"][1], &json["unresolved"][0]["line"]), (&cast, &4.into()));
    insta::assert_snapshot!(scratch.run("audit -o ort --accepted ok.txt --csv").exits(1).stdout, @r"
    file,line,kind,domain,operator,listed,missing,accepted,models,reason
    onnxruntime/core/optimizer/fusion.cc,2,stale-call,ai.onnx,Relu,6 13,14,false,,
    onnxruntime/core/optimizer/fusion.cc,3,stale-call,ai.onnx,Cast,9 13 19,21,true,,
    onnxruntime/core/optimizer/fusion.cc,4,unresolved,,,,,false,,the operator `node.OpType()` is no constant of this file or its headers
    ");
}

#[test]
fn a_saved_report_accepts_its_findings_after_they_move_but_no_new_ones() {
    let scratch = checkout("v1.16.1");
    scratch.write("ok.txt", scratch.run("audit -o ort").stdout).write(FUSION, format!("\n\n{SOURCE}"));
    scratch.run("audit -o ort --accepted ok.txt").exits(0).complains("3 accepted");
    scratch.write(FUSION, SOURCE.repeat(2));
    scratch.run("audit -o ort --accepted ok.txt").exits(1).prints("fusion.cc:7 Relu").complains("3 accepted");
    scratch.write(FUSION, SOURCE).write("ort/cmake/deps.txt", "onnx;v1.18.0.zip");
    let outcome = scratch.run("audit -o ort --accepted ok.txt").exits(1);
    outcome.prints("misses [21, 23]").complains("ok.txt:2: `onnxruntime").complains("matches no finding");
}

#[test]
fn a_malformed_entry_is_named() {
    let scratch = checkout("v1.16.1");
    scratch.write("ok.txt", "fusion.cc Relu\nfusion.cc\n");
    scratch.run("audit -o ort --accepted ok.txt").exits(2).complains("ok.txt:2: `fusion.cc` is no accepted finding");
}

#[test]
fn a_zoo_ranks_findings_by_the_models_at_a_missing_version() {
    let scratch = checkout("v1.16.1");
    let model = |opset: u32, body: &str| format!("opset {opset}; opset f 1; input x: float[1]; {body}; output y");
    scratch
        .model("zoo/old.onnx", &model(13, "r = Relu(x); y = Cast<to=1>(r)"))
        .model("zoo/twice.onnx", &model(22, "r = Relu(x); c = Cast<to=1>(r); y = Cast<to=1>(c)"))
        .model("zoo/call.onnx", &model(21, "y = f.F(x); function f.F(p) -> (q) { q = Cast<to=1>(p) }"))
        .write("zoo/empty.onnx", "");
    let outcome = scratch.run("audit -o ort --zoo zoo").exits(1).complains("empty.onnx: empty file");
    let lines: Vec<_> = outcome.stdout.lines().collect();
    assert!(lines[0].ends_with("misses [21] (2 models)") && lines[1].ends_with("misses [14] (1 model)"), "{lines:?}");
}
