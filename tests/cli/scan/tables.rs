//! Operator tables with more markup than the published ones have.

use super::outputs::plain;
use crate::harness::{Outcome, Scratch};

fn scan(rows: &str) -> (Scratch, Outcome) {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", plain()).write("npu.md", format!("|Operator|Note|\n|---|---|\n{rows}\n"));
    let outcome = scratch.run("scan zoo --out out --provider npu.md");
    (scratch, outcome)
}

#[test]
fn links_comments_and_rows_without_a_first_bar_are_read() {
    for (rows, supported) in [
        ("|[ai.onnx:Relu](x.md)||\n|**[`Tanh`](https://example.org/ops.md#tanh)**||", "2"),
        ("|ai.onnx:Relu||\n<!--\n|ai.onnx:Tanh||\n--> <!-- |ai.onnx:Sigmoid|| -->", "1"),
        ("|ai.onnx:Relu <!-- a | b -->||\nai.onnx:Tanh | A note.\n\nSigmoid | Tanh is prose.", "2"),
    ] {
        let (scratch, outcome) = scan(rows);
        outcome.exits(0);
        assert_eq!(scratch.columns("out/providers.csv", "supported_nodes"), [supported], "{rows}");
    }
}

#[test]
fn a_cell_that_is_not_one_operator_is_refused() {
    for cell in [
        "ai.onnx:Relu, ai.onnx:Tanh",
        "ai.onnx:Relu ai.onnx:Tanh",
        "ai.onnx:Relu<br/>ai.onnx:Tanh",
        "acme:Encode/Decode",
        "[ai.onnx:Relu](a.md), [ai.onnx:Tanh](b.md)",
        "~~ai.onnx:Relu~~",
    ] {
        let outcome = scan(&format!("<!--\n-->\n|{cell}||")).1.exits(2);
        outcome.complains("npu.md").complains("line 5").complains("write one in each row");
    }
    scan("|ai.onnx:Relu||\n<!--\n|ai.onnx:Tanh||").1.exits(2).complains("line 4: the comment never ends");
}
