//! Whether each release of the runtime loads a model, and if not, why.

mod check;
mod loading;

pub(crate) use check::LoadCheck;
pub(crate) use loading::Loading;
