//! Runs one worker process to its end or to its time limit.
//!
//! A worker that refuses its job prints why and exits with status 1. It also exits when its standard input closes, so
//! none outlives a parent that is killed.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::Error;
use super::job::REFUSED;

/// A wait ends when the child does, unless this process was started with SIGCHLD blocked. Then it takes this long.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Gives what the worker printed. Output goes to files in `scratch`, because a full pipe would stall a talkative worker.
pub(super) fn run(command: &mut Command, scratch: &Path, limit: Duration) -> Result<String, Error> {
    #[cfg(unix)]
    stop_ignoring_children();
    let (answer, log) = (scratch.join("answer"), scratch.join("log"));
    let mut start = || command.stdin(Stdio::piped()).stdout(File::create(&answer)?).stderr(File::create(&log)?).spawn();
    let status = start().and_then(|child| wait(child, limit)).map_err(Error::Process)?.ok_or(Error::TimedOut(limit))?;
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGXFSZ) {
        return Err(Error::Unwritable { path: std::env::temp_dir(), cause: io::ErrorKind::FileTooLarge.into() });
    }
    let answer = read(&answer)?;
    if status.success() {
        return Ok(answer);
    }
    if status.code() == Some(REFUSED) && !answer.is_empty() {
        return Err(Error::Refused(answer));
    }
    Err(Error::Crashed(match read(&log)?.lines().last() {
        Some(last_words) => format!("{status}; {}", last_words.trim()),
        None => status.to_string(),
    }))
}

/// `None` if the child had to be stopped.
fn wait(mut child: Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    // `wait_timeout` would close the child's input, which tells a worker to stop.
    let _input = child.stdin.take();
    let started = Instant::now();
    while let Some(left) = limit.checked_sub(started.elapsed()) {
        if let Some(status) = child.wait_timeout(left.min(LONGEST_WAIT))? {
            return Ok(Some(status));
        }
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}

/// A process may start with SIGCHLD ignored. Its children then have no exit status, and `wait_timeout` would crash by
/// calling the "ignore" marker as the earlier handler. Any real handler mends both.
#[cfg(unix)]
fn stop_ignoring_children() {
    use std::sync::{Arc, Once, atomic::AtomicBool};
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(signal_hook::flag::register(libc::SIGCHLD, Arc::new(AtomicBool::new(false)))));
}

fn read(path: &Path) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&fs::read(path).map_err(Error::Process)?).trim().to_owned())
}
