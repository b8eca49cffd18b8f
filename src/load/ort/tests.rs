use planus::{Builder, Offset};

use super::schema::{self, Attribute, Graph, Node, Session};
use super::writer::{encode, session};
use crate::catalog::Op;
use crate::ir::{AttrValue, Format, GraphId, Model, Role};
use crate::load::{LoadError, MAX_DEPTH};
use crate::testing::{ops, type_of, value};

/// Written by the real runtime; see `tools/generate_ort_fixtures.py`.
const FUSED: &[u8] = include_bytes!("../../../tests/fixtures/ort/fused.ort");
const DEFERRED: &[u8] = include_bytes!("../../../tests/fixtures/ort/deferred.ort");
const QUANTISED: &[u8] = include_bytes!("../../../tests/fixtures/ort/quantised.ort");
const BRANCHES: &[u8] = include_bytes!("../../../tests/fixtures/ort/branches.ort");

fn decode(bytes: Vec<u8>) -> Result<Model<'static>, LoadError> {
    super::decode(bytes.leak(), Box::leak(Box::default()))
}

fn model(text: &str) -> Model<'static> {
    decode(encode(&session(text))).unwrap()
}

fn refusal(text: &str) -> String {
    decode(encode(&session(text))).err().expect("a refusal").to_string()
}

#[test]
fn a_model_from_the_runtime_has_its_fused_nodes_versions_and_types() {
    let model = crate::testing::decode(FUSED.to_vec()).unwrap();
    let census: Vec<_> = model.census().iter().map(|e| format!("{};{};{}", e.domain, e.opset, e.operator)).collect();
    assert_eq!(census, ["ai.onnx;1;GlobalAveragePool", "com.microsoft;1;FusedConv"]);
    assert_eq!(ops(&model), "FusedConv GlobalAveragePool");
    assert_eq!([type_of(&model, "x"), type_of(&model, "w")], ["float[batch,1,4,4]", "float[2,1,1,1]"]);
    assert_eq!(model[model[GraphId::MAIN].nodes()[0]].string("activation"), Some(&b"Relu"[..]));
    assert_eq!((model.format, model.opset(), model.warnings()), (Format::Ort, 17, &[][..]));
    assert!(model.deferred_operators.is_empty());
}

#[test]
fn saved_optimisations_name_the_operators_that_they_would_create() {
    let model = decode(DEFERRED.to_vec()).unwrap();
    assert_eq!(ops(&model), "Conv Relu GlobalAveragePool");
    let deferred: Vec<_> = model.deferred_operators.iter().map(|operator| (operator.op, operator.opset)).collect();
    assert_eq!(deferred, [(Op::MsFusedConv, 1)]);
}

#[test]
fn a_saved_optimisation_that_creates_nothing_names_the_operator_that_it_retypes() {
    let model = decode(QUANTISED.to_vec()).unwrap();
    assert_eq!(ops(&model), "DequantizeLinear MaxPool QuantizeLinear");
    let deferred: Vec<_> = model.deferred_operators.iter().map(|operator| (operator.op, operator.opset)).collect();
    assert_eq!(deferred, [(Op::MaxPool, 12)]);
}

#[test]
fn subgraphs_read_outer_values() {
    let model = decode(BRANCHES.to_vec()).unwrap();
    assert_eq!(model.graphs().len(), 3);
    assert!(model.is_captured(value(&model, "hot")));
    assert_eq!(type_of(&model, "hot"), "float[2,3]");
}

#[test]
fn nodes_are_sorted_with_captures_in_mind() {
    let model = model(
        "input c: bool[]; input x: float[2]
         y = If<then_branch={ t = Neg(a); output t }, else_branch={ output a }>(c); a = Abs(x); output y",
    );
    assert_eq!((ops(&model).as_str(), model.warnings()), ("Abs If Neg", &[][..]));
}

#[test]
fn every_kind_of_type_is_read() {
    let model =
        model("input a: int4[N,?,3]; input b: float; input c: seq<map<int64,float[1]>>; const d: int8[9] = sparse");
    let types = ["a", "b", "c", "d"].map(|name| type_of(&model, name));
    assert_eq!(types, ["int4[N,?,3]", "float", "sequence<map<int64,float[1]>>", "int8[9]"]);
}

#[test]
fn attributes_and_small_constants_are_read() {
    let long = vec!["1"; 2000].join(",");
    let model = model(&format!(
        r#"const k: int64[2] = {{4,5}}
           y, _ = zoo.Own<i=0, f=0.5, is=[1,2], fs=[0.5], ss=["a"], t=int8[1]{{7}}, long=[{long}]>(_, k); output y"#
    ));
    let id = model[GraphId::MAIN].nodes()[0];
    let node = &model[id];
    assert_eq!((node.int("i"), node.float("f")), (Some(0), Some(0.5)));
    assert_eq!((node.ints("is"), node.floats("fs")), (Some(&[1, 2][..]), Some(&[0.5][..])));
    assert_eq!(node.attr("ss"), Some(AttrValue::Strings(&[b"a"])));
    assert_eq!(node.tensor("t").unwrap().floats(model.arena), Some(&[7.0][..]));
    assert_eq!((node.ints("long"), node.attr("long").unwrap().read(model.arena)), (None, AttrValue::Ints(&[1; 2000])));
    assert_eq!((model.input(id, 0), node.output(1)), (None, None));
    assert_eq!(model.ints(model.input(id, 1).unwrap()).unwrap()[..], [4, 5]);
}

