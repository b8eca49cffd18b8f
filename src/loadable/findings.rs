//! Gathers obstacles. For each release it keeps the first of the gravest kind, so a model has only a few.

use super::loading::{Loading, Loads, Obstacle};
use crate::catalog::{Level, Releases};

#[derive(Default)]
pub(super) struct Findings(Vec<Obstacle>);

impl Findings {
    /// The releases for which an obstacle of this kind would be news.
    pub(super) fn open_to(&self, loads: Loads) -> Releases {
        let as_grave = self.0.iter().filter(|obstacle| obstacle.loads <= loads);
        as_grave.fold(Releases::ALL, |open, obstacle| open - obstacle.releases)
    }

    /// `cause` is worded only if it is news.
    #[cold]
    pub(super) fn add(&mut self, loads: Loads, releases: Releases, id: &str, cause: &dyn Fn() -> String) {
        let releases = releases & self.open_to(loads);
        if !releases.is_empty() {
            self.0.push(Obstacle { loads, releases, id: id.to_owned(), cause: cause(), above_basic: false });
        }
    }

    pub(super) fn refuse(&mut self, releases: Releases, id: &str, cause: &dyn Fn() -> String) {
        self.add(Loads::No, releases, id, cause);
    }

    /// [`Self::refuse`], for a fault of an optimizer that may be one above BASIC.
    pub(super) fn refuse_at(&mut self, level: Level, releases: Releases, id: &str, cause: &dyn Fn() -> String) {
        let known = self.0.len();
        self.refuse(releases, id, cause);
        self.0[known..].iter_mut().for_each(|obstacle| obstacle.above_basic = level > Level::Basic);
    }

    /// Takes over what another check found, for releases of which nothing is known yet.
    pub(super) fn adopt(&mut self, found: Loading, releases: Releases) {
        let narrowed = found.0.into_iter().map(|found| Obstacle { releases: found.releases & releases, ..found });
        self.0.extend(narrowed.filter(|obstacle| !obstacle.releases.is_empty()));
    }

    pub(super) fn finish(self) -> Loading {
        Loading(self.0)
    }
}
