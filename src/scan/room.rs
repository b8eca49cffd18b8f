//! A bound on the memory of the models that are read and not yet analysed, however many are being read.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::threads::locked;

pub(super) struct Room {
    state: Mutex<State>,
    freed: Condvar,
}

struct State {
    free_bytes: usize,
    /// One model at a time may go beyond the bound, or all could wait for each other half read.
    is_overdrawn: bool,
}

/// What one model holds of a [`Room`], until this is dropped.
pub(super) struct Share<'r> {
    room: &'r Room,
    bytes: usize,
    overdraws: bool,
}

impl Room {
    pub(super) fn new(bytes: usize) -> Self {
        Self { state: Mutex::new(State { free_bytes: bytes, is_overdrawn: false }), freed: Condvar::new() }
    }

    pub(super) fn share(&self) -> Share<'_> {
        Share { room: self, bytes: 0, overdraws: false }
    }
}

impl Share<'_> {
    /// Waits until there is room for so many more bytes.
    pub(super) fn grow(&mut self, bytes: usize) {
        let must_wait = |state: &mut State| state.free_bytes < bytes && state.is_overdrawn && !self.overdraws;
        let waited = self.room.freed.wait_while(locked(&self.room.state), must_wait);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        if state.free_bytes >= bytes {
            state.free_bytes -= bytes;
            self.bytes += bytes;
        } else {
            (state.is_overdrawn, self.overdraws) = (true, true);
        }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut state = locked(&self.room.state);
        state.free_bytes += self.bytes;
        state.is_overdrawn &= !self.overdraws;
        self.room.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn all_finish_within_the_bound_and_one_model() {
        let (room, held, peak) = (Room::new(10), AtomicUsize::new(0), AtomicUsize::new(0));
        let read = || {
            let mut share = room.share();
            for _ in 0..30 {
                share.grow(1);
                peak.fetch_max(held.fetch_add(1, SeqCst) + 1, SeqCst);
                std::thread::yield_now();
            }
            held.fetch_sub(30, SeqCst);
        };
        std::thread::scope(|scope| (0..16).for_each(|_| _ = scope.spawn(read)));
        assert!((30..=40).contains(&peak.load(SeqCst)), "{peak:?}");
    }
}
