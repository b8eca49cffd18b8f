//! The next step that `usability` gives.

use super::*;

fn next_step(provider: &str, model: &Model) -> String {
    let set = provider_set(provider, Rules::Provider);
    let mut usability = Usability::of(model);
    usability.advise((model, IfFixed::IgnoreShapes), (&set, set.releases()), &Default::default(), false);
    usability.providers.remove(0).next_step.words
}

#[test]
fn advice_says_what_to_do() {
    let cases = [
        ("Erf-17 float[4]", "Replace the Erf node. That gives 1 node in 1 partition, estimated gain 3.00, YES."),
        (
            "Erf-17 float[n]",
            "With fixed input shapes, replace the Erf node. That gives 1 node in 1 partition, estimated gain 3.00, YES.",
        ),
        ("Relu-17 float16[4]", "Change the node so that input 0 is float. That"),
        ("Gather-17 float[4] int64[2]", "Change the Gather node so that input 1 is constant when it is int64. That"),
        ("Split-17 float[4] int64[2]=1,3 ->2", "Change the Split node so that the parts are equal. That"),
        ("Sub-17 q:uint8[4] q:uint8[4] ->q:uint8", "Leave operators such as Sub unquantised. That"),
        ("Reshape-17 float[2,4] int64[1]=8", "Remove each lone Reshape, Flatten or Identity, or"),
    ];
    for (probe, expected) in cases {
        let step = next_step("nnapi", &one_node(probe));
        assert!(step.starts_with(expected), "{probe}: {step}");
    }
}

#[test]
fn advice_counts_the_operators_nodes_and_not_their_quantisers() {
    let two = model("input x: float[4]; a = Erf(x); b = Erf(a); y = Relu(b); output y");
    assert!(next_step("nnapi", &two).starts_with("Replace the 2 Erf nodes."));
    let unit = one_node("MatMul-17 q:uint8[3,4] q:uint8[4,4] ->q:uint8");
    assert_eq!(
        next_step("nnapi", &unit),
        "Change the MatMul node so that input 1 is constant when the rank of input 0 is 2. \
         That gives 4 nodes in 1 partition, estimated gain 3.00, YES."
    );
}
