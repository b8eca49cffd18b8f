//! Runs one job per model file on a pool of threads.
//!
//! ```text
//! files on a quick disk, biggest first ──────────────────────▶ workers, one a core ──▶ the calling thread
//! other files ──▶ waiters, which read all but the weights ──▶
//! ```
//!
//! Waiters are many and small, and workers few, so neither memory nor address space follows the number of reads that
//! wait. Results are handed over outside the pool and returned in the order of the files, so the number of threads never
//! shows in an output. A job that fails or panics costs its own model only.

use std::any::Any;
use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::{io, thread};

use crossbeam_channel::bounded;
use rustc_hash::FxHashMap;

use super::discover::ModelPath;
use super::room::Room;
use super::waiting::{WAITER_STACK_BYTES, WAITERS};
use crate::error::{Error, ErrorKind};
use crate::load::LoadError;
use crate::source::{self, Cursor};
use crate::threads::locked;

/// How many results each worker may have waiting.
const QUEUE_PER_THREAD: usize = 8;
/// Room for the deepest nesting that the loader accepts. Only the pages in use take memory.
const STACK_BYTES: usize = 32 << 20;
/// For all that the waiters have read and the workers have not finished with.
const ROOM_BYTES: usize = 128 << 20;

/// What became of one file: the job's result, or why there is none.
type Outcome<T> = Result<T, Error>;

/// Runs `work` on each file, with one thread a core, or `jobs` if that is fewer.
///
/// `finish` gets each outcome on the calling thread as it arrives. Its results come back in the order of `files`.
pub(crate) fn map<T: Send, U>(
    files: &[ModelPath],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&ModelPath) -> Outcome<T> + Sync,
    finish: impl FnMut(&ModelPath, Outcome<T>) -> U,
) -> Result<Vec<U>, Error> {
    map_unless_known(files, jobs, |_| None, work, finish)
}

/// As [`map`], but a file for which `known` has a result is not read.
pub(crate) fn map_unless_known<T: Send, U>(
    files: &[ModelPath],
    jobs: Option<NonZeroUsize>,
    known: impl Fn(&ModelPath) -> Option<T> + Sync,
    work: impl Fn(&ModelPath) -> Outcome<T> + Sync,
    mut finish: impl FnMut(&ModelPath, Outcome<T>) -> U,
) -> Result<Vec<U>, Error> {
    let outcomes: Vec<_> = files.iter().map(|_| Mutex::new(None)).collect();
    let mut results: Vec<Option<U>> = files.iter().map(|_| None).collect();
    let keep = |index: usize, outcome| *locked(&outcomes[index]) = Some(outcome);
    let jobs = Jobs {
        files,
        threads: jobs.into_iter().chain(thread::available_parallelism()).min().map_or(1, NonZeroUsize::get),
        recall: &|index| known(&files[index]).map(|result| keep(index, Ok(result))).is_some(),
        work: &|index, file| keep(index, work(file)),
    };
    let done = jobs.run(&mut |index, failure| {
        let outcome = failure.map(Err).or_else(|| locked(&outcomes[index]).take());
        results[index] = outcome.map(|outcome| finish(&files[index], outcome));
    });
    done.map_err(|error| ErrorKind::Internal.says(format!("cannot start the threads: {error}; try a smaller --jobs")))?;
    Ok(results.into_iter().flatten().collect())
}

/// The part of [`map_unless_known`] that is compiled once. Files go by their index.
struct Jobs<'j> {
    files: &'j [ModelPath],
    threads: usize,
    /// Whether the file has a result without being read.
    recall: &'j (dyn Fn(usize) -> bool + Sync),
    work: &'j (dyn Fn(usize, &ModelPath) + Sync),
}

