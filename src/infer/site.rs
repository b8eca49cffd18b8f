//! What a shape rule sees of one node, and where it puts its results.
//!
//! A rule reads its inputs' elements only through [`Site`], which hides those that the runtime would not know, and
//! notes whether the shapes hang on anything that may change from run to run.

use std::cell::Cell;

use smallvec::SmallVec;

use super::shape::position;
use super::size::{better, differ};
use super::{InferenceMode, propagated};
use crate::catalog::{Param, Schema};
use crate::ir::{Dim, ElemType, Ints, MAX_RANK, Model, Node, NodeId, Type, Value, ValueId};

/// No schema has more type variables.
pub(crate) const MAX_TYPE_VARS: usize = 16;

pub(crate) type Outputs<'a> = SmallVec<[Type<'a>; 4]>;
/// What a rule returns, so that it can stop with `?` at the first thing it does not know.
pub(crate) type Done = Option<()>;

/// Whether the elements that a rule asked for were there. Ordered: the worst case holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Elements {
    Read,
    /// Constant, so the runtime knows them, but never computed here.
    Unread,
    Variable,
}

pub(crate) struct Site<'m, 'a> {
    pub model: &'m Model<'a>,
    pub node: &'m Node<'a>,
    pub fault: Cell<Option<&'static str>>,
    /// Whether the fault is one that inference finds in the runtime too, and not only the kernel.
    pub fails_inference: Cell<bool>,
    inputs: &'m [Option<ValueId>],
    mode: InferenceMode,
    elements: Cell<Elements>,
    outputs: &'m mut Outputs<'a>,
}

impl<'m, 'a> Site<'m, 'a> {
    /// Starts each output with the element type that the operator's constraints give it.
    #[inline(always)]
    pub(crate) fn new(model: &'m Model<'a>, id: NodeId, mode: InferenceMode, outputs: &'m mut Outputs<'a>) -> Self {
        let (node, inputs) = (&model[id], model.inputs(id));
        let (fault, elements) = (Cell::new(None), Cell::new(Elements::Read));
        outputs.clear();
        let mut site = Self { model, node, fault, fails_inference: Cell::new(false), inputs, mode, elements, outputs };
        if let Some(schema) = node.operator.schema {
            site.bind_types(schema);
        }
        site
    }

    #[inline]
    fn bind_types(&mut self, schema: &Schema) {
        let mut bound = [None; MAX_TYPE_VARS];
        for (index, input) in self.inputs.iter().enumerate() {
            if let Some(elem) = input.and_then(|input| self.model.elem(input))
                && let Some(param) = schema.input(index).filter(|param| !matches!(param, Param::Mixed(_)))
                && *bound[param.var()].get_or_insert(elem) != elem
            {
                self.fault.set(Some("inputs that must have one element type have different ones"));
            }
        }
        for index in 0..self.node.outputs.len() {
            let elem = schema.output(index).and_then(|param| {
                let var = &schema.vars[param.var()];
                bound[param.var()].or_else(|| var.tensors.only().filter(|_| !var.containers))
            });
            self.outputs.push(Type::Tensor(elem, None));
        }
    }

    /// Whether the rule may derive more than the runtime does.
    pub(crate) fn is_full(&self) -> bool {
        self.mode == InferenceMode::Full
    }

    /// Stops a rule, with `?`, at the point beyond which the runtime derives nothing.
    pub(crate) fn beyond_runtime(&self) -> Done {
        self.is_full().then_some(())
    }

    /// A computed size. The runtime computes with numbers only, so it loses a name even by adding 0 to it.
    pub(crate) fn computed(&self, size: Dim) -> Dim {
        if size.is_static() || self.is_full() { size } else { Dim::Unknown }
    }

    /// Records a contradiction in the model.
    #[cold]
    pub(crate) fn fail<T>(&self, fault: &'static str) -> Option<T> {
        self.fails_inference.set(true);
        self.fail_on_run(fault)
    }

    /// Records a contradiction that the runtime's own inference passes over.
    #[cold]
    pub(crate) fn fail_on_run<T>(&self, fault: &'static str) -> Option<T> {
        self.fault.set(Some(fault));
        None
    }

    pub(crate) fn require(&self, holds: bool, fault: &'static str) -> Done {
        if holds { Some(()) } else { self.fail(fault) }
    }

