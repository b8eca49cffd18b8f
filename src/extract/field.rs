//! The messages and fields of `onnx.proto` that extraction looks into. Every other field is copied unread.

use crate::load::MAX_DEPTH;

/// A subgraph is three messages down, through a node and an attribute; a sparse tensor is two more.
pub(super) const MAX_MESSAGE_DEPTH: usize = 3 * (MAX_DEPTH + 2);

/// The kinds of message that can hold a tensor, a declared shape or a call of a function.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Message {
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

pub(super) mod model {
    pub const GRAPH: u32 = 7;
    pub const TRAINING_INFO: u32 = 20;
    pub const FUNCTION: u32 = 25;
}

pub(super) mod graph {
    pub const NODE: u32 = 1;
    pub const INITIALIZER: u32 = 5;
    pub const INPUT: u32 = 11;
    pub const OUTPUT: u32 = 12;
    pub const VALUE_INFO: u32 = 13;
    pub const ANNOTATION: u32 = 14;
    pub const SPARSE_INITIALIZER: u32 = 15;
}

pub(super) mod node {
    pub const OUTPUT: u32 = 2;
    pub const OP_TYPE: u32 = 4;
    pub const ATTRIBUTE: u32 = 5;
    pub const DOMAIN: u32 = 7;
    pub const OVERLOAD: u32 = 8;
}

pub(super) mod attribute {
    pub const NAME: u32 = 1;
    pub const TENSOR: u32 = 5;
    pub const GRAPH: u32 = 6;
    pub const TENSORS: u32 = 10;
    pub const GRAPHS: u32 = 11;
    pub const SPARSE_TENSOR: u32 = 22;
    pub const SPARSE_TENSORS: u32 = 23;
}

pub(super) mod function {
    pub const NAME: u32 = 1;
    pub const NODE: u32 = 7;
    pub const DOMAIN: u32 = 10;
    pub const DEFAULT_ATTRIBUTE: u32 = 11;
    pub const VALUE_INFO: u32 = 12;
    pub const OVERLOAD: u32 = 13;
}

pub(super) mod tensor {
    pub const DIMS: u32 = 1;
    pub const DATA_TYPE: u32 = 2;
    pub const NAME: u32 = 8;
    /// `raw_data` and the typed lists.
    pub const ELEMENTS: [u32; 7] = [4, 5, 6, 7, 9, 10, 11];
    pub const EXTERNAL_DATA: u32 = 13;
    pub const DATA_LOCATION: u32 = 14;
}

pub(super) mod sparse {
    pub const VALUES: u32 = 1;
    pub const INDICES: u32 = 2;
}

pub(super) mod value_info {
    pub const NAME: u32 = 1;
    pub const TYPE: u32 = 2;
}

pub(super) mod annotation {
    pub const TENSOR_NAME: u32 = 1;
    pub const PARAMETER: u32 = 2;
}

/// `StringStringEntryProto`
pub(super) mod entry {
    pub const KEY: u32 = 1;
    pub const VALUE: u32 = 2;
}
