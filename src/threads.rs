//! Two jobs at once, and the values that threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For a value that a panic cannot leave half changed. A model that panics must not stop the others.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does two jobs side by side, unless told to keep to `one_thread`.
pub(crate) fn both<A: Send, B>(one_thread: bool, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B) -> (A, B) {
    if one_thread {
        return (a(), b());
    }
    std::thread::scope(|scope| {
        let (a, b) = (scope.spawn(a), b());
        (a.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), b)
    })
}
