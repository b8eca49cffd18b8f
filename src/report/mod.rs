//! The outputs of a run. Each is a view of one [`Report`], does no analysis of its own, and is streamed to its file.

pub(crate) mod build_config;
pub(crate) mod changes;
mod contents;
mod csv_writer;
mod escape;
mod files;
mod html;
mod json;
mod tables;
pub(crate) mod terminal;
mod totals;
pub(crate) mod trend;

pub(crate) use contents::Report;
use contents::{CONFIG, PAGE};
pub(crate) use files::file_names;
