//! The best next step for one model under one provider.

use serde::Serialize;

use super::assessment::loads_at_basic;
use super::foresee::COMPILED;
use super::{Assessment, Blocker, CauseKind, IfFixed, Placement, ProviderSet, Reason, Verdict, View};
use crate::catalog::Release;
use crate::ir::Model;
use crate::loadable::{Loading, Loads};

const FIX_SHAPES: &str = "Fix the input shapes, by exporting again or with onnxruntime.tools.make_dynamic_shape_fixed.";

/// What to do next.
pub(crate) struct Step {
    pub words: String,
    /// The verdict that it leads to.
    pub gives: Verdict,
}

/// One way in which a session would fail.
#[derive(Serialize)]
pub(crate) struct Failure {
    pub failure: String,
    id: String,
    /// The way round.
    remedy: String,
    /// Where it is known from, if the profile says.
    pub source: Option<String>,
}

/// A model, as it is and with its inputs fixed, under the target at one index of a set.
#[derive(Clone, Copy)]
pub(super) struct Adviser<'m, 'a> {
    pub graphs: (&'m Model<'a>, IfFixed<'m, 'a>),
    pub set: &'m ProviderSet,
    pub target: usize,
    pub loading: &'m Loading,
}

/// Whether leaving the model to the CPU is a choice at all.
pub(super) fn runs_on_cpu(loading: &Loading, release: Release) -> bool {
    !matches!(loading.on(release), Loads::No | Loads::NeedsProvider)
}

impl Adviser<'_, '_> {
    pub(super) fn failure(&self, reason: &Reason) -> Failure {
        let row = self.set.failure(self.target, reason.id());
        let remedy = match (row, reason.id().failure()) {
            (Some(row), _) => &row.remedy,
            (None, Some(COMPILED)) => "use the provider that it is compiled for, or the model that it was made from",
            (None, _) => "choose a release that loads the model, or export it again",
        };
        let source = row.map(|row| row.source.clone()).filter(|source| !source.is_empty());
        Failure { failure: reason.to_string(), id: reason.id().to_string(), remedy: remedy.to_owned(), source }
    }

    pub(super) fn next_step(&self, assessment: &Assessment) -> Step {
        let (Some(as_is), Some(fixed)) = (assessment.placement(View::AsIs), assessment.placement(View::IfFixed)) else {
            let words = "Choose another --ort-version, or give a profile of your own with --provider.";
            return Step { words: words.to_owned(), gives: Verdict::Unknown };
        };
        if loads_at_basic(self.loading, assessment.ort_version) {
            let verdict = self.set.again(self.graphs, View::AsIs, self.target, |it| it.placement(true).verdict);
            let gives = verdict.unwrap_or_default();
            let words = format!("Make the session at the basic level of optimisation. That gives {gives}.");
            return Step { words, gives };
        }
        // Removing a dynamic shape is no step of its own: the fixed view shows what really comes of that.
        let cure = |placement: &Placement| {
            let mut blockers = placement.blockers.iter().filter(|blocker| blocker.kind != CauseKind::DynamicShape);
            blockers.find_map(|blocker| {
                Some((blocker.clone(), blocker.without.filter(|then| then.verdict > placement.verdict)?))
            })
        };
        let first =
            if fixed.verdict > as_is.verdict { "Fix the input shapes, and" } else { "With fixed input shapes," };
        let (words, gives) = match (cure(as_is), cure(fixed)) {
            _ if as_is.verdict == Verdict::Yes => ("Measure it on a device.".to_owned(), Verdict::Yes),
            _ if fixed.verdict == Verdict::Yes => (FIX_SHAPES.to_owned() + " That makes it YES.", Verdict::Yes),
            _ if let Some(failure) = &as_is.failure => {
                let (remedy, gives) = (capitalised(self.failure(failure).remedy), self.but_for(failure, View::AsIs));
                let then = gives.map(|verdict| format!(" With no failure left, it is {verdict}.")).unwrap_or_default();
                (format!("{remedy}.{then}"), gives.unwrap_or(Verdict::No))
            }
            _ if as_is.nodes == 0 => ("None: no node is left to place.".to_owned(), as_is.verdict),
            (Some((blocker, then)), _) if then.verdict > fixed.verdict => {
                let remedy = capitalised(self.remedy(View::AsIs, &blocker));
                (format!("{remedy}. That gives {}.", then.summary()), then.verdict)
            }
            (_, Some((blocker, then))) => {
                let remedy = self.remedy(View::IfFixed, &blocker);
                (format!("{first} {remedy}. That gives {}.", then.summary()), then.verdict)
            }
            _ if fixed.verdict > as_is.verdict => {
                (format!("{FIX_SHAPES} That makes it {}.", fixed.verdict), fixed.verdict)
            }
            _ if as_is.verdict == Verdict::Maybe => {
                ("Measure it on a device, beside the CPU alone.".to_owned(), Verdict::Maybe)
            }
            _ if let Some(failure) = &fixed.failure
                && let Some(gives @ (Verdict::Maybe | Verdict::Yes)) = self.but_for(failure, View::IfFixed) =>
            {
                let remedy = self.failure(failure).remedy;
                (format!("Fix the input shapes, and {remedy}. With no failure left, it is {gives}."), gives)
            }
            _ if runs_on_cpu(self.loading, assessment.ort_version) => {
                ("Stay on the CPU: no single change lifts the verdict.".to_owned(), Verdict::No)
            }
            _ => ("Use the provider that the model needs: no single change lifts the verdict.".to_owned(), Verdict::No),
        };
        Step { words, gives }
    }

    /// The verdict were there no failure, if this one is a row of the profile and so can be mended in the model.
    fn but_for(&self, failure: &Reason, view: View) -> Option<Verdict> {
        self.set.failure(self.target, failure.id())?;
        self.set.again(self.graphs, view, self.target, |it| it.placement(false).verdict).ok()
    }

    /// What to do so that a blocker goes: `replace the 28 HardSigmoid nodes`.
    fn remedy(&self, view: View, blocker: &Blocker) -> String {
        let remedy = self.set.again(self.graphs, view, self.target, |it| it.remedy(blocker.id()));
        remedy.ok().flatten().expect("screening a model again gives the same causes")
    }
}

fn capitalised(mut text: String) -> String {
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}
