//! Cuts between named tensors.

use super::*;

fn tail(b: &str) -> String {
    format!("input b: {b}; y = Sigmoid(b); output y: {b}")
}

#[test]
fn with_no_names_the_whole_model_comes_out() {
    let model = "input x: float[N]; input idle: int8[1]; a = Neg(x); value a: float[N]; y = Abs(a); output y: float[N]";
    assert_eq!(part(&with_model(model), ""), parse(model));
}

#[test]
fn boundaries_keep_the_order_given_and_only_what_is_used_comes_along() {
    assert_cut(
        "input x: float[2]; input z: float[2]; const w: float[2]; const v: float[2]
         value b: float[2]; value y: float[2]
         a = Mul(x, v); b = Add(a, w); c = Neg(b); d = Abs(b); y = Add(c, z); output y",
        "--input z a --output=d --output=c",
        "input z: float[2]; input a: float[2]; const w: float[2]; value b: float[2]
         b = Add(a, w); c = Neg(b); d = Abs(b); output d: float[2]; output c: float[2]",
    );
}

#[test]
fn an_input_with_an_initializer_need_not_be_named() {
    for ir in [3, 10] {
        let defaults = "input w: float[4]; const w: float[4]; input idle: float[1]; const idle: float[1]";
        let model = between(&format!("ir {ir}; {defaults}; b = Add(a, w)"));
        let expected = "input a: float[1,4]; input w: float[4]; const w: float[4]; b = Add(a, w); output b: float[1,4]";
        assert_cut(&model, A_TO_B, expected);
    }
}

#[test]
fn a_boundary_may_have_an_unknown_rank() {
    assert_cut(&between(RELU).replace("[1,4]", ""), B_TO_Y, &tail("float"));
}

#[test]
fn fixed_sizes_reach_the_boundary() {
    assert_cut(&between(RELU).replace("[1,4]", "[N,4]"), "--input a --output b --dim N=1", ONLY_RELU);
}

#[test]
fn local_functions_are_followed_through_calls_and_branches() {
    let model = between(
        "opset f 1; b = f.Outer(a)
         function f.Idle(p) -> (q) { q = Neg(p) }
         function f.Inner(p) -> (r) { q = Abs(p); r = Sqrt(q) }
         function f.Outer(p) -> (q) { c = Constant<value=bool[]{1}>()
             q = If<then_branch={ t = f.Inner(p); output t }, else_branch={ e = Neg(p); output e }>(c) }",
    );
    let scratch = with_model(&model);
    assert_eq!(part(&scratch, A_TO_B).functions, parse(&model).functions[1..]);
    assert_eq!(part(&scratch, B_TO_Y).functions, []);
}

#[test]
fn the_output_of_a_custom_operator_needs_a_type() {
    let scratch = with_model(&between("opset zoo 1; b = zoo.Mystery(a)"));
    assert_refused(&scratch, B_TO_Y, "the type of \"b\" is unknown; give each one as in --type");
    assert_eq!(
        part(&scratch, "--input b --output y --type b=float32[N,?,4]").graph,
        parse(&tail("float[N,?,4]")).graph
    );
    assert_refused(&scratch, "--type b=flaot[1]", "`flaot[1]` is no type");
    assert_refused(&scratch, "--type b=float[1x4]", "is no type");
    assert_refused(&scratch, "--type a=int64", "\"a\" is float[1,4], so it cannot be given the type int64");
}

#[test]
fn containers_can_be_given_as_types() {
    assert_cut(
        "opset zoo 1; input x: float[1]; s = zoo.Make(x); y = Neg(x); output y",
        "--output s --type s=optional<sequence<map<int64,float[]>>>",
        "input x: float[1]; s = zoo.Make(x); output s: optional<seq<map<int64,float[]>>>",
    );
}

#[test]
fn a_deep_chain_is_cut_without_recursion() {
    let chain: String = (0..5000).map(|i| format!("v{} = Neg(v{i});", i + 1)).collect();
    let scratch = with_model(&format!("input v0: float[2]; {chain} output v5000"));
    assert_eq!(part(&scratch, "--input v0 --output v4999").graph.unwrap().node.len(), 4999);
}

