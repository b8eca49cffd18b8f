//! The names of domains and operators that a config can hold.

use crate::catalog::{Domain, Op};

/// Whether a domain or operator name can stand in a config line without changing its syntax.
pub(crate) fn is_writable_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || (c.is_ascii_graphic() && !";,{}#!\"".contains(c));
    !name.is_empty() && name.chars().all(is_plain)
}

/// The known domain that a name means, in whatever letter case it is.
pub(crate) fn meant_domain(name: &str) -> Option<Domain> {
    Domain::find(name.as_bytes()).or_else(|| Domain::find(name.to_ascii_lowercase().as_bytes()))
}

/// The known operator that a name means, in whatever letter case it is.
pub(crate) fn meant_operator(domain: Domain, name: &str) -> Option<Op> {
    let is_meant = |op: &Op| op.domain() == Some(domain) && op.name().eq_ignore_ascii_case(name);
    Op::find(domain, name.as_bytes()).or_else(|| Op::all().find(is_meant))
}

/// Whether a config that lists an operator would be read as listing just that: `ReLU` would be taken for `Relu`.
pub(crate) fn is_writable(domain: &str, operator: &str) -> bool {
    let is_exact = |known: Domain| {
        known.name() == domain && meant_operator(known, operator).is_none_or(|op| op.name() == operator)
    };
    is_writable_name(domain) && is_writable_name(operator) && meant_domain(domain).is_none_or(is_exact)
}
