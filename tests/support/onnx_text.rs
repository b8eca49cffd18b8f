//! A small text form for the models that tests need. Statements end with `;` or a line break.
//!
//! ```text
//! opset 17; opset com.microsoft 1; ir 10     defaults: opset 17 and IR version 10
//! input x: float[N,3,?,8]                    `float` alone has no shape; also seq<float[2]>, optional<..>, map<int64,..>
//! const w: float[8,3,1,1]                    raw zeros; or `= {1,2}`, `= listed {1,2}`, `= external "w.bin"`, `= sparse`
//! value c: float[N,8,?,8]                    a declared type
//! c = Conv<group=1, pads=[0,0], alpha=0.5, mode="a">(x, w) as stem      `as` names the node
//! k = Constant<value=int64[2]{1,2}>()
//! o = Optional<type=type float[2]>()         an attribute that is a type
//! a, _ = com.microsoft.Gelu(c, _, k)         `_` is an omitted input or output
//! y = If<then_branch={ t = Neg(a); output t }, else_branch={ e = Abs(a); output e }>(flag)
//! output y: float[N,8]; output a             the type may be left out
//! function zoo.Twice<slope=0.5>(p) -> (q) { q = LeakyRelu<alpha=@slope>(p) }
//! ```
#![allow(dead_code, reason = "each test binary uses a part")]

use onnx::type_proto::{self, Value};
use onnx::*;
use prost::Message;

#[allow(clippy::enum_variant_names, reason = "generated")]
pub mod onnx {
    include!(concat!(env!("CARGO_MANIFEST_DIR"), "/proto/generated/onnx.rs"));
}

/// By their numbers in `TensorProto.DataType`, with the bits that an element takes.
#[rustfmt::skip]
const ELEM_TYPES: [(&str, usize); 27] = [
    ("?", 0), ("float", 32), ("uint8", 8), ("int8", 8), ("uint16", 16), ("int16", 16), ("int32", 32), ("int64", 64),
    ("string", 0), ("bool", 8), ("float16", 16), ("double", 64), ("uint32", 32), ("uint64", 64), ("complex64", 64),
    ("complex128", 128), ("bfloat16", 16), ("float8e4m3fn", 8), ("float8e4m3fnuz", 8), ("float8e5m2", 8),
    ("float8e5m2fnuz", 8), ("uint4", 4), ("int4", 4), ("float4e2m1", 4), ("float8e8m0", 8), ("uint2", 2), ("int2", 2),
];

/// The numbers of `AttributeProto.AttributeType`.
mod kind {
    pub const UNDEFINED: i32 = 0;
    pub const FLOAT: i32 = 1;
    pub const INT: i32 = 2;
    pub const STRING: i32 = 3;
    pub const TENSOR: i32 = 4;
    pub const GRAPH: i32 = 5;
    pub const FLOATS: i32 = 6;
    pub const INTS: i32 = 7;
    pub const STRINGS: i32 = 8;
    pub const TYPE_PROTO: i32 = 13;
}

/// The bytes of a model file. `fuzz/run.sh` sets `ZOOSCAN_SEEDS` to collect them all in a folder.
pub fn encode(text: &str) -> Vec<u8> {
    let bytes = parse(text).encode_to_vec();
    if let Some(folder) = std::env::var_os("ZOOSCAN_SEEDS") {
        let name = format!("{:x}", std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, &bytes));
        std::fs::write(std::path::Path::new(&folder).join(name), &bytes).unwrap();
    }
    bytes
}

/// The model as a message, for a test that must adjust it before encoding.
pub fn parse(text: &str) -> ModelProto {
    let mut parser = Parser { rest: text, model: ModelProto { ir_version: Some(10), ..<_>::default() } };
    let graph = parser.graph();
    assert!(parser.rest.is_empty(), "unexpected {:?}", parser.rest);
    let mut model = parser.model;
    if !model.opset_import.iter().any(|import| matches!(import.domain(), b"" | b"ai.onnx")) {
        model.opset_import.push(OperatorSetIdProto { domain: bytes(""), version: Some(17) });
    }
    model.functions.iter_mut().for_each(|function| function.opset_import = model.opset_import.clone());
    ModelProto { graph: Some(graph), ..model }
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    Some(text.into())
}

fn number<T: std::str::FromStr>(word: &str) -> T {
    word.parse().unwrap_or_else(|_| panic!("{word:?} is not a number of the right kind"))
}

struct Parser<'t> {
    rest: &'t str,
    model: ModelProto,
}

