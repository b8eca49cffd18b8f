//! The outputs of a run. Each is a view of one [`Report`], does no analysis of its own, and is streamed to its file.

mod build_command;
pub(crate) mod build_config;
pub(crate) mod changes;
mod contents;
mod csv_writer;
mod escape;
mod files;
mod html;
mod json;
mod outline;
mod tables;
pub(crate) mod terminal;
mod totals;
pub(crate) mod trend;
pub(crate) mod upgrade;

pub(crate) use build_command::{OperatingSystem, build_command};
use contents::{CONFIG, PAGE};
pub(crate) use contents::{GroupBuild, Report};
pub(crate) use files::file_names;
pub(crate) use outline::Outline;
