//! The one path of a model from its file to an answer, so that every command gives the same answer.
//!
//! `file` opens and decodes it, and `stages` holds the order of all that follows. `analyser` asks of them what a scan
//! keeps, and `single` what the commands for one model show.

mod analyser;
mod analysis;
mod assessments;
mod conversions;
mod convert;
mod errors;
mod file;
mod forms;
mod saved;
mod settings;
mod single;
mod stages;
mod structure;
mod subject;
mod trial;

pub(crate) use analyser::{Analyser, Failure};
pub(crate) use analysis::{Analysis, Port};
pub(crate) use conversions::Conversions;
pub(crate) use convert::Converter;
pub(crate) use errors::kind_of;
pub(crate) use file::{is_onnx, read, read_skeleton, side_files};
pub(crate) use saved::SavedModels;
pub(crate) use settings::{OtherBuild, Settings, SizesFor};
pub(crate) use single::{Inspection, Question};
pub(crate) use stages::infer_as_written;
#[cfg(any(test, feature = "internals"))]
pub(crate) use stages::needs_of;
#[cfg(feature = "internals")]
pub(crate) use stages::{Stage, advance};
pub(crate) use subject::Subject;
pub(crate) use trial::Trial;
