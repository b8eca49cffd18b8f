//! The changes to a zoo and to its options that shrink the build most. The field names are those of the JSON.
//!
//! Kernels share code, and models share kernels. So each figure is the difference between two whole builds, and each
//! step is the one that saves most after those before it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

use serde::Serialize;

use super::listener::Listener;
use super::options::Options;
use super::plan::Plan;
use crate::catalog::Release;
use crate::config::{Config, Size};
use crate::error::Error;
use crate::needs::{self, Kernel, Level, Need, Needs, Platform};
use crate::run::Run;
use crate::text::counted;

/// A smaller saving is within the error of the estimate.
const LEAST_BYTES: u64 = 5_000;
/// Every model that goes saves something, which would crowd out the changes that keep the zoo whole.
const MOST_DROPS: usize = 3;

#[derive(Serialize)]
pub(crate) struct Savings {
    /// As it is today.
    #[serde(flatten)]
    pub(crate) size: Size,
    pub(crate) steps: Vec<Step>,
}

#[derive(Serialize)]
pub(crate) struct Step {
    #[serde(flatten)]
    change: Change,
    pub(crate) advice: String,
    /// What it saves if nothing else is done.
    pub(crate) bytes: u64,
    /// What it saves together with the steps before it.
    pub(crate) total_bytes: u64,
    /// How `bytes` compares with what doing it saves.
    pub(crate) accuracy: Accuracy,
    /// The same for `total_bytes`.
    pub(crate) total_accuracy: Accuracy,
    /// Whether `accuracy` is exact.
    exact: bool,
    pub(crate) flags: Vec<String>,
    /// Those that it changes.
    pub(crate) models: Vec<String>,
}

/// How far a saving can be relied on, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Accuracy {
    /// `config create` with the step's flags gives just that.
    Exact,
    /// It takes the real runtime. A prediction keeps all that the runtime may need, and so its build is no smaller.
    AtLeast,
    /// An exporter has a say, or the real runtime adds nodes that the level `written` does not foresee.
    About,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "snake_case")]
enum Change {
    Level {
        level: Level,
    },
    Platform {
        platform: Platform,
    },
    Types,
    Drop {
        path: String,
    },
    /// The ONNX models of an opset up to `up_to`.
    Reexport {
        up_to: u32,
        opset: u32,
    },
}

/// The options that decide the needs of each model.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Variant {
    level: Level,
    platform: Option<Platform>,
    types: bool,
}

/// The needs of a zoo's models, joined by the opset that a re-export would start from.
type Fleet = BTreeMap<Option<u32>, Needs>;

/// With the models that are dropped.
type FleetKey = (Variant, Vec<String>);

struct Planner<'o> {
    options: &'o Options,
    release: Release,
    runs: Vec<(Variant, Rc<Run>)>,
    fleets: Vec<(FleetKey, Rc<Fleet>)>,
}

impl Savings {
    /// `today` is the scan for needs that `options` give. With a runtime they should have `conversions`, or each build that
    /// is weighed converts every model again.
    pub(crate) fn plan(options: &Options, today: &Run, most_steps: usize) -> Result<Self, Error> {
        let runs = vec![(Variant::after(options, &[]), Rc::new(today.clone()))];
        let mut planner = Planner { options, release: today.header.settings.release(), runs, fleets: Vec::new() };
        let (size, mut made, mut steps) = (planner.size(&[])?, Vec::new(), Vec::<Step>::new());
        while steps.len() < most_steps {
            let mut best = (steps.last().map_or(0, |step| step.total_bytes) + LEAST_BYTES, None);
            for change in planner.candidates(&made)? {
                let total = size.bytes.saturating_sub(planner.size(&with(&made, &change))?.bytes);
                best = if total > best.0 { (total, Some(change)) } else { best };
            }
            let (total_bytes, Some(change)) = best else { break };
            let bytes = size.bytes.saturating_sub(planner.size(std::slice::from_ref(&change))?.bytes);
            let mut step = planner.step(&change, &made, bytes, total_bytes)?;
            step.total_accuracy = steps.last().map_or(step.accuracy, |last| last.total_accuracy.max(step.accuracy));
            steps.push(step);
            made.push(change);
        }
        Ok(Self { size, steps })
    }
}

impl Variant {
    fn after(options: &Options, made: &[Change]) -> Self {
        let today = Self { level: options.level, platform: options.platform, types: options.types };
        made.iter().fold(today, |now, change| match *change {
            Change::Level { level } => Self { level, ..now },
            Change::Platform { platform } => Self { platform: Some(platform), ..now },
            Change::Types => Self { types: true, ..now },
            _ => now,
        })
    }
}

