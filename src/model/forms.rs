//! The forms that the real runtime gives a model: which of them a build must serve, and which suit a platform.

use crate::catalog::{Domain, Op, Registry, Release, qualified};
use crate::ir::{Model, NodeId};
use crate::needs::{BuildTarget, Level, Platform};
use crate::runtime::Form;

/// The operators that the runtime treats differently by platform, whichever machine it is on.
const QUANTIZERS: &[Op] = &[Op::QuantizeLinear, Op::DequantizeLinear, Op::MsQuantizeLinear, Op::MsDequantizeLinear];

/// Each form that `model` takes when a build for `target` loads it, as far as `host` can make it; the highest level first.
pub(super) fn on_loading(model: &Model, target: &BuildTarget, host: Option<Platform>) -> Vec<Form> {
    let mut forms = Vec::new();
    let highest = target.level.max(Level::None);
    for level in [Level::All, Level::Extended, Level::Basic, Level::None].into_iter().filter(|&level| level <= highest)
    {
        for platform in target.platforms() {
            let own = Form { level, platform: Some(platform), minimal: None };
            // Another processor of the platform may leave a node in the plain layout, so that form always counts.
            for form in [plainest(model, own, host), plainest(model, own, None)] {
                if !forms.contains(&form) {
                    forms.push(form);
                }
            }
        }
    }
    forms
}

/// `form` without its platform, unless that has a bearing on what `host` makes of the model.
pub(super) fn plainest(model: &Model, form: Form, host: Option<Platform>) -> Form {
    let keeps_int8 =
        form.platform == Some(Platform::Arm) && form.level >= Level::Extended && model.may_have(QUANTIZERS);
    let has_layouts = form.level == Level::All && form.platform == host;
    Form { platform: form.platform.filter(|_| keeps_int8 || has_layouts), ..form }
}

/// An operator that the runtime on `host` put into `converted`, and that the other platform cannot run.
///
/// The runtime is asked to make none, but an old release ignores that, and no setting hides the host's own kernels.
pub(super) fn foreign_operator(
    original: &Model,
    converted: &Model,
    (host, release): (Option<Platform>, Release),
) -> Option<String> {
    let is_layout = |op: Op| op == Op::MsNhwcFusedConv || matches!(op.domain(), Some(Domain::Nchwc | Domain::Nhwc));
    // Arm, for one, runs some nodes in float16 around which x86-64 needs Casts.
    let [own, other] = match host {
        Some(Platform::Arm) => [Registry::arm(release), Registry::x86(release)],
        _ => [Registry::x86(release), Registry::arm(release)],
    };
    let has_only_own_kernel = |node| converted.has_kernel(node, own) && !converted.has_kernel(node, other);
    let is_foreign = |&node: &NodeId| {
        let op = converted[node].op;
        if is_layout(op) { !original.may_have(&[op]) } else { has_only_own_kernel(node) }
    };
    let operator = converted[converted.all_nodes().find(is_foreign)?].operator;
    Some(qualified(&operator.domain.text(), &operator.op_type.text()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::needs::Platform::{Amd64, Arm};
    use crate::testing::model;

    const CONV: &str = "input x: float[1,8,4,4]; const w: float[8,8,1,1]; y = Conv(x, w); output y";

    #[test]
    fn a_platform_gets_a_conversion_of_its_own_only_where_that_differs() {
        let forms = |text, level, host| -> Vec<_> {
            let forms = on_loading(&model(text), &BuildTarget { level, ..BuildTarget::default() }, Some(host));
            forms.into_iter().filter(|form| form.level == level).map(|form| form.platform).collect()
        };
        let quantised = "input x: int8[2]; const s: float[]; y = DequantizeLinear(x, s); output y";
        assert_eq!(forms(CONV, Level::All, Amd64), [None, Some(Amd64)]);
        assert_eq!(forms(CONV, Level::All, Arm), [Some(Arm), None]);
        assert_eq!(forms(CONV, Level::Extended, Amd64), [None]);
        assert_eq!(forms(quantised, Level::Extended, Amd64), [Some(Arm), None]);
        assert_eq!(forms(quantised, Level::Basic, Amd64), [None]);
    }

    #[test]
    fn the_hosts_layouts_and_kernels_are_foreign_on_any_other_platform() {
        let with = |domain: &str, op: &str| {
            format!("opset 17; opset {domain} 1; {}", CONV.replace("Conv", &format!("{domain}.{op}")))
        };
        let cases = [
            (Amd64, with("com.microsoft.nchwc", "Conv"), "com.microsoft.nchwc:Conv"),
            (Arm, with("com.microsoft", "NhwcFusedConv"), "com.microsoft:NhwcFusedConv"),
            (Arm, CONV.replace("float", "float16"), "Conv"),
        ];
        for (host, text, operator) in cases {
            let foreign = |text| foreign_operator(&model(CONV), &model(text), (Some(host), Release::NEWEST));
            assert_eq!([foreign(&text).as_deref(), foreign(CONV).as_deref()], [Some(operator), None], "{host}");
        }
    }
}
