//! What the commands for one model show. Their errors name the file.

use std::path::Path;
use std::rc::Rc;

use super::file;
use super::stages::{self, Stage};
use crate::catalog::Release;
use crate::cost::{self, Costs, Estimate, Footprint};
use crate::diagnostic::Warning;
use crate::error::Error;
use crate::ir::{Model, NodeId, Sizes};
use crate::loadable::Loading;
use crate::needs::BuildTarget;
use crate::optimize::Trace;
use crate::provider::{NodeAssignment, ProviderSet, Rules, Usability};

/// A model, and which graph of it is meant.
pub(crate) struct Question<'q> {
    pub(crate) path: &'q Path,
    pub(crate) sizes: Sizes,
    pub(crate) skip_optimize: bool,
}

/// A graph, node by node.
pub(crate) struct Inspection<'a> {
    pub(crate) model: Model<'a>,
    /// The rewrites that made it, unless it is the graph as written.
    pub(crate) trace: Option<Trace>,
    /// If a provider was given.
    pub(crate) assignment: Option<NodeAssignment>,
    pub(crate) loading: Loading,
    pub(crate) costs: Rc<Costs>,
    pub(crate) footprint: Footprint,
}

impl Inspection<'_> {
    /// Why the provider, if one was given, leaves a node on the CPU.
    pub(crate) fn fallback(&self, node: NodeId) -> Option<&str> {
        self.assignment.as_ref()?.fallback(node)
    }
}

impl Question<'_> {
    /// Hands `show` the graph of `release`, with its nodes assigned under the first of `providers`.
    ///
    /// Sizes that a node cannot run with are only warned of, since this is how a user finds that node.
    pub(crate) fn inspect<T>(
        &self,
        release: Release,
        providers: Option<&ProviderSet>,
        show: impl FnOnce(Inspection) -> T,
    ) -> Result<T, Error> {
        self.ask(|mut model| {
            let loading = loading_of(&model, release);
            let parameters = cost::parameters(&model);
            model.load_with(release);
            self.sizes.check_used(&model.bind(&self.sizes)?)?;
            let stage = match providers.map(ProviderSet::rules) {
                _ if self.skip_optimize => Stage::Inferred,
                Some(Rules::Provider) => Stage::Offered,
                _ => Stage::Optimised,
            };
            let mut staged = stages::advance(model, stage, None, |_| {});
            let assignment = match providers {
                // Which functions are inlined depends on the provider.
                Some(providers) if stage == Stage::Offered => {
                    let (model, assignment) = providers.place_in_rounds(&staged.model, 0)?;
                    staged.model = model;
                    Some(assignment)
                }
                _ => providers.map(|providers| providers.place(&staged.model, 0)).transpose()?,
            };
            let estimate = Estimate::new(&staged.model);
            let (footprint, costs) = (Footprint::new(&estimate, parameters), estimate.costs(&staged.model));
            Ok(show(Inspection { model: staged.model, trace: staged.trace, assignment, loading, costs, footprint }))
        })
    }

    /// How each provider suits the model, and the warnings about it.
    pub(crate) fn usability(
        &self,
        providers: &ProviderSet,
        names_nodes: bool,
    ) -> Result<(Usability, Vec<Warning>), Error> {
        self.ask(|mut model| {
            let releases = providers.releases();
            let release = releases.newest().unwrap_or(Release::NEWEST);
            let loading = loading_of(&model, release);
            self.sizes.check_used(&stages::give_sizes(&mut model, &self.sizes)?)?;
            let mut answer = None;
            stages::for_each_group(model, (release, releases), |model, left| {
                let staged =
                    stages::advance(model, Stage::for_verdicts(self.skip_optimize, providers.rules()), None, |_| {});
                let model = &staged.model;
                let (usability, _) = answer.get_or_insert_with(|| (Usability::of(model), model.warnings().to_vec()));
                usability.advise((model, staged.if_fixed()), (providers, left), &loading, names_nodes);
                model.releases_alike()
            });
            Ok(answer.expect("there is always a first group"))
        })
    }

    fn ask<T>(&self, work: impl FnOnce(Model) -> Result<T, Error>) -> Result<T, Error> {
        file::read(self.path, work).map_err(Error::from).flatten().map_err(|error| error.about(self.path))
    }
}

/// Which releases load a freshly decoded model, with the runtime's default options.
fn loading_of(model: &Model, release: Release) -> Loading {
    stages::needs_of(model.clone(), &BuildTarget { release, ..BuildTarget::default() }).loading.unwrap_or_default()
}
