//! The HTML report.

use std::io::{self, Write};

use super::Report;
use super::folder::Sink;

pub(super) fn write(report: &Report, out: &mut Sink) -> io::Result<()> {
    writeln!(out, "<!doctype html><title>zooscan</title><p>{} files", report.overview.summary.files)
}
