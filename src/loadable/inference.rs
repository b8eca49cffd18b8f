//! The contradictions that stop the runtime's own inference, and so its loading.
//!
//! It forgives much: a declared shape that is wrong, and any misfit that an operator's inference does not look for.

use super::findings::Findings;
use super::types::differ;
use crate::catalog::Op::{self, *};
use crate::catalog::{Releases, Status};
use crate::infer::describe_as_written;
use crate::ir::{Contradiction, Data, Model, NodeId, Role, Type, ValueId};

/// The operators for which a fault that zooscan's rule finds stops the runtime too, and the version from which it does.
#[rustfmt::skip]
const STRICT: &[(u32, &[Op])] = &[
    (1, &[
        AveragePool, BitShift, BitwiseAnd, BitwiseOr, BitwiseXor, ConstantOfShape, Conv, ConvInteger, DepthToSpace, Det,
        Expand, Flatten, Gather, GatherND, GridSample, MatMul, MatMulInteger, MaxPool, Mod, OneHot, QLinearConv,
        QLinearMatMul, Range, Resize, RoiAlign, SpaceToDepth, TopK, Transpose, Where,
    ]),
    (2, &[LpPool, Pad, Split]),
    (4, &[Concat]),
    (5, &[Reshape]),
    (6, &[Gemm, Tile]),
    (7, &[Add, And, Div, Equal, GRU, Greater, LSTM, Less, Mul, Or, Pow, RNN, Sub, Xor]),
    (8, &[Max, Mean, Min, Sum]),
    (10, &[Slice]),
    (11, &[
        ArgMax, ArgMin, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd,
        ReduceSum, ReduceSumSquare, Squeeze, Unsqueeze,
    ]),
];

pub(super) fn check(model: &Model, findings: &mut Findings) {
    check_contradictions(model, findings);
    if model.may_have(&[If]) {
        model
            .all_nodes()
            .filter(|&node| model[node].op == If)
            .for_each(|node| _ = check_branches(model, node, findings));
    }
    if !model.remarks.side_tensors.is_empty() {
        for (node, value) in model.all_nodes().filter_map(|node| Some((node, sizes_in_side_file(model, node)?))) {
            findings.refuse(Releases::ALL, "shape_in_side_file", &|| {
                let (node, name) = (describe_as_written(model, node), model[value].name);
                format!("{node} takes its sizes from \"{name}\", which inference cannot read from a side file")
            });
        }
    }
}

fn check_contradictions(model: &Model, findings: &mut Findings) {
    let mut knows_shapes = true;
    for &contradiction in &model.remarks.contradictions {
        match contradiction {
            // The runtime then forgets the sizes in doubt, and so may not see what follows from them.
            Contradiction::Shape => knows_shapes = false,
            Contradiction::Rule { node, fault, only_on_run } => {
                let is_strict =
                    |(since, ops): &(u32, &[Op])| model[node].since() >= *since && ops.contains(&model[node].op);
                let releases = match model[node].op {
                    _ if !knows_shapes || only_on_run => Releases::NONE,
                    // Their inference looks at no shape unless it has them all.
                    Concat | GridSample if model.operands(node).any(|input| model.shape(input).is_none()) => {
                        Releases::NONE
                    }
                    // It does not hold the default axis against the rank.
                    ArgMax | ArgMin if model[node].attr("axis").is_none() => Releases::NONE,
                    GreaterOrEqual | LessOrEqual if model[node].since() >= 16 => Releases::since(24),
                    _ if STRICT.iter().any(is_strict) => Releases::ALL,
                    _ => Releases::NONE,
                };
                findings.refuse(releases, "inference", &|| format!("{}: {fault}", describe_as_written(model, node)));
                knows_shapes = false;
            }
            Contradiction::Type { node, value, derived, declared }
                if is_enforced(model, node, value, [derived, declared]) =>
            {
                findings.refuse(Releases::ALL, "declared_type", &|| {
                    let (node, name) = (describe_as_written(model, node), model.value_name(value));
                    let (derived, declared) = (model.type_text(derived), model.type_text(declared));
                    format!("{node} makes \"{name}\" {derived}, but the model declares {declared}")
                });
            }
            Contradiction::Type { .. } => return,
        }
    }
}

/// Whether the runtime derives the type too, and so insists on it.
fn is_enforced(model: &Model, node: NodeId, value: ValueId, types: [Type; 2]) -> bool {
    let Some(schema) = model[node].operator.schema else { return false };
    if model[value].role != Role::Computed {
        // A Loop without a condition tells its body nothing of that input, and what a container holds is not compared.
        let is_condition = model[node].op == Loop && model[model[value].graph].inputs.get(1) == Some(&value);
        return !is_condition && types.iter().all(|ty| ty.elem().is_some());
    }
    let param = model[node].outputs.iter().position(|&output| output == Some(value)).and_then(|at| schema.output(at));
    let follows_input = param.is_some_and(|param| schema.input(0).is_some_and(|input| input.var() == param.var()));
    schema.status == Status::Standard || follows_input || matches!(model[node].op, MsMurmurHash3 | MsQGemm)
}

fn check_branches(model: &Model, node: NodeId, findings: &mut Findings) -> Option<()> {
    let [then, otherwise] = ["then_branch", "else_branch"].map(|name| model[node].subgraph(name));
    let mut pairs = model[then?].outputs().iter().zip(model[otherwise?].outputs()).take(model[node].outputs.len());
    let (&one, &other) = pairs.find(|&(&one, &other)| differ(model[one].ty, model[other].ty))?;
    findings.refuse(Releases::ALL, "mixed_types", &|| {
        let (one, other) = (model.type_text(model[one].ty), model.type_text(model[other].ty));
        format!("{} has branches that return {one} and {other}", describe_as_written(model, node))
    });
    Some(())
}

/// A constant input whose elements the node's inference reads, if they are in a side file.
fn sizes_in_side_file(model: &Model, node: NodeId) -> Option<ValueId> {
    let has_rank = || model.input(node, 0).is_some_and(|data| model.shape(data).is_some());
    let are_constant = || model.operands(node).skip(1).all(|input| model[input].constant);
    let read = match model[node].op {
        BlackmanWindow | ConstantOfShape | HammingWindow | HannWindow => 0..1,
        AffineGrid | Reshape => 1..2,
        CenterCropPad | STFT if has_rank() => 1..2,
        Slice if has_rank() && are_constant() => 1..5,
        Resize if has_rank() && model[node].since() >= 11 => 2..4,
        Expand | Pad | Resize | Squeeze | Tile | TopK | Unsqueeze | Upsample | ReduceL1 | ReduceL2 | ReduceLogSum
        | ReduceLogSumExp | ReduceMax | ReduceMean | ReduceMin | ReduceProd | ReduceSum | ReduceSumSquare
            if has_rank() =>
        {
            1..2
        }
        _ => return None,
    };
    read.filter_map(|input| model.input(node, input)).find(|&input| model[input].data == Some(Data::External))
}
