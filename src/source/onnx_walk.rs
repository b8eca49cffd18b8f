//! Reads all of an ONNX model but its weights.
//!
//! What is not read looks like zeros, so only this is left out: long lists of numbers in an initializer, or in the
//! tensor of a Constant node. No analysis looks at those. A tensor in any other attribute counts at any length.

use std::ops::Range;

use super::error::SourceError;
use super::window::{PAGE_BYTES, Window};
use crate::ir::MAX_READ_BYTES;
use crate::wire::field::{attribute, node, tensor};
use crate::wire::message::{MAX_MESSAGE_DEPTH, Message};

/// Inference reads the values of no tensor that is this long.
pub(crate) const LEAST_HOLE_BYTES: usize = MAX_READ_BYTES;
/// The most that the walk asks of its window at once.
pub(super) const LONGEST_READ_BYTES: usize = 64 * PAGE_BYTES;
const CONSTANT: &[u8] = b"Constant";

/// Returns false if it took a node for a Constant that is none, and so may have left out what counts.
pub(super) fn read(window: Window, length: usize) -> Result<bool, SourceError> {
    let mut walk = Walk { window, is_sound: true };
    walk.message(Message::Model, 0..length, 0, false)?;
    Ok(walk.is_sound)
}

struct Walk<'w> {
    window: Window<'w>,
    is_sound: bool,
}

impl Walk<'_> {
    /// `is_weight` says that the message is a weight, or the attribute that holds one.
    fn message(
        &mut self,
        kind: Message,
        mut unread: Range<usize>,
        depth: usize,
        is_weight: bool,
    ) -> Result<(), SourceError> {
        let (mut is_constant, mut was_constant, mut has_domain) = (false, false, false);
        let (mut outputs, mut attributes) = (0_usize, 0_usize);
        loop {
            let (number, contents) = match self.window.step(&mut unread) {
                Ok(Some(field)) => field,
                Ok(None) => break,
                // The loader stops at this field too, and names the damage. A file that is cut short ends here.
                Err(SourceError::Damaged(_)) if depth == 0 => return Ok(()),
                Err(SourceError::Damaged(_)) => return self.keep(unread),
                Err(error) => return Err(error),
            };
            match (kind, number) {
                (Message::Node, node::OP_TYPE) => {
                    is_constant = contents.len() == CONSTANT.len() && self.window.read(contents.clone())? == CONSTANT;
                    was_constant |= is_constant;
                }
                (Message::Node, node::DOMAIN) => has_domain = !contents.is_empty(),
                (Message::Node, node::OUTPUT) => outputs += usize::from(!contents.is_empty()),
                (Message::Node, node::ATTRIBUTE) => attributes += 1,
                _ => {}
            }
            let holds_weight = match kind {
                Message::Graph => true,
                Message::Node => is_constant,
                Message::Attribute => is_weight && matches!(number, attribute::TENSOR | attribute::SPARSE_TENSOR),
                Message::Tensor => {
                    is_weight
                        && (number == tensor::RAW_DATA
                            || (tensor::LISTS.contains(&number) && number != tensor::STRING_DATA))
                }
                Message::Sparse => is_weight,
                Message::Model | Message::Function | Message::ValueInfo => false,
            };
            let is_long = contents.len() >= LEAST_HOLE_BYTES && depth <= MAX_MESSAGE_DEPTH;
            match kind.child(number) {
                Some(child) if is_long => self.message(child, contents, depth + 1, holds_weight)?,
                None if is_long && holds_weight && kind == Message::Tensor => {}
                _ => self.keep(contents)?,
            }
        }
        self.is_sound &= !was_constant || (is_constant && !has_domain && outputs == 1 && attributes == 1);
        Ok(())
    }

    fn keep(&mut self, range: Range<usize>) -> Result<(), SourceError> {
        for start in range.clone().step_by(LONGEST_READ_BYTES) {
            self.window.read(start..range.end.min(start + LONGEST_READ_BYTES))?;
        }
        Ok(())
    }
}
