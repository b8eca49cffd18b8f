//! Copies the messages of a model into a new one.
//!
//! Messages are copied whole, and only the few that must change are taken apart: a tensor whose side file moves, a node
//! with a renamed output, a declaration of another type, and whatever holds them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::declaration::{declaration, encode_type};
use super::encode::written_domain;
use super::error::SpliceError;
use super::original::{Original, callee};
use super::rope::Rope;
use super::side_file::SideFile;
use crate::files::{Batch, Role};
use crate::ir::{Model, Name, NodeId, ValueId};
use crate::load::LoadError;
use crate::sorting;
use crate::wire::field::{graph, model, node, opset, value_info};
use crate::wire::message::{MAX_MESSAGE_DEPTH, Message};
use crate::wire::onnx::TypeProto;
use crate::wire::whole::{Field, fields, merged_fields, occurrences, repeated, single};

/// Gives the type to write for a declared one, which is in pieces; `None` if it can stay. A declaration in a function
/// is about no one value.
pub(crate) type Retype<'r> = &'r dyn Fn(Option<ValueId>, &[&[u8]]) -> Option<TypeProto>;

/// Protobuf's parsers refuse a longer message.
const MAX_MODEL_BYTES: u64 = i32::MAX as u64;

/// Makes one new model.
pub(crate) struct Splicer<'s, 'a> {
    /// The original, with the versions that the new one is to have, and the types of its inputs and outputs.
    pub(super) model: &'s Model<'a>,
    pub(super) original: &'s Original<'a>,
    retype: Option<Retype<'s>>,
    batch: &'s Batch,
    name: &'s Path,
    side_file: SideFile,
    /// The local functions that the copied nodes call, as a list and as the set of their addresses.
    functions: Vec<&'a [u8]>,
    called: FxHashSet<*const u8>,
}

impl<'s, 'a> Splicer<'s, 'a> {
    /// Starts on the file `name` of `batch`.
    pub fn new(
        model: &'s Model<'a>,
        original: &'s Original<'a>,
        retype: Option<Retype<'s>>,
        batch: &'s Batch,
        name: &'s Path,
    ) -> Self {
        let side_file = SideFile::new(&original.file.path, &batch.folder().join(name));
        Self { model, original, retype, batch, name, side_file, functions: Vec::new(), called: FxHashSet::default() }
    }

    /// Adds the model that has this main graph to the batch, and returns the name of its side file if it has one.
    pub fn write(mut self, graph: Rope<'a>) -> Result<Option<PathBuf>, SpliceError> {
        let model = self.model_around(graph)?;
        let Self { original, batch, name, side_file, .. } = self;
        // The loader does not look for side files in lists of tensors.
        batch.inputs().extend(side_file.sources().collect::<FxHashSet<_>>());
        if model.length() > MAX_MODEL_BYTES {
            return Err(SpliceError::TooLong);
        }
        let weights =
            side_file.path.file_name().filter(|_| !side_file.is_empty()).map(|file| name.with_file_name(file));
        if let Some(weights) = &weights {
            batch.check(weights)?;
            side_file.write(&mut batch.create(weights, Role::Plain).map_err(SpliceError::writing(&side_file.path))?)?;
        }
        let role = if weights.is_some() { Role::ModelWithSideFile } else { Role::Plain };
        let from = original.file.source.file();
        let written = batch.create(name, role).and_then(|mut out| model.write(original.skeleton, from, &mut out));
        written.map_err(SpliceError::writing(&batch.folder().join(name)))?;
        Ok(weights)
    }

    fn model_around(&mut self, graph: Rope<'a>) -> Result<Rope<'a>, SpliceError> {
        let mut rope = self.header();
        rope.push_field(model::GRAPH, graph);
        let mut functions = Vec::new();
        while let Some(function) = self.functions.pop() {
            functions.push((function.as_ptr(), self.copy(Message::Function, function)?));
        }
        sorting::sort_by_key(&mut functions, |&(place_in_file, _)| place_in_file);
        functions.into_iter().for_each(|(_, function)| rope.push_field(model::FUNCTION, function));
        Ok(rope)
    }

    /// The model's own fields, with new versions where [`Self::model`] has others than the original.
    fn header(&self) -> Rope<'a> {
        let Self { model, original, .. } = self;
        let (mut rope, keeps_imports) = (Rope::default(), model.opsets.iter().eq(original.opsets.iter()));
        for field in &original.model_fields {
            match field.number {
                model::IR_VERSION if model.ir_version != original.ir_version => {
                    rope.push_number(model::IR_VERSION, model.ir_version);
                }
                model::OPSET_IMPORT if !keeps_imports => {}
                _ => rope.push(field.whole),
            }
        }
        for (domain, version) in model.opsets.iter().filter(|_| !keeps_imports) {
            let mut import = Rope::default();
            import.push_field(opset::DOMAIN, written_domain(domain));
            import.push_number(opset::VERSION, version.into());
            rope.push_field(model::OPSET_IMPORT, import);
        }
        rope
    }

    /// Appends a value's initializer, dense or sparse, to `graph`, if it has one.
    pub fn push_initializer(&mut self, value: ValueId, graph: &mut Rope<'a>) -> Result<(), SpliceError> {
        self.original.value(value).initializer.map_or(Ok(()), |field| self.copy_field(Message::Graph, field, graph))
    }

