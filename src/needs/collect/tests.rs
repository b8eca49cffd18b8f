use super::*;
use crate::catalog::Release;
use crate::config::{Config, Coverage};
use crate::model::needs_of;
use crate::testing::model;

const CONV_RELU: &str = "input x: float[1,8,4,4]; const w: float[8,8,1,1]; c = Conv(x, w); y = Relu(c); output y";

fn needs_at(level: Level, text: &str) -> Needs {
    needs_of(model(text), &BuildTarget { level, ..BuildTarget::default() })
}

fn config(needs: &Needs) -> String {
    Config::from_needs([needs]).to_string()
}

/// `Abs: written in the model`, for each need.
fn reasons(needs: &Needs) -> Vec<String> {
    needs.iter().map(|need| format!("{}: {}", need.operator, need.origin)).collect()
}

#[test]
fn bodies_of_local_functions_replace_their_calls() {
    let text = "opset zoo 1; input x: float[2]; a = zoo.Outer(x); y = Abs(a); output y
        function zoo.Inner(p) -> (q) { q = Sqrt(p) }
        function zoo.Outer(p) -> (q) { r = Abs(p); q = zoo.Inner(r) }
        function zoo.Unused(p) -> (q) { q = Neg(p) }";
    let needs = needs_at(Level::None, text);
    assert_eq!(
        reasons(&needs),
        ["Abs: written in the model", "Sqrt: from the function zoo:Inner", "Abs: from the function zoo:Outer"]
    );
    assert_eq!(needs.warnings(), [""; 0]);
    assert_eq!(config(&needs_at(Level::Written, text)), "ai.onnx;17;Abs\nzoo;1;Outer\n");
}

#[test]
fn an_operator_without_a_kernel_needs_its_body() {
    let needs = needs_at(Level::None, "input x: float[1,4]; y = HardSwish(x); output y");
    assert_eq!(config(&needs), "ai.onnx;17;HardSigmoid,HardSwish,Mul\n");
    assert!(reasons(&needs).contains(&"Mul: from the function HardSwish".to_owned()));
    assert_eq!(needs.warnings(), [""; 0]);
}

#[test]
fn float16_needs_casts_and_is_no_fault() {
    let needs = needs_at(Level::None, "input x: float16[4]; y = Sin(x); output y");
    assert_eq!(reasons(&needs), ["Sin: written in the model", "Cast: inserted around float16 nodes"]);
    assert_eq!(needs.warnings(), [""; 0]);
}

#[test]
fn a_domain_that_is_not_imported_is_listed_at_its_newest_opset() {
    let text = "input x: float[4]; a = Abs(x); y = com.microsoft.Gelu(a); output y";
    assert_eq!(config(&needs_at(Level::None, text)), "ai.onnx;17;Abs\ncom.microsoft;1;Gelu\n");
    let written = needs_at(Level::Written, text);
    assert_eq!(config(&written), "ai.onnx;17;Abs\n");
    assert!(written.warnings()[0].text.contains("leaves out com.microsoft:Gelu"), "{written:?}");
}

#[test]
fn nodes_that_no_build_runs_are_named_once() {
    let text = "opset acme 1; input x: int16[4]; input f: float[4]; a = Relu(x) as first; b = Relu(x); c = Relu(f)
        d = acme.Warp(c); e = acme.Bend(d); g = Swish(f); output a; output b; output e; output g";
    assert_eq!(
        needs_at(Level::None, text).warnings(),
        [
            "Relu-14 on int16 has no CPU kernel even in a full build of ONNX Runtime 1.32 (Relu node \"first\")",
            "the Swish node that computes \"g\": ai.onnx has no such operator at opset 17",
            "the custom domain acme (Bend, Warp) needs its own operator library; no config provides it",
        ]
    );
}

#[test]
fn a_node_from_an_operators_body_is_named_by_what_the_file_has() {
    for (name, place) in [(" as act", "Gelu node \"act\""), ("", "Gelu on the way to \"y\"")] {
        let needs = needs_at(Level::None, &format!("opset 20; input x: double[4]; y = Gelu(x){name}; output y"));
        let cause = "Erf-13 on double has no CPU kernel even in a full build of ONNX Runtime 1.32";
        assert_eq!(needs.warnings(), [&*format!("{cause} (the Erf node in the body of {place})")]);
    }
}

#[test]
fn nodes_that_are_optimised_away_stay_for_the_lower_levels() {
    let text = "input x: float[2]; const c: float[2] = {1,2}; n = Neg(c); i = Identity(x); y = Sub(i, n); output y";
    assert_eq!(config(&needs_at(Level::All, text)), "ai.onnx;17;Identity,Neg,Sub\n");
}

#[test]
fn a_pattern_that_only_rewriting_reveals_is_found() {
    let text = "input x: float[2]; const yes: bool[] = {1}
        s = If<then_branch={ t = Sigmoid(x); output t }, else_branch={ e = Abs(x); output e }>(yes)
        y = Mul(x, s); output y";
    assert!(reasons(&needs_at(Level::Extended, text)).contains(&"QuickGelu: may be created by QuickGeluFusion".into()));
}

