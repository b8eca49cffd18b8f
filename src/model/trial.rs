//! What a model that is in no file yet would give, for `fix` to choose among its candidates.

use std::sync::Arc;

use super::stages::{self, Stage, Watcher};
use crate::error::Error;
use crate::ir::Model;
use crate::needs::{BuildTarget, Needs};
use crate::provider::{IfFixed, NodeAssignment, Placement, ProviderSet};

pub(crate) struct Trial<'a> {
    pub(crate) needs: Needs,
    /// For each of the chosen targets.
    pub(crate) placements: Vec<Placed<'a>>,
}

pub(crate) struct Placed<'a> {
    pub(crate) placement: Arc<Placement>,
    /// The graph that the session ends with. Nodes and values that were there before keep their ids.
    pub(crate) model: Model<'a>,
    pub(crate) assignment: NodeAssignment,
}

impl<'a> Trial<'a> {
    /// Takes a model whose types are only declared through the stages, and places it under some of the targets of
    /// `providers`, which must be for the release of `build`.
    pub(crate) fn of(
        mut model: Model<'a>,
        providers: Option<(&ProviderSet, &[usize])>,
        build: &BuildTarget,
    ) -> Result<Self, Error> {
        model.load_with(build.release);
        let mut watcher = Watcher::new(build, model.format);
        let model = stages::advance(model, Stage::Offered, Some(&mut watcher), |_| {}).model;
        let mut placements = Vec::new();
        if let Some((providers, targets)) = providers {
            let assessments = providers.assess(&model, IfFixed::Optimised(None), build.release.into());
            for &index in targets {
                let (model, assignment) = providers.place_in_rounds(&model, index)?;
                let assessment = assessments.iter().find(|it| it.provider == providers.targets()[index].provider);
                let placement = assessment.and_then(|it| it.as_is.clone()).unwrap_or_default();
                placements.push(Placed { placement, model, assignment });
            }
        }
        Ok(Self { needs: watcher.finish(), placements })
    }
}
