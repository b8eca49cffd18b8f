//! What the commands for one model show. Their errors name the file.

use std::path::Path;

use super::file;
use super::stages::{self, Stage};
use crate::diagnostic::Warning;
use crate::error::Error;
use crate::ir::{Model, NodeId, Sizes};
use crate::optimize::Trace;
use crate::provider::{NodeAssignment, ProviderSet, Usability};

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
}

impl Inspection<'_> {
    /// Why the provider, if one was given, leaves a node on the CPU.
    pub(crate) fn fallback(&self, node: NodeId) -> Option<&str> {
        self.assignment.as_ref()?.fallback(node)
    }
}

impl Question<'_> {
    /// Hands `show` the graph, with its nodes assigned under the first of `providers`.
    ///
    /// Sizes that a node cannot run with are only warned of, since this is how a user finds that node.
    pub(crate) fn inspect<T>(
        &self,
        providers: Option<&ProviderSet>,
        show: impl FnOnce(Inspection) -> T,
    ) -> Result<T, Error> {
        self.ask(|mut model| {
            self.sizes.check_used(&model.bind(&self.sizes)?)?;
            let stage = if self.skip_optimize { Stage::Inferred } else { Stage::Optimised };
            let staged = stages::advance(model, stage, None, |_| {});
            let assignment = providers.map(|providers| providers.place(&staged.model, 0)).transpose()?;
            Ok(show(Inspection { model: staged.model, trace: staged.trace, assignment }))
        })
    }

    /// How each provider suits the model, and the warnings about it.
    pub(crate) fn usability(
        &self,
        providers: &ProviderSet,
        names_nodes: bool,
    ) -> Result<(Usability, Vec<Warning>), Error> {
        self.ask(|mut model| {
            self.sizes.check_used(&stages::give_sizes(&mut model, &self.sizes)?)?;
            let staged = stages::advance(model, Stage::for_verdicts(self.skip_optimize), None, |_| {});
            let usability = Usability::of(&staged.model, staged.if_fixed(), providers, names_nodes);
            Ok((usability, staged.model.warnings().to_vec()))
        })
    }

    fn ask<T>(&self, work: impl FnOnce(Model) -> Result<T, Error>) -> Result<T, Error> {
        file::read(self.path, work).map_err(Error::from).flatten().map_err(|error| error.about(self.path))
    }
}
