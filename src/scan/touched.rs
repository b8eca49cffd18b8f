//! Which findings of an audit touch the models of a zoo.

use std::path::PathBuf;

use super::discover::{ModelPath, Search};
use super::listener::Listener;
use super::workers;
use crate::audit::Audit;
use crate::error::Error;
use crate::sorting;

/// Puts the findings that touch most models first. Returns an error for each model that could not be read.
pub(crate) fn rank_findings(audit: &mut Audit, zoo: &[PathBuf], listener: Listener) -> Result<Vec<Error>, Error> {
    if zoo.is_empty() {
        return Ok(Vec::new());
    }
    let found = Search::new(zoo).find()?;
    found.warnings().iter().for_each(|warning| listener.warn(warning));
    let usage = |file: &ModelPath| Ok(audit.usage(&file.location)?);
    let outcomes = workers::map(&found.files, None, |_| None, usage, &listener.progress(found.files.len()))?;
    let (mut usages, mut failures) = (Vec::new(), Vec::new());
    for (file, outcome) in found.files.iter().zip(outcomes) {
        match outcome {
            Ok(usage) => usages.push(usage),
            Err(error) => failures.push(error.about(file.name.as_ref())),
        }
    }
    audit.rank(&usages);
    sorting::sort_by_key(&mut failures, Error::to_string);
    Ok(failures)
}
