//! Damaged and malicious files: each costs one model at most, and says why.

use std::collections::BTreeMap;

use prost::Message;

use crate::harness::{Scratch, sample_zoo};
use crate::onnx_text::{self, onnx};

const GOOD: &str = "input x: float[1,4]; y = Relu(x); output y";

/// Scans the folder `zoo` with a good model added, and gives every other file's error, empty if it has none.
fn errors(scratch: &Scratch) -> BTreeMap<String, String> {
    let outcome = scratch.model("zoo/good.onnx", GOOD).run("scan zoo --out out");
    let table = scratch.read("out/models.csv");
    let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize::<BTreeMap<String, String>>();
    let mut errors: BTreeMap<_, _> = rows.flatten().map(|row| (row["path"].clone(), row["error"].clone())).collect();
    assert_eq!(errors.remove("good.onnx").as_deref(), Some(""));
    outcome.exits(errors.values().any(|error| !error.is_empty()).into());
    errors
}

fn error_of(model: impl AsRef<[u8]>) -> String {
    errors(Scratch::new().write("zoo/model.onnx", model)).remove("model.onnx").unwrap()
}

fn error_of_text(text: &str) -> String {
    error_of(onnx_text::encode(text))
}

#[test]
fn truncated_and_bit_flipped_files_never_panic() {
    let scratch = Scratch::new();
    let originals = ["speech/bilstm.onnx", "vision/resnet18_functions.onnx", "../fixtures/ort/branches.ort"];
    let mut state = 1_usize;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 8) % limit
    };
    for (index, original) in originals.iter().enumerate() {
        let (bytes, extension) =
            (std::fs::read(sample_zoo().join(original)).unwrap(), original.rsplit('.').next().unwrap());
        for copy in 0..100 {
            scratch.write(&format!("zoo/cut{index}-{copy}.{extension}"), &bytes[..random(bytes.len() / 2)]);
            let mut flipped = bytes.clone();
            flipped[random(bytes.len())] ^= 1 << random(8);
            scratch.write(&format!("zoo/flip{index}-{copy}.{extension}"), flipped);
        }
    }
    let errors = errors(&scratch);
    assert_eq!(errors.len(), 600);
    for (path, error) in errors {
        assert!(!error.contains("internal"), "{path}: {error}");
        assert!(path.starts_with("flip") || !error.is_empty(), "{path} passed for a whole model");
    }
}

#[test]
fn cycles_and_recursion_are_named() {
    assert!(error_of_text("a = Neg(b); b = Neg(a); output b").contains("cycle"));
    let mutual = "function z.F(p) -> (q) { q = z.G(p) }; function z.G(p) -> (q) { q = z.F(p) }";
    assert!(error_of_text(&format!("{mutual}; input x: float; y = z.F(x); output y")).contains("calls itself"));
}

/// A model in which `body` is called 2 to the power of `levels` times.
fn doubling_calls(body: &str, levels: usize) -> String {
    let twice =
        |level: usize| format!("function z.F{}(p) -> (q) {{ t = z.F{level}(p); q = z.F{level}(t) }}\n", level + 1);
    let functions: String = (0..levels).map(twice).collect();
    format!("function z.F0(p) -> (q) {{ {body} }}; {functions} input x: float; y = z.F{levels}(x); output y")
}

#[test]
fn functions_that_expand_exponentially_are_refused() {
    assert!(error_of_text(&doubling_calls("q = Neg(p)", 40)).contains("expand to more than 1000000 nodes"));
    let of_nothing = doubling_calls("", 40).replace("F0(p) -> (q)", "F0(p) -> (p)");
    assert!(error_of_text(&of_nothing).contains("expand to more than 2000000 calls"));
}

/// A model whose calls expand to `side` times `side` Neg nodes.
fn square_of_calls(side: usize) -> Scratch {
    let chain = |callee| (0..side).map(|at| format!("v{} = z.{callee}(v{at})\n", at + 1)).collect::<String>();
    let (row, rows, scratch) = (chain("One"), chain("Row"), Scratch::new());
    let text = format!(
        "opset z 1; function z.One(p) -> (q) {{ q = Neg(p) }}; function z.Row(v0) -> (v{side}) {{ {row} }}
         input v0: float[1]; {rows} output v{side}"
    );
    scratch.model("m.onnx", &text);
    scratch
}