#[test]
fn an_operator_that_the_release_lacks_is_not_predicted() {
    let text = "opset 13; input x: float[2,4]; const q: uint8[4,4]; const s: float[] = {1}
        w = DequantizeLinear(q, s); y = MatMul(x, w); output y";
    let needs = needs_of(model(text), &BuildTarget { release: Release(17), ..BuildTarget::default() });
    for need in needs.iter() {
        assert!(Kernel::selected(need.domain, need.operator, need.opset, Release(17)).next().is_some(), "{need:?}");
    }
    let gelu = "opset 19; input x: float[2]; y = Erf(x); output y";
    assert_eq!(config(&needs_at(Level::All, gelu)), "ai.onnx;19;Erf\ncom.microsoft;1;Gelu\n");
}

#[test]
fn one_use_of_unknown_type_lifts_an_operators_type_list() {
    let target = BuildTarget { level: Level::None, types: true, ..BuildTarget::default() };
    let [float, int, unknown] = ["float[2]", "int8[2]", "?"]
        .map(|ty| needs_of(model(&format!("input x: {ty}; y = Abs(x); output y")), &target));
    assert_eq!(
        Config::from_needs([&float, &int]).to_string(),
        "ai.onnx;17;Abs{\"inputs\": {\"0\": [\"float\", \"int8_t\"]}}\n"
    );
    for fleet in [[&float, &unknown], [&unknown, &float]] {
        assert_eq!(Config::from_needs(fleet).to_string(), "ai.onnx;17;Abs\n");
    }
}

#[test]
fn two_forms_of_a_model_keep_a_type_list_only_where_both_know_the_types() {
    let form =
        |types, text| needs_of(model(text), &BuildTarget { level: Level::None, types, ..BuildTarget::default() });
    let transposed = || form(true, "input x: uint8[2,3]; y = Transpose(x); output y");
    let list = |types| format!("Transpose{{\"inputs\": {{\"0\": [{types}]}}}}\n");
    let softmax = "input x: float[2,3]; y = Softmax<axis=0>(x); output y";
    for (other, ending) in [
        (form(true, softmax), list("\"float\", \"uint8_t\"")),
        (form(false, softmax), "Transpose\n".to_owned()),
        (form(false, "input x: bool[2,3]; y = Transpose(x); output y"), "Transpose\n".to_owned()),
        (form(false, "input x: float[2]; y = Abs(x); output y"), list("\"uint8_t\"")),
    ] {
        for both in [transposed().and(other.clone()), other.and(transposed())] {
            assert!(config(&both).ends_with(&ending), "{}", config(&both));
        }
    }
}

/// Release 0.1.0 did not record what a kernel hands to the code of another.
#[test]
fn needs_that_were_stored_without_calls_lift_the_callees_list() {
    let stored = r#"{"groups": [{"origin": "written", "domain": "ai.onnx", "opset": 13, "operators": ["Softmax", "Transpose"]}],
        "types": [{"domain": "ai.onnx", "operator": "Softmax", "seen": {"inputs": {"0": ["float"]}}, "complete": true},
                  {"domain": "ai.onnx", "operator": "Transpose", "seen": {"inputs": {"0": ["bool"]}}, "complete": true}]}"#;
    let needs = serde_json::from_str(stored).unwrap();
    assert_eq!(config(&needs), "ai.onnx;13;Softmax{\"inputs\": {\"0\": [\"float\"]}},Transpose\n");
}

#[test]
fn needs_without_types_pass_no_config_that_restricts_their_operators() {
    let needs = needs_at(Level::None, "input x: float[2]; y = Abs(x); output y");
    let lacks = |text| Coverage::new(&Config::parse(text).unwrap().0, Release::NEWEST).lacks(&needs).len();
    assert_eq!(lacks(r#"ai.onnx;17;Abs{"inputs": {"0": ["float"]}}"#), 1);
    assert_eq!(lacks(r#"ai.onnx;17;Abs,Neg{"inputs": {"0": ["float"]}}"#), 0);
}

#[test]
fn needs_survive_being_stored() {
    let needs =
        needs_of(model(CONV_RELU), &BuildTarget { level: Level::Extended, types: true, ..BuildTarget::default() });
    let stored = serde_json::to_value(&needs).unwrap();
    assert_eq!(
        stored["groups"],
        serde_json::json!([
            {"origin": "written", "domain": "ai.onnx", "opset": 17, "operators": ["Conv", "Relu"]},
            {"origin": "optimizer", "source": "ConvActivationFusion", "domain": "com.microsoft", "opset": 1,
             "operators": ["FusedConv"]},
        ])
    );
    assert_eq!(serde_json::from_str::<Needs>(&stored.to_string()).unwrap(), needs);
}

/// A config would be read back as listing other operators.
#[test]
fn names_that_differ_from_known_ones_only_in_case_are_left_out() {
    let needs =
        needs_at(Level::None, "input x: float[2]; a = ReLU(x); b = com.Microsoft.Gelu(a); y = Abs(b); output y");
    assert_eq!(config(&needs), "ai.onnx;17;Abs\n");
    assert_eq!(needs.warnings().iter().filter(|warning| warning.text.contains("no build has")).count(), 2);
}
