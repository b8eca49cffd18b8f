//! Function bodies, dropped partitions and quantised units.

use super::*;

const SWISH: &str = "input x: float[1,2,4,4]; a = Tanh(x); b = HardSwish(a); y = Sigmoid(b); output y";

#[test]
fn a_body_forms_partitions_of_its_own() {
    let sizes = |target| under(target, SWISH).partition_sizes.to_vec();
    assert_eq!(["coreml-mlprogram@1.24", "coreml-mlprogram", "qnn"].map(sizes), [&[1, 1, 1][..], &[1, 2, 1], &[3]]);
}

#[test]
fn the_blocker_of_a_body_is_the_node_in_the_model() {
    for target in ["coreml-mlprogram@1.24", "coreml-mlprogram"] {
        let found = under(target, SWISH);
        let [blocker] = &*found.blockers else { panic!("{:?}", found.blockers) };
        let then = blocker.without.unwrap();
        assert_eq!((blocker.id().as_str(), blocker.nodes), ("HardSwish/unsupported", 1));
        assert_eq!((then.supported_nodes, then.partitions), (4, 1));
    }
}

#[test]
fn an_earlier_partition_orders_the_bodies_around_it() {
    // No path leads from the first HardSwish to the second, but one partition holds both Tanh nodes.
    let text = "input x: float[4]; input z: float[4]; a = HardSwish(x); b = Tanh(a); c = Tanh(z); d = HardSwish(c)
                output b; output d";
    assert_eq!(under("coreml-mlprogram", text).partition_sizes(), [2, 2, 2]);
}

#[test]
fn nnapi_gives_up_a_partition_of_constants() {
    let text = "input x: float[4]; const k: float[4]; c = Neg(k); y = Sum(x, c); output y";
    let found = under("nnapi", text);
    assert_eq!(found.supported_nodes, 0);
    assert!(found.blockers.iter().any(|blocker| blocker.id().as_str() == "*/constant"));
    assert_eq!(under("nnapi", &text.replace("Sum", "Add")).partition_sizes(), [2]);
}

#[test]
fn coreml_gives_up_a_partition_that_only_moves_data_from_1_27() {
    let text =
        "input x: float[2,2]; a = Tanh(x); b = Transpose(a); c = Sign(b); d = Transpose(c); y = Squeeze(d); output y";
    assert_eq!(under("coreml-mlprogram@1.26", text).partition_sizes(), [2, 2]);
    assert_eq!(under("coreml-mlprogram@1.27", text).partition_sizes(), [2]);
}

#[test]
fn a_unit_keeps_its_dequantisers_and_an_activation_that_changes_nothing() {
    let text = |zero: u8| {
        format!(
            "input x: uint8[1,2,4,4]; const s: float[] = {{0.1}}; const z: uint8[] = {{{zero}}}; const w: int8[2,2,1,1]
             const ws: float[2] = {{0.1,0.1}}; f = DequantizeLinear(x, s, z); v = DequantizeLinear<axis=0>(w, ws)
             c = Conv(f, v); r = Relu(c); y = QuantizeLinear(r, s, z); output y"
        )
    };
    assert_eq!(under("nnapi", &text(0)).partition_sizes(), [5]);
    // Outside a unit, NNAPI does not dequantise int8 weights, and then has no constant ones for the Conv.
    assert_eq!(under("nnapi", &text(9)).supported_nodes, 3);
}

#[test]
fn qnn_folds_some_rows_of_rank_six() {
    let taken = |target, input: &str, six: &str, middle: &str, output: &str| {
        let rank = output.split(',').count();
        let text = format!(
            "input x: float[{input}]; const s: int64[6] = {{{six}}}; const o: int64[{rank}] = {{{output}}}
             r = Reshape(x, s); t = {middle}(r); y = Reshape(t, o); output y"
        );
        under(target, &text).supported_nodes
    };
    let windows = "Transpose<perm=[0,1,3,2,4,5]>";
    let by_release =
        ["qnn@1.23", "qnn@1.24", "qnn"].map(|target| taken(target, "1,8,8,4", "1,2,4,2,4,4", windows, "4,16,4"));
    assert_eq!(by_release, [0, 3, 3]);
    assert_eq!(taken("qnn", "2,8,8,4", "2,2,4,2,4,4", windows, "8,16,4"), 0);
    let blocks = "Transpose<perm=[0,1,3,5,2,4]>";
    assert_eq!(["2,12,4,4", "2,12,16"].map(|output| taken("qnn", "2,3,8,8", "2,3,4,2,4,2", blocks, output)), [3, 0]);
    let einsum = |to| taken("qnn", "16,12", "1,4,4,2,2,3", &format!("Einsum<equation=\"nhwpqc->{to}\">"), "1,3,8,8");
    assert_eq!(["nchpwq", "ncphqw"].map(einsum), [3, 0]);
}
