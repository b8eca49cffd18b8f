use super::limits::MAX_ATTRIBUTES;
use super::*;
use crate::ir::{AttrValue, Data, GraphId, NodeId, Role};
use crate::testing::{self, model, onnx_text, ops, type_of, value};

const BRANCHES: &str = "input flag: bool[]; input x: float[4]
    y = If<then_branch={ t = Neg(a); output t }, else_branch={ e = ai.onnx.Abs(x); output e }>(flag)
    a = Abs(x); output y";

fn failure(bytes: impl Into<Vec<u8>>) -> String {
    testing::decode(bytes.into()).err().expect("the model should be refused").to_string()
}

#[test]
fn tensors_are_located_wherever_they_are_stored() {
    let model = model(
        r#"const raw: int64[2] = {3,-1}; const listed: float[1] = listed {0.5}; const side: float[9,9] = external "w.bin"
        const thin: float[4,2] = sparse; k = Constant<value_ints=[7]>(); output k"#,
    );
    assert_eq!(model.ints(value(&model, "raw")).unwrap()[..], [3, -1]);
    assert_eq!(model.scalar(value(&model, "listed")), Some(0.5));
    assert_eq!(model[value(&model, "side")].data, Some(Data::External));
    assert_eq!(model.external_files.first().unwrap().0, b"w.bin");
    assert_eq!([type_of(&model, "thin"), type_of(&model, "k")], ["float[4,2]", "int64[1]"]);
}

#[test]
fn of_two_constants_with_one_name_every_node_reads_the_last() {
    let model = model("k = Constant<value_int=1>(); y = Neg(k); k = Constant<value_int=2>(); output y");
    let reader = model[value(&model, "y")].producer.unwrap();
    assert_eq!(model.scalar(model.input(reader, 0).unwrap()), Some(2.0));
}

#[test]
fn declared_types_keep_names_and_drop_negative_sizes() {
    let model = model("input x: float[N,-1,?,3]; input m: seq<map<string,optional<int8>>>");
    assert_eq!(
        [type_of(&model, "x"), type_of(&model, "m")],
        ["float[N,?,?,3]", "sequence<map<string,optional<int8>>>"]
    );
}

#[test]
fn an_initializer_that_is_an_input_is_constant_only_before_ir_4() {
    for (ir, role) in [(3, Role::Initializer), (4, Role::DefaultedInput)] {
        let model = model(&format!("ir {ir}; input w: float[2]; const w: float[2]"));
        let w = model[value(&model, "w")];
        assert_eq!((w.role, w.constant), (role, ir == 3));
    }
}

#[test]
fn a_node_is_sorted_after_what_its_branches_read() {
    let model = model(BRANCHES);
    assert_eq!(ops(&model), "Abs If Neg Abs");
    assert_eq!(model.captures(model[GraphId::MAIN].nodes()[1]), [value(&model, "x"), value(&model, "a")]);
    assert!(model.warnings()[0].text.contains("topological order"));
}

#[test]
fn the_quick_census_equals_that_of_the_graph() {
    let text = format!("{BRANCHES}; z = zoo.Mystery(x)");
    let census = census(onnx_text::encode(&text)[..].into()).unwrap().unwrap();
    assert_eq!(census, model(&text).census());
    let counts: Vec<_> = census.iter().map(|entry| (&*entry.operator, entry.nodes, entry.imported)).collect();
    assert_eq!(counts, [("Abs", 2, true), ("If", 1, true), ("Neg", 1, true), ("Mystery", 1, false)]);
}

#[test]
fn a_mapped_file_gives_the_model_that_its_bytes_give() {
    let numbers = |count: usize| Vec::from_iter((0..count).map(|number| number.to_string())).join(",");
    let (short, long) = (numbers(3), numbers(300));
    let bytes = onnx_text::encode(&format!(
        r#"{BRANCHES}; const first: float[50000]; const short: int64[3] = {{{short}}}; const long: int64[300] = {{{long}}}
        const listed: float[300] = listed {{{long}}}; const side: float[9] = external "{}"; const last: uint8[70000]
        z = zoo.Forest<thresholds=[{}]>(first, short, long, listed, side, last); output z"#,
        "w".repeat(600),
        "0.5,".repeat(5000)
    ));
    let stored = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&stored, &bytes).unwrap();
    let (file, arena) = (open(stored.path()).unwrap(), Bump::new());
    let [copied, plain] = [file.encoded(), bytes[..].into()].map(|source| decode_bytes(source, &arena).unwrap());
    let contents = |model: &Model| {
        let values = Vec::from_iter((0..model.value_limit()).map(|index| model[crate::ir::ValueId::at(index)]));
        let nodes = Vec::from_iter(model.all_nodes().map(|node| (model[node], model.inputs(node))));
        format!("{values:?} {nodes:?} {:?} {:?}", model.external_files, model.producer)
    };
    assert!(contents(&copied) == contents(&plain));
    assert_eq!(copied.ints(value(&copied, "long")).unwrap()[299], 299);
    assert_eq!(census(file.encoded()).unwrap(), Some(plain.census()));
}

