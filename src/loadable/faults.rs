//! Releases' own faults.

use super::findings::Findings;
use super::kernels::Session;
use crate::ir::Model;

pub(super) fn check(_model: &Model, _session: Session, _findings: &mut Findings) {}
