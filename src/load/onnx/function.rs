//! A function's definition, and a call of it. Its nodes and attributes stay encoded, and are decoded anew for each use.

use rustc_hash::FxHashMap;

use super::expansion::Size;
use super::header::read_import;
use crate::ir::{Name, NodeId, Opsets};
use crate::load::{LoadError, MAX_DEPTH};
use crate::wire::Payload::Bytes;
use crate::wire::field::{attribute, function, node};
use crate::wire::{Fields, WireError, last_bytes};

/// Domain, name and overload.
pub(super) type FunctionKey<'a> = [Name<'a>; 3];
/// Encoded `AttributeProto`s by name.
type Attributes<'a> = FxHashMap<Name<'a>, &'a [u8]>;

#[derive(Default)]
pub(super) struct Function<'a> {
    pub(super) key: FunctionKey<'a>,
    pub(super) inputs: Vec<Name<'a>>,
    pub(super) outputs: Vec<Name<'a>>,
    /// For the attributes that a call leaves out.
    defaults: Attributes<'a>,
    pub(super) nodes: Vec<&'a [u8]>,
    pub(super) opsets: Opsets<'a>,
    /// As [`crate::ir::Remarks::imports`].
    pub(super) written_imports: Vec<(Name<'a>, u32)>,
    pub(super) encoded_bytes: usize,
}

impl<'a> Function<'a> {
    /// Reads a `FunctionProto`.
    pub(super) fn read(encoded: &'a [u8]) -> Result<Self, LoadError> {
        let mut function = Self { encoded_bytes: encoded.len(), ..Self::default() };
        function.key[0] = Opsets::spelt(b"");
        for field in Fields::of(encoded) {
            let (number, Bytes(bytes)) = field? else { continue };
            match number {
                function::NAME => function.key[1] = Name(bytes),
                function::INPUT => function.inputs.push(Name(bytes)),
                function::OUTPUT => function.outputs.push(Name(bytes)),
                function::NODE => function.nodes.push(bytes),
                function::OPSET_IMPORT => {
                    let (domain, version) = read_import(bytes)?;
                    function.opsets.import(domain, version);
                    function.written_imports.push((Name(domain), version));
                }
                function::DOMAIN => function.key[0] = Opsets::spelt(bytes),
                function::DEFAULT_ATTRIBUTE => {
                    function.defaults.insert(Name(last_bytes(bytes, attribute::NAME)?.unwrap_or_default()), bytes);
                }
                function::OVERLOAD => function.key[2] = Name(bytes),
                _ => {}
            }
        }
        Ok(function)
    }
}

/// A call whose body is being read.
pub(super) struct Call<'f, 'a> {
    pub(super) function: &'f Function<'a>,
    pub(super) node: NodeId,
    given: Attributes<'a>,
}

impl<'f, 'a> Call<'f, 'a> {
    /// `encoded` is the calling `NodeProto`. Its attributes may refer to those of `outer`, the call that it is part of.
    pub(super) fn new(
        function: &'f Function<'a>,
        node: NodeId,
        encoded: &'a [u8],
        outer: Option<&Self>,
    ) -> Result<Self, WireError> {
        let mut given = Attributes::default();
        for field in Fields::of(encoded) {
            let (node::ATTRIBUTE, Bytes(attribute)) = field? else { continue };
            let name = last_bytes(attribute, attribute::NAME)?.unwrap_or_default();
            let meant = match last_bytes(attribute, attribute::REFERENCE)? {
                None | Some(b"") => Some(attribute),
                Some(reference) => outer.and_then(|outer| outer.attribute(Name(reference))),
            };
            given.extend(meant.map(|attribute| (Name(name), attribute)));
        }
        Ok(Self { function, node, given })
    }

    /// The encoded attribute that a reference to `name` in the body stands for.
    pub(super) fn attribute(&self, name: Name<'a>) -> Option<&'a [u8]> {
        self.given.get(&name).or_else(|| self.function.defaults.get(&name)).copied()
    }
}

/// A model's functions.
pub(super) struct Library<'f, 'a> {
    functions: FxHashMap<FunctionKey<'a>, &'f Function<'a>>,
    least_sizes: FxHashMap<FunctionKey<'a>, Size>,
    /// If not, the functions' keys have none.
    pub(super) heeds_overloads: bool,
}

impl<'f, 'a> Library<'f, 'a> {
    pub(super) fn new(functions: &'f [Function<'a>]) -> Self {
        let functions = functions.iter().map(|function| (function.key, function)).collect();
        Self { functions, least_sizes: FxHashMap::default(), heeds_overloads: true }
    }

    pub(super) fn get(&self, &[domain, name, overload]: &FunctionKey<'a>) -> Option<&'f Function<'a>> {
        self.functions.get(&[domain, name, if self.heeds_overloads { overload } else { Name::default() }]).copied()
    }

    /// What a call expands to, subgraphs aside. It lets an exponential one be refused before any is built.
    pub(super) fn least_size(&mut self, function: &Function<'a>, depth: usize) -> Size {
        if let Some(&size) = self.least_sizes.get(&function.key) {
            return size;
        }
        // Recursion and too deep a nesting are for the caller to report.
        self.least_sizes.insert(function.key, Size::default());
        let mut size = Size { nodes: 0, calls: 1 };
        for node in function.nodes.iter().take_while(|_| depth < MAX_DEPTH) {
            let [domain, op_type, overload] = [node::DOMAIN, node::OP_TYPE, node::OVERLOAD]
                .map(|field| last_bytes(node, field).ok().flatten().unwrap_or_default());
            let callee = self.get(&[Opsets::spelt(domain), Name(op_type), Name(overload)]);
            let more = callee.map_or(Size { nodes: 1, calls: 0 }, |callee| self.least_size(callee, depth + 1));
            size = Size { nodes: size.nodes.saturating_add(more.nodes), calls: size.calls.saturating_add(more.calls) };
        }
        self.least_sizes.insert(function.key, size);
        size
    }
}