#[test]
fn no_rewrites_are_searched_for_in_a_model_that_expands_far() {
    let suggests_fix = |side| {
        let advice = square_of_calls(side).run("usability m.onnx --provider coreml-neuralnetwork").exits(0);
        advice.stdout.contains("zooscan fix")
    };
    assert_eq!([3, 230].map(suggests_fix), [true, false]);
    square_of_calls(230).run("fix m.onnx out.onnx --provider nnapi").exits(2).complains("more than 100000 nodes");
}

#[test]
fn the_limit_on_expansion_counts_the_nodes_that_remain() {
    let inspect = |side| square_of_calls(side).run("inspect m.onnx --node-names");
    inspect(708).exits(0).prints("v708");
    inspect(1001).exits(2).complains("function calls expand to more than 1000000 nodes");
}

#[test]
fn an_opset_that_cannot_exist_is_named() {
    assert_eq!(
        error_of_text(&format!("opset -1; {GOOD}")),
        "invalid model: it imports ai.onnx as opset -1, which cannot exist"
    );
    assert!(error_of_text(&format!("opset zoo 4294967296; {GOOD}")).contains("zoo as opset 4294967296"));
}

#[test]
fn calls_cannot_multiply_a_few_large_nodes_without_limit() {
    let long_text = format!("q = z.Op<note=\"{}\">(p)", "n".repeat(1 << 20));
    let long_list = format!("q = z.Op<list=[{}]>(p)", "1,".repeat(1 << 16));
    for (body, limit) in [(long_text, "2 GB of encoding"), (long_list, "512 MB of names")] {
        assert_eq!(error_of_text(&doubling_calls(&body, 4)), "");
        assert!(error_of_text(&doubling_calls(&body, 12)).contains(&format!("expand to more than {limit}")));
    }
}

#[test]
fn loops_within_loops_take_no_exponential_time() {
    let wrap = |inner, level: usize| {
        let outer = level + 1;
        format!(
            "v{level} = Loop<body={{ input i{level}: int64[]; input c{level}: bool[]; input x{level}: float; {inner}
            k{level} = Identity(c{level}); g{level} = Concat<axis=0>(x{level}, x{level}); output k{level}; output g{level} }}>(n, _, x{outer})"
        )
    };
    let loops = (0..40).fold(String::new(), wrap);
    assert_eq!(error_of_text(&format!("input n: int64[]; input x40: float[2,N]; {loops}; output v39")), "");
}

#[test]
fn nesting_is_analysed_up_to_the_limit_and_refused_beyond() {
    let nested = |depth: usize| {
        let wrap = |inner, level| {
            format!(
                "v{level} = If<then_branch={{ {inner} }}, else_branch={{ e = Abs(x); output e }}>(c); output v{level}"
            )
        };
        format!("input c: bool[]; input x: float[N]; {}", (0..depth).fold("t = Neg(x); output t".to_owned(), wrap))
    };
    assert_eq!(error_of_text(&nested(64)), "");
    assert!(error_of_text(&nested(65)).contains("nest more than 64 deep"));
}

#[test]
fn overflowing_sizes_and_huge_constants_are_legal() {
    let huge = i64::MAX;
    let legal = [
        format!(
            "input x: float[{huge},{huge},4]; f = Flatten<axis=2>(x); n = Size(x); c = Concat<axis=0>(x, x); output c"
        ),
        format!(
            "const s: int64[2] = {{{huge},{huge}}}; input x: float[1,1]; e = Expand(x, s); y = Tile(e, s); output y"
        ),
        "const s: int64[3] = {4096,4096,4096}; k = ConstantOfShape(s); y = ReduceSum(k); output y".to_owned(),
        format!(
            "const a: int64[] = {{0}}; const b: int64[] = {{{huge}}}; const c: int64[] = {{1}}; y = Range(a, b, c); output y"
        ),
        format!(
            "input s: int64[{huge}]; input x: float[4]; y = Reshape(x, s); z = ConstantOfShape(s); output y; output z"
        ),
    ];
    for text in legal {
        assert_eq!(error_of_text(&text), "", "{text}");
    }
}

#[test]
fn a_huge_declared_length_allocates_nothing() {
    let mut bytes = onnx::ModelProto { ir_version: Some(10), ..<_>::default() }.encode_to_vec();
    bytes.extend(b"\x3a\xff\xff\xff\xff\xff\xff\xff\xff\x7f");
    assert!(error_of(bytes).starts_with("truncated"));
}

#[cfg(unix)]
#[test]
fn a_named_pipe_is_not_waited_for() {
    let scratch = Scratch::new();
    scratch.write("zoo/readme.txt", "");
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("zoo/x.onnx")).status().unwrap().success());
    assert!(errors(&scratch)["x.onnx"].contains("not a regular file"));
}
