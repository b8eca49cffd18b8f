//! Which models of a zoo need an operator, and what it costs the build.

use std::collections::BTreeSet;

use serde::Serialize;

use super::zoo_needs::ZooNeeds;
use crate::catalog::{Domain, Op};
use crate::error::{Error, ErrorKind};
use crate::needs::{Kernel, Need};
use crate::text::suggestions;

/// A model that needs an operator, and why.
#[derive(Serialize)]
pub(crate) struct User<'s> {
    pub(crate) path: &'s str,
    pub(crate) reasons: Vec<Need<'s>>,
}

impl ZooNeeds {
    /// What the build would shed without the kernels that these models need for the reasons given.
    pub(crate) fn bytes_of(&self, users: &[User]) -> u64 {
        let (config, release) = (self.run.config(), self.run.header.settings.release());
        let reasons = users.iter().flat_map(|user| &user.reasons);
        let kernels = reasons.flat_map(|need| Kernel::selected(need.domain, need.operator, need.opset, release));
        config.scale(release).bytes_shed(&Vec::from_iter(BTreeSet::from_iter(kernels)))
    }

    /// The models that need an operator, given as `Op`, `domain:Op` or `domain.Op` in any letter case.
    ///
    /// "No model needs it" would be a dangerous answer to a slip of the keyboard, so an unknown name is an error.
    pub(crate) fn users_of(&self, asked: &str) -> Result<Vec<User<'_>>, Error> {
        let users = self.models().map(|(path, needs)| User {
            path,
            reasons: needs.iter().filter(|need| is_named(asked, need.domain, need.operator)).collect(),
        });
        let users: Vec<_> = users.filter(|user| !user.reasons.is_empty()).collect();
        if !users.is_empty() || Op::all().any(|op| is_named(asked, op.domain().map_or("", Domain::name), op.name())) {
            return Ok(users);
        }
        let used = self.models().flat_map(|(_, needs)| needs.iter()).map(|need| need.operator);
        let known: BTreeSet<&str> = used.chain(Op::all().map(|op| op.name())).collect();
        let close = suggestions(asked.rsplit([':', '.']).next().unwrap_or(asked), known);
        let hint = if close.is_empty() { String::new() } else { format!("; did you mean {}?", close.join(" or ")) };
        let unknown = format!("neither the runtime nor any of the models has an operator `{asked}`{hint}");
        Err(ErrorKind::InvalidOption.says(unknown))
    }
}

fn is_named(asked: &str, domain: &str, operator: &str) -> bool {
    let in_domain = |(asked_domain, name): (&str, &str)| {
        asked_domain.trim_end_matches(':').eq_ignore_ascii_case(domain) && name.eq_ignore_ascii_case(operator)
    };
    asked.eq_ignore_ascii_case(operator) || asked.rsplit_once([':', '.']).is_some_and(in_domain)
}
