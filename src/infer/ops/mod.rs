//! The shape rules, one file for each family of operators. [`super::table`] says which operator has which.

pub(super) mod attention;
pub(super) mod container;
pub(super) mod convolution;
pub(super) mod elementwise;
pub(super) mod generator;
pub(super) mod image;
pub(super) mod indexing;
pub(super) mod layout;
pub(super) mod matrix;
pub(super) mod ml;
pub(super) mod normalization;
pub(super) mod quantization;
pub(super) mod reduction;
pub(super) mod signal;
pub(super) mod text;
pub(super) mod training;
