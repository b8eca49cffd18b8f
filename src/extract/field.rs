//! The numbers of the `onnx.proto` fields that extraction looks into. Every other field is copied unread.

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
    pub const OVERLOAD: u32 = 13;
}

pub(super) mod tensor {
    pub const DIMS: u32 = 1;
    pub const DATA_TYPE: u32 = 2;
    pub const NAME: u32 = 8;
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