    /// Joins two sizes that must be equal.
    pub(crate) fn unify(&self, first: Dim, second: Dim, fault: &'static str) -> Option<Dim> {
        if differ(first, second) { self.fail(fault) } else { Some(better(first, second)) }
    }

    pub(crate) fn input_count(&self) -> usize {
        self.inputs.len()
    }

    pub(crate) fn output_count(&self) -> usize {
        self.outputs.len()
    }

    #[inline]
    fn id(&self, input: usize) -> Option<ValueId> {
        *self.inputs.get(input)?
    }

    #[inline]
    fn value(&self, input: usize) -> Option<&'m Value<'a>> {
        self.id(input).map(|id| &self.model[id])
    }

    pub(crate) fn has(&self, input: usize) -> bool {
        self.id(input).is_some()
    }

    pub(crate) fn is_constant(&self, input: usize) -> bool {
        self.value(input).is_some_and(|value| value.constant)
    }

    #[inline]
    pub(crate) fn ty(&self, input: usize) -> Type<'a> {
        self.value(input).map_or(Type::UNKNOWN, |value| value.ty)
    }

    pub(crate) fn elem(&self, input: usize) -> Option<ElemType> {
        self.ty(input).elem()
    }

    #[inline]
    pub(crate) fn shape(&self, input: usize) -> Option<&'a [Dim]> {
        self.ty(input).shape()
    }

    /// The shape of an input that must have `RANK` axes.
    pub(crate) fn sizes<const RANK: usize>(&self, input: usize) -> Option<[Dim; RANK]> {
        self.shape(input)?.try_into().ok().or_else(|| self.fail("an input has the wrong number of axes"))
    }

    /// One size of an input, whatever else is known of it.
    pub(crate) fn size(&self, input: usize, axis: usize) -> Dim {
        self.shape(input).and_then(|shape| shape.get(axis).copied()).unwrap_or(Dim::Unknown)
    }

    /// Resolves an axis, which may count from the end.
    pub(crate) fn axis(&self, axis: i64, rank: usize) -> Option<usize> {
        position(axis, rank).or_else(|| self.fail("an axis is out of range"))
    }

    /// Resolves the attribute `axis`.
    pub(crate) fn axis_attr(&self, default: i64, rank: usize) -> Option<usize> {
        self.axis(self.node.int("axis").unwrap_or(default), rank)
    }

    /// Resolves a list of axes to a bit for each.
    pub(crate) fn axis_set(&self, axes: &[i64], rank: usize) -> Option<u64> {
        (rank <= MAX_RANK).then_some(())?;
        axes.iter().try_fold(0, |set, &axis| Some(set | 1 << self.axis(axis, rank)?))
    }

    /// An integer attribute that is a size.
    pub(crate) fn size_attr(&self, name: &str) -> Dim {
        self.node.int(name).map_or(Dim::Unknown, Dim::from_size)
    }

    /// An attribute that names an element type.
    pub(crate) fn elem_attr(&self, name: &str) -> Option<ElemType> {
        ElemType::from_number(self.node.int(name)?)
    }

    /// The length of a list attribute, however long.
    pub(crate) fn list_len(&self, name: &str) -> Option<usize> {
        self.node.attr(name)?.list_len()
    }

    fn note(&self, elements: Elements) {
        self.elements.set(self.elements.get().max(elements));
    }

    /// Notes that the output's sizes follow from the elements of the inputs, not just from their shapes.
    pub(crate) fn depends_on_data(&self) {
        self.note(Elements::Variable);
    }

    /// Reads an input if its elements may be known at this level.
    #[inline]
    fn read<T>(&self, input: usize, read: impl FnOnce(ValueId) -> Option<T>) -> Option<T> {
        let id = self.id(input)?;
        let constant = self.model[id].constant;
        let elements = if constant || self.is_full() { read(id) } else { None };
        if elements.is_none() {
            self.note(if constant { Elements::Unread } else { Elements::Variable });
        }
        elements
    }

    /// What is known of each element of an integer input.
    pub(crate) fn elements(&self, input: usize) -> Option<&'a [Dim]> {
        let id = self.id(input)?;
        if !self.is_full()
            && !self.model[id].constant
            && let Some(elements) = propagated::elements(self.model, id)
        {
            return Some(elements);
        }
        self.read(input, |id| self.model.int_elements(id))
    }

    /// As [`Self::elements`], but a list of which only the length is known gives that many unknowns.
    pub(crate) fn list(&self, input: usize) -> Option<&'a [Dim]> {
        static UNKNOWNS: [Dim; MAX_RANK] = [Dim::Unknown; MAX_RANK];
        let unknowns = || UNKNOWNS.get(..self.ty(input).element_count()?);
        self.elements(input).or_else(unknowns).filter(|list| list.len() <= MAX_RANK)
    }

    pub(crate) fn ints(&self, input: usize) -> Option<Ints> {
        self.elements(input)?.iter().map(|element| element.known()).collect()
    }

    pub(crate) fn floats(&self, input: usize) -> Option<&'a [f64]> {
        self.read(input, |id| self.model.floats(id))
    }

    /// The only element of an input of any numeric type, as a size.
    pub(crate) fn scalar(&self, input: usize) -> Dim {
        let element = match self.elem(input) {
            Some(elem) if elem.is_float() => self.floats(input).and_then(only).map(|size| Dim::Known(size as i64)),
            _ => self.elements(input).and_then(only),
        };
        element.unwrap_or(Dim::Unknown)
    }

    /// A list that older versions take as an attribute and newer ones as an input. Empty if there is neither.
    pub(crate) fn ints_from(&self, attr: &str, input: usize) -> Option<Ints> {
        if self.has(input) { self.ints(input) } else { Some(self.node.ints(attr).unwrap_or_default().into()) }
    }

    /// Whether the outputs' sizes are the same in every run, although the rule may not have found them.
    #[inline]
    pub(crate) fn has_static_outputs(&self) -> bool {
        let decided = match self.mode {
            InferenceMode::Full => false,
            InferenceMode::Runtime => self.elements.get() == Elements::Unread,
            InferenceMode::FixedInputs => self.elements.get() != Elements::Variable,
        };
        decided
            && self.outputs.iter().any(|output| output.shape().is_some() && !output.is_static())
            && self.inputs.iter().flatten().all(|&input| self.model[input].ty.is_static())
    }

    pub(crate) fn set_type(&mut self, output: usize, ty: Type<'a>) -> Done {
        *self.outputs.get_mut(output)? = match ty {
            // Leaves out a shape of too many axes.
            Type::Tensor(elem, _) => Type::Tensor(elem, ty.shape()),
            container => container,
        };
        Some(())
    }

    pub(crate) fn set_elem(&mut self, output: usize, elem: Option<ElemType>) {
        if let Some(Type::Tensor(slot, _)) = self.outputs.get_mut(output) {
            *slot = elem;
        }
    }

    /// Gives an output a shape that is in the model already. Does nothing if the node has no such output.
    #[inline]
    pub(crate) fn share(&mut self, output: usize, shape: &'a [Dim]) -> Done {
        if let Some(Type::Tensor(_, slot)) = self.outputs.get_mut(output) {
            *slot = Some(shape);
        }
        Some(())
    }

    /// Gives an output a new shape. Does nothing if the node has no such output.
    pub(crate) fn set_shape(&mut self, output: usize, shape: &[Dim]) -> Done {
        if output >= self.outputs.len() || shape.len() > MAX_RANK {
            return Some(());
        }
        if shape.iter().any(|size| matches!(size, Dim::Known(..0))) {
            return self.fail_on_run("an output's size would be negative");
        }
        self.share(output, self.model.arena.alloc_slice_copy(shape))
    }

    /// Gives the first output its shape.
    pub(crate) fn give(&mut self, shape: &[Dim]) -> Done {
        self.set_shape(0, shape)
    }

    /// The shape that the first output was given.
    pub(crate) fn first_shape(&self) -> Option<&'a [Dim]> {
        self.outputs.first()?.shape()
    }

    /// Gives the first output's shape to another.
    pub(crate) fn repeat_shape(&mut self, output: usize) -> Done {
        self.share(output, self.first_shape()?)
    }

    /// Drops the shapes that the rule derived.
    pub(crate) fn forget_shapes(&mut self) {
        for output in self.outputs.iter_mut() {
            if let Type::Tensor(_, shape) = output {
                *shape = None;
            }
        }
    }
}

fn only<T: Copy>(list: &[T]) -> Option<T> {
    list.first().copied().filter(|_| list.len() == 1)
}