#[test]
fn what_branches_capture_is_kept() {
    let expected = format!("input x: float[1,4]; a = Tanh(x); {BRANCHES}; output b: float[1,4]");
    assert_cut(&between(BRANCHES), "--input x flag --output b", &expected);
}

#[test]
fn a_name_inside_a_branch_is_placed() {
    let cause = "\"t0\" is inside the then_branch of If node \"choose\"";
    assert_refused(&with_model(&between(BRANCHES)), "--input t0 --output t1", cause);
}

#[test]
fn a_sparse_initializer_is_kept_only_where_it_is_used() {
    let model = between("const k: float[4] = sparse; b = Relu(a); c = Add(b, k)");
    assert_cut(&model, A_TO_B, ONLY_RELU);
    let expected = "input b: float[1,4]; const k: float[4] = sparse; c = Add(b, k); output c: float[1,4]";
    assert_cut(&model, "--input b --output c", expected);
}

#[test]
fn a_missing_input_is_named() {
    assert_refused(&with_model(&between("b = Add(a, x)")), "--input a --output y", "also needs \"x\"");
}

#[test]
fn an_unknown_name_gets_suggestions() {
    let scratch = with_model(&between("logits = Relu(a) as act; b = Neg(logits)"));
    assert_refused(&scratch, "--output logit", "did you mean \"logits\"?");
    assert_refused(&scratch, "--output act", "that is a node, which computes \"logits\"");
}

#[test]
fn a_cut_at_one_of_two_outputs_renames_the_node_s_own() {
    assert_cut(
        &between("l, l_unused1 = Split<axis=1>(a); b = Add(l, l_unused1)"),
        "--input x l --output b",
        "input x: float[1,4]; input l: float[1,2]; a = Tanh(x); l_unused2, l_unused1 = Split<axis=1>(a)
         b = Add(l, l_unused1); output b: float[1,2]",
    );
}

#[test]
fn a_sequence_keeps_its_type() {
    let model = between("parts = SplitToSequence<axis=1>(a); b = ConcatFromSequence<axis=1>(parts)");
    let output = part(&with_model(&model), "--input x --output parts").graph.unwrap().output.remove(0);
    let Some(type_proto::Value::SequenceType(sequence)) = output.r#type.unwrap().value else { panic!("no sequence") };
    let Some(type_proto::Value::TensorType(tensor)) = sequence.elem_type.unwrap().value else { panic!("no tensor") };
    assert_eq!(tensor.elem_type, Some(1));
}

#[test]
fn metadata_and_unknown_fields_survive_at_every_level() {
    let field = |number: u32, contents: &[u8]| {
        let mut encoded = Vec::new();
        prost::encoding::bytes::encode(number, &contents.to_vec(), &mut encoded);
        encoded
    };
    let mut model = parse(&between("const w: float[4]; b = Add(a, w); value b: float"));
    let mut graph = model.graph.take().unwrap();
    let extended = |message: Vec<u8>, mark: &str| [message, field(900, mark.as_bytes())].concat();
    let node = field(1, &extended(graph.node.remove(1).encode_to_vec(), "of node"));
    let tensor = field(5, &extended(graph.initializer.remove(0).encode_to_vec(), "of tensor"));
    let info = field(13, &extended(graph.value_info.remove(0).encode_to_vec(), "of info"));
    let graph = field(7, &[extended(graph.encode_to_vec(), "of graph"), node, tensor, info].concat());
    let labels = field(14, &pair("labels", "cat,dog").encode_to_vec());
    let training = field(20, &field(900, b"of training"));
    let scratch = Scratch::new();
    scratch.write("m.onnx", [extended(model.encode_to_vec(), "of model"), graph, labels.clone(), training].concat());
    scratch.run("extract m.onnx p.onnx --input x --output b").exits(0).complains("training information");
    let written = bytes(&scratch, "p.onnx");
    for mark in ["of node", "of tensor", "of info", "of graph", "of model"] {
        assert!(contains(&written, &field(900, mark.as_bytes())), "{mark}");
    }
    assert!(contains(&written, &labels) && !contains(&written, b"of training"));
}

