//! Declared shapes that the given sizes contradict, and ranks that are unknown.

use super::*;

const STALE_BATCH: &str = "input x: float[N,4]; value a: float[1,4]; value t: float[1,4]
    a = Relu(x); t = Tanh(a); y = Sigmoid(t); output y: float[1,4]";

#[test]
fn ex_stale_inner_shape() {
    let expected = "input a: float[4,4]; value t: float[4,4]; t = Tanh(a); y = Sigmoid(t); output y: float[4,4]";
    for given in ["--dim N=4", "--input-shape x=4,4", "--type a=float[4,4]"] {
        assert_cut(STALE_BATCH, &format!("--input a --output y {given}"), expected);
    }
    let outcome = with_model(STALE_BATCH).run("extract m.onnx p.onnx --dim N=4").exits(0);
    outcome.complains(r#"the given sizes contradict the declared shape of "a", "t", "y""#);
}

#[test]
fn a_size_that_cannot_be_derived_is_kept_only_while_none_is_contradicted() {
    let model = |batch, first, second| {
        format!(
            "input x: float[{batch},4]; value a: float[{first},4]; a = Relu(x)
             y = zoo.Own(a); output y: float[{second}]"
        )
    };
    assert_cut(&model("N", 1, "1,7"), "--dim N=1", &model("1", 1, "1,7"));
    assert_cut(&model("N", 1, "1,7"), "--dim N=4", &model("4", 4, "?,?"));
}

#[test]
fn subgraphs_declare_no_stale_size() {
    let model = "input x: float[SIZE,4]; input c: bool[]; input n: int64[]
        b = If<then_branch={ value s: float[STALE,4]; s = Neg(x); t = Tanh(s); output t: float[STALE,4] },
               else_branch={ e = Abs(x); output e: float[STALE,4] }>(c)
        y = Loop<body={ input i: int64[]; input k: bool[]; input p: float[STALE,4]
                        j = Identity(k); q = Add(p, x); output j: bool[]; output q: float[STALE,4] }>(n, c, b)
        output y: float[STALE,4]";
    let with = |size, stale| model.replace("SIZE", size).replace("STALE", stale);
    assert_cut(&with("N", "1"), "--dim N=3", &with("3", "3"));
}

#[test]
fn a_loop_that_nests_is_held_to_its_first_round() {
    let model = "input x: float[SIZE,4]; input c: bool[]; input n: int64[]
        y = Loop<body={ input i: int64[]; input k: bool[]; input p: float[STALE]; j = Identity(k)
            q = If<then_branch={ t = Neg(p); output t: float[STALE] },
                   else_branch={ e = Abs(p); output e: float[STALE] }>(c)
            output j: bool[]; output q: float[STALE] }>(n, c, x)
        output y: float[STALE]";
    let with = |size, stale| model.replace("SIZE", size).replace("STALE", stale);
    assert_cut(&with("N", "1,4"), "--dim N=3", &with("3", "?,?"));
}

#[test]
fn a_function_keeps_only_the_ranks_that_it_declares() {
    let with = |dims: &str| {
        let mut model = parse(&format!(
            "function zoo.F(p) -> (q) {{ h = Neg(p); q = Abs(h) }}; {}",
            STALE_BATCH.replace("Tanh", "zoo.F")
        ));
        model.functions[0].value_info = parse(&format!("value h: float[{dims}]")).graph.unwrap().value_info;
        model
    };
    let cut = part(Scratch::new().write("m.onnx", with("1,4").encode_to_vec()), "--dim N=4");
    assert_eq!(cut.functions, with("?,?").functions);
}

#[test]
fn ex_unknown_rank() {
    let scratch = with_model(
        "input x: float[24]; input shape: int64[K]; const flat: int64[1] = {24}
         r = Reshape(x, shape); a = Relu(r); y = Reshape(a, flat); output y: float[24]",
    );
    let cut = "extract m.onnx p.onnx --input r --output a";
    let outcome = scratch.run(cut).exits(0).complains(r#"the rank of "r", "a" is unknown"#);
    outcome.complains("onnx.checker").complains("--type 'r=float[?,?]'");
    assert_eq!(decoded(&scratch, "p.onnx").graph, parse("input r: float; a = Relu(r); output a: float").graph);

    assert_eq!(scratch.run(&format!("{cut} --type r=float[?,?]")).exits(0).stderr, "");
    assert_eq!(
        decoded(&scratch, "p.onnx").graph,
        parse("input r: float[?,?]; a = Relu(r); output a: float[?,?]").graph
    );

    scratch.write("npu.toml", "[[rule]]\noperators = ['Relu']");
    scratch.run("extract m.onnx parts --partitions npu.toml").exits(0).complains("--type 'r=float[?,?]'");
}
