//! Gathers obstacles. For each release it keeps the first of the gravest kind, so a model has only a few.

use super::loading::{Loading, Loads, Obstacle};
use crate::catalog::Releases;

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
            self.0.push(Obstacle { loads, releases, id: id.to_owned(), cause: cause() });
        }
    }

    pub(super) fn refuse(&mut self, releases: Releases, id: &str, cause: &dyn Fn() -> String) {
        self.add(Loads::No, releases, id, cause);
    }

    pub(super) fn finish(self) -> Loading {
        Loading(self.0)
    }
}
