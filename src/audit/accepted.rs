//! The file of findings that a team has looked at and accepts.
//!
//! An entry is `FILE[:LINE] OPERATOR`, and a line of the text report is an entry as it stands. Lines of C++ move, so
//! `LINE` picks the nearest finding and need not be exact.

use std::path::Path;

use super::checkout::read;
use super::{Audit, Error, Finding};
use crate::sorting;
use crate::text::numbered_lines;

/// Stands in an operator's place for a list that could not be read.
const UNRESOLVED: &str = "unresolved";

pub(crate) struct Accepted(Vec<Entry>);

struct Entry {
    /// The entry as written, and its line in the file.
    written: (usize, String),
    file: String,
    line: Option<u32>,
    operator: String,
    /// The versions after `lists` and `misses`, which have to be the finding's if they are given.
    listed: Option<Vec<u32>>,
    missing: Option<Vec<u32>>,
}

impl Accepted {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let mut entries = Vec::new();
        for (number, line) in numbered_lines(&read(path)?) {
            let text = line.split('#').next().unwrap_or_default().trim();
            if !text.is_empty() {
                let malformed = || Error::BadEntry { path: path.to_owned(), line: number, text: text.to_owned() };
                entries.push(Entry::parse(number, text).ok_or_else(malformed)?);
            }
        }
        Ok(Self(entries))
    }

    /// Marks what is accepted, and returns the line and text of each entry that accepts nothing.
    pub(crate) fn apply(self, audit: &mut Audit) -> Vec<(usize, String)> {
        // Each pair of an entry and a finding or list that it describes, the nearest first.
        let mut claims = Vec::new();
        for (e, entry) in self.0.iter().enumerate() {
            let findings = audit.findings.iter().map(|finding| entry.describes(finding).then_some(finding.line));
            let is_unresolved = entry.operator == UNRESOLVED;
            let lists =
                audit.unresolved.iter().map(|list| (is_unresolved && entry.is_in(&list.file)).then_some(list.line));
            for (at, found) in findings.chain(lists).enumerate() {
                claims.extend(found.map(|found| (entry.line.map_or(u32::MAX, |line| line.abs_diff(found)), e, at)));
            }
        }
        sorting::sort(&mut claims);
        let findings = audit.findings.iter_mut().map(|finding| &mut finding.accepted);
        let mut accepted: Vec<_> = findings.chain(audit.unresolved.iter_mut().map(|list| &mut list.accepted)).collect();
        let mut used = vec![false; self.0.len()];
        for (_, e, at) in claims {
            // An entry with a line accepts one finding, so that a new copy of a stale list is still reported.
            if self.0[e].line.is_none() || !(used[e] || *accepted[at]) {
                (used[e], *accepted[at]) = (true, true);
            }
        }
        self.0.into_iter().zip(used).filter(|(_, used)| !used).map(|(entry, _)| entry.written).collect()
    }
}

impl Entry {
    fn parse(number: usize, text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let place = words.next()?.trim_end_matches(':').replace('\\', "/");
        let (file, line) = match place.split_once(':') {
            Some((file, line)) => (file, Some(line.parse().ok()?)),
            None => (place.as_str(), None),
        };
        let operator = words.next()?.trim_end_matches(':').to_owned();
        let versions_after = |word: &str| match text.split_once(word) {
            Some((_, rest)) => versions(rest).map(Some),
            None => Some(None),
        };
        Some(Self {
            written: (number, text.to_owned()),
            file: file.trim_start_matches("./").to_owned(),
            line,
            operator,
            listed: versions_after("lists [")?,
            missing: versions_after("misses [")?,
        })
    }

    fn is_in(&self, file: &str) -> bool {
        Path::new(file).ends_with(&self.file)
    }

    fn describes(&self, finding: &Finding) -> bool {
        self.is_in(&finding.file)
            && (self.operator == finding.operator || self.operator == finding.qualified_operator())
            && self.listed.as_ref().is_none_or(|listed| *listed == finding.listed)
            && self.missing.as_ref().is_none_or(|missing| *missing == finding.missing)
    }
}

/// The numbers before the closing bracket.
fn versions(text: &str) -> Option<Vec<u32>> {
    text.split_once(']')?.0.replace(',', " ").split_whitespace().map(|number| number.parse().ok()).collect()
}
