//! The gates that hold a run against its baseline.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gates::cannot_tell;
use crate::model::Port;
use crate::run::compare::{Cause, Comparison};
use crate::run::{ModelRecord, Run};
use crate::text::{counted, split_shape};

/// A comparison that would pass because it has nothing to compare.
#[derive(Debug, thiserror::Error)]
#[error("this run cannot be compared with \"{baseline}\": {cause}")]
pub(super) struct NothingToCompare {
    baseline: String,
    cause: String,
}

/// Fails unless one of the models named `paths` was readable in `baseline`.
pub(super) fn check_paths_match<'p>(
    baseline: &Run,
    paths: impl Iterator<Item = &'p str>,
) -> Result<(), NothingToCompare> {
    let known: FxHashSet<_> = baseline.analyses().map(|(path, _)| path).collect();
    let mut paths = paths.peekable();
    let ours = paths.peek().copied().unwrap_or_default();
    if paths.any(|path| known.contains(path)) {
        return Ok(());
    }
    let cause = match baseline.analyses().next() {
        None => "it has no readable model".to_owned(),
        Some((theirs, _)) => format!(
            "no model has the same path in both (`{theirs}` there, `{ours}` here). Paths change when a source is \
             added or renamed, and each pipeline needs a history of its own"
        ),
    };
    Err(NothingToCompare { baseline: baseline.header.name().to_owned(), cause })
}

