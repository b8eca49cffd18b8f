//! The classical machine learning operators of `ai.onnx.ml`.

use super::elementwise::same;
use crate::infer::shape::joined;
use crate::infer::site::{Done, Site};
use crate::infer::size::product;
use crate::ir::Dim::{self, Known, Unknown};
use crate::ir::{ElemType, Type};

/// The length of the first of these lists that is not empty.
fn count(site: &Site, lists: &[&str]) -> Option<Dim> {
    lists.iter().find_map(|list| site.list_len(list).filter(|&length| length > 0)).map(|length| Known(length as i64))
}

/// The number of samples: an input of one axis is a single one.
fn samples(site: &Site) -> Dim {
    match site.shape(0) {
        Some([_]) => Known(1),
        _ => site.size(0, 0),
    }
}

/// The type of the labels, and the number of classes.
fn classes(site: &Site) -> (Option<ElemType>, Dim) {
    match count(site, &["classlabels_strings"]) {
        Some(classes) => (Some(ElemType::String), classes),
        None => (Some(ElemType::Int64), count(site, &["classlabels_ints", "classlabels_int64s"]).unwrap_or(Unknown)),
    }
}

/// A label for each sample, and its scores.
fn classify(site: &mut Site, scores: impl FnOnce(&Site, Dim) -> Dim) -> Done {
    let (label, classes) = classes(site);
    site.set_elem(0, label);
    site.give(&[samples(site)])?;
    site.set_shape(1, &[samples(site), scores(site, classes)])
}

pub(crate) fn tree_classifier(site: &mut Site) -> Done {
    classify(site, |_, classes| classes)
}

/// Two classes may share one row of coefficients, and still get a score each.
pub(crate) fn linear_classifier(site: &mut Site) -> Done {
    classify(site, |site, classes| match count(site, &["intercepts"]) {
        Some(Known(1)) if classes == Known(2) => classes,
        rows => rows.unwrap_or(Unknown),
    })
}

/// Without probabilities, support vectors give a score for each pair of classes.
pub(crate) fn svm_classifier(site: &mut Site) -> Done {
    classify(site, |site, classes| {
        let by_pairs = count(site, &["vectors_per_class"]).is_some() && count(site, &["prob_a"]).is_none();
        if by_pairs && classes != Known(2) { classes * (classes - 1) / 2 } else { classes }
    })
}

pub(crate) fn regressor(site: &mut Site) -> Done {
    let targets = site.node.int("n_targets").or(site.node.int("targets")).unwrap_or(1);
    site.give(&[samples(site), Known(targets)])
}

pub(crate) fn extract_features(site: &mut Site) -> Done {
    let features = site.shape(1).map_or(Unknown, product);
    match site.shape(0)?.split_last()?.1 {
        [] => site.beyond_runtime().and_then(|()| site.give(&[Known(1), features])),
        outer => site.give(&joined(&[outer, &[features]])),
    }
}

pub(crate) fn join_features(site: &mut Site) -> Done {
    let features = site.node.ints("inputdimensions")?.iter().fold(Known(0), |sum, &size| sum + size);
    site.give(&[samples(site), features])
}

pub(crate) fn one_hot(site: &mut Site) -> Done {
    let categories = count(site, &["cats_int64s", "cats_strings"])?;
    site.give(&joined(&[site.shape(0)?, &[categories]]))
}

/// Strings become numbers, and numbers strings.
pub(crate) fn map_categories(site: &mut Site) -> Done {
    site.set_elem(
        0,
        site.elem(0).map(|elem| if elem == ElemType::String { ElemType::Int64 } else { ElemType::String }),
    );
    same(site)
}

pub(crate) fn encode_labels(site: &mut Site) -> Done {
    const LISTS: [(&str, ElemType); 3] =
        [("values_strings", ElemType::String), ("values_int64s", ElemType::Int64), ("values_floats", ElemType::Float)];
    if site.node.since() == 1 {
        return map_categories(site);
    }
    let listed = LISTS.into_iter().find(|(list, _)| site.node.attr(list).is_some()).map(|(_, elem)| elem);
    site.set_elem(0, site.node.tensor("values_tensor").map_or(listed, |values| values.ty.elem()));
    same(site)
}

pub(crate) fn cast_map(site: &mut Site) -> Done {
    let elem = match site.node.string("cast_to") {
        Some(b"TO_STRING") => ElemType::String,
        Some(b"TO_INT64") => ElemType::Int64,
        _ => ElemType::Float,
    };
    site.set_elem(0, Some(elem));
    let is_sparse = site.node.string("map_form") == Some(b"SPARSE");
    site.give(&[Known(1), if is_sparse { Known(site.node.int("max_map").unwrap_or(1)) } else { Unknown }])
}

pub(crate) fn vectorize_map(site: &mut Site) -> Done {
    if let Type::Map(_, values) = site.ty(0) {
        site.set_elem(0, values.elem());
    }
    site.give(&[Known(1), count(site, &["string_vocabulary", "int64_vocabulary"])?])
}

/// For each sample, a map from label to score.
pub(crate) fn zip_map(site: &mut Site) -> Done {
    const SCORE: &Type = &Type::Tensor(Some(ElemType::Float), Some(&[]));
    site.set_type(0, Type::Sequence(site.model.arena.alloc(Type::Map(classes(site).0, SCORE))))
}
