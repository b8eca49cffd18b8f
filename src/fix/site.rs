//! One node as a rewrite sees it: what is certain about it, and a pad on which to write its replacement.
//!
//! Nothing is changed here. A rewrite that declines half way leaves no trace, and its reason is shown to the user.

use std::cell::RefCell;

use crate::catalog::Op;
use crate::infer::position;
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, Model, Node, NodeId, Tensor, Type, ValueId};

/// Why a rewrite does not apply, as a clause: "its sizes are not all fixed".
pub(super) type Why = &'static str;
pub(super) type Found = Result<Plan, Why>;

pub(super) const MALFORMED: Why = "the node is malformed";
const NOT_FIXED: Why = "its sizes are not all fixed and above 0";
/// No product of a tensor's sizes, nor of two tensors' sizes along one axis, then overflows.
const MAX_ELEMENTS: usize = 1 << 40;

/// A value that a replacement reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Value(ValueId),
    /// The result of the step at this index.
    Step(usize),
    /// An omitted input.
    Absent,
}

pub(super) enum Step<'a> {
    Node(Op, Vec<Term>, Vec<Attr<'a>>),
    Constant(Tensor<'a>),
}

/// What a rewrite does to its node.
pub(super) enum Plan {
    /// The site's steps replace it. These are its outputs, in order.
    Replace(Vec<Term>),
    /// These inputs become the constants that are their defaults.
    Freeze(Vec<ValueId>),
    /// These values are declared with their derived shapes.
    Declare(Vec<ValueId>),
    /// The function's body replaces the call.
    Inline,
}

pub(super) struct Site<'m, 'a> {
    /// With only those shapes that follow from the inputs and the constants.
    pub model: &'m Model<'a>,
    /// The same model as the runtime holds it.
    pub optimised: &'m Model<'a>,
    pub id: NodeId,
    pub node: &'m Node<'a>,
    /// The version of `ai.onnx` that the replacement is for.
    pub opset: u32,
    steps: RefCell<Vec<Step<'a>>>,
}

pub(super) fn require(holds: bool, otherwise: Why) -> Result<(), Why> {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) fn int<'a>(name: &'a str, number: i64) -> Attr<'a> {
    Attr::new(name, AttrValue::Int(number))
}

pub(super) fn float<'a>(name: &'a str, number: f32) -> Attr<'a> {
    Attr::new(name, AttrValue::Float(number))
}

/// A shape as three sizes: all before an axis, the axis, and all after it.
pub(super) fn around(dims: &[i64], axis: usize) -> [i64; 3] {
    [dims[..axis].iter().product(), dims[axis], dims[axis + 1..].iter().product()]
}

/// What is known of the node.
impl<'m, 'a> Site<'m, 'a> {
    pub fn new(model: &'m Model<'a>, optimised: &'m Model<'a>, id: NodeId, opset: u32) -> Self {
        Self { model, optimised, id, node: &model[id], opset, steps: RefCell::default() }
    }

    pub fn value(&self, input: usize) -> Result<ValueId, Why> {
        self.model.input(self.id, input).ok_or(MALFORMED)
    }

    pub fn input(&self, input: usize) -> Result<Term, Why> {
        self.value(input).map(Term::Value)
    }

    pub fn optional(&self, input: usize) -> Option<Term> {
        self.input(input).ok()
    }

    pub fn inputs(&self) -> Vec<Term> {
        self.model.inputs(self.id).iter().map(|input| input.map_or(Term::Absent, Term::Value)).collect()
    }

    pub fn output(&self) -> Result<ValueId, Why> {
        self.node.output(0).ok_or(MALFORMED)
    }

    pub fn elem(&self, input: usize) -> Result<ElemType, Why> {
        self.model.elem(self.value(input)?).ok_or("its element type is not known")
    }

    /// The type of input 0, if new constants can be written in it.
    pub fn float_type(&self) -> Result<ElemType, Why> {
        let is_float = |elem: &ElemType| matches!(elem, ElemType::Float | ElemType::Float16 | ElemType::Double);
        Some(self.elem(0)?).filter(is_float).ok_or("its input is not float, float16 or double")
    }

    pub fn shape(&self, input: usize) -> Result<&'a [Dim], Why> {
        self.model.shape(self.value(input)?).ok_or("its rank is not known")
    }

    pub fn dims_of(&self, value: ValueId) -> Result<Vec<i64>, Why> {
        let ty = self.model[value].ty;
        require(ty.element_count().is_some_and(|count| (1..=MAX_ELEMENTS).contains(&count)), NOT_FIXED)?;
        Ok(ty.shape().unwrap_or_default().iter().filter_map(|dim| dim.known()).collect())
    }

    pub fn dims(&self, input: usize) -> Result<Vec<i64>, Why> {
        self.dims_of(self.value(input)?)
    }

    pub fn output_dims(&self) -> Result<Vec<i64>, Why> {
        self.dims_of(self.output()?)
    }

    /// The attribute `axis`, counted from the start.
    pub fn axis(&self, default: i64, rank: usize) -> Result<usize, Why> {
        position(self.node.int("axis").unwrap_or(default), rank).ok_or(MALFORMED)
    }

    /// A list that is an attribute in older versions, and an input in newer ones. `None` if it is neither.
    pub fn list(&self, name: &str, input: usize) -> Result<Option<Vec<i64>>, Why> {
        let given = |value| self.model.ints(value).map(|ints| ints.to_vec()).ok_or("an input is not constant");
        match self.node.attr(name) {
            Some(_) => Ok(Some(self.node.ints(name).ok_or(MALFORMED)?.to_vec())),
            None => self.model.input(self.id, input).map(given).transpose(),
        }
    }

    pub fn text(&self, name: &str, default: &'static str) -> &'a [u8] {
        self.node.string(name).unwrap_or(default.as_bytes())
    }

    pub fn attrs_without(&self, names: &[&str]) -> Vec<Attr<'a>> {
        let is_kept = |attr: &&Attr| !names.iter().any(|name| name.as_bytes() == attr.name.0);
        self.node.attrs.iter().filter(is_kept).copied().collect()
    }
}

