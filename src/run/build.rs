//! The build that a run asks for, and the same models as another build sees them.

use std::sync::Arc;

use super::{Header, ModelRecord, Run};
use crate::config::Config;
use crate::loadable::Loads;
use crate::model::Analysis;
use crate::needs::{Level, Needs};
use crate::text::counted;

impl Run {
    /// The config for a reduced build that loads every model that could be read, unless the release refuses it. If one
    /// could not be read, the config is marked.
    pub fn config(&self) -> Config {
        let mut config = Config::from_needs(self.served().flatten());
        let unknown = self.models.iter().filter(|model| model.needs().is_none());
        config.mark_unreadable(unknown.filter_map(|model| Some((model.path(), model.error()?))));
        if let Some(part) = self.header.shard {
            config.mark(&format!("this is only shard {}.", part.shard), Vec::new());
        }
        if self.header.settings.type_reduction { config } else { config.without_type_lists() }
    }

    /// For each model, its needs if the config is for it.
    pub(crate) fn served(&self) -> impl Iterator<Item = Option<&Needs>> {
        let leaves_out = self.leaves_out_refused();
        self.models.iter().map(move |model| model.needs().filter(|_| !(leaves_out && self.refuses(model))))
    }

    /// The path and the cause of each model that the config's release refuses.
    pub(crate) fn refusals(&self) -> impl Iterator<Item = (&str, String)> {
        let release = self.header.settings.release();
        self.models.iter().filter_map(move |model| Some((model.path(), model.needs()?.refusal(release)?)))
    }

    /// The lines of a config's header that name those models.
    pub(crate) fn refusal_comments(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.refusals().map(|(path, cause)| format!("- {path}: {cause}")).collect();
        if !lines.is_empty() {
            let (release, models) = (self.header.settings.release(), counted(lines.len(), "model"));
            let effect = if self.leaves_out_refused() { "left out" } else { "listed all the same" };
            lines.insert(0, format!("No build of {release} loads {models}, whose operators are {effect}:"));
        }
        lines
    }

    fn refuses(&self, model: &ModelRecord) -> bool {
        model.loading(self.header.settings.release()) == Some(Loads::No)
    }

    /// The level `written` lists what the Python script lists, and a config is never left without an operator.
    fn leaves_out_refused(&self) -> bool {
        let loads = |model| !self.refuses(model) && model.needs().is_some();
        self.header.settings.level != Level::Written && self.models.iter().any(loads)
    }

    /// The run of the models that `takes` chooses by path.
    pub(crate) fn only(&self, takes: impl Fn(&str) -> bool) -> Self {
        Self::new(self.header.clone(), self.models.iter().filter(|model| takes(&model.path)).cloned().collect())
    }

    /// The run that a scan for the other build `name` would give. Unreadable files are in it, whichever builds take them.
    pub(crate) fn of_build(&self, name: &str) -> Option<Self> {
        let settings = self.header.settings.other_builds.iter().find(|build| build.name == name)?.settings.clone();
        let release = settings.release();
        let record = |model: &ModelRecord| {
            let Some(all) = model.needs() else { return Some(model.clone()) };
            let needs = named(&all.other_builds, name)?;
            let Some(analysis) = model.analysis.as_deref() else {
                return Some(ModelRecord { needs: Some(needs), ..model.clone() });
            };
            let assessments = named(&analysis.other_assessments, name).map(|found| found.0).unwrap_or_default();
            let (kernels, other_assessments) = (needs.kernels(release).len(), Vec::new());
            let analysis = Analysis { needs, kernels, assessments, other_assessments, ..analysis.clone() };
            Some(ModelRecord { analysis: Some(Arc::new(analysis)), ..model.clone() })
        };
        Some(Self::new(Header { settings, ..self.header.clone() }, self.models.iter().filter_map(record).collect()))
    }

    /// [`Self::of_build`] for each build that has verdicts, with its name.
    pub(crate) fn apps(&self) -> impl Iterator<Item = (&str, Self)> {
        let apps = self.header.settings.other_builds.iter().filter(|build| !build.settings.targets.is_empty());
        apps.filter_map(|app| Some((&*app.name, self.of_build(&app.name)?)))
    }
}

fn named<T: Clone>(items: &[(String, T)], name: &str) -> Option<T> {
    items.iter().find(|(own, _)| own == name).map(|(_, item)| item.clone())
}