impl Planner<'_> {
    fn run(&mut self, made: &[Change]) -> Result<Rc<Run>, Error> {
        let variant @ Variant { level, platform, types: checks_types } = Variant::after(self.options, made);
        if let Some((_, run)) = self.runs.iter().find(|(known, _)| *known == variant) {
            return Ok(run.clone());
        }
        let types = checks_types && self.options.runtime.is_some();
        // The warnings have been given, but conversions take long enough to want a progress bar.
        let on_start = self.options.listener.on_start.filter(|_| self.options.runtime.is_some());
        let (options, listener) = (self.options.clone(), Listener { on_warning: None, on_start });
        let options = Options { level, platform, types, checks_types, needs_only: true, listener, ..options };
        let run = Rc::new(Plan::new(&options)?.run(|_| None)?.run);
        self.runs.push((variant, run.clone()));
        Ok(run)
    }

    fn fleet(&mut self, made: &[Change]) -> Result<Rc<Fleet>, Error> {
        let key = (Variant::after(self.options, made), dropped(made));
        if let Some((_, fleet)) = self.fleets.iter().find(|(known, _)| *known == key) {
            return Ok(fleet.clone());
        }
        let mut fleet = Fleet::new();
        for (path, needs) in kept(&*self.run(made)?, made) {
            let opset = written_opset(path, needs);
            let joined = fleet.remove(&opset).map_or_else(|| needs.clone(), |others| others.and(needs.clone()));
            fleet.insert(opset, joined);
        }
        let fleet = Rc::new(fleet);
        self.fleets.push((key, fleet.clone()));
        Ok(fleet)
    }

    fn size(&mut self, made: &[Change]) -> Result<Size, Error> {
        let release = self.release;
        let has_kernel =
            |need: Need| Kernel::selected(need.domain, need.operator, need.opset, release).next().is_some();
        let exported = |(&opset, needs): (&Option<u32>, &Needs)| match opset_after(opset, made) {
            Some(new) if Some(new) != opset => needs.at_opset(new, has_kernel),
            _ => needs.clone(),
        };
        let config = Config::from_needs(&Vec::from_iter(self.fleet(made)?.iter().map(exported)));
        Ok(if Variant::after(self.options, made).types { config } else { config.without_type_lists() }.size(release))
    }

    fn candidates(&mut self, made: &[Change]) -> Result<Vec<Change>, Error> {
        let Variant { level, platform, types } = Variant::after(self.options, made);
        let settings = [
            self.next_level(level, made)?,
            platform.is_none().then_some(Change::Platform { platform: Platform::Arm }),
            (!types).then_some(Change::Types),
        ];
        let (run, mut changes) = (self.run(made)?, Vec::new());
        let served = |run: &Run| run.served().flatten().count();
        for change in settings.into_iter().flatten() {
            // A build that is smaller because a model no longer loads is no saving.
            if served(&*self.run(&with(made, &change))?) >= served(&run) {
                changes.push(change);
            }
        }
        if dropped(made).len() < MOST_DROPS {
            changes.extend(self.dearest_model(&run, made).map(|path| Change::Drop { path }));
        }
        let opsets: BTreeSet<_> = self.fleet(made)?.keys().filter_map(|&opset| opset_after(opset, made)).collect();
        for &up_to in &opsets {
            changes.extend(opsets.range(up_to + 1..).map(|&opset| Change::Reexport { up_to, opset }));
        }
        Ok(changes)
    }

    /// The highest level below `now` that saves anything, since each step down may cost speed.
    fn next_level(&mut self, now: Level, made: &[Change]) -> Result<Option<Change>, Error> {
        let bytes = self.size(made)?.bytes;
        for level in [Level::Extended, Level::Basic].into_iter().filter(|&level| level < now) {
            let change = Change::Level { level };
            if self.size(&with(made, &change))?.bytes + LEAST_BYTES < bytes {
                return Ok(Some(change));
            }
        }
        Ok(None)
    }

    fn dearest_model(&self, run: &Run, made: &[Change]) -> Option<String> {
        let (paths, needs): (Vec<_>, Vec<_>) = kept(run, made).unzip();
        let scale = Config::from_needs(needs.iter().copied()).scale(self.release);
        let costs = paths.iter().zip(needs::costs(&needs, self.release)).filter(|_| paths.len() > 1);
        costs.rev().max_by_key(|(_, own)| scale.bytes_shed(own)).map(|(path, _)| path.to_string())
    }

    fn step(&mut self, change: &Change, made: &[Change], bytes: u64, total_bytes: u64) -> Result<Step, Error> {
        let (before, after) = (self.run(made)?, self.run(&with(made, change))?);
        let needs_after: BTreeMap<_, _> = kept(&after, made).collect();
        let is_changed = |&(path, needs): &(&str, &Needs)| match change {
            Change::Drop { path: dropped } => path == dropped,
            Change::Reexport { up_to, .. } => {
                opset_after(written_opset(path, needs), made).is_some_and(|it| it <= *up_to)
            }
            Change::Types => true,
            _ => needs_after.get(path).is_none_or(|after| after.kernels(self.release) != needs.kernels(self.release)),
        };
        let models: Vec<_> = kept(&before, made).filter(is_changed).map(|(path, _)| path.to_owned()).collect();
        // The flags of one step alone apply to the whole zoo, whatever the steps before it drop.
        let has_onnx = kept(&before, &[]).any(|(path, _)| is_onnx(path));
        let lacks_runtime = has_onnx && self.options.runtime.is_none();
        let flags = match change {
            Change::Level { level } => vec!["--level".to_owned(), level.to_string()],
            Change::Platform { platform } => vec!["--target-platform".to_owned(), platform.to_string()],
            Change::Types if lacks_runtime => ["-t", "--runtime", "PATH"].map(str::to_owned).into(),
            Change::Types => vec!["-t".to_owned()],
            Change::Drop { path } => vec!["--exclude".to_owned(), as_glob(path)],
            Change::Reexport { .. } => Vec::new(),
        };
        let accuracy = match change {
            Change::Reexport { .. } => Accuracy::About,
            Change::Types if lacks_runtime && self.options.level == Level::Written => Accuracy::About,
            Change::Types if lacks_runtime => Accuracy::AtLeast,
            _ => Accuracy::Exact,
        };
        let advice = fmt::from_fn(|f| change.advise(f, models.len(), has_onnx)).to_string();
        let (change, total_accuracy, exact) = (change.clone(), accuracy, accuracy == Accuracy::Exact);
        Ok(Step { change, advice, bytes, total_bytes, accuracy, total_accuracy, exact, flags, models })
    }
}

