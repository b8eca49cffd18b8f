//! The form of a row in the table of optimizers.

use crate::catalog::{Op, Releases};
use crate::needs::{Level, Platform};

/// One way in which an optimizer creates operators.
pub(super) struct Rule {
    /// The runtime's name for the optimizer.
    pub optimizer: &'static str,
    pub level: Level,
    pub only_on: Option<Platform>,
    /// Needed only where an earlier release has the kernels, but not the optimizer.
    pub releases: Releases,
    /// All must hold.
    pub when: &'static [Condition],
    pub creates: &'static [Op],
}

impl Rule {
    pub const fn only_in(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }
}

/// A list of operators stands for any one of them.
pub(super) enum Condition {
    /// In the model, or created by another rule.
    Has(&'static [Op]),
    /// A node of the first kind feeds one of the second, perhaps through nodes that an optimizer can remove or move.
    Feeds(&'static [Op], &'static [Op]),
    /// Applied to a tensor that may have four dimensions.
    OnImages(&'static [Op]),
    Shows(Mark),
    FromOpset(u32),
}

/// A trait of a model that its operators and edges do not show.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Float16,
    /// A MaxPool that is, or may become, one on 8-bit integers.
    QuantizedMaxPool,
    /// Two Gather or Slice nodes take fixed parts of one tensor.
    SlicedTwice,
    /// A Concat of four strided slices.
    FourPhases,
    /// An operand is broadcast to a higher rank, and cannot simply be reshaped where it is stored.
    RankGap,
    /// Pads, repeats or scales that are computed at run time.
    ComputedPerAxisInput,
    /// A Transpose computes a graph's output.
    TransposedOutput,
    /// A Conv, ConvTranspose or Gemm whose weight or bias is not dequantised.
    FloatParameters,
}
