//! The HTML pages: `index.html` and `trend.html`. Each is one file that asks for nothing else.
//!
//! Templates, style sheet and script are in `reports/`. Only the opening answer is markup. All else is data, packed by
//! [`table`], from which the script draws the rows and views that the reader asks for. So a page is quick to write and
//! to open however big the zoo is.
//!
//! Names from models are untrusted. The templates escape them, the data cannot close its element, the script makes only
//! text nodes of them, and the page's policy forbids every other script and every request.

mod frame;
mod index;
mod problems;
mod records;
mod table;
mod timeline;
mod words;

pub(super) use index::write;
pub(super) use timeline::write as write_trend;
