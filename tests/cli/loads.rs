//! Whether a release loads a model.
