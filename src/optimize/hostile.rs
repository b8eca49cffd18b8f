//! Models that are built to be costly. The arena's size stands for the work done, since a clock would make them flaky.

use super::{basic, prepare};
use crate::ir::Model;
use crate::testing::{self, ops, type_of};

const WIDTH: usize = 2000;
/// A fraction of what an amount that is quadratic in `WIDTH` would come to.
const MOST_BYTES: usize = 4 << 20;

fn repeated(pattern: &str, separator: &str) -> String {
    (0..WIDTH).map(|index| pattern.replace('#', &index.to_string())).collect::<Vec<_>>().join(separator)
}

fn cheaply_optimised(text: &str) -> Model<'static> {
    let mut model = testing::model(text);
    prepare(&mut model);
    basic(&mut model);
    assert!(model.arena.allocated_bytes() < MOST_BYTES, "{} bytes", model.arena.allocated_bytes());
    model
}

#[test]
fn a_wide_node_is_not_rebuilt_for_each_output() {
    let (parts, copies) = (repeated("p#", ", "), repeated("y# = Identity(p#); output y#", ";"));
    let model = cheaply_optimised(&format!("input x: float[{WIDTH}]; {parts} = Split(x); {copies}"));
    assert_eq!((model.all_nodes().count(), type_of(&model, "y7")), (1 + WIDTH, "float[1]".into()));

    let (results, readers) = (repeated("r#", ", "), repeated("y# = Neg(r#); output y#", ";"));
    let model = cheaply_optimised(&format!(
        "function z.Parts(p) -> ({parts}) {{ {parts} = Split(p) }}
        input x: float[{WIDTH}]; {results} = z.Parts(x); {readers}"
    ));
    assert_eq!((model.all_nodes().count(), type_of(&model, "y7")), (1 + WIDTH, "float[1]".into()));
}

#[test]
fn a_huge_rank_is_unknown() {
    let (sizes, readers) = (repeated("1", ","), repeated("y# = Shape<start=#>(x); output y#", ";"));
    let model = cheaply_optimised(&format!("input x: float[{sizes}]; z = Identity(x); output z; {readers}"));
    assert_eq!([type_of(&model, "y7"), type_of(&model, "z")], ["int64[?]", "float"]);
}

#[test]
fn a_long_constant_is_decoded_once_and_makes_no_longer_one() {
    let (constant, readers) =
        ("const k: int64[1000]", repeated("input x#: float[1]; y# = Expand(x#, k); output y#", ";"));
    assert_eq!(type_of(&cheaply_optimised(&format!("{constant}; {readers}")), "y7"), "float");

    let parts = repeated("k", ", ");
    let model = cheaply_optimised(&format!(
        "{constant}; input x: float[1]; input n: int64[1]; t = Concat<axis=0>({parts}, n); y = Reshape(x, t); output y"
    ));
    assert_eq!(ops(&model), "Concat Reshape");
}

#[test]
fn copies_of_a_dequantize_do_not_multiply_its_inputs_and_attributes() {
    let attrs = Vec::from_iter((0..250).map(|index| format!("a{index}=1"))).join(", ");
    let scales = repeated("s", ", ");
    let model = cheaply_optimised(&format!(
        "input q: uint8[1]; const s: uint8[]; d = DequantizeLinear<{attrs}>(q, {scales}); {}",
        repeated("y# = Neg(d); output y#", ";")
    ));
    let inputs: usize = model.all_nodes().map(|node| model.inputs(node).len()).sum();
    assert_eq!(inputs, (1 + WIDTH) + 3 * (WIDTH - 1) + WIDTH);
}
