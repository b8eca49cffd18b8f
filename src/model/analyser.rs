//! What a scan keeps of one model.

use super::analysis::{Analysis, Assessments, Port};
use super::convert::Converter;
use super::settings::Settings;
use super::stages::{self, PREDICT, Stage, Watcher};
use super::subject::Subject;
use super::{file, structure};
use crate::cost::{self, Estimate, Footprint};
use crate::error::{Error, ErrorKind};
use crate::ir::{Binding, Format, GraphId, Model, Role, SizeError, Sizes, ValueId};
use crate::needs::Needs;
use crate::provider::ProviderSet;

/// Why one model has no analysis, and what is known of it all the same.
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) misfit_input: Option<String>,
    pub(crate) bound: Binding,
    /// Set if only the given sizes are at fault.
    pub(crate) needs: Option<Needs>,
}

impl From<Error> for Box<Failure> {
    fn from(error: Error) -> Self {
        Self::new(Failure { error, misfit_input: None, bound: Binding::default(), needs: None })
    }
}

/// What every model of a scan is analysed with.
pub(crate) struct Analyser {
    pub(crate) settings: Settings,
    /// `None` gives no verdicts.
    pub(crate) providers: Option<ProviderSet>,
    pub(crate) converter: Option<Converter>,
}

/// An analysis, and why it has no assessments if the model cannot take the given sizes.
type Analysed = (Analysis, Option<SizeError>);

impl Analyser {
    /// Only what a build needs for the model.
    pub(crate) fn needs(&self, subject: Subject) -> Result<Needs, Error> {
        match self.converter.as_ref().filter(|_| file::is_onnx(subject.location)) {
            Some(converter) => Ok(converter.convert(subject, &self.settings)?.needs),
            None => Ok(file::needs(subject.location, &self.settings.needs_target())?),
        }
    }

    /// Whether the model's converted file, if one is saved, is there from an earlier run and can stay.
    pub(crate) fn keeps_saved(&self, subject: Subject) -> bool {
        self.converter.as_ref().is_none_or(|converter| converter.keeps_saved(subject, &self.settings))
    }

    /// Decodes the file once, for this analyser and for those of the `others` builds that take it.
    pub(crate) fn analyse(&self, subject: Subject, others: &[(&str, &Self)]) -> Result<Analysis, Box<Failure>> {
        let (theirs, own) = file::read(subject.location, |model| {
            let theirs = others.iter().map(|(_, other)| other.analyse_model(model.clone(), subject.sizes, |_| {}));
            (Vec::from_iter(theirs), self.analyse_model(model, subject.sizes, |_| {}))
        })
        .map_err(Error::from)?;
        let bound = own.0.bound.clone();
        let failure = |error| Box::new(Failure { error, misfit_input: None, bound: bound.clone(), needs: None });
        let (mut analysis, mut misfit) = self.with_conversion(own, subject).map_err(failure)?;
        for (&(name, other), theirs) in others.iter().zip(theirs) {
            let (theirs, their_misfit) = other.with_conversion(theirs, subject).map_err(failure)?;
            analysis.needs.other_builds.push((name.to_owned(), theirs.needs));
            analysis.other_assessments.push((name.to_owned(), Assessments(theirs.assessments)));
            misfit = misfit.or(their_misfit);
        }
        if let Some(error) = misfit {
            let misfit_input = if let SizeError::Misfit { input, .. } = &error { Some(input.clone()) } else { None };
            return Err(Box::new(Failure { error: error.into(), misfit_input, bound, needs: Some(analysis.needs) }));
        }
        analysis.kernels = analysis.needs.kernels(self.settings.release()).len();
        Ok(analysis)
    }