impl Change {
    /// A build with type lists loads only converted files, so it matters whether the zoo `has_onnx`.
    fn advise(&self, f: &mut fmt::Formatter<'_>, models: usize, has_onnx: bool) -> fmt::Result {
        let models = counted(models, "model");
        match self {
            Self::Level { level } => {
                write!(f, "Create the sessions at level {level}, where {models} may run more slowly")
            }
            Self::Platform { platform } => write!(f, "Build for {platform} only, which changes what {models} need"),
            Self::Types if has_onnx => write!(f, "Ship {models} in the ORT format, and keep only the types in use"),
            Self::Types => write!(f, "Keep only the types in use in {models}"),
            Self::Drop { path } => write!(f, "Drop {path}"),
            Self::Reexport { up_to, opset } => write!(f, "Re-export {models} of opsets up to {up_to} at opset {opset}"),
        }
    }
}

fn with(made: &[Change], change: &Change) -> Vec<Change> {
    [made, std::slice::from_ref(change)].concat()
}

fn dropped(made: &[Change]) -> Vec<String> {
    made.iter()
        .filter_map(|change| if let Change::Drop { path } = change { Some(path.clone()) } else { None })
        .collect()
}

/// The models that the build is for after these changes.
fn kept<'r>(run: &'r Run, made: &[Change]) -> impl Iterator<Item = (&'r str, &'r Needs)> + use<'r> {
    let dropped = dropped(made);
    let served = run.models.iter().zip(run.served()).filter_map(|(model, needs)| Some((model.path(), needs?)));
    served.filter(move |(path, _)| !dropped.iter().any(|other| other == path))
}

fn is_onnx(path: &str) -> bool {
    !path.rsplit('.').next().is_some_and(|end| end.eq_ignore_ascii_case("ort"))
}

fn written_opset(path: &str, needs: &Needs) -> Option<u32> {
    needs.opset().filter(|_| is_onnx(path))
}

fn opset_after(opset: Option<u32>, made: &[Change]) -> Option<u32> {
    Some(made.iter().fold(opset?, |now, change| match *change {
        Change::Reexport { up_to, opset } if now <= up_to => opset,
        _ => now,
    }))
}

/// A glob that matches this path alone.
fn as_glob(path: &str) -> String {
    let escaped = |c: char| if "*?[{}".contains(c) { format!("[{c}]") } else { c.to_string() };
    format!("/{}", path.chars().map(escaped).collect::<String>())
}
