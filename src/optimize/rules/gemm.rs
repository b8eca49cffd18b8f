//! Rewrites that make a Gemm, or fold a neighbour into one.

use smallvec::{SmallVec, smallvec};

use super::conv::is_frozen_batch_norm;
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, Model, NodeId, Tensor, Type, ValueId};
use crate::optimize::edit::{Edit, NewNode, Operand};
use crate::optimize::history::{self, given};
use crate::optimize::pattern::{
    MAX_READERS, constant_input, data_reader, derived_like, fed_by, feeds_only, followed_by, other_input, require,
};

/// Whether the runtime lets `bias` be the C of a Gemm whose result is `rows` by `columns`.
fn is_gemm_bias(model: &Model, bias: ValueId, rows: Dim, columns: Dim) -> bool {
    match model.shape(bias) {
        Some(&[n] | &[Dim::Known(1), n]) if n.same_as(columns) => true,
        Some(&[m, n]) => m.same_as(rows) && (n == Dim::Known(1) || n.same_as(columns)),
        _ => false,
    }
}

/// A Sum of two becomes the missing C of a Gemm.
pub(super) fn gemm_sum<'a>(model: &Model<'a>, gemm: NodeId) -> Option<Edit<'a>> {
    let sum = followed_by(model, gemm, Op::Sum).filter(|_| model.inputs(gemm).len() == 2)?;
    let (bias, &[rows, columns]) = (other_input(model, sum, gemm)?, model.shape(model[gemm].output(0)?)?) else {
        return None;
    };
    require(is_gemm_bias(model, bias, rows, columns))?;
    let fused = NewNode::like(model, gemm).with_input(2, Operand::Value(bias));
    Some(Edit::fuse(&[gemm, sum], [fused.with_attr(Attr::new("beta", AttrValue::Float(1.0)))]))
}

/// Transposes before and after a Gemm become its `transA` and `transB`.
pub(super) fn gemm_transpose<'a>(model: &Model<'a>, gemm: NodeId) -> Option<Edit<'a>> {
    require(model[model[gemm].output(0)?].use_count() <= 1)?;
    let swaps = |&transpose: &NodeId| {
        model[transpose].ints("perm").is_none_or(|perm| perm == [1, 0])
            || model.is_loaded_by(history::GEMM_ABSORBS_ANY_PERM)
    };
    let untransposed = |input| {
        let (transpose, value) = (fed_by(model, gemm, input, Op::Transpose).filter(swaps)?, model.input(gemm, input)?);
        let feeds_gemms = feeds_only(model, value, Op::Gemm);
        require(feeds_gemms && !model[value].is_graph_output())?;
        model.input(transpose, 0)
    };
    let before = [untransposed(0), untransposed(1)];
    let after = followed_by(model, gemm, Op::Transpose).filter(swaps).filter(|_| model.inputs(gemm).len() == 2);
    require(before != [None; 2] || after.is_some())?;

    let mut fused = NewNode::like(model, gemm);
    for (input, flag) in ["transA", "transB"].into_iter().enumerate() {
        // The transpose of A B is B' A'.
        let slot = if after.is_some() { 1 - input } else { input };
        let transposed = model[gemm].flag(flag) ^ before[input].is_some() ^ after.is_some();
        fused = fused.with_input(slot, Operand::Value(before[input].or(model.input(gemm, input))?));
        fused = fused.with_attr(Attr::new(["transA", "transB"][slot], AttrValue::Int(transposed.into())));
    }
    Some(Edit::fuse(&[gemm].into_iter().chain(after).collect::<Vec<_>>(), [fused]))
}

/// A BatchNormalization after a MatMul of matrices becomes a Gemm's bias. Reshapes and Transposes may lie between, if
/// they make the product's columns the channels.
pub(super) fn matmul_batch_norm<'a>(model: &Model<'a>, matmul: NodeId) -> Option<Edit<'a>> {
    let (a, b) = (model.input(matmul, 0)?, constant_input(model, matmul, 1)?);
    require(model[a].ty.rank().is_none_or(|rank| rank == 2))?;
    let Type::Tensor(Some(elem), Some(shape @ &[_, columns])) = model[b].ty else { return None };
    let mut path: SmallVec<[NodeId; 4]> = smallvec![matmul];
    let (mut last, mut column_axis) = (data_reader(model, matmul)?, Some(1));
    while model[last].op != Op::BatchNormalization {
        require(matches!(model[last].op, Op::Reshape | Op::Transpose))?;
        column_axis = column_axis.and_then(|axis| carried_axis(model, last, axis, columns));
        path.push(last);
        last = data_reader(model, last)?;
    }
    let bias = Tensor { ty: Type::tensor(elem, &shape[1..]), data: Data::Derived };
    require(is_frozen_batch_norm(model, last, bias.ty))?;
    let releases = given(model[a].ty.rank().is_none(), history::BATCH_NORM_OF_UNKNOWN_RANK)
        & given(column_axis != Some(1), history::BATCH_NORM_ON_ANY_AXIS)
        & given(path.len() > 1, history::listing(model, 20));
    let inputs = [Operand::Value(a), Operand::Constant(derived_like(model, b)), Operand::Constant(bias)];
    let kept: Vec<_> =
        path[1..].iter().map(|&node| NewNode::like(model, node).with_input(0, Operand::Previous)).collect();
    path.push(last);
    Some(Edit::fuse(&path, [NewNode::new(Op::Gemm, inputs)].into_iter().chain(kept)).only_in(releases))
}

