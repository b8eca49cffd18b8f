//! A graph's inputs, initializers and outputs, and the faults among them that the finished graph would no longer show.

use rustc_hash::FxHashMap;

use super::tensor::{read_sparse, read_tensor, read_value_info, read_weight};
use crate::ir::{GraphId, Model, Name, Role, Tensor, Type, ValueId};
use crate::load::LoadError;
use crate::load::limits::OVERRIDABLE_SINCE;
use crate::source::Walk;
use crate::wire::field::{graph, type_kind, value_info};
use crate::wire::last_bytes;

/// The values of one scope. `None` is a function's input that the call omits.
pub(super) type Names<'a> = FxHashMap<Name<'a>, Option<ValueId>>;

#[derive(Default)]
pub(super) struct Sources<'a> {
    has_name: bool,
    initializers: Vec<(Name<'a>, Tensor<'a>)>,
    sparse_initializers: usize,
    inputs: Vec<Input<'a>>,
    outputs_without_elem: Vec<Name<'a>>,
}

struct Input<'a> {
    name: Name<'a>,
    ty: Type<'a>,
    /// An opaque type is unknown to zooscan, but it is a type.
    is_typed: bool,
}

impl<'a> Sources<'a> {
    /// Takes any field of a `GraphProto`.
    pub(super) fn read(
        &mut self,
        model: &mut Model<'a>,
        number: u32,
        bytes: &'a [u8],
        walk: Option<&mut Walk<'_, 'a>>,
    ) -> Result<(), LoadError> {
        match number {
            graph::NAME => self.has_name = !bytes.is_empty(),
            graph::INITIALIZER if let Some(walk) = walk => self.initializers.push(read_weight(model, bytes, walk)?),
            graph::INITIALIZER => self.initializers.push(read_tensor(model, &[bytes])?),
            graph::SPARSE_INITIALIZER => {
                self.initializers.push(read_sparse(model, &[bytes])?);
                self.sparse_initializers += 1;
            }
            graph::INPUT => {
                let (name, ty) = read_value_info(model, bytes)?;
                let is_typed = ty != Type::UNKNOWN || last_bytes(bytes, value_info::TYPE)?.is_some();
                if lacks_elem(bytes, ty)? {
                    note_no_elem(model, name);
                }
                self.inputs.push(Input { name, ty, is_typed });
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn read_output(
        &mut self,
        model: &mut Model<'a>,
        encoded: &'a [u8],
    ) -> Result<(Name<'a>, Type<'a>), LoadError> {
        let (name, ty) = read_value_info(model, encoded)?;
        self.outputs_without_elem.extend(lacks_elem(encoded, ty)?.then_some(name));
        Ok((name, ty))
    }

    /// Once the nodes are read. The runtime ignores what an output declares of an input or a constant.
    pub(super) fn check_outputs(&self, model: &mut Model, names: &Names) {
        let is_computed =
            |value: ValueId| model[value].producer.is_some_and(|node| model[node].operator.op_type.0 != b"Constant");
        let mut declared = self.outputs_without_elem.iter();
        if let Some(&name) = declared.find(|name| names.get(name).copied().flatten().is_some_and(is_computed)) {
            note_no_elem(model, name);
        }
    }

    pub(super) fn count(&self) -> usize {
        self.initializers.len() + self.inputs.len()
    }

    /// Adds the values to the graph, and to its scope.
    pub(super) fn define(&self, model: &mut Model<'a>, graph: GraphId, names: &mut Names<'a>) {
        if graph != GraphId::MAIN && !self.has_name {
            note(model, "unnamed_subgraph", |model| format!("{} has no name", describe(model, graph)));
        }
        for &(name, tensor) in &self.initializers {
            if names.insert(name, Some(model.add_constant(graph, name, tensor))).is_some() {
                note_repeated_initializer(model, graph, name);
            }
            if tensor.ty.elem().is_none() {
                note_no_elem(model, name);
            }
        }
        let mut listed_initializers = 0;
        for &Input { name, ty, is_typed } in &self.inputs {
            let earlier = names.get(&name).copied().flatten();
            match earlier.map(|value| model[value]) {
                Some(stored) if stored.is_stored() => {
                    listed_initializers += 1;
                    check_declared(model, name, stored.ty, ty);
                }
                Some(_) => note(model, "repeated_name", |model| {
                    format!("{} has two inputs named \"{name}\"", describe(model, graph))
                }),
                None if graph == GraphId::MAIN && !is_typed => {
                    note(model, "no_type", |_| format!("the input \"{name}\" has no type"));
                }
                None => {}
            }
            let (value, role) = match earlier {
                Some(_) if model.ir_version < OVERRIDABLE_SINCE => continue,
                Some(value) if model[value].constant => (value, Role::DefaultedInput),
                _ => (model.add_value(graph, name, ty), Role::Input),
            };
            names.insert(name, Some(value));
            model[graph].inputs.push(value);
            let value = &mut model[value];
            (value.role, value.constant, value.data) = (role, false, None);
            if ty.shape().is_some() {
                value.ty = ty;
            }
        }
        let has_unlisted = listed_initializers + self.sparse_initializers < self.initializers.len();
        if graph != GraphId::MAIN && model.ir_version < OVERRIDABLE_SINCE && has_unlisted {
            note(model, "unlisted_initializer", |model| {
                let graph = describe(model, graph);
                format!("{graph} has an initializer that is no input, which needs IR version {OVERRIDABLE_SINCE}")
            });
        }
        let mut initializers = std::mem::take(&mut model[graph].initializers);
        initializers.retain(|&value| model[value].constant);
        model[graph].initializers = initializers;
    }
}

/// The runtime forgives it in the main graph, which it does not give to ONNX's checker.
pub(super) fn note_repeated_initializer(model: &mut Model, graph: GraphId, name: Name) {
    if model[graph].parent.is_some_and(|holder| model[holder].body.is_none()) {
        note(model, "repeated_name", |model| {
            format!("{} has two initializers named \"{name}\"", describe(model, graph))
        });
    }
}

/// Whether a `ValueInfoProto` declares a tensor, but no valid element type.
fn lacks_elem(encoded: &[u8], ty: Type) -> Result<bool, LoadError> {
    Ok(match ty {
        Type::Tensor(None, _) => {
            last_bytes(last_bytes(encoded, value_info::TYPE)?.unwrap_or_default(), type_kind::TENSOR)?.is_some()
        }
        _ => false,
    })
}

fn note_no_elem(model: &mut Model, name: Name) {
    note(model, "no_type", |_| format!("\"{name}\" has no valid element type"));
}

/// Holds an initializer against the input that has its name.
fn check_declared<'a>(model: &mut Model<'a>, name: Name<'a>, stored: Type<'a>, declared: Type<'a>) {
    let shapes_differ = stored.shape().zip(declared.shape()).is_some_and(|(stored, declared)| {
        let sizes = stored.iter().zip(declared).filter_map(|(one, other)| one.known().zip(other.known()));
        stored.len() != declared.len() || sizes.into_iter().any(|(one, other)| one != other)
    });
    if shapes_differ || declared.elem().is_some_and(|elem| Some(elem) != stored.elem()) {
        note(model, "declared_type", |model| {
            let (stored, declared) = (model.type_text(stored), model.type_text(declared));
            format!("the initializer \"{name}\" is {stored}, but the input of that name is {declared}")
        });
    }
}

fn describe(model: &Model, graph: GraphId) -> String {
    model[graph].parent.map_or("the graph".to_owned(), |holder| format!("a subgraph of {}", model.describe(holder)))
}

#[cold]
fn note<'a>(model: &mut Model<'a>, id: &'static str, cause: impl FnOnce(&Model<'a>) -> String) {
    if model.remarks.flaw.is_none() {
        model.remarks.flaw = Some((id, model.arena.alloc_str(&cause(model))));
    }
}
