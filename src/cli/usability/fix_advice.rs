//! Makes the next step of `usability` the `fix` command to type, where one helps.

use std::path::Path;

use crate::catalog::Release;
use crate::fix;
use crate::ir::Sizes;
use crate::provider::{CauseKind, NamedType, ProviderSet, Usability, View};
use crate::text::{shell_word, split_shape};

/// `given` are the providers as the user named them, since a profile's id is not its path.
pub(super) fn add(usability: &mut Usability, model: &Path, sizes: &Sizes, providers: &ProviderSet, given: &[String]) {
    let Usability { providers: advice, dynamic_inputs, .. } = usability;
    let is_hindered = |index: &usize| {
        let placements = View::BOTH.map(|view| advice[*index].assessment.placement(view));
        placements.into_iter().flatten().any(|it| it.failure.is_some() || !it.blockers.is_empty())
    };
    let targets: Vec<_> = (0..advice.len()).filter(is_hindered).collect();
    if targets.is_empty() {
        return;
    }
    // `fix` takes neither the ORT format nor a URL, and then the advice stays as it is.
    let Ok(outlooks) = fix::foresee(model, sizes, providers, &targets) else { return };
    for (index, outlook) in targets.into_iter().zip(outlooks) {
        let advice = &mut advice[index];
        let (id, release) = (&*advice.target.provider, advice.target.ort_version);
        let profile = given.iter().find(|it| Path::new(it).is_file() && Path::new(it).file_stem() == Some(id.as_ref()));
        // A profile that extends a built-in one has the id of that.
        let is_named = given.iter().any(|it| it.eq_ignore_ascii_case(id) || it.eq_ignore_ascii_case("all"));
        let mut files = given.iter().filter(|it| Path::new(it).is_file());
        let profile = profile.or(files.next().filter(|_| !is_named && given.len() == 1));
        let [Some(as_is), Some(fixed)] = View::BOTH.map(|view| advice.assessment.placement(view)) else { continue };
        let command = |open: &[NamedType]| {
            let names_release = release != Release::NEWEST || as_is.failure.is_some();
            command(model, profile.map_or(id, String::as_str), Some(release).filter(|_| names_release), sizes, open)
        };
        let top = fixed.blockers.iter().find(|blocker| blocker.kind != CauseKind::DynamicShape);
        let has_rewrite = top.is_some_and(|top| fix::rewrite_for(top.id()).is_some());
        let step = &mut advice.next_step;
        match outlook.filter(|&verdict| verdict >= step.gives || dynamic_inputs.is_empty()) {
            Some(verdict) => step.words = format!("Run `{}`. That gives {verdict}.", command(&[])),
            None if dynamic_inputs.is_empty() || step.gives <= as_is.verdict => {}
            None if fixed.verdict > as_is.verdict || has_rewrite => {
                step.words += &format!(" Try `{}`, with a size for each N.", command(dynamic_inputs));
            }
            None => {}
        }
    }
}

fn command(model: &Path, provider: &str, release: Option<Release>, sizes: &Sizes, open: &[NamedType]) -> String {
    let paths = [model.to_owned(), model.with_extension("fixed.onnx")].map(|path| path.display().to_string());
    let mut words = [&["zooscan".to_owned(), "fix".to_owned()], &paths[..]].concat();
    let mut flag = |name: &str, value: String| words.extend([name.to_owned(), value]);
    flag("--provider", provider.to_owned());
    release.into_iter().for_each(|release| flag("--ort-version", release.to_string()));
    sizes.dims.iter().for_each(|(name, size)| flag("--dim", format!("{name}={size}")));
    for (name, shape) in &sizes.input_shapes {
        flag("--input-shape", format!("{name}={}", shape.iter().map(i64::to_string).collect::<Vec<_>>().join(",")));
    }
    for NamedType { name, ty } in open {
        let shape = split_shape(ty.split_once('[').map_or("N", |(_, shape)| shape.trim_end_matches(']')));
        let shape: Vec<_> = shape.map(|size| if size.parse::<u64>().is_ok() { size } else { "N" }).collect();
        flag("--input-shape", format!("{name}={}", shape.join(",")));
    }
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}
