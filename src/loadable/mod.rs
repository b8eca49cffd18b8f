//! Whether each release of the runtime loads a model, and if not, why.
//!
//! The checks follow the runtime's own, in its order, and each answers for all releases at once. A false "no" is worse
//! than a missed one, so whatever is unknown here is taken to pass.

mod bounds;
mod check;
mod demands;
mod faults;
mod findings;
mod float16;
mod inference;
mod kernels;
mod limits;
mod loading;
mod nodes;
mod norms;
mod operators;
mod quantized;
mod scene;
mod structure;
mod table;
mod types;
mod versions;
mod weights;

pub(crate) use check::LoadCheck;
pub(crate) use loading::Loading;
pub use loading::Loads;
