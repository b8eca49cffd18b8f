//! The kinds of CPU kernel, and how fast each is.

use serde::Serialize;

/// Nanoseconds on one core.
#[derive(Clone, Copy)]
struct Rate {
    per_element: f64,
    per_mac: f64,
}

include!("generated/rates.rs");

/// Operators whose CPU kernels take about the same time for an element, and for a multiply-accumulate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) enum Kernel {
    /// Touches no elements: Reshape, Shape.
    #[default]
    View,
    /// Moves runs of elements.
    Copy,
    Transpose,
    /// Works out an address for each element.
    Indexed,
    /// A few vector instructions for each element.
    Arithmetic,
    /// A vectorised approximation, as of Erf or Sigmoid.
    Activation,
    /// A call of the mathematics library for each element.
    Scalar,
    Quantize,
    Reduce,
    Normalize,
    Pool,
    Resize,
    /// Interpolates at places that the data gives.
    Sample,
    Sort,
    /// Compares boxes with one another.
    Suppress,
    Fourier,
    Conv,
    /// A convolution with one input channel in each group, which makes poor use of a matrix product.
    Depthwise,
    IntegerConv,
    IntegerDepthwise,
    MatMul,
    IntegerMatMul,
    /// Unpacks its weights as it goes.
    PackedMatMul,
    /// Reads all its weights again at each step.
    Recurrent,
}

impl Kernel {
    /// The estimated time of one run.
    #[inline]
    pub(super) fn nanoseconds(self, elements: u64, macs: u64) -> u64 {
        let Rate { per_element, per_mac } = rate(self);
        (PER_NODE + per_element * elements as f64 + per_mac * macs as f64) as u64
    }
}
