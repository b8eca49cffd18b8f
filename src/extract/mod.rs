//! Cuts a part out of an ONNX model and writes it as a model of its own.
//!
//! The part is made of the source's own bytes, so metadata and unknown fields survive, and weights go from file to file
//! without being held in memory. On any error nothing is written, and the source is never overwritten.
//!
//! ```no_run
//! use zooscan::extract::{Cut, extract};
//!
//! let cut = Cut::between(["pixels"], ["features"]);
//! let part = extract("model.onnx", "backbone.onnx", &cut)?;
//! println!("{} nodes", part.nodes());
//! # Ok::<(), zooscan::extract::Error>(())
//! ```

mod error;
mod graph;
mod names;
mod node_list;
mod part;
mod partitions;
mod stale;
mod types;
mod typing;
mod whole;

use std::path::{Path, PathBuf};

pub use self::error::Error;
use self::error::Fault;
use self::names::Names;
use self::node_list::NodeList;
use self::part::Part;
pub(crate) use self::partitions::Index;
pub(crate) use self::typing::Typing;
use self::whole::Whole;
use crate::files::{Batch, Inputs};
use crate::ir::{Model, ValueId};
use crate::provider::ProviderSet;

/// Where to cut a model.
#[derive(Clone, Debug)]
pub struct Cut {
    spec: CutSpec,
    pub(crate) typing: Typing,
}

#[derive(Clone, Debug)]
enum CutSpec {
    Between { inputs: Vec<String>, outputs: Vec<String> },
    NodeList(String),
}

impl Cut {
    /// The nodes that compute the tensors `outputs` from the tensors `inputs`. An empty list means the model's own.
    pub fn between<S: Into<String>>(inputs: impl IntoIterator<Item = S>, outputs: impl IntoIterator<Item = S>) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        let outputs = outputs.into_iter().map(Into::into).collect();
        Self { spec: CutSpec::Between { inputs, outputs }, typing: Typing::default() }
    }

    /// The nodes in `list`, one name a line: first the input tensor, last the output tensor, and between them nodes, by
    /// name or by a tensor that they compute.
    pub fn node_list(list: impl Into<String>) -> Self {
        Self { spec: CutSpec::NodeList(list.into()), typing: Typing::default() }
    }

    /// Gives a tensor a type that cannot be inferred, such as `float`, `int64[batch,3,?]` or `sequence<float>`.
    #[must_use]
    pub fn with_type(mut self, tensor: impl Into<String>, ty: impl Into<String>) -> Self {
        self.typing.types.push((tensor.into(), ty.into()));
        self
    }

    /// The part, and a warning about it.
    fn select(&self, model: &Model) -> Result<(Part, Option<String>), Fault> {
        let names = Names::of(model);
        let values = |typed: &[String]| typed.iter().map(|name| names.value(name)).collect::<Result<Vec<_>, _>>();
        match &self.spec {
            CutSpec::Between { inputs, outputs } => {
                Ok((Part::between(model, &values(inputs)?, &values(outputs)?)?, None))
            }
            CutSpec::NodeList(text) => {
                let part = Part::listed(model, NodeList::read(text, model, &names)?)?;
                let warning = part.idle_nodes(model);
                Ok((part, warning))
            }
        }
    }
}

/// What [`extract`] wrote.
#[derive(Clone, Debug)]
pub struct Extracted {
    nodes: usize,
    inputs: Vec<String>,
    outputs: Vec<String>,
    side_file: Option<PathBuf>,
    warnings: Vec<String>,
}

impl Extracted {
    /// The number of nodes in its main graph.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The names of its inputs, in order, apart from those with a default that were not asked for.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// The names of its outputs, in order.
    pub fn outputs(&self) -> &[String] {
        &self.outputs
    }

    /// The file with its external weights, if it has any.
    pub fn side_file(&self) -> Option<&Path> {
        self.side_file.as_deref()
    }

    /// What is odd about the source or the cut.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Writes the part of the ONNX file `model` that `cut` selects to `out`, and external weights to `out` plus `.data`.
///
/// # Errors
///
/// If the model cannot be read, a name or a type is unknown, the cut lacks an input, external weights are absent or
/// outside the model's folder, or `out` is one of the source's files or cannot be written.
pub fn extract(model: impl AsRef<Path>, out: impl AsRef<Path>, cut: &Cut) -> Result<Extracted, Error> {
    extract_sparing(model.as_ref(), out.as_ref(), cut, Inputs::default())
}

/// As [`extract`], for a command that has other `inputs` too.
pub(crate) fn extract_sparing(model: &Path, out: &Path, cut: &Cut, mut inputs: Inputs) -> Result<Extracted, Error> {
    let job = |whole: &Whole| {
        let (part, warning) = cut.select(&whole.model)?;
        inputs.extend(&whole.files);
        let (batch, name) = Batch::for_file(out, inputs)?;
        let side_file = whole.write(&part, &batch, name)?.map(|name| out.with_file_name(name));
        whole.commit(batch)?;
        let model = &whole.model;
        let names = |values: &[ValueId]| values.iter().map(|&value| model[value].name.to_string()).collect();
        Ok(Extracted {
            nodes: part.nodes.len(),
            inputs: names(&part.inputs),
            outputs: names(&part.outputs),
            side_file,
            warnings: model
                .warnings()
                .iter()
                .map(ToString::to_string)
                .chain(warning)
                .chain(types::rank_advice(model, part.boundary()))
                .collect(),
        })
    };
    Whole::with(model, &cut.typing, job).map_err(|fault| fault.of(model))
}

/// Writes each partition of the model as written, under the first target of `providers`, into the folder `out`.
pub(crate) fn extract_partitions(
    model: &Path,
    out: &Path,
    typing: &Typing,
    providers: &ProviderSet,
    mut inputs: Inputs,
) -> Result<Index, Error> {
    let job = |whole: &Whole| {
        let assignment = providers.place(whole.as_declared(), 0)?;
        inputs.extend(&whole.files);
        let batch = Batch::for_folder(out, "partitions", inputs)?;
        Index::new(model, &providers.targets()[0]).write(whole, assignment.partitions(), batch)
    };
    Whole::with(model, typing, job).map_err(|fault| fault.of(model))
}

/// The node list that selects all of `model`, which was loaded from `path` and not optimised.
pub(crate) fn node_names(path: &Path, model: &Model) -> Result<String, Error> {
    node_list::write(model).map_err(|fault| fault.of(path))
}
