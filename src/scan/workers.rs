//! Runs one job per model file on a pool of threads.
//!
//! ```text
//! files on a quick disk, biggest first ──────────────────────▶ workers, one a core
//! other files ──▶ waiters, which read all but the weights ──▶
//! ```
//!
//! Waiters are many and small, and workers few, so neither memory nor address space follows the number of reads that
//! wait. Results are returned in the order of the files, so the number of threads never shows in an output.
//! A job that fails or panics costs its own model only.

use std::any::Any;
use std::cmp::Reverse;
use std::io;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread::{self, Scope};

use crossbeam_channel::bounded;
use rustc_hash::FxHashMap;

use super::discover::ModelPath;
use super::room::Room;
use super::waiting::{WAITER_STACK_BYTES, WAITERS};
use crate::error::{Error, ErrorKind};
use crate::load::LoadError;
use crate::source::{self, Cursor};
use crate::threads::locked;

/// Room for the deepest nesting that the loader accepts. Only the pages in use take memory.
const STACK_BYTES: usize = 32 << 20;
/// For all that the waiters have read and the workers have not finished with.
const ROOM_BYTES: usize = 128 << 20;

/// What became of one file: the job's result, or why there is none.
type Outcome<T> = Result<T, Error>;

/// Runs `work` on each file for which `known` has no result, with one thread a core, or `jobs` if that is fewer.
///
/// `tick` is called as each file is done. The outcomes are in the order of `files`.
pub(crate) fn map<T: Send>(
    files: &[ModelPath],
    jobs: Option<NonZeroUsize>,
    known: impl Fn(&ModelPath) -> Option<T> + Sync,
    work: impl Fn(&ModelPath) -> Outcome<T> + Sync,
    tick: &(dyn Fn() + Sync),
) -> Result<Vec<Outcome<T>>, Error> {
    let outcomes: Vec<_> = files.iter().map(|_| Mutex::new(None)).collect();
    let keep = |index: usize, outcome| {
        *locked(&outcomes[index]) = Some(outcome);
        tick();
    };
    let jobs = Jobs {
        files,
        threads: jobs.into_iter().chain(thread::available_parallelism()).min().map_or(1, NonZeroUsize::get),
        recall: &|index| known(&files[index]).map(|result| keep(index, Ok(result))).is_some(),
        work: &|index, file| keep(index, work(file)),
        fail: &|index, error| keep(index, Err(error)),
    };
    jobs.run().map_err(|error| ErrorKind::Internal.says(format!("cannot start a thread: {error}")))?;
    Ok(outcomes.iter().map(|outcome| locked(outcome).take().expect("every file has had its turn")).collect())
}

/// The part of [`map`] that is compiled once. Files go by their index.
struct Jobs<'j> {
    files: &'j [ModelPath],
    threads: usize,
    /// Whether the file has a result without being read.
    recall: &'j (dyn Fn(usize) -> bool + Sync),
    work: &'j (dyn Fn(usize, &ModelPath) + Sync),
    fail: &'j (dyn Fn(usize, Error) + Sync),
}

impl Jobs<'_> {
    fn run(&self) -> io::Result<()> {
        let (quick, slow) = schedule(self.files);
        let (workers, waiters) = (self.threads.min(self.files.len()), WAITERS.min(slow.len()));
        let (quick, slow, room) = (Mutex::new(quick.into_iter()), Mutex::new(slow.into_iter()), Room::new(ROOM_BYTES));
        let (next_quick, next_slow, room) = (|| locked(&quick).next(), || locked(&slow).next(), &room);
        thread::scope(|scope| {
            let (hand_over, fetched) = bounded(0);
            start(scope, workers, STACK_BYTES, move || {
                grow_heap();
                while let Some(index) = next_quick() {
                    let file = &self.files[index];
                    self.guarded(index, || Ok((!(self.recall)(index)).then(|| (self.work)(index, file))));
                }
                for (index, file, share) in &fetched {
                    self.guarded(index, || Ok::<_, Error>(&file).map(|file| (self.work)(index, file)));
                    drop((file, share));
                }
            })?;
            start(scope, waiters, WAITER_STACK_BYTES, move || {
                while let Some(stream) = next_slow() {
                    let mut cursor = Cursor::default();
                    for index in stream {
                        let mut share = room.share();
                        let fetch = || self.fetch(index, &mut cursor, &mut |bytes| share.grow(bytes));
                        if let Some(file) = self.guarded(index, fetch).flatten() {
                            hand_over.send((index, file, share)).expect("the workers outlast the waiters");
                        }
                    }
                }
            })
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

    /// `None` if the job did not run to its end, which is then the file's outcome.
    fn guarded<T>(&self, index: usize, job: impl FnOnce() -> Outcome<T>) -> Option<T> {
        let outcome = match &self.files[index].unlisted {
            Some(cause) => Err(cause.clone()),
            None => catch_unwind(AssertUnwindSafe(job))
                .unwrap_or_else(|panic| Err(ErrorKind::Internal.says(describe_panic(panic.as_ref())))),
        };
        outcome.map_err(|error| (self.fail)(index, error)).ok()
    }
}

/// Spares a worker the system calls with which glibc would grow its heap page by page, and give it back after each
/// model. Freeing the first block raises the size that it keeps, and the second comes from the heap, which grows at once;
/// see `M_MMAP_THRESHOLD` in mallopt(3). Neither block is touched.
fn grow_heap() {
    for _ in 0..2 {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    }
}

/// Starts `count` threads. With fewer it only takes longer, so it fails only if it can start none.
fn start<'s>(
    scope: &'s Scope<'s, '_>,
    count: usize,
    stack_bytes: usize,
    job: impl Fn() + Clone + Send + 's,
) -> io::Result<()> {
    let spawn = |_| thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, job.clone()).map(drop);
    (0..count).map(spawn).reduce(Result::or).unwrap_or(Ok(()))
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
            let results = map(&files(count), NonZeroUsize::new(jobs), |_| None, number, &|| {});
            assert_eq!(results.unwrap(), (0..count).map(Ok).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_panic_or_an_unlisted_folder_costs_one_row() {
        let mut files = files(3);
        files[2].unlisted = Some(ErrorKind::Unreachable.says("cannot list"));
        let work = |file: &ModelPath| if file.name == "0" { panic!("broken {}", file.name) } else { Ok(()) };
        let results = map(&files, NonZeroUsize::new(1), |_| None, work, &|| {}).unwrap();
        assert!(results[0].as_ref().unwrap_err().to_string().starts_with("internal error: broken 0"));
        assert_eq!(results[1..], [Ok(()), Err(ErrorKind::Unreachable.says("cannot list"))]);
    }
}
