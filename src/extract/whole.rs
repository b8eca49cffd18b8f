//! The whole model that parts are cut from: loaded and typed.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::error::Fault;
use super::graph;
use super::part::Part;
use super::stale::Stale;
use super::typing::Typing;
use crate::diagnostic::WarningId;
use crate::files::Batch;
use crate::ir::{Model, NodeId, SizeError};
use crate::load::ModelFile;
use crate::model;
use crate::source::Skeleton;
use crate::write::{Original, Retype, Splicer, beside};

pub(super) struct Whole<'a> {
    pub model: Model<'a>,
    original: Original<'a>,
    /// Set if the given sizes contradict what the model declares.
    stale: Option<Stale<'a>>,
    /// The nodes that cannot run with the given sizes, each with why.
    contradictions: FxHashMap<NodeId, String>,
    /// The model and its side files.
    pub files: Vec<PathBuf>,
}

impl Whole<'_> {
    /// Runs `job` on the model at `path`.
    pub fn with<T>(path: &Path, typing: &Typing, job: impl FnOnce(&Whole) -> Result<T, Fault>) -> Result<T, Fault> {
        let done = model::read_skeleton(path, |file, skeleton, model| {
            let mut whole = Whole::typed(file, skeleton, model, typing)?;
            whole.find_side_files(path);
            job(&whole)
        });
        done?.ok_or(Fault::OrtFormat)
    }
}

impl<'a> Whole<'a> {
    /// The index is made before inference, since it records the types as declared.
    fn typed(
        file: &'a ModelFile,
        skeleton: &'a Skeleton,
        mut model: Model<'a>,
        typing: &Typing,
    ) -> Result<Self, Fault> {
        let original = Original::index(file, skeleton, &model);
        if original.has_training_info {
            model.warn(
                WarningId::TrainingInfo.says("the training information is about the whole model, and is left out"),
            );
        }
        let contradictions = typing.contradictions(&model)?;
        let stale = typing.apply(&mut model)?;
        Ok(Self { model, original, stale, contradictions, files: Vec::new() })
    }

    fn find_side_files(&mut self, path: &Path) {
        let side_files = self.model.external_files.iter().filter_map(|location| beside(path, &location.text()));
        let (present, absent): (Vec<_>, Vec<_>) = side_files.partition(|side_file| side_file.exists());
        for side_file in absent {
            self.model.warn(WarningId::AbsentWeights.says(format!(
                "the external weights file \"{}\" is absent; the part does not need it",
                side_file.display()
            )));
        }
        self.files = present.into_iter().chain([path.to_owned()]).collect();
    }

    /// The model as `zooscan usability --skip-optimize` sees it.
    pub fn as_declared(&self) -> &Model<'a> {
        self.stale.as_ref().map_or(&self.model, |stale| &stale.as_declared)
    }

    /// Adds `part` to `batch` as the file `name`, and returns the name of its side file if it has one.
    pub fn write(&self, part: &Part, batch: &Batch, name: &Path) -> Result<Option<PathBuf>, Fault> {
        if let Some(fault) = part.nodes.iter().find_map(|node| self.contradictions.get(node)) {
            return Err(SizeError::Contradicted(fault.clone()).into());
        }
        let retype: Retype = &|value, declared| self.stale.as_ref()?.type_instead(&self.model, value, declared);
        let mut splicer =
            Splicer::new(&self.model, &self.original, self.stale.is_some().then_some(retype), batch, name);
        let graph = graph::of_part(part, &self.model, &self.original, &mut splicer)?;
        Ok(splicer.write(graph)?)
    }

    /// Puts the parts in their places, unless the model's file changed while they were copied.
    pub fn commit(&self, batch: Batch) -> Result<(), Fault> {
        self.original.file.verify()?;
        Ok(batch.commit()?)
    }
}
