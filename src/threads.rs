//! Two jobs at once, and the values that threads share.

use std::panic::resume_unwind;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// For a value that a panic cannot leave half changed. A model that panics must not stop the others.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does two jobs side by side, unless told to keep to `one_thread`.
///
/// Each gets a new thread. Linux often starts a single new thread on its parent's core, and moves it only after the few
/// milliseconds that these jobs take.
pub(crate) fn both<A: Send, B: Send>(
    one_thread: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if one_thread {
        return (a(), b());
    }
    std::thread::scope(|scope| {
        let (a, b) = (scope.spawn(a), scope.spawn(b));
        (a.join().unwrap_or_else(|panic| resume_unwind(panic)), b.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
