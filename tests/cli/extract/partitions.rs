//! One model for each partition.

use serde_json::{Value, json};

use super::*;

/// No provider takes `Erfc`, which makes two partitions with `a` crossing from one to the other.
const SPLIT: &str = "opset zoo 1; input x: float[1,4]; k = Constant<value=float[4]{1,2,3,4}>()
    t = Tanh(x) as first; a = Relu(t); e = zoo.Erfc(a); value e: float[1,4]
    b = Add(e, a); y = Mul(b, k); output y: float[1,4]";

fn index(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read("parts/index.json")).unwrap()
}

#[test]
fn each_partition_is_a_model_and_the_index_joins_them() {
    let scratch = with_model(SPLIT);
    scratch.run("extract m.onnx parts --partitions nnapi --ort-version 1.24").exits(0).prints("2.onnx: 2 nodes");
    let second = "input a: float[1,4]; input e: float[1,4]; k = Constant<value=float[4]{1,2,3,4}>()
        b = Add(e, a); y = Mul(b, k); output y: float[1,4]";
    assert_eq!(decoded(&scratch, "parts/partition_2.onnx").graph, parse(second).graph);
    let tensor = |name: &str| json!({"name": name, "type": "float[1,4]"});
    let expected = json!({"format_version": 1, "model": "m.onnx", "provider": "nnapi",
        "ort_version": "1.24", "partitions": [
        {"file": "partition_1.onnx", "side_file": null, "subgraph": null, "nodes": ["first", "a"],
         "inputs": [tensor("x")], "outputs": [tensor("a")]},
        {"file": "partition_2.onnx", "side_file": null, "subgraph": null, "nodes": ["b", "y"],
         "inputs": [tensor("a"), tensor("e")], "outputs": [tensor("y")]},
    ]});
    assert_eq!(index(&scratch), expected);
}

#[test]
fn a_partition_in_a_branch_takes_what_it_captures() {
    let scratch = with_model(&between(BRANCHES));
    scratch.run("extract m.onnx parts --partitions nnapi --rules checker").exits(0);
    let index = index(&scratch);
    let entry = index["partitions"].as_array().unwrap().iter().find(|entry| entry["nodes"][0] == "t0").unwrap();
    assert_eq!(entry["subgraph"], "the then_branch of If node \"choose\"");
    let expected = "input a: float[1,4]; const k: float[1,4]; t0 = Add(a, k); t1 = Relu(t0); output t1: float[1,4]";
    assert_eq!(decoded(&scratch, &format!("parts/{}", entry["file"].as_str().unwrap())).graph, parse(expected).graph);
}

#[test]
fn a_second_run_replaces_only_the_first_run_s_files() {
    let scratch = with_model(SPLIT);
    scratch.write("parts/notes.txt", "mine").run("extract m.onnx parts --partitions nnapi").exits(0);
    let from_a_part = scratch.run("extract parts/partition_2.onnx parts --partitions nnapi");
    from_a_part.exits(2).complains("it is an input");
    scratch.model("m.onnx", &between(RELU)).run("extract m.onnx parts --partitions nnapi").exits(0);
    let mut files: Vec<_> = scratch.path("parts").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["index.json", "notes.txt", "partition_1.onnx"]);
    scratch
        .write("parts/index.json", "{}")
        .run("extract m.onnx parts --partitions nnapi")
        .exits(2)
        .complains("no index");
}

#[test]
fn a_fault_in_the_last_partition_leaves_nothing() {
    let scratch =
        with_model(&SPLIT.replace("k = Constant<value=float[4]{1,2,3,4}>()", "const k: float[4] = external w"));
    assert_refused(&scratch, "--partitions nnapi", "cannot copy the weights in w");
    scratch.write("w", [7; 16]).run("extract m.onnx parts --partitions nnapi").exits(0);
    assert_eq!(bytes(&scratch, "parts/partition_2.onnx.data"), [7; 16]);
}
