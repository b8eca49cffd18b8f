//! A run's reduced-build config, under a header that says what it is for and whether it is complete.

use crate::config::Config;
use crate::scan::overview::Overview;
use crate::scan::{Header, ModelRecord};
use crate::text::counted;

pub(super) fn of_run(overview: &Overview) -> String {
    let run = overview.run;
    overview.config.render(&header(&run.header, &Vec::from_iter(&run.models), ""))
}

/// The config for the `members` of a named group.
pub(crate) fn of_group(run: &Header, name: &str, members: &[&ModelRecord]) -> String {
    let config = Config::from_needs(members.iter().filter_map(|model| model.needs()));
    config.render(&header(run, members, &format!(" of the group {name}")))
}

fn header(run: &Header, models: &[&ModelRecord], whose: &str) -> Vec<String> {
    let unreadable = models
        .iter()
        .filter(|model| model.needs().is_none())
        .filter_map(|model| Some((model.path.as_str(), model.error()?)));
    let read = counted(models.len() - unreadable.clone().count(), "model");
    let shard = run.shard.map(|part| format!("INCOMPLETE: this is only shard {}.", part.shard));
    shard
        .into_iter()
        .chain(run.settings.build().header(unreadable, run.settings.serves(), &format!(" {read}{whose}.")))
        .collect()
}