impl Jobs<'_> {
    /// Tells `finish` of each file once, with the failure if its job did not run to its end.
    fn run(&self, finish: &mut dyn FnMut(usize, Option<Error>)) -> io::Result<()> {
        let (quick, slow) = schedule(self.files);
        let (workers, waiters) = (self.threads.min(self.files.len()), WAITERS.min(slow.len()));
        let (quick, slow, room) = (Mutex::new(quick.into_iter()), Mutex::new(slow.into_iter()), Room::new(ROOM_BYTES));
        let (next_quick, next_slow, room) = (|| locked(&quick).next(), || locked(&slow).next(), &room);
        thread::scope(|scope| {
            // A send fails only when the calling thread has given up; then the rest is of no use.
            let (report, reports) = bounded::<(usize, Option<Error>)>(workers * QUEUE_PER_THREAD);
            let (hand_over, fetched) = bounded(0);
            for _ in 0..workers {
                let (report, fetched) = (report.clone(), fetched.clone());
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                    while let Some(index) = next_quick() {
                        let job = || Ok((!(self.recall)(index)).then(|| (self.work)(index, &self.files[index])));
                        report.send((index, self.guarded(index, job).err())).ok()?;
                    }
                    for (index, file, share) in fetched {
                        let outcome =
                            self.guarded(index, || Ok::<_, Error>(&file).map(|file| (self.work)(index, file)));
                        drop((file, share));
                        report.send((index, outcome.err())).ok()?;
                    }
                    Some(())
                })?;
            }
            for started in 0..waiters {
                let (report, hand_over) = (report.clone(), hand_over.clone());
                let waiter = thread::Builder::new().stack_size(WAITER_STACK_BYTES).spawn_scoped(scope, move || {
                    while let Some(stream) = next_slow() {
                        let mut cursor = Cursor::default();
                        for index in stream {
                            let mut share = room.share();
                            match self.guarded(index, || self.fetch(index, &mut cursor, &mut |bytes| share.grow(bytes)))
                            {
                                Ok(Some(file)) => hand_over.send((index, file, share)).ok()?,
                                outcome => report.send((index, outcome.err())).ok()?,
                            }
                        }
                    }
                    Some(())
                });
                // With fewer waiters than were asked for, it only takes longer.
                if started == 0 {
                    waiter?;
                }
            }
            drop((report, hand_over, fetched));
            reports.iter().for_each(|(index, failure)| finish(index, failure));
            Ok(())
        })
    }

    /// `None` if the file need not be read.
    fn fetch(&self, index: usize, cursor: &mut Cursor, reserve: &mut dyn FnMut(usize)) -> Outcome<Option<ModelPath>> {
        if (self.recall)(index) {
            return Ok(None);
        }
        let location = self.files[index].location.fetch(cursor, reserve).map_err(LoadError::from)?;
        Ok(Some(ModelPath { location, ..self.files[index].clone() }))
    }

    fn guarded<T>(&self, index: usize, job: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        if let Some(cause) = &self.files[index].unlisted {
            return Err(cause.clone());
        }
        catch_unwind(AssertUnwindSafe(job))
            .unwrap_or_else(|panic| Err(ErrorKind::Internal.says(describe_panic(panic.as_ref()))))
    }
}

/// The files for the workers to open, and those for the waiters, where the files of one stream go together, in order.
fn schedule(files: &[ModelPath]) -> (Vec<usize>, Vec<Vec<usize>>) {
    // A big model that started last would leave the other threads idle.
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_unstable_by_key(|&index| (Reverse(files[index].bytes()), index));
    // One slow answer may be chance.
    let disk_is_slow = order.iter().filter_map(|&index| files[index].location.path()).take(3).all(source::is_slow);

    let (mut quick, mut slow, mut streams) = (Vec::new(), Vec::new(), FxHashMap::<usize, Vec<_>>::default());
    for index in order {
        let location = &files[index].location;
        match location.place_in_stream() {
            Some((stream, offset)) => streams.entry(stream).or_default().push((offset, index)),
            None if location.path().is_some() && !disk_is_slow => quick.push(index),
            None => slow.push(vec![index]),
        }
    }
    let in_order = |mut stream: Vec<(u64, usize)>| {
        stream.sort_unstable();
        stream.into_iter().map(|(_, index)| index).collect()
    };
    (quick, streams.into_values().map(in_order).chain(slow).collect())
}

fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("internal error: {}; this is a bug in zooscan, please report it", message.unwrap_or("a panic"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(count: usize) -> Vec<ModelPath> {
        (0..count).map(|n| ModelPath::new("".into(), n.to_string())).collect()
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
        files[2].unlisted = Some(ErrorKind::Unreachable.says("cannot list"));
        let work = |file: &ModelPath| if file.name == "0" { panic!("broken {}", file.name) } else { Ok(()) };
        let results = map(&files, NonZeroUsize::new(1), work, |_, outcome| outcome).unwrap();
        assert!(results[0].as_ref().unwrap_err().to_string().starts_with("internal error: broken 0"));
        assert_eq!(results[1..], [Ok(()), Err(ErrorKind::Unreachable.says("cannot list"))]);
    }
}
