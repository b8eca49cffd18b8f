//! Gives each reader of a DQ its own copy, so that no two units share a node.

use smallvec::SmallVec;

use super::{is_dequantize, nodes_of};
use crate::ir::{GraphId, Model, Name, NodeId, Use};
use crate::optimize::Trace;

/// The data, the scale and the zero point. Any more that a malformed node has are not multiplied.
const DEQUANTIZE_INPUTS: usize = 3;

pub(in crate::optimize) fn unique_dequantize(model: &mut Model, graph: GraphId, trace: &mut Trace) {
    for dequantize in nodes_of(model, graph, is_dequantize) {
        for _ in 0..copy_for_readers(model, dequantize) {
            trace.fire("EnsureUniqueDQForNodeUnit");
        }
    }
}

/// Returns the number of copies. The original goes to graph outputs and subgraphs, or else to the oldest reader.
pub(super) fn copy_for_readers(model: &mut Model, dequantize: NodeId) -> usize {
    let node = model[dequantize];
    let Some(output) = node.output(0) else { return 0 };
    let value = model[output];
    if value.use_count() + usize::from(value.is_graph_output()) <= 1 {
        return 0;
    }
    let mut readers: SmallVec<[Use; 8]> = model.uses(output).filter(|at| model[at.node].graph == node.graph).collect();
    readers.sort_unstable_by_key(|at| (at.node, at.input));
    let is_taken = value.is_graph_output() || readers.len() < value.use_count();
    let inputs: SmallVec<[_; 3]> = model.inputs(dequantize).iter().take(DEQUANTIZE_INPUTS).copied().collect();
    let others = &readers[usize::from(!is_taken)..];
    for at in others {
        let copy = model.add_value(node.graph, Name::default(), value.ty);
        let twin = model.add_node(node.op, &inputs, &[], copy);
        model[twin].attrs = node.attrs;
        model.set_input(at.node, at.input, copy);
    }
    others.len()
}
