//! Whether each release of the runtime loads a model, and if not, why.
//!
//! The checks follow the runtime's own, in its order, and each answers for all releases at once. A false "no" is worse
//! than a missed one, so whatever is unknown here is taken to pass.

mod check;
mod demands;
mod faults;
mod findings;
mod inference;
mod kernels;
mod loading;
mod nodes;
mod norms;
mod operators;
mod structure;
mod table;
mod types;
mod versions;
mod weights;

pub(crate) use check::LoadCheck;
pub(crate) use loading::Loading;
pub use loading::Loads;
