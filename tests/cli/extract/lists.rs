//! Cuts by a node list.

use super::*;

const MODEL: &str = "input x: float[2]; input z: float[2]; k = Constant<value=float[2]{1,2}>()
    a = Tanh(x) as first; b = Add(a, z) as second; c = Mul(b, k); y = Neg(c) as last; output y: float[2]";

fn with_list(list: &str) -> Scratch {
    let scratch = with_model(MODEL);
    scratch.write("list", list);
    scratch
}

#[test]
fn nodes_are_chosen_by_name_or_output_and_other_inputs_follow() {
    let expected = "input a: float[2]; input z: float[2]; k = Constant<value=float[2]{1,2}>()
        b = Add(a, z) as second; c = Mul(b, k); output c: float[2]";
    for list in ["a\nsecond\nc\n", "a\nb\nk\nc\nc", "\u{feff}# head\r\n a \r\n\r\nsecond\t\r\nc\r\n\r\n", "a\rb\rc"] {
        assert_eq!(part(&with_list(list), "--nodes list").graph, parse(expected).graph, "{list:?}");
    }
}

#[test]
fn the_printed_list_gives_the_model_back() {
    let scratch = with_model(MODEL);
    assert_eq!(scratch.run("inspect m.onnx --node-names").exits(0).stdout, "x\nk\nfirst\nsecond\nc\nlast\ny\n");
    let awkward = "input x: float[2]; a = Neg(x) as b; b = Abs(a); c = Neg(b) as twin; d = Abs(c) as twin
        e = Neg(d) as \"two\nlines \"; \"# y\" = Abs(e); output \"# y\": float[2]";
    let shadowed = "input x: float[2]; twin = Neg(x); a = Abs(twin) as twin; y = Neg(a) as twin; output y: float[2]";
    for model in [MODEL, awkward, shadowed] {
        let list = scratch.model("m.onnx", model).run("inspect m.onnx --node-names").exits(0).stdout;
        assert_eq!(part(scratch.write("list", list), "--nodes list"), parse(model));
    }
}

#[test]
fn nodes_that_the_output_does_not_need_are_kept_with_a_warning() {
    let scratch = with_list("x\nsecond\na");
    scratch.run("extract m.onnx p.onnx --nodes list").exits(0).prints("2 nodes").complains("Add node \"second\"");
}

#[test]
fn a_faulty_list_says_where() {
    assert_refused(&with_list("a\n\nsecnod\nc"), "--nodes list", "line 3 of the node list: no node or tensor is named");
    assert_refused(&with_list("a\nsecond\nlast"), "--nodes list", "that is a node, which computes \"y\"");
    assert_refused(&with_list("x\nc"), "--nodes list", "read \"b\", which no listed node computes");
    assert_refused(&with_list("x\n"), "--nodes list", "at least two lines");
}
