//! The three degrees to which types and shapes are worked out.

/// How much inference may work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InferenceMode {
    /// All that can be known: the values of small tensors, and of shapes, flow through the graph.
    Full,
    /// What ONNX Runtime knows when it resolves a graph, and no more.
    Runtime,
    /// As `Runtime`, in a model whose inputs' sizes may be [`crate::ir::Dim::StaticUnknown`].
    FixedInputs,
}