    /// Replaces what was predicted by what the real runtime makes of the model, if there is one to ask.
    fn with_conversion(&self, (mut analysis, mut misfit): Analysed, subject: Subject) -> Result<Analysed, Error> {
        match (&self.converter, analysis.format) {
            (Some(converter), Format::Onnx) => {
                let sizes = if misfit.is_none() { subject.sizes } else { &Sizes::default() };
                let conversion = converter.convert(Subject { sizes, ..subject }, &self.settings)?;
                analysis.needs = conversion.needs;
                // The saved file is the one that ships, and its nodes need not be those that a provider was offered.
                if let Some(saved) = conversion.saved.as_ref().filter(|_| misfit.is_none()) {
                    (Analysis { assessments: analysis.assessments, .. }, misfit) =
                        file::read(saved.path(), |model| self.analyse_model(model, sizes, |_| {}))?;
                }
            }
            (None, Format::Onnx) if self.settings.type_reduction => {
                return Err(ErrorKind::InvalidOption.says(Self::types_need_runtime("this file")));
            }
            _ => {}
        }
        Ok((analysis, misfit))
    }

    /// Analyses a freshly decoded model, and tells `done` of each step as it ends.
    ///
    /// A model that cannot take the given sizes gets no assessments, but all the rest.
    pub(crate) fn analyse_model(
        &self,
        mut model: Model,
        sizes: &Sizes,
        mut done: impl FnMut(&'static str),
    ) -> Analysed {
        let (settings, target) = (&self.settings, self.settings.needs_target());
        let mut analysis = as_written(&model);
        analysis.bound = model.binding(sizes);
        let parameters = cost::parameters(&model);

        // A build must load the file as it is, so where the verdicts are for another graph, a copy gives the needs.
        let mut watcher =
            (!settings.skip_optimize && analysis.bound.is_empty()).then(|| Watcher::new(&target, model.format));
        if watcher.is_none() {
            analysis.needs = stages::needs_of(model.clone(), &target);
        }
        if let Err(misfit) = stages::give_sizes(&mut model, sizes) {
            return (analysis, Some(misfit));
        }
        stages::for_each_group(model, (target.release, settings.releases()), |model, left| {
            let stage = Stage::for_verdicts(settings.skip_optimize, settings.rules);
            let staged = stages::advance(model, stage, watcher.as_mut(), &mut done);
            if let Some(watcher) = watcher.take() {
                analysis.needs = watcher.finish();
            }
            done(PREDICT);
            let estimate = Estimate::new(&staged.model);
            analysis.footprint.get_or_insert_with(|| Footprint::new(&estimate, parameters));
            done("cost");
            if let Some(providers) = &self.providers {
                analysis.assessments.extend(providers.assess_with(&estimate, staged.if_fixed(), left));
            }
            done("place");
            let new = staged.model.warnings().iter().filter(|warning| !analysis.warnings.contains(warning));
            analysis.warnings.extend(new.cloned().collect::<Vec<_>>());
            staged.model.releases_alike()
        });
        if let Some(providers) = &self.providers {
            providers.put_in_order(&mut analysis.assessments, |assessment| assessment);
        }
        analysis.refuse_what_does_not_load(settings.rules);
        (analysis, None)
    }

    pub(crate) fn types_need_runtime(file: &str) -> String {
        format!(
            "type reduction (-t) needs the types that the real runtime ends up with, and {file} is not in the ORT \
             format; give --runtime PATH to convert the ONNX models"
        )
    }
}

/// The part of an analysis that a freshly decoded model gives.
fn as_written(model: &Model) -> Analysis {
    let port =
        |&value: &ValueId| Port { name: model[value].name.text().into_owned(), ty: model.type_text(model[value].ty) };
    let main = &model[GraphId::MAIN];
    let operators = model.census();
    Analysis {
        format: model.format,
        producer: format!("{} {}", model.producer[0].text(), model.producer[1].text()).trim().to_owned(),
        ir_version: model.ir_version,
        opsets: model.opsets.iter().map(|(domain, version)| (domain.text().into_owned(), version)).collect(),
        structure: structure::digest(model),
        attributes: Some(structure::attributes::digest(model)),
        nodes: operators.iter().map(|entry| entry.nodes).sum(),
        inputs: main.inputs.iter().filter(|&&input| model[input].role == Role::Input).map(port).collect(),
        outputs: main.outputs().iter().map(port).collect(),
        operators,
        needs: Needs::default(),
        kernels: 0,
        footprint: None,
        assessments: Vec::new(),
        other_assessments: Vec::new(),
        side_files: model.external_files.iter().map(|name| name.text().into_owned()).collect(),
        bound: Binding::default(),
        warnings: Vec::new(),
    }
}
