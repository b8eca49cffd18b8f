//! Which message is in which field, for the walks that go through a whole model without decoding it.

use super::field::{attribute, function, graph, model, node, sparse};

/// How deep subgraphs, function calls and container types may nest.
pub(crate) const MAX_DEPTH: usize = 64;
/// A subgraph is three messages down, through a node and an attribute; a sparse tensor is two more.
pub(crate) const MAX_MESSAGE_DEPTH: usize = 3 * (MAX_DEPTH + 2);

/// The kinds of message that can hold a tensor, a declared shape or a call of a function.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Message {
    Model,
    Graph,
    Function,
    Node,
    Attribute,
    Sparse,
    Tensor,
    ValueInfo,
}

impl Message {
    pub fn child(self, number: u32) -> Option<Self> {
        use Message::*;
        Some(match (self, number) {
            (Model, model::GRAPH) => Graph,
            (Model, model::FUNCTION) => Function,
            (Graph, graph::NODE) | (Function, function::NODE) => Node,
            (Node, node::ATTRIBUTE) | (Function, function::DEFAULT_ATTRIBUTE) => Attribute,
            (Attribute, attribute::GRAPH | attribute::GRAPHS) => Graph,
            (Graph, graph::SPARSE_INITIALIZER) => Sparse,
            (Attribute, attribute::SPARSE_TENSOR | attribute::SPARSE_TENSORS) => Sparse,
            (Graph, graph::INITIALIZER) | (Sparse, sparse::VALUES | sparse::INDICES) => Tensor,
            (Attribute, attribute::TENSOR | attribute::TENSORS) => Tensor,
            (Graph, graph::INPUT | graph::OUTPUT | graph::VALUE_INFO) | (Function, function::VALUE_INFO) => ValueInfo,
            _ => return None,
        })
    }

    /// Whether the child in this field does not repeat, so that its occurrences are pieces of one message.
    pub fn merges(self, number: u32) -> bool {
        match self {
            Self::Model => number == model::GRAPH,
            Self::Attribute => matches!(number, attribute::TENSOR | attribute::GRAPH | attribute::SPARSE_TENSOR),
            Self::Sparse => matches!(number, sparse::VALUES | sparse::INDICES),
            _ => false,
        }
    }
}
