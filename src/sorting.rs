//! One sort for all the lists that are sorted too seldom for speed to matter.
//!
//! The standard sort compiles to about 7 kB for each type and comparison. This one sorts places, so it is compiled once.

use std::cmp::Ordering;

/// As [`slice::sort`]: equal items keep their order.
pub(crate) fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

/// As [`slice::sort_by_key`].
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

/// As [`slice::sort_by`].
pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// The swaps that put so many items in order.
#[inline(never)]
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let (mut sources, mut swaps) = (Vec::from_iter(0..count), Vec::new());
    sources.sort_by(|&a, &b| compare(a, b));
    // Each circle of places is followed once. A place that has its item becomes its own source.
    for start in 0..count {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swaps.push((place, source));
            place = source;
        }
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn it_sorts_as_the_standard_stable_sort_does(keys in proptest::collection::vec(0..9_u8, 0..60)) {
            let mut ours = Vec::from_iter(keys.into_iter().enumerate());
            let mut standard = ours.clone();
            sort_by_key(&mut ours, |item| item.1);
            standard.sort_by_key(|item| item.1);
            assert_eq!(ours, standard);
        }
    }
}