impl<'t> Parser<'t> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start_matches(' ');
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) {
        assert!(self.eat(token), "expected {token:?} at {:?}", self.rest);
    }

    /// A name or a number; in quotes, any text.
    fn word(&mut self) -> &'t str {
        self.rest = self.rest.trim_start();
        let quoted = self.eat("\"");
        let ends = |c: char| if quoted { c == '"' } else { !(c.is_alphanumeric() || "_.-+?/".contains(c)) };
        let (word, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        assert!(quoted || !word.is_empty(), "expected a word at {rest:?}");
        self.rest = &rest[usize::from(quoted)..];
        word
    }

    fn name(&mut self) -> Vec<u8> {
        Some(self.word()).filter(|&word| word != "_").unwrap_or("").into()
    }

    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if self.eat(close) {
                return items;
            }
            items.push(item(self));
            self.eat(",");
        }
    }

    fn graph(&mut self) -> GraphProto {
        let mut graph = GraphProto { name: bytes("test"), ..<_>::default() };
        loop {
            self.rest = self.rest.trim_start_matches([' ', ';', '\n']);
            if self.rest.is_empty() || self.eat("}") {
                return graph;
            } else if self.eat("opset ") {
                let first = self.word();
                let (domain, version) = if first.parse::<i64>().is_ok() { ("", first) } else { (first, self.word()) };
                let import = OperatorSetIdProto { domain: bytes(domain), version: Some(number(version)) };
                self.model.opset_import.push(import);
            } else if self.eat("ir ") {
                self.model.ir_version = Some(number(self.word()));
            } else if self.eat("input ") {
                graph.input.push(self.value_info());
            } else if self.eat("output ") {
                graph.output.push(self.value_info());
            } else if self.eat("value ") {
                graph.value_info.push(self.value_info());
            } else if self.eat("const ") {
                self.initializer(&mut graph);
            } else if self.eat("function ") {
                let function = self.function();
                self.model.functions.push(function);
            } else {
                graph.node.push(self.node());
            }
        }
    }

    fn value_info(&mut self) -> ValueInfoProto {
        ValueInfoProto { name: Some(self.name()), r#type: self.eat(":").then(|| self.value_type()) }
    }

    fn elem_type(&mut self) -> i32 {
        let word = self.word();
        ELEM_TYPES.iter().position(|elem| elem.0 == word).unwrap_or_else(|| panic!("unknown type {word:?}")) as i32
    }

    fn value_type(&mut self) -> TypeProto {
        let contents = |parser: &mut Self| parser.list(">", Self::value_type).pop().map(Box::new);
        let value = if self.eat("seq<") {
            Value::SequenceType(Box::new(type_proto::Wrapper { elem_type: contents(self) }))
        } else if self.eat("optional<") {
            Value::OptionalType(Box::new(type_proto::Wrapper { elem_type: contents(self) }))
        } else if self.eat("map<") {
            let key_type = Some(self.elem_type());
            self.expect(",");
            Value::MapType(Box::new(type_proto::Map { key_type, value_type: contents(self) }))
        } else {
            let elem_type = Some(self.elem_type());
            let shape = self.eat("[").then(|| TensorShapeProto { dim: self.list("]", Self::dimension) });
            Value::TensorType(type_proto::Tensor { elem_type, shape })
        };
        TypeProto { value: Some(value) }
    }

    /// A bare `?` is a size with no name; `"?"` is one of that name.
    fn dimension(&mut self) -> tensor_shape_proto::Dimension {
        let word = (!self.eat("?")).then(|| self.word());
        let dim_value = word.and_then(|word| word.parse().ok());
        tensor_shape_proto::Dimension { dim_value, dim_param: word.filter(|_| dim_value.is_none()).and_then(bytes) }
    }

    fn tensor_header(&mut self) -> TensorProto {
        let data_type = Some(self.elem_type());
        self.expect("[");
        TensorProto { data_type, dims: self.list("]", |parser| number(parser.word())), ..<_>::default() }
    }

    fn initializer(&mut self, graph: &mut GraphProto) {
        let name = Some(self.name());
        self.expect(":");
        let mut tensor = TensorProto { name, ..self.tensor_header() };
        self.eat("=");
        if self.eat("sparse") {
            let dims = std::mem::replace(&mut tensor.dims, vec![0]);
            let indices = Some(TensorProto { data_type: Some(7), dims: vec![0], ..<_>::default() });
            return graph.sparse_initializer.push(SparseTensorProto { values: Some(tensor), indices, dims });
        } else if self.eat("external") {
            tensor.external_data.push(StringStringEntryProto { key: bytes("location"), value: bytes(self.word()) });
            tensor.data_location = Some(1);
        } else {
            self.elements(&mut tensor);
        }
        graph.initializer.push(tensor);
    }

    fn elements(&mut self, tensor: &mut TensorProto) {
        let (elem, bits) = ELEM_TYPES[tensor.data_type() as usize];
        let listed = self.eat("listed");
        if !self.eat("{") {
            tensor.raw_data = Some(vec![0; (tensor.dims.iter().product::<i64>() as usize * bits).div_ceil(8)]);
            return;
        }
        for word in self.list("}", Self::word) {
            let pattern = match elem {
                "string" => {
                    tensor.string_data.push(word.into());
                    continue;
                }
                "float" => number::<f32>(word).to_bits().into(),
                "double" => number::<f64>(word).to_bits(),
                "bfloat16" => (number::<f32>(word).to_bits() >> 16).into(),
                "float16" => half(number(word)).into(),
                _ => number::<i64>(word).cast_unsigned(),
            };
            match (listed, elem) {
                (false, _) => {
                    tensor.raw_data.get_or_insert_default().extend(&pattern.to_le_bytes()[..bits.div_ceil(8)])
                }
                (true, "float") => tensor.float_data.push(number(word)),
                (true, "int64") => tensor.int64_data.push(number(word)),
                (true, _) => tensor.int32_data.push(pattern as i32),
            }
        }
    }

    fn qualified_name(&mut self) -> (Option<Vec<u8>>, Option<Vec<u8>>) {
        let word = self.word();
        let (domain, name) = word.rsplit_once('.').unwrap_or(("", word));
        (bytes(domain), bytes(name))
    }

    fn attributes(&mut self) -> Vec<AttributeProto> {
        if self.eat("<") { self.list(">", Self::attribute) } else { Vec::new() }
    }

    fn node(&mut self) -> NodeProto {
        let output = self.list("=", Self::name);
        let (domain, op_type) = self.qualified_name();
        let attribute = self.attributes();
        self.expect("(");
        let input = self.list(")", Self::name);
        NodeProto {
            input,
            output,
            name: self.eat("as ").then(|| self.name()),
            op_type,
            attribute,
            domain,
            overload: None,
        }
    }

    fn attribute(&mut self) -> AttributeProto {
        let mut attr = AttributeProto { name: Some(self.name()), ..<_>::default() };
        self.expect("=");
        let is_list = self.eat("[");
        let is_text = self.rest.starts_with('"');
        attr.r#type = Some(if is_list {
            let words = self.list("]", Self::word);
            if is_text {
                attr.strings.extend(words.into_iter().map(Vec::from));
                kind::STRINGS
            } else if words.iter().all(|word| word.parse::<i64>().is_ok()) {
                attr.ints.extend(words.into_iter().map(number::<i64>));
                kind::INTS
            } else {
                attr.floats.extend(words.into_iter().map(number::<f32>));
                kind::FLOATS
            }
        } else if self.eat("{") {
            attr.g = Some(self.graph());
            kind::GRAPH
        } else if self.eat("@") {
            attr.ref_attr_name = Some(self.name());
            kind::UNDEFINED
        } else if self.eat("type ") {
            attr.tp = Some(self.value_type());
            kind::TYPE_PROTO
        } else if self.rest.starts_with(char::is_alphabetic) {
            let mut tensor = self.tensor_header();
            self.elements(&mut tensor);
            attr.t = Some(tensor);
            kind::TENSOR
        } else if is_text {
            attr.s = bytes(self.word());
            kind::STRING
        } else {
            let word = self.word();
            attr.i = word.parse().ok();
            attr.f = attr.i.is_none().then(|| number(word));
            if attr.i.is_some() { kind::INT } else { kind::FLOAT }
        });
        attr
    }

    fn function(&mut self) -> FunctionProto {
        let (domain, name) = self.qualified_name();
        let attribute_proto = self.attributes();
        self.expect("(");
        let input = self.list(")", Self::name);
        self.expect("-> (");
        let output = self.list(")", Self::name);
        self.expect("{");
        FunctionProto { name, domain, attribute_proto, input, output, node: self.graph().node, ..<_>::default() }
    }
}

/// The float16 bits of zero or of a normal number, rounded towards zero.
fn half(value: f32) -> u16 {
    let bits = value.to_bits();
    let magnitude = ((bits & 0x7fff_ffff) >> 13).saturating_sub((127 - 15) << 10).min(0x7c00);
    (bits >> 16 & 0x8000 | magnitude) as u16
}
