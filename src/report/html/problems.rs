//! What fails in a run, the gravest first: gates, files, models that do not load, and providers that fail.

use crate::catalog::Release;
use crate::loadable::Loads;
use crate::provider::View;
use crate::report::Report;
use crate::run::{ModelRecord, Run};
use crate::text::counted;

/// The view that a problem links to has the others.
const EXAMPLES: usize = 2;

pub(super) struct Problem<'r> {
    pub(super) title: String,
    pub(super) link: String,
    pub(super) examples: Vec<Example<'r>>,
    /// How many more cases the link leads to.
    pub(super) more: usize,
}

pub(super) struct Example<'r> {
    /// The model, unless `words` name it.
    pub(super) path: Option<&'r str>,
    pub(super) words: String,
}

impl<'r> Problem<'r> {
    /// `None` if there is no case.
    fn of<T>(
        cases: Vec<T>,
        title: impl FnOnce(usize) -> String,
        link: &str,
        example: impl Fn(&T) -> Example<'r>,
    ) -> Option<Self> {
        let (examples, more) =
            (cases.iter().take(EXAMPLES).map(example).collect(), cases.len().saturating_sub(EXAMPLES));
        (!cases.is_empty()).then(|| Self { title: title(cases.len()), link: link.to_owned(), examples, more })
    }
}

impl Report<'_> {
    /// What fails under the run's own release and providers, in a few words each.
    pub(crate) fn faults(&self) -> Vec<String> {
        let (run, release) = (self.overview.run, self.overview.run.header.settings.release());
        [refused(run, release), failing(run, release, View::AsIs)].into_iter().flatten().map(|it| it.title).collect()
    }
}

pub(super) fn all<'r>(report: &'r Report, release: Release, view: View) -> Vec<Problem<'r>> {
    let run = report.overview.run;
    let words = |words: &&String| Example { path: None, words: (*words).clone() };
    let gates = report.gates.iter().filter(|gate| gate.failed()).filter_map(|gate| {
        let title = |_| format!("Gate failed: {}", gate.gate);
        Problem::of(gate.faults.iter().collect(), title, "#gates?finding=failed", words)
    });
    let unreadable = Problem::of(
        run.failures().collect(),
        |count| format!("{count} of {} cannot be read", counted(run.models.len(), "model")),
        "#models?status=unreadable",
        |&(path, cause)| Example { path: Some(path), words: cause.to_owned() },
    );
    let apps = report.app_faults.iter().filter_map(|(app, faults)| {
        Problem::of(faults.iter().collect(), |_| format!("The app {app} has faults"), &page_of(app), words)
    });
    let models = [unreadable, refused(run, release), refused_elsewhere(run, release), failing(run, release, view)];
    gates.chain(models.into_iter().flatten()).chain(apps).collect()
}

/// The link to a group's page. Of what its name may hold, only a space needs escaping.
pub(super) fn page_of(group: &str) -> String {
    format!("./{}/{}", group.replace(' ', "%20"), crate::report::PAGE)
}

/// `1 model needs`, or `2 models need`.
pub(super) fn models_that(count: usize, [one, many]: [&str; 2]) -> String {
    format!("{} {}", counted(count, "model"), if count == 1 { one } else { many })
}

fn is_refused(model: &ModelRecord, release: Release) -> bool {
    model.loading(release) == Some(Loads::No)
}

fn refusal(model: &ModelRecord, release: Release) -> Example<'_> {
    let words = model.needs().and_then(|needs| needs.refusal(release)).unwrap_or_default();
    Example { path: Some(model.path()), words }
}

fn refused(run: &Run, release: Release) -> Option<Problem<'_>> {
    Problem::of(
        run.models.iter().filter(|model| is_refused(model, release)).collect(),
        |count| format!("{} not load on {release}", models_that(count, ["does", "do"])),
        "#loading?loads=no",
        |model| refusal(model, release),
    )
}

/// The models that this release loads and another scanned one refuses.
fn refused_elsewhere(run: &Run, release: Release) -> Option<Problem<'_>> {
    let settings = &run.header.settings;
    let refusing = |model| settings.ort_versions.iter().copied().rfind(|&other| is_refused(model, other));
    let loading = run.models.iter().filter(|model| !is_refused(model, release));
    let cases: Vec<_> = loading.filter_map(|model| Some((model, refusing(model)?))).collect();
    let others = match cases.first() {
        Some(&(_, only)) if settings.ort_versions.len() == 2 => only.to_string(),
        _ => "every scanned release".to_owned(),
    };
    Problem::of(
        cases,
        |count| format!("{} on {release} but not on {others}", models_that(count, ["loads", "load"])),
        "#loading?loads=not_everywhere",
        |&(model, other)| {
            let example = refusal(model, other);
            Example { words: format!("{other}: {}", example.words), ..example }
        },
    )
}

fn failing(run: &Run, release: Release, view: View) -> Option<Problem<'_>> {
    let targets = &run.header.settings.targets;
    let cases = run.models.iter().filter(|model| !is_refused(model, release)).filter_map(|model| {
        let mut lanes = model.analysis.as_ref()?.assessments.iter().zip(targets);
        lanes.find_map(|(lane, target)| {
            let failure = lane.placement(view).filter(|_| lane.ort_version == release)?.failure()?;
            Some((model.path(), &target.name, failure))
        })
    });
    Problem::of(
        cases.collect(),
        |count| format!("A provider fails on {}", counted(count, "model")),
        "#models?status=fails",
        |&(path, provider, failure)| Example { path: Some(path), words: format!("{provider}: {failure}") },
    )
}
