//! The work that a model does, and the gain from a provider.
