//! `zooscan extract`.

use std::fs;

use prost::Message;

use crate::harness::Scratch;
use crate::onnx_text::onnx::*;
use crate::onnx_text::{encode, parse};

/// `x -> Tanh -> a -> middle -> b -> Sigmoid -> y`
fn between(middle: &str) -> String {
    format!("input x: float[1,4]; a = Tanh(x); {middle}; y = Sigmoid(b); output y: float")
}

fn with_model(text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.model("m.onnx", text);
    scratch
}

fn bytes(scratch: &Scratch, file: &str) -> Vec<u8> {
    fs::read(scratch.path(file)).unwrap()
}

fn decoded(scratch: &Scratch, file: &str) -> ModelProto {
    ModelProto::decode(&bytes(scratch, file)[..]).unwrap()
}

/// Extracts `m.onnx` to `p.onnx`, and checks that the part loads.
#[track_caller]
fn part(scratch: &Scratch, flags: &str) -> ModelProto {
    scratch.run(&format!("extract m.onnx p.onnx {flags}")).exits(0);
    scratch.run("inspect p.onnx --skip-optimize").exits(0);
    decoded(scratch, "p.onnx")
}

/// Checks that the part's graph is exactly the one in `expected`.
#[track_caller]
fn assert_cut(model: &str, flags: &str, expected: &str) {
    assert_eq!(part(&with_model(model), flags).graph, parse(expected).graph);
}

/// Checks that the command fails with `cause` and leaves no file behind.
#[track_caller]
fn assert_refused(scratch: &Scratch, flags: &str, cause: &str) {
    let count = || scratch.path("").read_dir().unwrap().count();
    let before = count();
    scratch.run(&format!("extract m.onnx p.onnx {flags}")).exits(2).complains("m.onnx").complains(cause);
    assert_eq!(count(), before);
}

fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.windows(needle.len()).any(|window| window == needle)
}

fn pair(key: &str, value: &str) -> StringStringEntryProto {
    StringStringEntryProto { key: Some(key.into()), value: Some(value.into()) }
}

const A_TO_B: &str = "--input a --output b";
const B_TO_Y: &str = "--input b --output y";
const RELU: &str = "b = Relu(a)";
const ONLY_RELU: &str = "input a: float[1,4]; b = Relu(a); output b: float[1,4]";
const BRANCHES: &str = "input flag: bool[]; const k: float[1,4]
    b = If<then_branch={ t0 = Add(a, k); t1 = Relu(t0); output t1: float[1,4] },
           else_branch={ e0 = Neg(a); output e0: float[1,4] }>(flag) as choose";

mod cuts;
mod lists;
mod partitions;
mod shapes;
mod weights;