/// Where a Transpose or a Reshape puts an axis of this size. The runtime follows only the innermost through a Reshape.
fn carried_axis(model: &Model, node: NodeId, axis: usize, size: Dim) -> Option<usize> {
    let innermost = |value| {
        let shape = model.shape(value)?;
        shape.iter().rposition(|&own| own == size || own != Dim::Known(1)).filter(|&at| shape[at] == size)
    };
    let input = model.input(node, 0)?;
    match (model[node].op, model[node].ints("perm")) {
        (Op::Transpose, Some(perm)) => perm.iter().position(|&from| from == axis as i64),
        (Op::Transpose, None) => model[input].ty.rank()?.checked_sub(axis + 1),
        (Op::Reshape, _) if innermost(input) == Some(axis) => innermost(model[node].output(0)?),
        _ => None,
    }
}

/// MatMul and Add become a Gemm. One that is not of matrices does so between two Reshapes, if its shape is static.
pub(super) fn matmul_add<'a>(model: &Model<'a>, matmul: NodeId) -> Option<Edit<'a>> {
    let add = followed_by(model, matmul, Op::Add)?;
    let (a, b, bias) = (model.input(matmul, 0)?, model.input(matmul, 1)?, other_input(model, add, matmul)?);
    require(matches!(model.elem(a)?, ElemType::Float | ElemType::Float16 | ElemType::Bfloat16))?;
    let (Some((_, batch)), &[depth, columns]) = (model.shape(a)?.split_last(), model.shape(b)?) else { return None };
    let gemm = NewNode::new(Op::Gemm, [a, b, bias].map(Operand::Value));
    if let &[rows] = batch {
        return is_gemm_bias(model, bias, rows, columns).then(|| Edit::fuse(&[matmul, add], [gemm]));
    }
    require(model[a].ty.is_static() && model[b].ty.is_static() && model.shape(bias)? == [columns])?;
    require(!is_attention_projection(model, a, add))?;
    let rows = batch.iter().try_fold(1_i64, |rows, size| rows.checked_mul(size.known()?)).unwrap_or(-1);
    let reshape = |input, sizes: &[Dim]| {
        NewNode::new(Op::Reshape, [input, Operand::Constant(Tensor::of_ints(model.arena, sizes.iter().copied()))])
    };
    let flatten = reshape(Operand::Value(a), &[Dim::Known(rows), depth]);
    let restore = reshape(Operand::Previous, &[batch, &[columns]].concat());
    let nodes = [flatten, gemm.with_input(0, Operand::Previous), restore];
    Some(Edit::fuse(&[matmul, add], nodes).only_in(history::GEMM_BETWEEN_RESHAPES))
}

/// The runtime spares the four projections of a BERT attention block, for its later attention fusion to find.
fn is_attention_projection(model: &Model, input: ValueId, add: NodeId) -> bool {
    let closes_block = |residual: NodeId| {
        model[residual].op == Op::Add
            && other_input(model, residual, add).is_some_and(|skip| opens_attention(model, skip))
    };
    opens_attention(model, input) || model[add].results().flat_map(|sum| model.uses(sum)).any(|r| closes_block(r.node))
}

/// A LayerNormalization's output that feeds three MatMuls, a residual Add of another Add, and otherwise only Shapes.
fn opens_attention(model: &Model, value: ValueId) -> bool {
    let Some(norm) = model[value].producer.filter(|&norm| model[norm].op == Op::LayerNormalization) else {
        return false;
    };
    let (mut matmuls, mut residuals) = (0, 0);
    let is_sum = |skip: ValueId| model[skip].producer.is_some_and(|producer| model[producer].op == Op::Add);
    for reader in model.uses(value).take(MAX_READERS) {
        match model[reader.node].op {
            Op::MatMul if matmuls < 3 => matmuls += 1,
            Op::Add if residuals == 0 && other_input(model, reader.node, norm).is_some_and(is_sum) => residuals += 1,
            Op::Shape => {}
            _ => return false,
        }
    }
    (matmuls, residuals) == (3, 1)
}
