//! A run's reduced-build config, under a header that says what it is for.

use crate::run::{Header, ModelRecord, Overview};
use crate::text::counted;

pub(super) fn of_run(overview: &Overview) -> String {
    let run = overview.run;
    overview.config.render(&header(&run.header, &Vec::from_iter(&run.models), ""))
}

/// The config for the `members` of a named group. `None` if it would list no operator.
pub(crate) fn of_group(run: &Header, name: &str, members: &[&ModelRecord]) -> Option<String> {
    let config = run.config(members.iter().copied());
    (!config.is_empty()).then(|| config.render(&header(run, members, &format!(" of the group {name}"))))
}

fn header(run: &Header, models: &[&ModelRecord], whose: &str) -> Vec<String> {
    let read = counted(models.iter().filter(|model| model.needs().is_some()).count(), "model");
    run.settings.build().header(run.settings.serves(), &format!(" {read}{whose}."))
}
