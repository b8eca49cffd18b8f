//! Ctrl-C and a request to terminate leave no unfinished file, and no set of files half replaced.

/// From now on, either signal tidies up before it ends the process. Elsewhere than on Unix, the next run does.
pub(super) fn tidy_on_signals() {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGINT, SIGTERM};
        // Without the handler the signals still end the process.
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                let _held = crate::files::remove_all_and_hold();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}
