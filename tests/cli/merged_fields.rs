//! A message field that occurs several times is one message, for the loader, the census and `extract`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use prost::Message;
use prost::encoding::{self, DecodeContext, WireType};

use crate::harness::Scratch;
use crate::onnx_text::onnx::{GraphProto, ModelProto, StringStringEntryProto};
use crate::onnx_text::{encode, parse};
use crate::scan::outputs::plain;

#[test]
fn load_graph_in_two_fields() {
    let note =
        ModelProto { graph: Some(GraphProto { name: Some("checked".into()), ..<_>::default() }), ..<_>::default() };
    let scratch = Scratch::new();
    scratch.write("m.onnx", [plain(), note.encode_to_vec()].concat());
    assert_eq!(scratch.run("inspect m.onnx --json").exits(0).json()["nodes"].as_array().unwrap().len(), 3);
    for level in ["written", "all"] {
        scratch.run(&format!("config create m.onnx {level}.config --level {level}")).exits(0);
        assert!(scratch.read(&format!("{level}.config")).contains("ai.onnx;17;Relu,Sigmoid,Tanh"));
    }
    scratch.run("extract m.onnx p.onnx").exits(0).prints("3 nodes");
}

/// Has every field that merges, with listed, raw, long, sparse and external tensors in them.
fn varied() -> ModelProto {
    let mut model = parse(
        r#"function zoo.F<by=int64[2]{4,-1}>(p) -> (q) { s = Constant<value=@by>(); q = Reshape(p, s) }
        input x: float[N,2,4]; input c: bool[]; input m: seq<map<int64,optional<float[3,K]>>>; value r: float[?,8]
        const thin: float[4,2] = sparse; const far: float[4] = external "w.bin"
        to = Constant<value=int64[2] listed {-1,8}>(); long = Constant<value=float[9000]>()
        side = Constant<value=float[4]>(); few = Constant<sparse_value=0>()
        none = Optional<type=type seq<int8[5]>>()
        r = Reshape(x, to); f = zoo.F(x); g = Add(side, far); h = Neg(thin)
        y = If<then_branch={ k = Constant<value=float[4]>(); t = Add(x, k); u = Tanh(t); output u: float[N,2,4] },
               else_branch={ e = Abs(x); output e }>(c)
        output y: float[N,2,4]; output r; output f; output g; output h; output long; output few; output none; output m"#,
    );
    let graph = model.graph.as_mut().unwrap();
    let mut far = graph.initializer[0].clone();
    far.external_data.push(StringStringEntryProto { key: Some("offset".into()), value: Some("16".into()) });
    let mut sparse = graph.sparse_initializer[0].clone();
    sparse.values = Some(far.clone());
    graph.node[2].attribute[0].t = Some(far.clone());
    let few = &mut graph.node[3].attribute[0];
    (few.i, few.r#type, few.sparse_tensor) = (None, Some(11), Some(sparse));
    graph.node[9].attribute[0].g.as_mut().unwrap().node[0].attribute[0].t = Some(far);
    model
}

/// The kind of message in a field, and whether the field is one that does not repeat.
fn child(kind: &str, number: u32) -> Option<(&'static str, bool)> {
    Some(match (kind, number) {
        ("model", 7) | ("attribute", 6) => ("graph", true),
        ("model", 25) => ("function", false),
        ("graph", 1) | ("function", 7) => ("node", false),
        ("node", 5) | ("function", 11) => ("attribute", false),
        ("graph", 5) => ("tensor", false),
        ("graph", 11..=13) => ("info", false),
        ("graph", 15) => ("sparse", false),
        ("attribute", 5) | ("sparse", 1 | 2) => ("tensor", true),
        ("attribute", 22) => ("sparse", true),
        ("attribute", 14) | ("info" | "map", 2) | ("wrapper", 1) => ("type", true),
        ("type", 1 | 8) => ("tensor type", true),
        ("type", 4 | 9) => ("wrapper", true),
        ("type", 5) => ("map", true),
        ("tensor type", 2) => ("shape", true),
        _ => return None,
    })
}

/// A field that a later one of the same message overrules.
fn decoy(kind: &str) -> &'static [u8] {
    match kind {
        // An element type of uint16.
        "tensor" => b"\x10\x04",
        "tensor type" | "map" => b"\x08\x04",
        // A tensor of rank 1, and then a sparse one.
        "type" => b"\x0a\x04\x12\x02\x0a\x00\x42\x00",
        _ => b"",
    }
}

