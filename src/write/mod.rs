//! Makes a model out of the bytes of another.
//!
//! Decoding and encoding again would drop the fields that zooscan does not know, and would read the weights. Instead,
//! [`Original`] finds each node and value in the file, and the caller joins those that it wants, and any new ones, into
//! a graph, which is a [`Rope`]. [`Splicer`] copies them, and writes the model around that graph: the original's
//! metadata, the functions that are called, and a side file of the external weights that are used. For a model that was
//! edited in memory, [`edited_graph`] does the joining.

mod declaration;
mod edited;
mod encode;
mod error;
mod location;
mod original;
mod rope;
mod side_file;
mod splice;

pub(crate) use declaration::{encode_type, reshaped, without_declared_sizes};
pub(crate) use edited::{PLAIN_INITIALIZERS_SINCE, edited_graph};
pub(crate) use encode::{is_encodable, raw_elements};
pub(crate) use error::SpliceError;
pub(crate) use location::beside;
pub(crate) use original::Original;
pub(crate) use rope::Rope;
pub(crate) use splice::{Retype, Splicer};
