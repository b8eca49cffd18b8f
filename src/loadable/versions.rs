//! The versions at the top of a file. The runtime checks every import, whether or not a node uses the domain.

use super::findings::Findings;
use crate::catalog::{Release, Releases};
use crate::ir::{Format, Model, Opsets};

pub(super) fn check(model: &Model, findings: &mut Findings) {
    if model.format == Format::Ort {
        let version = model.remarks.ort_format_version;
        let Ok(version) = version.text().parse() else {
            return findings.refuse(Releases::ALL, "ort_format", &|| "its ORT format version is no number".to_owned());
        };
        let limit = |release: Release| Some(release.newest_ort_format().into());
        return check_limit(findings, "ort_format", &|| "it has ORT format version".to_owned(), version, &limit);
    }
    let limit = |release: Release| Some(release.newest_ir_version());
    check_limit(findings, "ir_version", &|| "it has IR version".to_owned(), model.ir_version, &limit);
    for &(domain, opset) in &model.remarks.imports {
        let limit = |release: Release| release.opset_limit(domain.0).map(i64::from);
        check_limit(
            findings,
            "opset",
            &|| format!("it imports {} opset", Opsets::spelt(domain.0)),
            opset.into(),
            &limit,
        );
    }
}

/// Gives one obstacle to each group of releases that share a limit below `version`.
fn check_limit(
    findings: &mut Findings,
    id: &str,
    subject: &dyn Fn() -> String,
    version: i64,
    limit: &dyn Fn(Release) -> Option<i64>,
) {
    for most in Release::all().filter_map(limit).filter(|&most| most < version) {
        let releases = Release::all().filter(|&release| limit(release) == Some(most)).collect();
        findings.refuse(releases, id, &|| format!("{} {version}, and this release takes at most {most}", subject()));
    }
}
