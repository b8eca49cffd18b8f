//! Two jobs at once.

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
