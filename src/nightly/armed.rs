//! A pipeline's gates, from the mistakes that show before the scan to the outcome of each.

use super::gates::{self, Baseline, Gate, NothingToCompare, Rule};
use crate::config::{AsBuilt, Coverage};
use crate::error::{Error, ErrorKind};
use crate::history::{self, History, split_at_label};
use crate::run::{Finding, GateOutcome, Run};
use crate::scan::{Listener, Plan, read_build};

/// A gate, with the config that it reads.
pub(super) struct ArmedGate<'p> {
    gate: &'p Gate,
    build: Option<AsBuilt>,
}

/// What a gate may know of the run besides its models.
#[derive(Clone, Copy)]
pub(super) struct Context<'c> {
    pub history: Option<&'c History>,
    pub label: Option<&'c str>,
    /// Whether the user makes this run the baseline.
    pub accepts: bool,
}

impl Context<'_> {
    /// The label of the run to compare with. The one that this run replaces serves where there is no earlier one.
    pub(super) fn baseline_label(&self, baseline: &Baseline) -> Result<Option<String>, Error> {
        let stored = self.history.map(History::list).transpose()?.unwrap_or_default();
        let (earlier, replaced) = split_at_label(&stored, self.label);
        Ok(match baseline {
            Baseline::Previous => history::baseline(earlier).or_else(|| history::baseline(replaced)).map(str::to_owned),
            Baseline::Labelled(label) if stored.iter().any(|run| run.summary.label == *label) => Some(label.clone()),
            Baseline::Labelled(label) if self.label == Some(label) => None,
            Baseline::Labelled(label) => {
                let absent = format!("the history has no run \"{label}\"; make it with --label \"{label}\"");
                return Err(ErrorKind::Run.says(absent));
            }
        })
    }

    fn baseline(&self, baseline: &Baseline) -> Result<Option<Run>, Error> {
        let stored = self.history.zip(self.baseline_label(baseline)?);
        stored.map(|(history, label)| history.run(&label)).transpose()
    }
}

impl<'p> ArmedGate<'p> {
    pub(super) fn new(gate: &'p Gate, listener: Listener) -> Result<Self, Error> {
        let config = if let Rule::Covered { path, .. } = &gate.rule { Some(path) } else { None };
        Ok(Self { gate, build: config.map(|path| read_build(path, listener)).transpose()? })
    }

    /// Whether the scan must record the types that each model needs.
    pub(super) fn checks_types(&self) -> bool {
        self.build.as_ref().is_some_and(|build| build.config.restricts_types())
    }

    /// Finds before the scan what would make the gate meaningless.
    pub(super) fn rehearse(&self, plan: &Plan, context: Context) -> Result<(), Error> {
        let gate = self.gate;
        if !plan.names().any(|model| gate.covers(model)) {
            return Err(ErrorKind::NoModels.says(format!("no model is subject to the gate `{gate}`; check its globs")));
        }
        for warning in gate.scope.iter().flat_map(|(_, selection)| selection.idle_globs(plan.names())) {
            plan.options().listener.warn(format_args!("the gate `{gate}`: {warning}"));
        }
        match &gate.rule {
            Rule::LeastVerdict { provider, .. } => {
                let scanned = plan.settings().provider_ids();
                if !scanned.contains(&provider.as_str()) {
                    return Err(
                        ErrorKind::Provider.says(format!("the gate `{gate}` names none of {}", scanned.join(", ")))
                    );
                }
            }
            Rule::NoWorseThan { baseline, .. } if !context.accepts => {
                if let Some(run) = context.baseline(baseline)? {
                    gates::check_paths_match(&run, plan.names()).map_err(|error| with_cure(&error, baseline))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn check(&self, run: &Run, context: Context) -> Result<GateOutcome, Error> {
        let gate = self.gate;
        let models = run.models.iter().filter(|model| gate.covers(&model.path));
        let faults = match (&gate.rule, &self.build) {
            (Rule::NoUnreadable, _) => gates::unreadable(run),
            (Rule::NoWorseThan { baseline, most_gone_percent }, _) => {
                return self.compare(run, baseline, *most_gone_percent, context);
            }
            (Rule::Covered { name, .. }, Some(build)) => {
                let coverage = Coverage::new(&build.config, run.header.settings.release());
                let mut faults =
                    build.refusal(name).map_or_else(|| gates::uncovered(models, &coverage), |why| vec![why]);
                faults.extend(build.cure(name).filter(|_| !faults.is_empty()));
                faults
            }
            (Rule::Covered { .. }, None) => unreachable!("`new` reads the config"),
            (Rule::LeastVerdict { provider, least, view }, _) => gates::below(models, provider, *least, *view),
        };
        Ok(GateOutcome::of(gate, faults))
    }

    fn compare(&self, run: &Run, baseline: &Baseline, most_gone: u8, context: Context) -> Result<GateOutcome, Error> {
        let Some(earlier) = context.baseline(baseline)? else {
            return Ok(GateOutcome { finding: Finding::Skipped, ..GateOutcome::of(self.gate, Vec::new()) });
        };
        let gate = match baseline {
            Baseline::Previous => format!("{} ({})", self.gate, earlier.header.name()),
            Baseline::Labelled(_) => self.gate.to_string(),
        };
        let faults = gates::regressions(&earlier, run, most_gone);
        if context.accepts {
            return Ok(GateOutcome { gate, finding: Finding::Accepted, faults: faults.unwrap_or_default() });
        }
        Ok(GateOutcome::of(gate, faults.map_err(|error| with_cure(&error, baseline))?))
    }
}

fn with_cure(error: &NothingToCompare, baseline: &Baseline) -> Error {
    ErrorKind::Run
        .says(format!("{error}. If that is intended, {} makes this run the baseline", accepting_flags(baseline)))
}

/// The flags of `zooscan run` that move the baseline to that run.
pub(super) fn accepting_flags(baseline: &Baseline) -> String {
    match baseline {
        Baseline::Previous => "--accept".to_owned(),
        Baseline::Labelled(label) => format!("--label \"{label}\" --replace"),
    }
}
