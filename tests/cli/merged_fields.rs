//! Protobuf message fields that occur more than once.
