//! The steps for one model, from the decoded source to the draft that is written.

use std::rc::Rc;

use super::candidates::Judged;
use super::declared;
use super::draft::Draft;
use super::lower::lower;
use super::report::{BlockerLeft, Figures, Fixed, ProviderChange};
use super::rules::{Fidelity, RULES};
use super::search::Search;
use super::standing::Judge;
use crate::error::{Error, ErrorKind};
use crate::infer;
use crate::ir::{Binding, GraphId, Model, Role, SizeError, Sizes};
use crate::provider::{Blocker, CauseKind, Verdict};
use crate::write::Original;

/// The search is repeated on its own result until it finds nothing, so that fixing a fixed model changes nothing.
const MAX_SEARCHES: usize = 8;
/// A search holds many copies of the graph, and a small file's functions may expand to a million nodes.
const MOST_SEARCHED_NODES: usize = 100_000;

/// What is asked for one model.
pub(super) struct Steps<'s> {
    pub judge: Judge<'s>,
    pub sizes: &'s Sizes,
    pub lowers: bool,
    pub approximates: bool,
}

/// A model that is ready to be written.
pub(super) struct Finished<'a> {
    pub judged: Rc<Judged<'a>>,
    /// Whether declared sizes that cannot be checked, such as those in functions, are to be dropped.
    pub was_stale: bool,
    pub binding: Binding,
    pub report: Fixed,
}

pub(super) fn has_dynamic_input(model: &Model) -> bool {
    model[GraphId::MAIN].inputs.iter().any(|&input| model[input].role == Role::Input && !model[input].ty.is_static())
}

impl Steps<'_> {
    pub fn take<'a>(&self, decoded: &Model<'a>, original: &Original<'a>) -> Result<Finished<'a>, Error> {
        let (judge, release, mut report) = (&self.judge, self.judge.build.release, Fixed::default());
        let (mut draft, binding) = self.sized(decoded, &mut report)?;
        let mut was_stale = false;
        let mut mend = |draft: &mut Draft, report: &mut Fixed| {
            let mended = declared::mend(draft, !binding.is_empty());
            was_stale |= mended.was_stale;
            match mended.count {
                0 => {}
                count if mended.was_stale => report.note("stale-shapes", "stale declared shapes mended", count, false),
                count => report.note("sizes", "declared shapes given the sizes that follow", count, false),
            }
            mended.count > 0
        };
        mend(&mut draft, &mut report);
        if self.lowers {
            for (description, count) in lower(&mut draft, original, release)? {
                report.note("lower", &description, count, false);
            }
        }
        let mut judged = Rc::new(Judged::new(draft, judge)?);
        let source = (!report.changes.is_empty()).then(|| judge.try_out(decoded)).transpose()?;
        let (trial, before) = source.as_ref().map_or((&judged.trial, &judged.standing), |it| (&it.0, &it.1));
        let (kernels, before) = (trial.needs.kernels(release), before.clone());
        drop(source);

        let mut search = Search::new(judge, original, self.approximates);
        for _ in 0..MAX_SEARCHES {
            let Some(better) = search.improve(&judged)? else { break };
            for (rule, count) in search.rewrites(&better).into_iter().map(|(rule, count)| (&RULES[rule], count)) {
                report.note(rule.id, rule.description, count, rule.fidelity == Fidelity::Approximate);
            }
            // More may be derived now, from an input that has become a constant.
            let mut draft = better.judged.draft.clone();
            judged = if mend(&mut draft, &mut report) { Rc::new(Judged::new(draft, judge)?) } else { better.judged };
        }

        let after = &judged.standing;
        match &after.refusal {
            Some(refusal) if self.lowers || before.refusal.is_none() => {
                return Err(ErrorKind::Unfixable.says(format_args!("{release} would not load the result: {refusal}")));
            }
            Some(refusal) => report.warnings.push(format!("{release} does not load it, before or after: {refusal}")),
            None => {}
        }
        let (reasons, is_dynamic) = (search.reasons(&judged), has_dynamic_input(&judged.draft.model));
        let left = |blocker: &Blocker| {
            let why = match (blocker.kind(), reasons.get(blocker.id().as_str())) {
                (CauseKind::DynamicShape, _) if is_dynamic => "give the inputs' sizes with --dim or --input-shape",
                (_, Some(reason)) => reason,
                (CauseKind::DynamicShape, None) => "the size depends on the data, or cannot be derived",
                (_, None) => "there is no rewrite for it",
            };
            let (id, cause) = (blocker.id().to_string(), blocker.cause().to_owned());
            BlockerLeft { id, cause, nodes: blocker.nodes(), why: why.to_owned() }
        };
        for (target, (old, new)) in judge.targets().zip(before.placements.iter().zip(&after.placements)) {
            report.providers.push(ProviderChange {
                provider: target.provider.clone(),
                name: target.name.clone(),
                before: Figures::of(old, before.refusal.as_deref()),
                after: Figures::of(new, after.refusal.as_deref()),
                blockers: new.blockers().iter().map(left).collect(),
            });
        }
        let new_kernels = judged.trial.needs.kernels(release);
        report.kernels_gained.extend(new_kernels.difference(&kernels));
        report.kernels_shed.extend(kernels.difference(&new_kernels));
        report.build_lacks.extend(after.lacks.iter().cloned());
        drop(reasons);
        Ok(Finished { judged, was_stale, binding, report })
    }

    /// The verdict that `fix` would reach at least, if that lifts it, ends a failure or leaves no node on the CPU. It
    /// judges a few drafts only, for the first target.
    pub fn foresee<'a>(&self, decoded: &Model<'a>, original: &Original<'a>) -> Result<Option<Verdict>, Error> {
        let (mut draft, binding) = self.sized(decoded, &mut Fixed::default())?;
        declared::mend(&mut draft, !binding.is_empty());
        let Ok(lowered) = lower(&mut draft, original, self.judge.build.release) else { return Ok(None) };
        let base = Rc::new(Judged::new(draft, &self.judge)?);
        let all = Search::new(&self.judge, original, self.approximates).rewrite(&base)?.judged;
        let best = if self.judge.prefers(&all.standing, &base.standing) { &all } else { &base };
        let (old, new) = (&base.standing.placements[0], &best.standing.placements[0]);
        let helps = new.verdict > old.verdict
            || (old.failure.is_some() && new.failure.is_none())
            || (!old.blockers.is_empty() && new.blockers.is_empty());
        Ok((best.standing.refusal.is_none() && (helps || !lowered.is_empty())).then_some(new.verdict))
    }

    fn sized<'a>(&self, decoded: &Model<'a>, report: &mut Fixed) -> Result<(Draft<'a>, Binding), Error> {
        if self.judge.providers.is_some() && decoded.node_limit() > MOST_SEARCHED_NODES {
            return Err(ErrorKind::OverLimit.says(format_args!(
                "with its functions' bodies it has more than {MOST_SEARCHED_NODES} nodes, the most that are rewritten \
                 for a provider; leave out --provider, or extract a part"
            )));
        }
        let mut model = decoded.clone();
        let binding = model.bind(self.sizes)?;
        let changed = model[GraphId::MAIN].inputs.iter().filter(|&&input| model[input].ty != decoded[input].ty).count();
        if changed > 0 {
            if let Some((_, fault)) = infer::new_contradictions(decoded.clone(), model.clone()).into_iter().next() {
                return Err(SizeError::Contradicted(fault).into());
            }
            report.note("sizes", "inputs given fixed sizes", changed, false);
        }
        Ok((Draft::new(model), binding))
    }
}
