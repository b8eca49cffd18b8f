//! The number that stands for each dynamic size of a model's inputs.

use rustc_hash::FxHashMap;

use crate::ir::{Dim, ElemType, GraphId, Model, Role, Symbol, Type, ValueId};

const BATCH: i64 = 1;
const CHANNELS: i64 = 3;
const IMAGE_SIDE: i64 = 224;
/// One second of speech.
const SAMPLES: i64 = 16_000;
/// Of a sequence, or of anything else that nothing more is known about.
pub(super) const LENGTH: i64 = 128;

/// The first of these words that a size's name has in it gives the size.
const BY_NAME: &[(&str, i64)] = &[
    ("batch", BATCH),
    ("channel", CHANNELS),
    ("height", IMAGE_SIDE),
    ("width", IMAGE_SIDE),
    ("sample", SAMPLES),
    ("total", LENGTH),
    // With nothing in a decoder's cache, its mask is as long as its tokens, whatever the two are called.
    ("past", 0),
    ("seq", LENGTH),
    ("len", LENGTH),
];

/// What was assumed in order to cost a model.
#[derive(Clone, Debug, Default)]
pub(super) struct Assumed {
    /// As `batch=1`, or as `x[2]=224` for a size without a name of its own.
    pub listed: Vec<String>,
    pub by_symbol: FxHashMap<Symbol, i64>,
}

/// Gives a number to every dynamic size of the main graph's inputs.
pub(super) fn bind_inputs(model: &mut Model) -> Assumed {
    let mut assumed = Assumed::default();
    for input in model[GraphId::MAIN].inputs.clone() {
        let is_dynamic = |shape: &&[Dim]| shape.iter().any(|size| size.known().is_none());
        let Some(shape) = model.shape(input).filter(is_dynamic) else { continue };
        let sizes = model.arena.alloc_slice_fill_with(shape.len(), |axis| assumed.size(model, input, shape, axis));
        if model[input].role == Role::Input {
            model.set_type(input, Type::Tensor(model.elem(input), Some(sizes)));
        }
    }
    assumed
}

impl Assumed {
    fn size(&mut self, model: &Model, input: ValueId, shape: &[Dim], axis: usize) -> Dim {
        let by_position = || by_position(model, input, shape.len(), axis);
        Dim::Known(match shape[axis] {
            Dim::Known(size) => size,
            Dim::Named(symbol) if !model.is_placeholder(symbol) => *self.by_symbol.entry(symbol).or_insert_with(|| {
                let name = model.symbol(symbol);
                let size = by_name(&name.text().to_ascii_lowercase()).unwrap_or_else(by_position);
                self.listed.push(format!("{name}={size}"));
                size
            }),
            _ => {
                let size = by_position();
                self.listed.push(format!("{}[{axis}]={size}", model[input].name));
                size
            }
        })
    }
}

/// Exporters also name a size by a sum, such as `past_sequence_length + 1`.
fn by_name(name: &str) -> Option<i64> {
    let by_word = |term: &str| BY_NAME.iter().find(|(word, _)| term.contains(word)).map(|&(_, size)| size);
    let size = |term: &str| term.trim().parse::<u16>().map(i64::from).ok().or_else(|| by_word(term));
    name.split('+').map(size).sum()
}

fn by_position(model: &Model, input: ValueId, rank: usize, axis: usize) -> i64 {
    let is_signal = model.elem(input).is_some_and(ElemType::is_float);
    let is_pixels = is_signal || model.elem(input) == Some(ElemType::Uint8);
    let shape = model.shape(input).unwrap_or_default();
    let has_channels = |axis: usize| matches!(shape[axis], Dim::Known(1 | 3));
    match (rank, axis) {
        (3, 0 | 1) if is_pixels && shape[2] == Dim::Known(CHANNELS) => IMAGE_SIDE,
        (_, 0) => BATCH,
        _ if model[input].name.text().contains("past") => 0,
        (2, 1) if is_signal => SAMPLES,
        (3, _) if is_pixels && shape[0] == Dim::Known(CHANNELS) => IMAGE_SIDE,
        (4, 1) if is_pixels && !has_channels(3) => CHANNELS,
        (4, _) if is_pixels => IMAGE_SIDE,
        _ => LENGTH,
    }
}
