//! `--dim` and `--input-shape` that a model cannot take, or that no readable model has.

use crate::harness::Scratch;

/// Runs with a height of 1 or 4 only.
const ADD: &str = "input x: float[N,H]; const w: float[4]; y = Add(x, w) as sum; output y";

#[test]
fn a_model_that_cannot_take_the_sizes_stays_in_every_config() {
    let scratch = Scratch::new();
    scratch.model("zoo/fits.onnx", "input x: float[N,H]; y = Neg(x); output y").model("zoo/inner.onnx", ADD);
    scratch.model("zoo/rank.onnx", "input x: float[3]; input z: float[M]; y = Sin(x); output y");
    scratch.run("scan zoo --out free").exits(0);
    let sizes = "--input-shape x=1,5 --dim M=2";
    scratch.run(&format!("scan zoo --out sized {sizes}")).exits(1).complains("rank.onnx: input \"x\" is float[3]");
    assert_eq!(scratch.columns("sized/models.csv", "status"), ["ok", "error", "error"]);
    assert_eq!(scratch.read("sized/required_operators.config"), scratch.read("free/required_operators.config"));

    let [free, sized] = ["free", "sized"]
        .map(|out| serde_json::from_str::<serde_json::Value>(&scratch.read(&format!("{out}/scan.json"))).unwrap());
    assert_eq!(sized["summary"]["kernels"], free["summary"]["kernels"]);
    let rank = &sized["models"][2];
    assert!(rank["error"].is_string() && rank["analysis"].is_null(), "{rank}");
    assert_eq!(rank["needs"], free["models"][2]["analysis"]["needs"]);
    assert_eq!(rank["own_kernels"], free["models"][2]["own_kernels"]);
    assert_eq!(scratch.run("diff free sized --json").json()["kernels_lost"], serde_json::json!([]));

    scratch.run(&format!("scan zoo --out part --shard 1/1 {sizes}")).exits(1);
    scratch.run("merge part --out merged").exits(1);
    scratch.assert_same_outputs("sized", "merged", &[]);

    let pipeline =
        "sources = 'zoo'\nscan.input_shapes.x = [1, 5]\noutputs.folder = 'run'\ngroups.app.include = 'rank*'";
    scratch.write("p.toml", pipeline).run("run p.toml").exits(1);
    assert_eq!(scratch.config_lines("run/required_operators.app.config"), ["ai.onnx;17;Sin"]);
    assert!(!scratch.read("run/required_operators.app.config").contains("INCOMPLETE"));
}

#[test]
fn sizes_that_a_node_contradicts_get_no_verdict() {
    const CAUSE: &str = "the model cannot run with the given sizes: Add node \"sum\": its inputs' shapes cannot be \
        broadcast together (float[1,5], float[4])";
    let scratch = Scratch::new();
    scratch.model("m.onnx", ADD).run("usability m.onnx --dim H=4").exits(0);
    for flags in ["--input-shape x=1,5", "--dim N=1 --dim H=5 --skip-optimize"] {
        assert_eq!(
            scratch.run(&format!("usability m.onnx {flags}")).exits(2).complains("m.onnx").complains(CAUSE).stdout,
            ""
        );
        scratch.run(&format!("scan m.onnx --out out {flags}")).exits(1).complains(CAUSE);
        assert!(scratch.rows("out/providers.csv").is_empty());
    }
    scratch.run("inspect m.onnx --input-shape x=1,5").exits(0).complains("cannot be broadcast");
}

#[test]
fn a_contradiction_is_found_wherever_the_run_is_sure_to_reach() {
    let start = "input x: float[H]; const w: float[4]; const four: int64[1] = {4}";
    for rest in [
        "y = zoo.Sum(x, w); output y; opset zoo 1; function zoo.Sum(a, b) -> (c) { c = Add(a, b) }",
        "s = Shape(x); big = Greater(s, four)
         y = If<then_branch={ t = Add(x, w); output t }, else_branch={ e = Neg(x); output e }>(big); output y",
        "s = Shape(x); ones = ConstantOfShape(s); y = Add(ones, w); output y",
    ] {
        let scratch = Scratch::new();
        scratch
            .model("m.onnx", &format!("{start}; {rest}"))
            .run("usability m.onnx --dim H=5")
            .exits(2)
            .complains("Add node");
        scratch.run("usability m.onnx --dim H=4").exits(0);
    }
}

#[test]
fn what_the_sizes_do_not_cause_leaves_the_verdict() {
    let start = "input x: float[H]; const w: float[4]; const four: int64[1] = {4}";
    let branches = "y = If<then_branch={ t = Add(x, w); output t }, else_branch={ e = Neg(x); output e }>(c); output y";
    for rest in [
        "const v: float[3]; bad = Add(v, w); y = Neg(x); output y; output bad",
        "value a: float[4]; a = Neg(x); y = Add(a, x); output y: float[4]",
        "opset zoo 1; value a: float[4]; a = zoo.Custom(x); y = Add(a, x); output y",
        &format!("s = Shape(x); c = Equal(s, four); {branches}"),
        &format!("input c: bool[]; {branches}"),
        "input n: int64[]; y = Loop<body={ input i: int64[]; input go: bool[]; t = Add(x, w); on = Identity(go)
         output on; output t }>(n, _); output y",
    ] {
        Scratch::new()
            .model("m.onnx", &format!("{start}; {rest}"))
            .run("usability m.onnx --dim H=5")
            .exits(0)
            .prints(if rest.contains("bad") { "the model does not load" } else { "As is" });
    }
}

#[test]
fn a_name_that_only_an_unreadable_model_may_have_gets_that_models_error() {
    let scratch = Scratch::new();
    let whole = crate::onnx_text::encode("input x: float[batch]; y = Neg(x); output y");
    scratch.model("zoo/a.onnx", ADD).write("zoo/cut.onnx", &whole[..whole.len() / 2]);
    for (flag, name) in [("--dim batch=1", "a size named \"batch\""), ("--input-shape z=1", "an input named \"z\"")] {
        let outcome = scratch.run(&format!("scan zoo --out out {flag}")).exits(2);
        outcome.complains("cut.onnx cannot be read (truncated").complains(&format!("no other model has {name}"));
    }
}

#[test]
fn extract_refuses_only_a_part_that_cannot_run_with_the_sizes() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", "input x: float[N]; const w: float[3]; a = Relu(x); y = Add(a, w); output y");
    scratch.run("extract m.onnx part.onnx --dim N=4").exits(2).complains("Add");
    assert!(!scratch.path("part.onnx").exists());
    scratch.run("extract m.onnx part.onnx --dim N=4 --output a").exits(0);
}