/// Writing the replacement.
impl<'a> Site<'_, 'a> {
    pub fn into_steps(self) -> Vec<Step<'a>> {
        self.steps.into_inner()
    }

    pub fn give(&self, result: Term) -> Found {
        Ok(Plan::Replace(vec![result]))
    }

    fn push(&self, step: Step<'a>) -> Term {
        let mut steps = self.steps.borrow_mut();
        steps.push(step);
        Term::Step(steps.len() - 1)
    }

    pub fn with(&self, op: Op, inputs: &[Term], attrs: &[Attr<'a>]) -> Term {
        self.push(Step::Node(op, inputs.to_vec(), attrs.to_vec()))
    }

    pub fn op(&self, op: Op, inputs: &[Term]) -> Term {
        self.with(op, inputs, &[])
    }

    /// The node's own operator, with other inputs and with the `changed` attributes.
    pub fn again(&self, inputs: &[Term], changed: &[Attr<'a>]) -> Term {
        let kept = self.node.attrs.iter().filter(|old| changed.iter().all(|new| new.name != old.name));
        self.with(self.node.op, inputs, &kept.chain(changed).copied().collect::<Vec<_>>())
    }

    pub fn ints_attr(&self, name: &'a str, numbers: &[i64]) -> Attr<'a> {
        Attr::new(name, AttrValue::Ints(self.model.arena.alloc_slice_copy(numbers)))
    }

    pub fn constant(&self, tensor: Tensor<'a>) -> Term {
        self.push(Step::Constant(tensor))
    }

    pub fn ints(&self, numbers: &[i64]) -> Term {
        self.constant(Tensor::of_ints(self.model.arena, numbers.iter().copied().map(Dim::Known)))
    }

    pub fn scalar(&self, elem: ElemType, number: impl Into<f64>) -> Term {
        let data = Data::Floats(self.model.arena.alloc([number.into()]));
        self.constant(Tensor { ty: Type::tensor(elem, &[]), data })
    }

    /// `x` and a number, under a binary operator.
    pub fn by(&self, op: Op, x: Term, elem: ElemType, number: impl Into<f64>) -> Term {
        self.op(op, &[x, self.scalar(elem, number)])
    }

    /// Adds a bias, if there is one.
    pub fn plus(&self, x: Term, bias: Option<Term>) -> Term {
        bias.map_or(x, |bias| self.op(Op::Add, &[x, bias]))
    }

    pub fn cast(&self, x: Term, from: ElemType, to: ElemType) -> Term {
        if from == to { x } else { self.with(Op::Cast, &[x], &[int("to", to as i64)]) }
    }

    /// No size may be 0, which Reshape reads as "that of the input".
    pub fn reshape(&self, x: Term, dims: &[i64]) -> Term {
        self.op(Op::Reshape, &[x, self.ints(dims)])
    }

    pub fn transpose(&self, x: Term, perm: &[i64]) -> Term {
        self.with(Op::Transpose, &[x], &[self.ints_attr("perm", perm)])
    }

    pub fn clip(&self, x: Term, elem: ElemType, [min, max]: [f32; 2]) -> Term {
        match self.opset {
            ..11 => self.with(Op::Clip, &[x], &[float("min", min), float("max", max)]),
            _ => self.op(Op::Clip, &[x, self.scalar(elem, min), self.scalar(elem, max)]),
        }
    }

    pub fn slice(&self, x: Term, axis: i64, start: i64, end: i64) -> Term {
        let lists = [("starts", start), ("ends", end), ("axes", axis)];
        match self.opset {
            ..10 => self.with(Op::Slice, &[x], &lists.map(|(name, number)| self.ints_attr(name, &[number]))),
            _ => self.op(Op::Slice, &[&[x][..], &lists.map(|(_, number)| self.ints(&[number]))].concat()),
        }
    }

    /// `axes` must not be empty.
    pub fn reduce(&self, op: Op, x: Term, axes: &[i64], keeps_dims: bool) -> Term {
        let keepdims = int("keepdims", keeps_dims.into());
        if self.opset >= if op == Op::ReduceSum { 13 } else { 18 } {
            self.with(op, &[x, self.ints(axes)], &[keepdims])
        } else {
            self.with(op, &[x], &[self.ints_attr("axes", axes), keepdims])
        }
    }
}