    /// The `ValueInfoProto` of an inner value; `None` if the original has none.
    pub fn inner(&self, value: ValueId) -> Option<Rope<'a>> {
        let info = self.original.value(value).info?.bytes()?;
        Some(self.refreshed(info).unwrap_or_else(|| info.into()))
    }

    /// The `ValueInfoProto` of an input or output; `None` if its type is unknown.
    pub fn boundary(&self, value: ValueId) -> Option<Rope<'a>> {
        let (ty, original) = (self.model[value].ty, self.original.value(value));
        let info = original.info.and_then(Field::bytes).unwrap_or_default();
        let encoded = encode_type(self.model, ty);
        // The source's own declaration may say more: denotations, or an opaque type.
        let was_boundary = original.info.is_some_and(|field| field.number != graph::VALUE_INFO);
        let is_typed = repeated(info, value_info::TYPE).any(|piece| !piece.is_empty());
        if original.declared == Some(ty) && is_typed && (encoded.is_some() || was_boundary) {
            return Some(info.into());
        }
        Some(declaration(self.model[value].name.0, &encoded?, info))
    }

    /// A `ValueInfoProto` with the type that `retype` gives; `None` if `info` can stay.
    fn refreshed(&self, info: &'a [u8]) -> Option<Rope<'a>> {
        let (retype, value) = (self.retype?, self.original.subjects.get(&info.as_ptr()).copied());
        let ty = retype(value, &occurrences(&[info], value_info::TYPE))?;
        Some(declaration(single(info, value_info::NAME), &ty, info))
    }

    /// A node, with a new name for each output that is `displaced`, so that something else can define that value.
    pub fn node(&mut self, node: NodeId, displaced: &FxHashSet<ValueId>) -> Result<Rope<'a>, SpliceError> {
        let (model, encoded) = (self.model, self.original.nodes[node.index()].1);
        if !model[node].results().any(|result| displaced.contains(&result)) {
            return self.copy(Message::Node, encoded);
        }
        self.note_call(encoded);
        let (mut rope, mut outputs) = (Rope::default(), model[node].outputs.iter());
        for field in fields(encoded) {
            let field = field?;
            let output = if field.number == node::OUTPUT { outputs.next().copied().flatten() } else { None };
            match output.filter(|output| displaced.contains(output)) {
                Some(replaced) => rope.push_field(node::OUTPUT, self.unused_name(model[replaced].name)),
                None => self.copy_field(Message::Node, field, &mut rope)?,
            }
        }
        Ok(rope)
    }

    fn unused_name(&self, name: Name) -> Vec<u8> {
        let mut candidates = (1_usize..).map(|attempt| [name.0, format!("_unused{attempt}").as_bytes()].concat());
        candidates.find(|candidate| !self.original.names.contains(&Name(candidate))).unwrap_or_default()
    }

    fn note_call(&mut self, node: &'a [u8]) {
        if !self.original.functions.is_empty()
            && let Some(&function) = self.original.functions.get(&callee(node))
            && self.called.insert(function.as_ptr())
        {
            self.functions.push(function);
        }
    }

    pub(super) fn copy(&mut self, kind: Message, encoded: &'a [u8]) -> Result<Rope<'a>, SpliceError> {
        Ok(self.rewrite(kind, &[encoded], 0)?.unwrap_or_else(|| encoded.into()))
    }

    /// Notes the calls in a message, moves its external tensors and refreshes its declarations. `None` if its pieces
    /// can be copied as they are.
    fn rewrite(&mut self, kind: Message, pieces: &[&'a [u8]], depth: usize) -> Result<Option<Rope<'a>>, SpliceError> {
        match (kind, pieces) {
            _ if depth > MAX_MESSAGE_DEPTH => return Err(LoadError::TooDeep.into()),
            (Message::Tensor, _) => return self.side_file.adopt(pieces),
            (Message::ValueInfo, [info]) => return Ok(self.refreshed(info)),
            (Message::Node, [node]) => self.note_call(node),
            _ => {}
        }
        // The children that change, each with the place of its first field; and the merged fields met so far.
        let (mut changed, mut merged) = (Vec::new(), SmallVec::<[u32; 4]>::new());
        for (place, field) in merged_fields(pieces).enumerate() {
            let field = field?;
            let Some((child, contents)) = kind.child(field.number).zip(field.bytes()) else { continue };
            let rewritten = if !kind.merges(field.number) {
                self.rewrite(child, &[contents], depth + 1)?
            } else if merged.contains(&field.number) {
                continue;
            } else {
                merged.push(field.number);
                self.rewrite(child, &occurrences(pieces, field.number), depth + 1)?
            };
            changed.extend(rewritten.map(|rope| (place, rope)));
        }
        Ok((!changed.is_empty()).then(|| with_children(kind, pieces, changed)))
    }

    /// Copies a field that may repeat, and so holds a whole message if any.
    pub(super) fn copy_field(
        &mut self,
        parent: Message,
        field: Field<'a>,
        to: &mut Rope<'a>,
    ) -> Result<(), SpliceError> {
        match parent.child(field.number).zip(field.bytes()) {
            Some((kind, encoded)) => to.push_field(field.number, self.copy(kind, encoded)?),
            None => to.push(field.whole),
        }
        Ok(())
    }
}

/// A message with new children in some places. One that was in pieces replaces them all.
fn with_children<'a>(kind: Message, pieces: &[&'a [u8]], children: Vec<(usize, Rope<'a>)>) -> Rope<'a> {
    let (mut rope, mut children, mut replaced) = (Rope::default(), children.into_iter().peekable(), Vec::new());
    for (place, field) in merged_fields(pieces).flatten().enumerate() {
        if let Some((_, child)) = children.next_if(|child| child.0 == place) {
            rope.push_field(field.number, child);
            replaced.extend(kind.merges(field.number).then_some(field.number));
        } else if !replaced.contains(&field.number) {
            rope.push(field.whole);
        }
    }
    rope
}
