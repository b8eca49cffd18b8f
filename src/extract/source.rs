//! The model that parts are cut from: loaded and typed.

use std::path::{Path, PathBuf};

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::Fault;
use super::names::Names;
use super::original::Original;
use super::part::Part;
use super::side_file::beside;
use super::skeleton::Skeleton;
use super::splice::{Draft, Splicer};
use super::stale::{self, Stale};
use super::types;
use crate::diagnostic::WarningId;
use crate::files::{Batch, Role};
use crate::infer::{self, InferenceMode};
use crate::ir::{Format, Model, NodeId, SizeError, Sizes, Type, ValueId};
use crate::load::{self, LoadError, ModelFile};

/// What the user says about a model's types, beyond what it declares.
#[derive(Clone, Debug, Default)]
pub(crate) struct Typing {
    pub sizes: Sizes,
    /// Names of tensors, each with a type in the form of [`Model::type_text`].
    pub types: Vec<(String, String)>,
}

pub(super) struct Source<'a> {
    pub model: Model<'a>,
    path: &'a Path,
    file: &'a ModelFile,
    skeleton: &'a Skeleton<'a>,
    original: Original<'a>,
    /// Set if the given sizes contradict what the source declares.
    stale: Option<Stale<'a>>,
    /// The nodes that cannot run with the given sizes, each with why.
    contradictions: FxHashMap<NodeId, String>,
    /// The model and its side files.
    pub files: Vec<PathBuf>,
}

impl Source<'_> {
    /// Runs `job` on the model at `path`.
    pub fn with<T>(path: &Path, typing: &Typing, job: impl FnOnce(&Source) -> Result<T, Fault>) -> Result<T, Fault> {
        let (file, arena) = (load::open(path)?, Bump::new());
        if file.format() == Format::Ort {
            return Err(Fault::OrtFormat);
        }
        let skeleton = Skeleton::read(file.file(), file.bytes().len()).map_err(|e| Fault::Load(LoadError::from(e)));
        let outcome = skeleton.and_then(|skeleton| job(&Source::load(path, &file, &skeleton, &arena, typing)?));
        // A file that changed explains whatever else went wrong.
        outcome.map_err(|fault| file.verify().map_or_else(Fault::from, |()| fault))
    }
}

impl<'a> Source<'a> {
    fn load(
        path: &'a Path,
        file: &'a ModelFile,
        skeleton: &'a Skeleton<'a>,
        arena: &'a Bump,
        typing: &Typing,
    ) -> Result<Self, Fault> {
        let mut model = load::decode_bytes(skeleton.bytes(), arena)?;
        let original = Original::index(skeleton.bytes(), &model);
        if original.has_training_info {
            model.warn(
                WarningId::TrainingInfo.says("the training information is about the whole model, and is left out"),
            );
        }
        let contradictions = typing.contradictions(&model)?;
        let stale = typing.apply(&mut model)?;
        let side_files = model.external_files.iter().filter_map(|location| beside(path, &location.text()));
        let (present, absent): (Vec<_>, Vec<_>) = side_files.partition(|side_file| side_file.exists());
        for side_file in absent {
            model.warn(WarningId::AbsentWeights.says(format!(
                "the external weights file \"{}\" is absent; the part does not need it",
                side_file.display()
            )));
        }
        let files = present.into_iter().chain([path.to_owned()]).collect();
        Ok(Self { model, path, file, skeleton, original, stale, contradictions, files })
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
        let out = batch.folder().join(name);
        let Draft { model, side_file } =
            Splicer::new(&self.model, &self.original, self.stale.as_ref(), self.path, &out).splice(part)?;
        // The loader does not look for side files in lists of tensors.
        batch.inputs().extend(side_file.sources().collect::<FxHashSet<_>>());
        let weights = side_file.path.file_name().filter(|_| !side_file.is_empty()).map(PathBuf::from);
        if let Some(weights) = &weights {
            batch.check(weights)?;
            side_file.write(&mut batch.create(weights, Role::Plain).map_err(Fault::writing(&side_file.path))?)?;
        }
        let role = if weights.is_some() { Role::ModelWithSideFile } else { Role::Plain };
        let written = batch.create(name, role).and_then(|mut file| model.write(self.skeleton, &mut file));
        written.map_err(Fault::writing(&out))?;
        Ok(weights)
    }

    /// Puts the parts in their places, unless the source changed while they were copied.
    pub fn commit(&self, batch: Batch) -> Result<(), Fault> {
        self.file.verify()?;
        Ok(batch.commit()?)
    }
}

impl Typing {
    /// A part may leave such a node out, so only one that has it is refused.
    fn contradictions(&self, fresh: &Model) -> Result<FxHashMap<NodeId, String>, Fault> {
        if self.sizes.is_empty() {
            return Ok(FxHashMap::default());
        }
        let mut sized = fresh.clone();
        sized.bind(&self.sizes)?;
        Ok(infer::new_contradictions(fresh.clone(), sized).into_iter().collect())
    }

    /// Infers the types of a freshly decoded model.
    fn apply<'a>(&self, model: &mut Model<'a>) -> Result<Option<Stale<'a>>, Fault> {
        if self.sizes.is_empty() && self.types.is_empty() {
            infer::run(model, InferenceMode::Full);
            return Ok(None);
        }
        let mut unaided = model.clone();
        infer::run(&mut unaided, InferenceMode::Full);
        self.sizes.check_used(&model.bind(&self.sizes)?)?;
        let mut as_declared = model.clone();
        infer_with(&mut as_declared, &self.types)?;
        let Some(warning) = stale::contradiction(model, &unaided, &as_declared) else {
            *model = as_declared;
            return Ok(None);
        };
        model.warn(WarningId::StaleShapes.says(warning));
        stale::forget_sizes(model);
        infer_with(model, &self.types)?;
        Ok(Some(Stale { unaided, as_declared }))
    }
}

/// Infers all types, including those that follow from the given ones.
fn infer_with(model: &mut Model, given: &[(String, String)]) -> Result<(), Fault> {
    let mut given = if given.is_empty() { Vec::new() } else { read_given(model, given)? };
    given.iter().for_each(|&(value, ty)| model[value].ty = ty);
    infer::run(model, InferenceMode::Full);
    // Inference prefers a derived name to a number, so a given shape is put back, and its readers are inferred again.
    given.retain(|(_, ty)| ty.shape().is_some());
    given.sort_by_key(|&(value, _)| value);
    for &(value, ty) in &given {
        model.set_type(value, ty);
        infer::run(model, InferenceMode::Full);
    }
    given.iter().for_each(|&(value, ty)| model[value].ty = ty);
    Ok(())
}

/// Resolves the given types, and checks them against what is known without them.
fn read_given<'a>(model: &mut Model<'a>, given: &[(String, String)]) -> Result<Vec<(ValueId, Type<'a>)>, Fault> {
    let mut unaided = model.clone();
    infer::run(&mut unaided, InferenceMode::Full);
    let names = Names::of(&unaided);
    let read = |(name, text): &(String, String)| {
        let value = names.value_anywhere(name)?;
        let ty = types::parse(model, text).ok_or_else(|| Fault::BadType(text.clone()))?;
        let known = unaided[value].ty;
        match ty {
            _ if !types::agree(known, ty) => {
                Err(Fault::WrongType { name: name.clone(), known: unaided.type_text(known), given: text.clone() })
            }
            Type::Tensor(elem, None) => Ok((value, Type::Tensor(elem, model.shape(value)))),
            _ => Ok((value, ty)),
        }
    };
    given.iter().map(read).collect()
}
