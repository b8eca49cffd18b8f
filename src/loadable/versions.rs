//! The versions at the top of a file. The runtime checks every import, whether or not a node uses the domain.

use super::findings::Findings;
use crate::catalog::{Domain, Op, Release, Releases};
use crate::ir::{Format, Model, Name, Opsets};

pub(super) fn check(model: &Model, findings: &mut Findings) {
    if model.format == Format::Onnx {
        let limit = |release: Release| Some(release.newest_ir_version());
        check_limit(findings, "ir_version", &|| "it has IR version".to_owned(), model.ir_version, &limit);
    } else if let Ok(version) = model.remarks.ort_format_version.text().parse() {
        let limit = |release: Release| Some(release.newest_ort_format().into());
        check_limit(findings, "ort_format", &|| "it has ORT format version".to_owned(), version, &limit);
    } else {
        findings.refuse(Releases::ALL, "ort_format", &|| "its ORT format version is no number".to_owned());
    }
    // That check misses the ORT format and the spelling `ai.onnx`. But no operator is found at an opset past the limit.
    let is_used = |domain| model.operators().iter().any(|used| used.domain == domain && used.op != Op::Constant);
    let used = model.opsets.iter().filter(|&(domain, _)| Domain::find(domain.0).is_some() && is_used(domain));
    let used = used.map(|(domain, opset)| (if domain == Opsets::spelt(b"") { Name::default() } else { domain }, opset));
    for (domain, opset) in model.remarks.imports.iter().copied().chain(used) {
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
    for most in Release::all().filter_map(limit).take_while(|&most| most < version) {
        let releases = Release::all().filter(|&release| limit(release) == Some(most)).collect();
        findings.refuse(releases, id, &|| format!("{} {version}, and this release takes at most {most}", subject()));
    }
}
