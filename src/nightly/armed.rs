//! A pipeline's gates, from the mistakes that show before the scan to the outcome of each.

use super::gates::{self, Baseline, Gate, Rule};
use super::pipeline::Pipeline;
use super::since::{self, NothingToCompare};
use crate::config::{AsBuilt, Coverage};
use crate::error::{Error, ErrorKind};
use crate::run::{Finding, GateOutcome, Run};
use crate::scan::{Options, Plan, read_build};

/// The gates, each with the config that it reads.
pub(super) struct ArmedGates<'p>(Vec<(&'p Gate, Option<AsBuilt>)>);

/// What a gate may know of the run besides its models.
#[derive(Clone, Copy)]
pub(super) struct Context<'c> {
    /// The run to compare with, unless this is the first.
    pub earlier: Option<&'c Run>,
    /// How the pipeline names that run. `None` if the command does.
    pub baseline: Option<&'c Baseline>,
    /// Whether the user makes this run the baseline.
    pub accepts: bool,
    /// Whether a model is judged. The size of a build is always that for all of its models.
    pub is_subject: &'c dyn Fn(&str) -> bool,
}

impl<'p> ArmedGates<'p> {
    pub(super) fn new(pipeline: &'p Pipeline) -> Result<Self, Error> {
        let armed = pipeline.gates.iter().map(|gate| {
            let config = if let Rule::Covered { path, .. } = &gate.rule { Some(path) } else { None };
            Ok((gate, config.map(|path| read_build(path, pipeline.options.listener)).transpose()?))
        });
        armed.collect::<Result<_, Error>>().map(Self)
    }

    /// `options`, with each model's types recorded for the builds whose gates restrict them.
    pub(super) fn options(&self, options: &Options) -> Options {
        let checks_types = |build: Option<&String>| {
            let mut configs =
                self.0.iter().filter(|(gate, _)| gate.build.as_ref() == build).flat_map(|(_, built)| built);
            configs.any(|built| built.config.restricts_types())
        };
        let mut options = Options { checks_types: checks_types(None), ..options.clone() };
        options.other_builds.iter_mut().for_each(|build| build.settings.checks_types = checks_types(Some(&build.name)));
        options
    }

    /// Finds before the scan what would make a gate meaningless.
    pub(super) fn rehearse(&self, plan: &Plan, context: Context) -> Result<(), Error> {
        for &(gate, _) in &self.0 {
            if !plan.names().any(|model| gate.covers(model)) {
                return Err(
                    ErrorKind::NoModels.says(format!("no model is subject to the gate `{gate}`; check its globs"))
                );
            }
            for warning in gate.scope.iter().flat_map(|(_, selection)| selection.idle_globs(plan.names())) {
                plan.options().listener.warn(format_args!("the gate `{gate}`: {warning}"));
            }
            let app = plan.settings().other_builds.iter().find(|build| Some(&build.name) == gate.build.as_ref());
            let scanned = app.map_or(plan.settings(), |app| &app.settings).provider_ids();
            if let Rule::LeastVerdict { provider, .. } = &gate.rule
                && !scanned.contains(&provider.as_str())
            {
                return Err(ErrorKind::Provider.says(format!("the gate `{gate}` names none of {}", scanned.join(", "))));
            }
        }
        let earlier = context.earlier.filter(|_| !context.accepts);
        earlier
            .map_or(Ok(()), |run| since::check_paths_match(run, plan.names()))
            .map_err(|error| context.with_cure(&error))
    }

    pub(super) fn check(&self, run: &Run, context: Context) -> Result<Vec<GateOutcome>, Error> {
        self.0.iter().map(|(gate, built)| check(gate, built.as_ref(), run, context)).collect()
    }
}

fn check(gate: &Gate, built: Option<&AsBuilt>, whole: &Run, context: Context) -> Result<GateOutcome, Error> {
    let own = gate.build.as_ref().and_then(|name| whole.of_build(name));
    let own = own.as_ref().unwrap_or(whole);
    let run = || own.only(|path| gate.covers(path) && (context.is_subject)(path));
    let faults = match (&gate.rule, built) {
        (Rule::NoUnreadable, _) => gates::unreadable(&run()),
        (Rule::Loads, _) => gates::refused(&run()),
        (Rule::NoWorseThan { most_gone_percent, .. }, _) => {
            return context
                .compare(gate, |earlier| since::regressions(earlier, whole, *most_gone_percent, context.is_subject));
        }
        (Rule::SameSignature, _) => {
            return context.compare(gate, |earlier| since::changed_signatures(earlier, whole, context.is_subject));
        }
        (Rule::Covered { name, release, .. }, Some(built)) => {
            let coverage = Coverage::new(&built.config, release.unwrap_or(own.header.settings.release()));
            let uncovered = || gates::uncovered(&run(), &coverage);
            let mut faults = built.refusal(name).map_or_else(uncovered, |why| vec![why]);
            faults.extend(built.cure(name).filter(|_| !faults.is_empty()));
            faults
        }
        (Rule::Covered { .. }, None) => unreachable!("`new` reads the config"),
        (Rule::LeastVerdict { provider, least, view }, _) => gates::below(&run(), provider, *least, *view),
        (Rule::Size { most_bytes }, _) => {
            gates::too_large(&own.only(|path| gate.covers(path)), *most_bytes, context.is_subject)
        }
    };
    Ok(GateOutcome::of(gate, faults))
}

impl Context<'_> {
    fn compare(
        &self,
        gate: &Gate,
        faults_since: impl FnOnce(&Run) -> Result<Vec<String>, NothingToCompare>,
    ) -> Result<GateOutcome, Error> {
        let Some(earlier) = self.earlier else {
            return Ok(GateOutcome { finding: Finding::Skipped, ..GateOutcome::of(gate, Vec::new()) });
        };
        let gate = match (self.baseline, &gate.rule) {
            (None, Rule::NoWorseThan { .. }) => format!("no verdict worse than in \"{}\"", earlier.header.name()),
            (Some(Baseline::Labelled(_)), Rule::NoWorseThan { .. }) => gate.to_string(),
            _ => format!("{gate} ({})", earlier.header.name()),
        };
        let faults = faults_since(earlier);
        if self.accepts {
            return Ok(GateOutcome { gate, finding: Finding::Accepted, faults: faults.unwrap_or_default() });
        }
        Ok(GateOutcome::of(gate, faults.map_err(|error| self.with_cure(&error))?))
    }

    fn with_cure(&self, error: &NothingToCompare) -> Error {
        let cure = self
            .baseline
            .map(|it| format!(". If that is intended, {} makes this run the baseline", it.accepting_flags()));
        ErrorKind::Run.says(format!("{error}{}", cure.unwrap_or_default()))
    }
}
