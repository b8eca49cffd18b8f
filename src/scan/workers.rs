//! Runs one job per model file on a pool of threads.
//!
//! ```text
//! files, biggest first ──bounded──▶ workers (each takes the next file) ──bounded──▶ the calling thread
//! ```
//!
//! Results are handed over outside the pool and returned in the order of the files, so the number of threads never
//! shows in an output. A job that fails or panics costs its own model only.

use std::any::Any;
use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crossbeam_channel::bounded;

use super::discover::ModelPath;
use crate::error::{Error, ErrorKind};

/// How many files each worker may have waiting, and so how many results.
const QUEUE_PER_THREAD: usize = 8;
/// Room for the deepest nesting that the loader accepts. Only the pages in use take memory.
const STACK_BYTES: usize = 32 << 20;

/// What became of one file: the job's result, or why there is none.
type Outcome<T> = Result<T, Error>;

/// Runs `work` on each file, with one thread a core unless `jobs` is given.
///
/// `finish` gets each outcome on the calling thread as it arrives. Its results come back in the order of `files`.
pub(crate) fn map<T: Send, U>(
    files: &[ModelPath],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&ModelPath) -> Outcome<T> + Sync,
    mut finish: impl FnMut(&ModelPath, Outcome<T>) -> U,
) -> Result<Vec<U>, Error> {
    let wanted = jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let threads = wanted.min(files.len()).max(1);
    let refused =
        |error| ErrorKind::Internal.says(format!("cannot start the worker threads: {error}; try a smaller --jobs"));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().map_err(refused)?;

    // A big model that started last would leave the other threads idle.
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by_key(|&index| Reverse(files[index].bytes()));
    let mut results: Vec<Option<U>> = files.iter().map(|_| None).collect();

    let in_flight = threads * QUEUE_PER_THREAD;
    let work = &work;
    pool.in_place_scope(|scope| {
        let (start, started) = bounded::<usize>(in_flight);
        let (hand_over, finished) = bounded(in_flight);
        scope.spawn_broadcast(move |_, _| {
            // A send fails only when the calling thread is unwinding; then the rest is of no use.
            let _ = started.iter().try_for_each(|index| hand_over.send((index, guarded(&files[index], work))));
        });
        // One file goes in for each result that comes out, so neither channel can be full.
        let mut waiting = order.into_iter();
        let mut start_next = || waiting.next().map(|index| start.send(index));
        for _ in 0..in_flight {
            start_next();
        }
        for (index, outcome) in finished.iter().take(files.len()) {
            start_next();
            results[index] = Some(finish(&files[index], outcome));
        }
    });
    Ok(results.into_iter().flatten().collect())
}

fn guarded<T>(file: &ModelPath, work: impl Fn(&ModelPath) -> Outcome<T>) -> Outcome<T> {
    if let Some(cause) = &file.unlisted {
        return Err(ErrorKind::Unreachable.says(cause));
    }
    catch_unwind(AssertUnwindSafe(|| work(file)))
        .unwrap_or_else(|panic| Err(ErrorKind::Internal.says(describe_panic(panic.as_ref()))))
}

fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("internal error: {}; this is a bug in zooscan, please report it", message.unwrap_or("a panic"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(count: usize) -> Vec<ModelPath> {
        (0..count).map(|n| ModelPath { path: "".into(), name: n.to_string(), stamp: None, unlisted: None }).collect()
    }

    #[test]
    fn results_keep_the_order_of_the_files() {
        for (count, jobs) in [(0, 2), (1, 8), (200, 1), (200, 8)] {
            let number = |file: &ModelPath| Ok(file.name.parse::<usize>().unwrap());
            let results = map(&files(count), NonZeroUsize::new(jobs), number, |_, outcome| outcome.unwrap());
            assert_eq!(results.unwrap(), (0..count).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_panic_or_an_unlisted_folder_costs_one_row() {
        let mut files = files(3);
        files[2].unlisted = Some("cannot list".into());
        let work = |file: &ModelPath| if file.name == "0" { panic!("broken {}", file.name) } else { Ok(()) };
        let results = map(&files, NonZeroUsize::new(1), work, |_, outcome| outcome).unwrap();
        assert!(results[0].as_ref().unwrap_err().to_string().starts_with("internal error: broken 0"));
        assert_eq!(results[1..], [Ok(()), Err(ErrorKind::Unreachable.says("cannot list"))]);
    }
}