#[test]
fn each_call_gets_a_body_with_its_own_attributes() {
    let model = model(
        "function zoo.Leaky<slope=0.5>(p) -> (q) { q = LeakyRelu<alpha=@slope>(p) }
        input x: float[4]; a = zoo.Leaky(x); b = zoo.Leaky<slope=0.25>(a); output b",
    );
    let inner = model.all_nodes().map(|call| model[model[call].body.unwrap()].nodes()[0]);
    let seen: Vec<_> = inner.map(|node| (model[node].float("alpha"), model.input(node, 0))).collect();
    assert_eq!(seen, [(Some(0.5), Some(value(&model, "x"))), (Some(0.25), Some(value(&model, "a")))]);
}

#[test]
fn an_attribute_is_passed_on_from_call_to_call() {
    let model = model(
        "function zoo.Inner<b=0.5>(p) -> (q) { q = LeakyRelu<alpha=@b>(p) }
        function zoo.Outer(p) -> (q) { q = zoo.Inner<b=@a>(p) }
        input x: float[4]; y = zoo.Outer<a=0.25>(x); z = zoo.Outer(y); output z",
    );
    let body = |call: NodeId| model[model[call].body.unwrap()].nodes()[0];
    let alphas: Vec<_> = model.all_nodes().map(|call| model[body(body(call))].float("alpha")).collect();
    assert_eq!(alphas, [Some(0.25), Some(0.5)]);
}

#[test]
fn a_long_list_stays_encoded_until_asked_for() {
    let model = model(&format!("y = zoo.Forest<thresholds=[{}]>(); output y", "0.5,".repeat(2000)));
    let list = model[model.all_nodes().next().unwrap()].attr("thresholds").unwrap();
    assert!(matches!(list, AttrValue::Long(..)));
    assert_eq!(list.read(model.arena), AttrValue::Floats(&[0.5; 2000]));
}

#[test]
fn the_last_import_of_a_domain_holds() {
    let model = model("opset 17; opset ai.onnx 11; opset ai.onnx.ml 99");
    assert_eq!(model.opset(), 11);
    assert!(
        model.warnings()[0].text.contains("takes the last")
            && model.warnings()[1].text.contains("newer than zooscan knows")
    );
}

#[test]
fn files_that_hold_no_model_say_what_they_are() {
    let whole = onnx_text::encode(BRANCHES);
    assert!(failure(&whole[..whole.len() / 2]).starts_with("truncated"));
    assert!(failure("version https://git-lfs.github.com/spec/v1\n").starts_with("Git LFS pointer"));
    for other in [&b"<!DOCTYPE html><html>"[..], b"PK\x03\x04\x14\0\0\0", b"\n\n404 Not Found", &[0; 64]] {
        assert!(failure(other).starts_with("not a model"));
    }
}

#[test]
fn graphs_that_no_runtime_accepts_are_refused_with_the_cause() {
    let cases = [
        ("a = Neg(b); b = Neg(a) as back; output b", "is part of a cycle"),
        ("a = Neg(ghost) as n; output a", r#"Neg node "n" reads "ghost", which nothing defines"#),
        ("input x: float; a = Neg(x); a = Abs(x)", r#""a" is defined twice"#),
        ("output y", r#"nothing computes the output "y""#),
        ("function z.F(p) -> (q) { q = z.F(p) }; input x: float; y = z.F(x)", r#"function "F" calls itself"#),
    ];
    for (text, cause) in cases {
        let message = failure(onnx_text::encode(text));
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn only_a_custom_operator_may_have_any_number_of_attributes() {
    let attributes = Vec::from_iter((0..=MAX_ATTRIBUTES).map(|index| format!("a{index}=1"))).join(",");
    let with = |operator| format!("input x: float; y = {operator}<{attributes}>(x); output y");
    assert!(failure(onnx_text::encode(&with("Neg"))).contains("has more than 256 attributes"));
    assert_eq!(ops(&model(&with("zoo.Op"))), "Op");
}

#[cfg(unix)]
#[test]
fn a_file_cut_short_while_mapped_is_reported_not_fatal() {
    let stored = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&stored, onnx_text::encode("const w: float[100000]; y = Neg(w); output y")).unwrap();
    let file = open(stored.path()).unwrap();
    file.verify().unwrap();
    stored.as_file().set_len(10).unwrap();
    assert!(decode(&file, &Bump::new()).is_err());
    assert!(matches!(file.verify(), Err(LoadError::Changed)));
}
