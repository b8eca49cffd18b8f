//! What makes a model of the same size count as changed.

use prost::Message;

use super::outputs::between;
use crate::harness::Scratch;
use crate::onnx_text::{encode, parse};

/// Scans each model in two versions, and gives the names of those that `diff` calls changed.
fn changed(versions: impl Fn(u8) -> Vec<(&'static str, Vec<u8>)>) -> Vec<String> {
    let scratch = Scratch::new();
    for digit in [1, 2] {
        for (name, model) in versions(digit) {
            scratch.write(&format!("zoo{digit}/{name}.onnx"), model);
        }
        scratch.run(&format!("scan zoo{digit} --out out{digit} --provider nnapi")).exits(0);
    }
    assert_eq!(scratch.columns("out1/models.csv", "bytes"), scratch.columns("out2/models.csv", "bytes"));
    let changes = scratch.run("diff out1/scan.json out2/scan.json --json").exits(0).json();
    let name = |change: &serde_json::Value| change["path"].as_str().unwrap().replace(".onnx", "");
    changes["changed"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn every_kind_of_attribute_counts() {
    let versions = |digit: u8| {
        let long = |item: &str| format!("[{}{}]", format!("{item},").repeat(5000), item.replace('1', "#"));
        let text = |node: String| format!("{}; output y", node.replace('#', &digit.to_string()));
        let own = |value: &str| text(format!("y = zoo.Own<a={value}>()"));
        let constant = |attribute: &str| text(format!("y = Constant<{attribute}>()"));
        let mut tensors = parse(&own("float[1]{#}"));
        let attribute = &mut tensors.graph.as_mut().unwrap().node[0].attribute[0];
        (attribute.tensors, attribute.r#type) = (Vec::from_iter(attribute.t.take()), Some(9));
        let texts = [
            ("float", own("#.5")),
            ("floats", own("[0.5,#.5]")),
            ("string", own("\"#\"")),
            ("strings", own("[\"a\",\"#\"]")),
            ("long floats", own(&long("1.5"))),
            ("long ints", own(&long("1"))),
            ("long strings", own(&long("\"1\""))),
            ("tensor", own("float[1]{#}")),
            ("listed tensor", own("float[1] listed {#}")),
            ("type", own("type seq<float[#]>")),
            ("subgraph", own("{ t = zoo.Own<a=[#.5]>(); output t }")),
            ("function", text("function zoo.F<a=[#.5]>() -> (q) { q = zoo.Own<a=@a>() }; y = zoo.F()".into())),
            ("constant float", constant("value_float=#.5")),
            ("constant ints", constant("value_ints=[#]")),
            ("constant string", constant("value_string=\"#\"")),
            ("constant tensor", constant("value=float[]{#}")),
            ("listed axes", text("input x: float; const k: int64[1] = listed {#}; y = Unsqueeze(x, k)".into())),
        ];
        texts
            .map(|(name, text)| (name, encode(&text)))
            .into_iter()
            .chain([("tensors", tensors.encode_to_vec())])
            .collect()
    };
    let mut all: Vec<_> = Vec::into_iter(versions(1)).map(|(name, _)| name).collect();
    let mut found = changed(versions);
    all.sort_unstable();
    found.sort_unstable();
    assert_eq!(found, all);
}

#[test]
fn weights_do_not_count() {
    let versions = |digit: u8| {
        let many = format!("{digit},").repeat(17);
        vec![
            ("initializer", between(&format!("const w: float[1] = {{{digit}}}; b = Add(a, w)"))),
            ("constant", between(&format!("w = Constant<value=float[17]{{{many}}}>(); b = zoo.Own(a, w)"))),
        ]
    };
    assert_eq!(changed(versions), [""; 0]);
}

#[test]
fn the_digests_are_those_that_stored_runs_hold_and_the_second_may_be_absent() {
    let scratch = Scratch::new();
    let middle = r#"k = Constant<value_floats=[0.5]>(); b = zoo.Own<f=[0.5], s=["a"], t=int8[1]{7}>(a, k)"#;
    scratch.write("zoo/m.onnx", between(middle)).run("scan zoo --out out").exits(0);
    let mut run: serde_json::Value = serde_json::from_str(&scratch.read("out/scan.json")).unwrap();
    let analysis = run["models"][0]["analysis"].as_object_mut().unwrap();
    assert_eq!(
        [analysis["structure"].clone(), analysis.remove("attributes").unwrap()],
        ["03c18af6adcfd1cb", "35ce482eba65521e"]
    );
    scratch.write("old.json", run.to_string());
    for runs in ["old.json out/scan.json", "out/scan.json old.json"] {
        assert_eq!(scratch.run(&format!("diff {runs} --json")).exits(0).json()["changed"], serde_json::json!([]));
    }
}