/// The fields of a message that means the same as `message`, with its children cut up as `toss` decides.
fn split(kind: &str, mut message: &[u8], toss: &mut impl FnMut() -> bool) -> Vec<Vec<u8>> {
    let (mut fields, mut deferred) = (Vec::from_iter(toss().then(|| decoy(kind).to_vec())), Vec::new());
    while !message.is_empty() {
        let start = message;
        let (number, wire_type) = encoding::decode_key(&mut message).unwrap();
        let Some((inner, merges)) = child(kind, number) else {
            encoding::skip_field(wire_type, number, &mut message, DecodeContext::default()).unwrap();
            fields.push(start[..start.len() - message.len()].to_vec());
            continue;
        };
        assert_eq!(wire_type, WireType::LengthDelimited);
        let length = encoding::decode_varint(&mut message).unwrap() as usize;
        let mut pieces = vec![Vec::new()];
        for field in split(inner, message.split_off(..length).unwrap(), toss) {
            pieces.last_mut().unwrap().extend(field);
            pieces.extend((merges && toss()).then(Vec::new));
        }
        for (index, piece) in pieces.iter().enumerate() {
            let mut field = Vec::new();
            encoding::bytes::encode(number, piece, &mut field);
            if index == 0 { &mut fields } else { &mut deferred }.push(field);
        }
    }
    [fields, deferred].concat()
}

/// What the loader, the census and `extract` make of a file.
fn readings(model: &[u8]) -> (String, Vec<String>, ModelProto, String) {
    let scratch = Scratch::new();
    scratch.write("m.onnx", model).write("w.bin", "u".repeat(16) + &"v".repeat(16));
    let inspected = scratch.run("inspect m.onnx --skip-optimize --json").exits(0).stdout;
    scratch.run("config create m.onnx m.config --level written").exits(0);
    scratch.run("extract m.onnx p.onnx").exits(0);
    let part = ModelProto::decode(&std::fs::read(scratch.path("p.onnx")).unwrap()[..]).unwrap();
    (inspected, scratch.config_lines("m.config"), part, scratch.read("p.onnx.data"))
}

#[test]
fn splitting_fields_at_random_changes_nothing() {
    let whole = varied().encode_to_vec();
    let expected = readings(&whole);
    let config = ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(7),
        max_shrink_iters: 50,
        failure_persistence: None,
        ..<_>::default()
    };
    proptest!(config, |(tosses in prop::collection::vec(any::<bool>(), 512))| {
        let mut tosses = tosses.into_iter().cycle();
        let pieces = split("model", &whole, &mut || tosses.next().unwrap()).concat();
        prop_assert!(ModelProto::decode(&pieces[..]).unwrap() == varied(), "the test's own splitting is at fault");
        let found = readings(&pieces);
        prop_assert_eq!((&found.0, &found.1, &found.3), (&expected.0, &expected.1, &expected.3));
        prop_assert!(found.2 == expected.2, "the parts differ");
    });
}

#[test]
fn two_files_end_to_end_are_one_model() {
    let scratch = Scratch::new();
    let halves = [encode("input x: float[2]; const w: float[50000]; a = Relu(x)"), encode("y = Neg(a); output y")];
    scratch.write("m.onnx", halves.concat()).run("config create m.onnx m.config --level written").exits(0);
    assert_eq!(scratch.config_lines("m.config"), ["ai.onnx;17;Neg,Relu"]);
}
