//! The numbers of the fields that zooscan looks into, as the ONNX standard has them. One module is one message.

/// `ModelProto`
pub(crate) mod model {
    pub const IR_VERSION: u32 = 1;
    pub const PRODUCER_NAME: u32 = 2;
    pub const PRODUCER_VERSION: u32 = 3;
    pub const GRAPH: u32 = 7;
    pub const OPSET_IMPORT: u32 = 8;
    pub const TRAINING_INFO: u32 = 20;
    pub const FUNCTION: u32 = 25;
}

/// `OperatorSetIdProto`
pub(crate) mod opset {
    pub const DOMAIN: u32 = 1;
    pub const VERSION: u32 = 2;
}

/// `GraphProto`
pub(crate) mod graph {
    pub const NODE: u32 = 1;
    pub const NAME: u32 = 2;
    pub const INITIALIZER: u32 = 5;
    pub const INPUT: u32 = 11;
    pub const OUTPUT: u32 = 12;
    pub const VALUE_INFO: u32 = 13;
    pub const ANNOTATION: u32 = 14;
    pub const SPARSE_INITIALIZER: u32 = 15;
}

/// `NodeProto`
pub(crate) mod node {
    pub const INPUT: u32 = 1;
    pub const OUTPUT: u32 = 2;
    pub const NAME: u32 = 3;
    pub const OP_TYPE: u32 = 4;
    pub const ATTRIBUTE: u32 = 5;
    pub const DOMAIN: u32 = 7;
    pub const OVERLOAD: u32 = 8;
}

/// `AttributeProto`
pub(crate) mod attribute {
    pub const NAME: u32 = 1;
    pub const FLOAT: u32 = 2;
    pub const INT: u32 = 3;
    pub const STRING: u32 = 4;
    pub const TENSOR: u32 = 5;
    pub const GRAPH: u32 = 6;
    pub const FLOATS: u32 = 7;
    pub const INTS: u32 = 8;
    pub const STRINGS: u32 = 9;
    pub const TENSORS: u32 = 10;
    pub const GRAPHS: u32 = 11;
    pub const TYPE: u32 = 14;
    pub const TYPES: u32 = 15;
    pub const KIND: u32 = 20;
    pub const REFERENCE: u32 = 21;
    pub const SPARSE_TENSOR: u32 = 22;
    pub const SPARSE_TENSORS: u32 = 23;
}

/// The values of [`attribute::KIND`].
pub(crate) mod attribute_kind {
    pub const FLOAT: u64 = 1;
    pub const INT: u64 = 2;
    pub const STRING: u64 = 3;
    pub const FLOATS: u64 = 6;
    pub const INTS: u64 = 7;
    pub const STRINGS: u64 = 8;
}

/// `FunctionProto`
pub(crate) mod function {
    pub const NAME: u32 = 1;
    pub const INPUT: u32 = 4;
    pub const OUTPUT: u32 = 5;
    pub const NODE: u32 = 7;
    pub const OPSET_IMPORT: u32 = 9;
    pub const DOMAIN: u32 = 10;
    pub const DEFAULT_ATTRIBUTE: u32 = 11;
    pub const VALUE_INFO: u32 = 12;
    pub const OVERLOAD: u32 = 13;
}

/// `TensorProto`
pub(crate) mod tensor {
    pub const DIMS: u32 = 1;
    pub const DATA_TYPE: u32 = 2;
    pub const NAME: u32 = 8;
    pub const RAW_DATA: u32 = 9;
    pub const EXTERNAL_DATA: u32 = 13;
    pub const DATA_LOCATION: u32 = 14;
    pub const FLOAT_DATA: u32 = 4;
    pub const INT32_DATA: u32 = 5;
    pub const STRING_DATA: u32 = 6;
    pub const INT64_DATA: u32 = 7;
    pub const DOUBLE_DATA: u32 = 10;
    pub const UINT64_DATA: u32 = 11;
    /// The typed lists.
    pub const LISTS: [u32; 6] = [FLOAT_DATA, INT32_DATA, STRING_DATA, INT64_DATA, DOUBLE_DATA, UINT64_DATA];
    /// The value of [`DATA_LOCATION`] for a tensor in a side file.
    pub const IN_SIDE_FILE: u64 = 1;
}

/// `SparseTensorProto`
pub(crate) mod sparse {
    pub const VALUES: u32 = 1;
    pub const INDICES: u32 = 2;
    pub const DIMS: u32 = 3;
}

/// `ValueInfoProto`
pub(crate) mod value_info {
    pub const NAME: u32 = 1;
    pub const TYPE: u32 = 2;
}

/// `TypeProto`
pub(crate) mod type_kind {
    pub const TENSOR: u32 = 1;
    pub const SEQUENCE: u32 = 4;
    pub const MAP: u32 = 5;
    pub const OPAQUE: u32 = 7;
    pub const SPARSE: u32 = 8;
    pub const OPTIONAL: u32 = 9;
}

/// `TypeProto.Tensor` and `TypeProto.SparseTensor`
pub(crate) mod tensor_type {
    pub const ELEM_TYPE: u32 = 1;
    pub const SHAPE: u32 = 2;
}

/// `TypeProto.Sequence` and `TypeProto.Optional`
pub(crate) mod wrapper_type {
    pub const CONTENTS: u32 = 1;
}

/// `TypeProto.Map`
pub(crate) mod map_type {
    pub const KEY: u32 = 1;
    pub const VALUE: u32 = 2;
}

/// `TensorShapeProto`
pub(crate) mod shape {
    pub const DIM: u32 = 1;
}

/// `TensorShapeProto.Dimension`
pub(crate) mod dimension {
    pub const SIZE: u32 = 1;
    pub const NAME: u32 = 2;
}

/// `TensorAnnotation`
pub(crate) mod annotation {
    pub const TENSOR_NAME: u32 = 1;
    pub const PARAMETER: u32 = 2;
}

/// `StringStringEntryProto`
pub(crate) mod entry {
    pub const KEY: u32 = 1;
    pub const VALUE: u32 = 2;
}
