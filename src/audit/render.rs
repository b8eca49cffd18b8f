//! An audit as text and as CSV. The JSON form is the [`Audit`] itself.

use super::{Audit, Finding};
use crate::text;

const COLUMNS: [&str; 10] =
    ["file", "line", "kind", "domain", "operator", "listed", "missing", "accepted", "models", "reason"];

impl Audit {
    /// One line for each finding, then one for each list that could not be resolved, unless they are accepted.
    pub(crate) fn to_text(&self) -> String {
        let findings = self.open_findings().map(describe);
        let unresolved = self.open_unresolved().map(|u| format!("{}:{} unresolved: {}", u.file, u.line, u.reason));
        text::printable_lines(findings.chain(unresolved))
    }

    /// Every cell starts with a known folder, operator or word, so a spreadsheet takes none for a formula.
    pub(crate) fn to_csv(&self) -> csv::Result<Vec<u8>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        let spaced = |versions: &[u32]| versions.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
        table.write_record(COLUMNS)?;
        for f in &self.findings {
            let (line, listed, missing) = (f.line.to_string(), spaced(&f.listed), spaced(&f.missing));
            let (accepted, models) =
                (f.accepted.to_string(), f.models.map(|count| count.to_string()).unwrap_or_default());
            table.write_record([
                &*f.file,
                &line,
                f.kind.into(),
                &f.domain,
                &f.operator,
                &listed,
                &missing,
                &accepted,
                &models,
                "",
            ])?;
        }
        for u in &self.unresolved {
            let (line, accepted) = (u.line.to_string(), u.accepted.to_string());
            table.write_record([&*u.file, &line, "unresolved", "", "", "", "", &accepted, "", &u.reason])?;
        }
        table.into_inner().map_err(|failure| failure.into_error().into())
    }
}

fn describe(finding: &Finding) -> String {
    let Finding { file, line, kind, listed, missing, .. } = finding;
    let models = finding.models.map(|count| format!(" ({})", text::counted(count, "model"))).unwrap_or_default();
    let (operator, kind) = (finding.qualified_operator(), <&str>::from(*kind));
    format!("{file}:{line} {operator} {kind}: lists {listed:?}, misses {missing:?}{models}")
}
