//! The ORT format.

use bumpalo::Bump;

use super::LoadError;
use crate::ir::Model;

pub(super) fn decode<'a>(_: &'a [u8], _: &'a Bump) -> Result<Model<'a>, LoadError> {
    Err(LoadError::NotAModel)
}
