//! How a command hears of work that is under way. The library itself prints nothing.

use std::fmt::Display;

/// Is called for each model that is done, and dropped after the last.
pub(crate) type Tick = Box<dyn Fn() + Sync>;

/// By default nobody listens.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Listener {
    pub(crate) on_warning: Option<fn(&dyn Display)>,
    /// Is given the number of models.
    pub(crate) on_start: Option<fn(usize) -> Tick>,
}

impl Listener {
    pub(crate) fn warn(self, warning: impl Display) {
        self.on_warning.inspect(|tell| tell(&warning));
    }

    pub(crate) fn progress(self, models: usize) -> Tick {
        self.on_start.map_or_else(|| Box::new(|| {}) as Tick, |start| start(models))
    }
}
