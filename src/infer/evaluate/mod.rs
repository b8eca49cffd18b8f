//! The elements of small tensors: the arithmetic that exporters emit for shapes, pads, scales and conditions.
//!
//! An operator is a function from the index of an output element to a [`Number`]. Integers may be known in part, as
//! the sizes of a shape are; floats are known whole or not at all.

mod arithmetic;
mod movement;
mod number;

use number::Number;
use smallvec::SmallVec;

use super::size::product;
use crate::catalog::Op;
use crate::ir::{Data, Dim, ElemType, Model, Node, NodeId, Type, ValueId};

/// The most elements in a tensor of sizes, indices or conditions that is evaluated.
const MAX_INDEX_ELEMENTS: usize = 128;
/// The most in a tensor of any other type. Longer ones are weights, and reading them would touch their pages.
const MAX_OTHER_ELEMENTS: usize = 16;

/// The sizes of a small tensor.
type Extents = SmallVec<[usize; 4]>;

/// What is known of the elements of one of a node's outputs, whose type must have been inferred.
#[inline]
pub(super) fn output<'a>(model: &Model<'a>, node: NodeId, index: usize) -> Option<Data<'a>> {
    let first = model.input(node, 0).map(|input| &model[input]);
    match model[node].op {
        Op::Shape => {
            let shape = first?.ty.shape()?;
            Some(Data::Ints(&shape[model[node].shape_range(shape.len())]))
        }
        Op::Size => Some(Data::Ints(model.arena.alloc([product(first?.ty.shape()?)]))),
        Op::Identity | Op::Reshape | Op::Flatten | Op::Squeeze | Op::Unsqueeze => {
            let data = first?.data.filter(|data| !matches!(data, Data::External | Data::Derived))?;
            let count = first?.ty.element_count()?;
            (model[model[node].output(index)?].ty.element_count()? == count).then_some(data)
        }
        Op::Split => first?.data.and_then(|_| Evaluation::new(model, node, index)?.run()),
        _ if index > 0 || model.operands(node).all(|input| model[input].data.is_none()) => None,
        _ => Evaluation::new(model, node, index)?.run(),
    }
}

/// The sizes of a tensor that is small enough to evaluate.
fn extents(ty: Type) -> Option<Extents> {
    let budget = match ty.elem()? {
        ElemType::Int64 | ElemType::Int32 | ElemType::Bool => MAX_INDEX_ELEMENTS,
        elem if elem.is_float() || elem.is_integral() => MAX_OTHER_ELEMENTS,
        _ => return None,
    };
    let shape = ty.shape()?;
    // An empty tensor counts as if its empty axes had one element, so that no product of its sizes overflows.
    let mut count = 1_usize;
    let sizes = shape.iter().map(|size| {
        let size = usize::try_from(size.known()?).ok()?;
        count = count.saturating_mul(size.max(1));
        (count <= budget).then_some(size)
    });
    sizes.collect()
}

/// A small input.
struct Operand<'a> {
    extents: Extents,
    data: Data<'a>,
}

impl<'a> Operand<'a> {
    fn of(model: &Model<'a>, value: ValueId) -> Option<Self> {
        let extents = extents(model[value].ty)?;
        let data = match model.elem(value)?.is_float() {
            true => model.floats(value).map(Data::Floats),
            false => model.int_elements(value).map(Data::Ints),
        };
        Some(Self { extents, data: data.unwrap_or(Data::Derived) })
    }

    fn len(&self) -> usize {
        self.extents.iter().product()
    }

    fn at(&self, index: usize) -> Number {
        let element = match self.data {
            Data::Ints(elements) => elements.get(index).copied().map(Number::Int),
            Data::Floats(elements) => elements.get(index).copied().map(Number::Float),
            _ => None,
        };
        element.unwrap_or(Number::UNKNOWN)
    }

    /// The element that broadcasting or tiling puts at `index` of a tensor with these extents.
    fn spread(&self, extents: &[usize], mut index: usize) -> Number {
        let (mut source, mut stride) = (0, 1);
        for (&own, &whole) in self.extents.iter().rev().zip(extents.iter().rev()) {
            source += index % whole % own.max(1) * stride;
            (index, stride) = (index / whole, stride * own);
        }
        self.at(source)
    }
}

/// One output of one node.
struct Evaluation<'m, 'a> {
    model: &'m Model<'a>,
    id: NodeId,
    node: &'m Node<'a>,
    output: usize,
    elem: ElemType,
    extents: Extents,
}

impl<'m, 'a> Evaluation<'m, 'a> {
    fn new(model: &'m Model<'a>, id: NodeId, output: usize) -> Option<Self> {
        let ty = model[model[id].output(output)?].ty;
        Some(Self { model, id, node: &model[id], output, elem: ty.elem()?, extents: extents(ty)? })
    }

    fn run(&self) -> Option<Data<'a>> {
        match self.node.op {
            Op::Cast | Op::CastLike | Op::Expand | Op::Tile => self.spread(),
            Op::Concat => self.concat(),
            Op::Split => self.split(),
            Op::Gather => self.gather(),
            Op::Slice => self.slice(),
            Op::Transpose => self.transpose(),
            Op::Pad => self.pad(),
            Op::ScatterND | Op::ScatterElements => self.scatter(),
            Op::NonZero => self.non_zero(),
            Op::ConstantOfShape => self.fill(),
            Op::Range => self.range(),
            Op::Where => self.select(),
            Op::Clip => self.clip(),
            Op::CumSum => self.running_sum(),
            Op::ReduceSum => self.reduce(Op::Add),
            Op::ReduceProd => self.reduce(Op::Mul),
            Op::ReduceMin => self.reduce(Op::Min),
            Op::ReduceMax => self.reduce(Op::Max),
            _ => self.elementwise(),
        }
    }

    fn operand(&self, input: usize) -> Option<Operand<'a>> {
        Operand::of(self.model, self.model.input(self.id, input)?)
    }

    fn operands(&self) -> Option<SmallVec<[Operand<'a>; 4]>> {
        let count = self.model.inputs(self.id).len();
        (count <= MAX_INDEX_ELEMENTS).then(|| (0..count).map(|input| self.operand(input)).collect())?
    }

    /// Makes the output, converting each element to its type.
    fn collect(&self, mut element: impl FnMut(usize) -> Number) -> Option<Data<'a>> {
        let (arena, count) = (self.model.arena, self.extents.iter().product());
        if self.elem.is_float() {
            let floats = arena.alloc_slice_try_fill_with(count, |index| element(index).to_float(self.elem).ok_or(()));
            return Some(Data::Floats(floats.ok()?));
        }
        let ints = &*arena.alloc_slice_fill_with(count, |index| element(index).to_int(self.elem));
        (count == 0 || ints.iter().any(|&int| int != Dim::Unknown)).then_some(Data::Ints(ints))
    }
}
