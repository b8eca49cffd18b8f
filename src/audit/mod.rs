//! Finds the optimizers of an ONNX Runtime checkout whose opset lists lag behind their operators.
//!
//! An optimizer names the versions of each operator that it may rewrite. When ONNX gives the operator a new version
//! and the list stays as it is, nothing fails: the optimizer just stops firing on newer models.

mod accepted;
mod checkout;
mod cpp;
mod error;
mod finding;
mod lists;
mod onnx_versions;
mod render;
#[cfg(test)]
mod tests;
mod versions;
mod zoo;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bumpalo::Bump;
use serde::Serialize;

pub(crate) use self::accepted::Accepted;
use self::checkout::{Files, included_by, is_header, read_optimizers};
use self::cpp::Source;
pub(crate) use self::error::Error;
use self::finding::Kind;
pub(crate) use self::finding::{Finding, Unresolved};
use self::lists::{Form, List};
use self::versions::Versions;
use crate::catalog::qualified;
use crate::sorting;

/// The version of the JSON form.
const FORMAT_VERSION: u32 = 1;

/// The result of an audit.
#[derive(Serialize)]
pub(crate) struct Audit {
    format_version: u32,
    /// Where the standard operators' versions came from.
    versions_from: String,
    pub notes: Vec<String>,
    /// How many lists were compared with their operator's versions.
    pub lists: usize,
    pub findings: Vec<Finding>,
    pub unresolved: Vec<Unresolved>,
    #[serde(skip)]
    versions: Versions,
}

impl Audit {
    /// Audits the checkout at `ort_root`, against the ONNX headers at `onnx_root` if it is given.
    pub(crate) fn of_checkout(ort_root: &Path, onnx_root: Option<&Path>) -> Result<Self, Error> {
        let files = read_optimizers(ort_root)?;
        Ok(Self::of_files(&files, Versions::of_checkout(ort_root, onnx_root)?))
    }

    /// Audits one optimizer and its header, `fusion.h`, against the versions that `registrations` declare.
    #[cfg(feature = "internals")]
    pub(crate) fn of_texts(source: &str, header: &str, registrations: &[&str]) -> Self {
        let mut versions = Versions::default();
        registrations.iter().for_each(|text| versions.add_registrations("kernels.cc", text));
        let files = [("fusion.cc", source), ("fusion.h", header)];
        Self::of_files(
            &files.map(|(name, text)| (format!("{}/{name}", checkout::OPTIMIZERS), text.to_owned())).into(),
            versions,
        )
    }

    fn of_files(files: &Files, mut versions: Versions) -> Self {
        let mut audit = Self {
            format_version: FORMAT_VERSION,
            versions_from: std::mem::take(&mut versions.source),
            notes: std::mem::take(&mut versions.notes),
            lists: 0,
            findings: Vec::new(),
            unresolved: std::mem::take(&mut versions.unresolved),
            versions,
        };
        let arena = Bump::new();
        let headers = files.iter().filter(|(file, _)| is_header(file));
        let headers: BTreeMap<_, _> =
            headers.map(|(file, text)| (file, Source::read(text, Vec::new(), &arena))).collect();
        for (file, text) in files {
            let arena = Bump::new();
            let included = included_by(file, files).into_iter().filter_map(|header| headers.get(header)).collect();
            audit.add_file(file, &Source::read(text, included, &arena));
        }
        sorting::sort(&mut audit.findings);
        audit.findings.dedup();
        sorting::sort(&mut audit.unresolved);
        audit.unresolved.dedup();
        audit
    }

    fn add_file<'a>(&mut self, file: &str, source: &'a Source<'a>) {
        let lists::Lists { read, mut unresolved } = lists::find(source);
        for list in read {
            match self.versions.of(&list.domain, &list.operator) {
                Some(known) => {
                    self.lists += 1;
                    self.findings.extend(judge(file, &list, known));
                }
                None => {
                    let operator = qualified(&list.domain, &list.operator);
                    unresolved
                        .push((list.line, format!("no header or contrib kernel gives the versions of {operator}")));
                }
            }
        }
        self.unresolved.extend(Unresolved::abandoned_macro(file, source));
        let in_file = |(line, reason)| Unresolved::new(file, line, reason);
        self.unresolved.extend(unresolved.into_iter().map(in_file));
    }

    /// The unresolved lists that are not accepted.
    pub(crate) fn open_unresolved(&self) -> impl Iterator<Item = &Unresolved> {
        self.unresolved.iter().filter(|list| !list.accepted)
    }

    /// The findings that are not accepted.
    pub(crate) fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.accepted)
    }
}

/// Versions older than the whole list are no finding: optimizers leave those out on purpose.
fn judge(file: &str, list: &List, known: &BTreeSet<u32>) -> Vec<Finding> {
    let oldest = list.versions.iter().min();
    // A listed number at which the operator has no version matches no node, so it does not make the list current.
    let newest = list.versions.iter().filter(|version| known.contains(version)).max();
    let (newer, older): (Vec<u32>, Vec<u32>) = known
        .iter()
        .filter(|&&version| !list.versions.contains(&version) && !versions::is_deprecated(&list.operator, version))
        .partition(|&version| Some(version) > newest);
    let skipped = older.into_iter().filter(|version| Some(version) > oldest).collect();
    let stale = match list.form {
        Form::Call => Kind::StaleCall,
        Form::Edge => Kind::StaleEdge,
        Form::Map => Kind::StaleMap,
    };
    let finding = |(kind, missing)| Finding {
        file: file.to_owned(),
        line: list.line,
        kind,
        domain: list.domain.clone(),
        operator: list.operator.clone(),
        listed: list.versions.clone(),
        missing,
        accepted: false,
        models: None,
    };
    [(stale, newer), (Kind::Gap, skipped)].into_iter().filter(|(_, missing)| !missing.is_empty()).map(finding).collect()
}
