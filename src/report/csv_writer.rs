//! Writes a CSV file cell by cell, with every cell [escaped](escape::cell).

use std::fmt::{Display, Write};
use std::io;

use super::escape;

/// A row that is longer than the header is refused; a shorter one is filled up.
pub(super) struct CsvWriter<W: io::Write> {
    writer: csv::Writer<W>,
    columns: usize,
    row: csv::ByteRecord,
    scratch: String,
}

impl<W: io::Write> CsvWriter<W> {
    /// `header` is the names of the columns, with commas between them.
    pub(super) fn new(out: W, header: &str) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(header.split(','))?;
        Ok(Self { writer, columns: header.split(',').count(), row: csv::ByteRecord::new(), scratch: String::new() })
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.row.push_field(escape::cell(text).as_bytes());
        self
    }

    /// As [`Self::value`], but quicker. Most cells are counts.
    pub(super) fn count(&mut self, count: impl TryInto<u64>) -> &mut Self {
        self.row.push_field(itoa::Buffer::new().format(count.try_into().unwrap_or(u64::MAX)).as_bytes());
        self
    }

    pub(super) fn value(&mut self, value: impl Display) -> &mut Self {
        self.list([value], "")
    }

    pub(super) fn optional(&mut self, value: Option<impl Display>) -> &mut Self {
        self.list(value, "")
    }

    /// All of `items` in one cell.
    pub(super) fn list(&mut self, items: impl IntoIterator<Item = impl Display>, separator: &str) -> &mut Self {
        self.scratch.clear();
        for item in items {
            self.scratch.push_str(if self.scratch.is_empty() { "" } else { separator });
            // Writing to a string cannot fail.
            let _ = write!(self.scratch, "{item}");
        }
        self.row.push_field(escape::cell(&self.scratch).as_bytes());
        self
    }

    pub(super) fn end_row(&mut self) -> io::Result<()> {
        self.row.extend(std::iter::repeat_n("", self.columns.saturating_sub(self.row.len())));
        self.writer.write_byte_record(&self.row)?;
        self.row.clear();
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
