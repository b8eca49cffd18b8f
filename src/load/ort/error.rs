//! The faults that only a flatbuffer can have.

use crate::load::LoadError;

pub(super) type Result<T> = std::result::Result<T, LoadError>;

pub(super) fn opset(number: i64) -> Result<u32> {
    number.try_into().map_err(|_| LoadError::Corrupt(format!("{number} is given as an opset version")))
}

pub(super) fn missing(part: &str) -> LoadError {
    LoadError::Corrupt(format!("{part} is missing"))
}

impl From<planus::Error> for LoadError {
    fn from(error: planus::Error) -> Self {
        let (table, cause) = (error.source_location.type_, error.error_kind.to_string().to_lowercase());
        Self::Corrupt(format!("{cause} in a stored {table}; copy or convert the model again"))
    }
}