#[test]
fn an_initializer_that_is_an_input_is_constant_only_before_ir_version_4() {
    for (ir, role) in [(3, Role::Initializer), (4, Role::DefaultedInput)] {
        let model = model(&format!("ir {ir}; input w: float[2]; const w: float[2]; y = Abs(w); output y"));
        let w = &model[value(&model, "w")];
        assert_eq!((w.role, w.constant, type_of(&model, "w").as_str()), (role, ir == 3, "float[2]"));
    }
}

#[test]
fn names_need_not_be_utf8() {
    let mut bytes = encode(&session("input x: float[2]; input QQ: int8[2]; y = Add(x, QQ) as QQ; output y"));
    while let Some(at) = bytes.windows(2).position(|pair| pair == b"QQ") {
        bytes[at..at + 2].copy_from_slice(b"\xe9\xff");
    }
    let model = decode(bytes).unwrap();
    let add = model[GraphId::MAIN].nodes()[0];
    let second = &model[model.input(add, 1).unwrap()];
    assert_eq!([model[add].name.0, second.name.0], [b"\xe9\xff"; 2]);
    assert_eq!(model.type_text(second.ty), "int8[2]");
}

#[test]
fn a_graph_that_no_runtime_would_take_is_refused_with_the_cause() {
    assert!(refusal("a = Abs(b); b = Neg(a); output b").ends_with("is part of a cycle"));
    assert!(
        refusal("a = Abs(x) as first; output a").ends_with("Abs node \"first\" reads \"x\", which nothing defines")
    );
    assert!(refusal("input x; x = Abs(x)").ends_with("the value \"x\" is defined twice"));
    assert!(refusal("input x; output y").ends_with("nothing computes the output \"y\""));
}

#[test]
fn another_format_version_is_read_with_a_warning() {
    let old = Session { format_version: Some("4".to_owned()), ..session("input x; output x") };
    assert!(decode(encode(&old)).unwrap().warnings()[0].text.starts_with("the ORT format version is \"4\""));
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    // The last three bytes are padding.
    for length in 8..FUSED.len() - 3 {
        assert!(matches!(decode(FUSED[..length].to_vec()), Err(LoadError::Truncated)), "{length}");
    }
}

#[test]
fn a_changed_byte_gives_a_model_or_an_error() {
    let mut refused = 0;
    for original in [QUANTISED, BRANCHES] {
        let mut bytes = original.to_vec();
        for (at, flip) in (8..bytes.len()).zip([0x04, 0xff, 0x80].into_iter().cycle()) {
            bytes[at] ^= flip;
            refused += usize::from(super::decode(&bytes, &bumpalo::Bump::new()).map(|model| model.census()).is_err());
            bytes[at] ^= flip;
        }
    }
    assert!(refused > 500, "{refused}");
}

/// `depth` graphs, in each of which `width` offsets lead to one node that holds the next.
fn nest(depth: usize, width: usize) -> Result<Model<'static>, LoadError> {
    let builder = &mut Builder::new();
    let mut graph: Offset<Graph> = Graph::create(builder, (), (), (), (), (), (), ());
    for _ in 0..depth {
        let attribute = Attribute::create(builder, (), 5, 0.0, 0, (), (), graph, (), (), (), ());
        let node = Node::create(builder, (), (), 1, 0, &b"If"[..], (), (), [attribute]);
        graph = Graph::create(builder, (), (), vec![node; width], (), (), (), ());
    }
    let model = schema::Model::create(builder, 10, (), (), (), graph);
    let session = Session::create(builder, "6", model);
    decode(builder.finish(session, None).to_vec())
}

#[test]
fn nesting_is_limited() {
    assert_eq!(nest(MAX_DEPTH, 1).unwrap().graphs().len(), MAX_DEPTH + 1);
    assert!(matches!(nest(MAX_DEPTH + 1, 1), Err(LoadError::TooDeep)));
    let deep_type = format!("input x: {}float{}", "seq<".repeat(MAX_DEPTH + 1), ">".repeat(MAX_DEPTH + 1));
    assert_eq!(refusal(&deep_type), LoadError::TooDeep.to_string());
}

#[test]
fn shared_offsets_cannot_blow_a_small_file_up() {
    assert_eq!(nest(60, 2).err().unwrap().to_string(), "corrupt: its offsets describe more than the file has room for");
}