#[test]
fn annotations_follow_their_tensors_and_bring_their_scales() {
    let annotation = |tensor: &str, scale| TensorAnnotation {
        tensor_name: Some(tensor.into()),
        quant_parameter_tensor_names: vec![pair("SCALE_TENSOR", scale)],
    };
    let mut model = parse(&between("const sb: float[]; const sy: float[]; b = Relu(a)"));
    model.graph.as_mut().unwrap().quantization_annotation = vec![annotation("b", "sb"), annotation("y", "sy")];
    let mut expected = parse(&format!("const sb: float[]; {ONLY_RELU}")).graph.unwrap();
    expected.quantization_annotation.push(annotation("b", "sb"));
    assert_eq!(part(Scratch::new().write("m.onnx", model.encode_to_vec()), A_TO_B).graph, Some(expected));
}

#[test]
fn a_name_that_is_not_utf8_keeps_its_bytes() {
    let mut model = parse(&between(RELU));
    model.graph.as_mut().unwrap().node[1].name = Some(b"caf\xe9_node".into());
    let graph = part(Scratch::new().write("m.onnx", model.encode_to_vec()), A_TO_B).graph.unwrap();
    assert_eq!(graph.node[0].name(), b"caf\xe9_node");
}

#[test]
fn minus_one_is_an_unknown_size() {
    let model = between("b = Concat<axis=0>(a, a)").replace("[1,4]", "[-1,4]");
    assert_cut(&model, A_TO_B, "input a: float[?,4]; b = Concat<axis=0>(a, a); output b: float[?,4]");
}

#[test]
fn unsorted_nodes_are_sorted_with_a_warning() {
    let scratch = with_model("input x: float[1,4]; y = Sigmoid(b); b = Relu(a); a = Tanh(x); output y");
    scratch.run("extract m.onnx p.onnx --input x --output b").exits(0).complains("topological order");
    let expected = "input x: float[1,4]; a = Tanh(x); b = Relu(a); output b: float[1,4]";
    assert_eq!(decoded(&scratch, "p.onnx").graph, parse(expected).graph);
}

#[test]
fn the_default_domain_may_be_spelt_out() {
    let spelt = |text: &str| format!("opset ai.onnx 17; {}", text.replace("= ", "= ai.onnx."));
    assert_eq!(part(&with_model(&spelt(&between(RELU))), A_TO_B), parse(&spelt(ONLY_RELU)));
}

#[test]
fn a_computed_shape_types_the_boundary() {
    let reshape = "const first: int64[1] = {0}; const rest: int64[1] = {-1}
        dims = Shape(a); lead = Gather(dims, first); target = Concat<axis=0>(lead, rest); b = Reshape(a, target)";
    assert_cut(&between(reshape).replace("[1,4]", "[2,3,4]"), B_TO_Y, &tail("float[2,12]"));
}

#[test]
fn a_contrib_operator_types_the_boundary() {
    assert_cut(&between("opset com.microsoft 1; b = com.microsoft.Gelu(a)"), B_TO_Y, &tail("float[1,4]"));
}

#[test]
fn the_source_and_what_is_no_file_are_never_written_over() {
    let scratch = with_model(&between(RELU));
    scratch.write("folder/keep", "");
    scratch.run("extract m.onnx folder/../m.onnx --output b").exits(2).complains("it is an input");
    scratch.run("extract m.onnx folder").exits(2).complains("is no regular file");
    scratch.run("extract m.onnx folder/keep/p.onnx").exits(2).complains("cannot write to folder/keep");
    assert_eq!(bytes(&scratch, "m.onnx"), encode(&between(RELU)));
}

#[test]
fn the_library_reports_what_it_wrote() {
    let scratch = with_model(&between("opset zoo 1; b = zoo.Mystery(a)"));
    let cut = zooscan::extract::Cut::between(["a"], ["b"]).with_type("b", "float");
    let part = zooscan::extract::extract(scratch.path("m.onnx"), scratch.path("p.onnx"), &cut).unwrap();
    assert_eq!((part.nodes(), part.inputs(), part.outputs()), (1, &["a".to_owned()][..], &["b".to_owned()][..]));
    assert_eq!((part.side_file(), part.warnings().len()), (None, 1));
    assert!(part.warnings()[0].starts_with("the rank of \"b\" is unknown"));
}
