//! Calls that mostly wait for storage, made side by side.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::threads::locked;

/// How many calls may wait at once.
pub(super) const WAITERS: usize = 64;
/// A thread that only reads needs little, and there are many.
pub(super) const WAITER_STACK_BYTES: usize = 1 << 20;
/// On a local disk a call takes microseconds, which is less than starting a thread does.
const SLOW_CALL: Duration = Duration::from_micros(300);
const SLOW_CALLS_IN_A_ROW: usize = 3;

/// Calls `call` on each item: one by one while that is quick, and on many threads from when it is not.
pub(super) fn map<T: Sync, U: Send>(items: &[T], call: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let (mut results, mut slow_calls, mut lap) = (Vec::with_capacity(items.len()), 0, Instant::now());
    while results.len() < items.len() && slow_calls < SLOW_CALLS_IN_A_ROW {
        results.push(call(&items[results.len()]));
        let last = std::mem::replace(&mut lap, Instant::now());
        slow_calls = if lap - last > SLOW_CALL { slow_calls + 1 } else { 0 };
    }
    results.extend(map_at_once(&items[results.len()..], call));
    results
}

/// As [`map`], for calls that are known to be slow.
pub(super) fn map_at_once<T: Sync, U: Send>(items: &[T], call: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    each_index(items.len(), &|index| *locked(&results[index]) = Some(call(&items[index])));
    results.iter().filter_map(|result| locked(result).take()).collect()
}

fn each_index(count: usize, call: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let work =
        || std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < count).for_each(call);
    thread::scope(|scope| {
        // With fewer threads than were asked for, it only takes longer.
        for _ in 1..count.min(WAITERS) {
            let _ = thread::Builder::new().stack_size(WAITER_STACK_BYTES).spawn_scoped(scope, work);
        }
        work();
    });
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn slow_calls_come_to_overlap_and_keep_their_order() {
        let (items, all_at_once) = (Vec::from_iter(0..SLOW_CALLS_IN_A_ROW + 8), Barrier::new(8));
        let call = |&item: &usize| {
            if item < SLOW_CALLS_IN_A_ROW {
                thread::sleep(2 * SLOW_CALL);
            } else {
                all_at_once.wait();
            }
            item
        };
        assert_eq!(map(&items, call), items);
    }
}