/// What got worse for the models that `is_subject` chooses, in the scan itself and in each app.
///
/// A model that can no longer be read has lost all its verdicts, so it counts too. So does a zoo that is half gone.
pub(super) fn regressions(
    baseline: &Run,
    run: &Run,
    most_gone_percent: u8,
    is_subject: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>, NothingToCompare> {
    check_paths_match(baseline, run.models.iter().map(ModelRecord::path))?;
    let (comparison, worse) = worse_since(baseline, run, is_subject);
    let broken = comparison.broken.iter().filter(|file| file.was_readable);
    let is_renamed = |path: &String| comparison.renamed.iter().any(|rename| rename.old == *path);
    let removed: Vec<_> = comparison.removed.iter().filter(|path| !is_renamed(path)).cloned().collect();
    let mut faults: Vec<_> = gone(baseline, &removed, most_gone_percent)
        .into_iter()
        .chain(worse)
        .chain(broken.map(|file| format!("{} is no longer readable: {}", file.path, file.error)))
        .collect();
    for (name, now) in run.apps() {
        let worse = baseline.of_build(name).map(|before| worse_since(&before, &now, is_subject).1).unwrap_or_default();
        let news: Vec<_> = worse.into_iter().filter(|fault| !faults.contains(fault)).collect();
        faults.extend(news.into_iter().map(|fault| format!("group {name}: {fault}")));
    }
    let is_corrected = baseline.header.settings.is_corrected_by(&run.header.settings);
    if faults.is_empty() && !is_corrected && !shares_a_provider(baseline, run) {
        let cause = "no provider has verdicts in both, under one release or under the newest of each".to_owned();
        return Err(NothingToCompare { baseline: comparison.old, cause });
    }
    Ok(faults)
}

/// What falls only because zooscan changed is shown among the changes, and is no fault of the zoo.
fn worse_since(baseline: &Run, run: &Run, is_subject: &dyn Fn(&str) -> bool) -> (Comparison, Vec<String>) {
    let mut comparison = baseline.compare(run);
    comparison.keep_only(is_subject);
    let is_corrected = baseline.header.settings.is_corrected_by(&run.header.settings);
    let counts = |cause| match cause {
        Cause::Model | Cause::ModelAndRuntimeRelease => true,
        Cause::Zooscan => false,
        Cause::RuntimeRelease | Cause::Options | Cause::Profile => !is_corrected,
    };
    let stopped = comparison.loading.iter().filter(|change| change.stops() && counts(change.because));
    let worse = comparison.verdicts_of_loading_models().filter(|change| change.is_worse() && counts(change.cause));
    let faults = stopped.map(ToString::to_string).chain(worse.map(ToString::to_string)).collect();
    (comparison, faults)
}

/// The models whose callers must change. A renamed model is held against its earlier self.
pub(super) fn changed_signatures(
    baseline: &Run,
    run: &Run,
    is_subject: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>, NothingToCompare> {
    check_paths_match(baseline, run.models.iter().map(ModelRecord::path))?;
    let fault = |(old, new): (Option<&ModelRecord>, &ModelRecord)| {
        let before = old?.analysis.as_deref()?;
        let Some(after) = new.analysis.as_deref() else { return Some(cannot_tell(new)) };
        let inputs = port_changes("input", &before.inputs, &after.inputs);
        let changes = [inputs, port_changes("output", &before.outputs, &after.outputs)].concat();
        (!changes.is_empty()).then(|| format!("{}: {}", new.path, changes.join("; ")))
    };
    Ok(baseline.paired_with(run).into_iter().filter(|(_, new)| is_subject(&new.path)).filter_map(fault).collect())
}

fn port_changes(side: &str, old: &[Port], new: &[Port]) -> Vec<String> {
    let (before, after): (FxHashMap<_, _>, FxHashMap<_, _>) =
        (old.iter().map(|port| (&port.name, port)).collect(), new.iter().map(|port| (&port.name, port)).collect());
    let changed = old.iter().filter_map(|Port { name, ty }| match after.get(name) {
        None => Some(format!("the {side} \"{name}\" is gone")),
        Some(now) if outline(&now.ty).eq(outline(ty)) => None,
        Some(now) => Some(format!("the {side} \"{name}\" was {ty}, and is {}", now.ty)),
    });
    let added = new.iter().filter(|port| !before.contains_key(&port.name));
    changed.chain(added.map(|port| format!("the {side} \"{}\" is new", port.name))).collect()
}

/// A type's words, with `?` for each dynamic size. Exporters number those anew each time, and no caller sees it.
fn outline(ty: &str) -> impl Iterator<Item = &str> {
    // The bracket stays with the element type, since it tells a scalar from a tensor of unknown rank.
    let (element, shape) = ty.split_at(ty.find('[').map_or(ty.len(), |bracket| bracket + 1));
    let sizes = split_shape(shape.trim_end_matches([']', '>']));
    std::iter::once(element)
        .chain(sizes.map(|size| if size.bytes().all(|byte| byte.is_ascii_digit()) { size } else { "?" }))
}

/// `removed` is sorted.
fn gone(baseline: &Run, removed: &[String], most_percent: u8) -> Option<String> {
    let is_removed = |path: &&str| removed.binary_search_by(|other| other.as_str().cmp(path)).is_ok();
    let gone: Vec<_> = baseline.analyses().map(|(path, _)| path).filter(is_removed).collect();
    let known = baseline.analyses().count();
    (gone.len() * 100 > known * usize::from(most_percent)).then(|| {
        let (count, models) = (gone.len(), counted(known, "model"));
        format!("{count} of its {models} went missing, such as {}; `most_gone_percent` allows {most_percent}%", gone[0])
    })
}

fn shares_a_provider(old: &Run, new: &Run) -> bool {
    let (old, new) = (&old.header.settings, &new.header.settings);
    old.targets.iter().filter(|before| before.known).any(|before| {
        new.targets.iter().filter(|after| after.known && after.provider == before.provider).any(|after| {
            let releases = (before.ort_version, after.ort_version);
            releases.0 == releases.1 || releases == (old.newest_release(), new.newest_release())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_one_dynamic_size_and_a_scalar_has_a_rank() {
        let are_alike = |old, new| outline(old).eq(outline(new));
        assert!(are_alike("float[n,3]", "float[Max(1, n),3]"));
        assert!(!are_alike("float[a,b,3]", "float[Max(a, b),3]"));
        assert!(!are_alike("float[]", "float[n]"));
        assert!(!are_alike("float[]", "float"));
    }
}
