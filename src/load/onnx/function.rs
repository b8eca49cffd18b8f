//! A function's definition. Its nodes stay encoded, and are decoded anew for each call.

use super::read_import;
use crate::ir::{Name, Opsets};
use crate::wire::Payload::Bytes;
use crate::wire::{Fields, WireError};

/// Domain, name and overload.
pub(super) type FunctionKey<'a> = [Name<'a>; 3];

#[derive(Default)]
pub(super) struct Function<'a> {
    pub(super) key: FunctionKey<'a>,
    pub(super) inputs: Vec<Name<'a>>,
    pub(super) outputs: Vec<Name<'a>>,
    /// Encoded `AttributeProto`s, for the attributes that a call leaves out.
    pub(super) defaults: Vec<&'a [u8]>,
    pub(super) nodes: Vec<&'a [u8]>,
    pub(super) opsets: Opsets<'a>,
}

impl<'a> Function<'a> {
    /// Reads a `FunctionProto`.
    pub(super) fn read(encoded: &'a [u8]) -> Result<Self, WireError> {
        let mut function = Self::default();
        function.key[0] = Opsets::spelt(b"");
        for field in Fields::of(encoded) {
            let (number, Bytes(bytes)) = field? else { continue };
            match number {
                1 => function.key[1] = Name(bytes),
                4 => function.inputs.push(Name(bytes)),
                5 => function.outputs.push(Name(bytes)),
                7 => function.nodes.push(bytes),
                9 => {
                    let (domain, version) = read_import(bytes)?;
                    function.opsets.import(domain, version);
                }
                10 => function.key[0] = Opsets::spelt(bytes),
                11 => function.defaults.push(bytes),
                13 => function.key[2] = Name(bytes),
                _ => {}
            }
        }
        Ok(function)
    }
}
