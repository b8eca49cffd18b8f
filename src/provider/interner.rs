//! One copy of each distinct string. A zoo has a few hundred causes of fallback, which its models repeat endlessly.

use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::FxHashMap;

use crate::threads::locked;

/// Distinct strings, numbered as they come.
#[derive(Default)]
pub(crate) struct Interner(FxHashMap<Arc<str>, usize>);

impl Interner {
    pub(crate) fn number(&mut self, text: &str) -> usize {
        let next = self.0.len();
        self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next))
    }

    /// The strings by their numbers.
    pub(crate) fn in_order(&self) -> Vec<&str> {
        let mut texts = vec![""; self.0.len()];
        self.0.iter().for_each(|(text, &number)| texts[number] = text);
        texts
    }

    /// The copy of `text` that all results share, whether they were just worked out or read from a file.
    pub(crate) fn shared(text: &str) -> Arc<str> {
        static SHARED: LazyLock<Mutex<Interner>> = LazyLock::new(Mutex::default);
        locked(&SHARED).share(text)
    }

    /// Before the table grows, it lets go of the strings that nothing else holds. So these have no numbers.
    fn share(&mut self, text: &str) -> Arc<str> {
        if let Some((known, _)) = self.0.get_key_value(text) {
            return known.clone();
        }
        if self.0.len() == self.0.capacity() {
            self.0.retain(|known, _| Arc::strong_count(known) > 1);
            // With as much room again, the next sweep is far enough off to keep the time linear.
            self.0.reserve(self.0.len());
        }
        let text = Arc::<str>::from(text);
        self.0.insert(text.clone(), 0);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_shared_while_it_is_held_and_dropped_afterwards() {
        let mut interner = Interner::default();
        let held = interner.share("held");
        (0..10_000).for_each(|number| drop(interner.share(&number.to_string())));
        assert!(Arc::ptr_eq(&held, &interner.share("held")));
        assert!(interner.0.len() < 20);
    }
}
