//! The compact form in which a page holds its data; `reports/script/data.js` reads it.
//!
//! Ten thousand models would be tens of megabytes as ordinary JSON, and slow to parse. Here every text is stored once,
//! and everything else is lists of numbers, each packed into a string and likewise stored once. The browser parses
//! little more than strings, and unpacks a list when it shows it.

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use crate::catalog::Release;
use crate::provider::{CauseKind, Interner, Reason, Verdict};
use crate::text::printable;

/// A number is written from its lowest digit up. The second half of the alphabet says that more digits follow.
const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const BASE: u64 = DIGITS.len() as u64 / 2;

/// The index of a list. That of the empty list is 0, as is that of the empty text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) struct List(usize);

/// The texts and lists of one page. Methods that return the table add to the innermost open list.
#[derive(Serialize)]
pub(super) struct Table {
    #[serde(serialize_with = "as_printable")]
    texts: Interner,
    #[serde(serialize_with = "as_they_are")]
    lists: Interner,
    #[serde(skip)]
    causes: FxHashMap<Reason, List>,
    /// The lists being written, the innermost last.
    #[serde(skip)]
    open: String,
}

impl Default for Table {
    fn default() -> Self {
        let (texts, lists, causes, open) = Default::default();
        let mut table = Self { texts, lists, causes, open };
        table.texts.number("");
        table.lists.number("");
        table
    }
}

impl Table {
    /// Stores the list that `fill` writes. It may be called while another list is open.
    pub(super) fn list(&mut self, fill: impl FnOnce(&mut Self)) -> List {
        let start = self.open.len();
        fill(self);
        let list = List(self.lists.number(&self.open[start..]));
        self.open.truncate(start);
        list
    }

    /// Stores a list to which `write` adds each of `items`.
    pub(super) fn list_of<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> List {
        self.list(|table| items.into_iter().for_each(|item| write(table, item)))
    }

    pub(super) fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> List {
        self.list_of(texts, |table, text| _ = table.text(text.as_ref()))
    }

    pub(super) fn number(&mut self, number: impl TryInto<u64>) -> &mut Self {
        let mut rest = number.try_into().unwrap_or(0);
        while rest >= BASE {
            self.open.push(DIGITS[(BASE + rest % BASE) as usize].into());
            rest /= BASE;
        }
        self.open.push(DIGITS[rest as usize].into());
        self
    }

    /// Zero stands for none, and any number is stored as the next.
    pub(super) fn optional(&mut self, number: Option<impl TryInto<u64>>) -> &mut Self {
        self.number(number.map_or(0, |number| number.try_into().unwrap_or(0).saturating_add(1)))
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        let index = if text.is_empty() { 0 } else { self.texts.number(text) };
        self.number(index)
    }

    /// A reference to the id, the sentence, and whether it is about a dynamic shape.
    pub(super) fn cause(&mut self, reason: &Reason, kind: CauseKind) -> &mut Self {
        let list = self.causes.get(reason).copied().unwrap_or_else(|| {
            let (sentence, id) = reason.parts();
            let list =
                self.list(|table| _ = table.text(id.as_str()).text(sentence).number(kind == CauseKind::DynamicShape));
            self.causes.insert(reason.clone(), list);
            list
        });
        self.reference(list)
    }

    pub(super) fn reference(&mut self, list: List) -> &mut Self {
        self.number(list.0)
    }

    pub(super) fn release(&mut self, release: Release) -> &mut Self {
        self.number(release.0)
    }

    pub(super) fn verdict(&mut self, verdict: Verdict) -> &mut Self {
        self.number(verdict as u8)
    }
}

fn as_they_are<S: Serializer>(interner: &Interner, serializer: S) -> Result<S::Ok, S::Error> {
    interner.in_order().serialize(serializer)
}

fn as_printable<S: Serializer>(interner: &Interner, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(interner.in_order().into_iter().map(printable))
}

#[cfg(test)]
mod tests {
    use serde_json::{json, to_value};

    use super::*;

    #[test]
    fn a_number_takes_one_letter_for_each_five_bits() {
        let mut table = Table::default();
        for number in [0, 31, 32, 1023, 1024, u64::MAX] {
            table.list(|table| _ = table.number(number));
        }
        assert_eq!(to_value(table).unwrap()["lists"], json!(["", "A", "f", "gB", "/f", "ggB", "////////////P"]));
    }

    #[test]
    fn texts_and_lists_are_stored_once_and_lists_nest() {
        let mut table = Table::default();
        let outer = table.list(|table| {
            table.text("a\u{202e}");
            let inner = [table.texts(["b", "a\u{202e}"]), table.texts(["b", "a\u{202e}"]), table.list(|_| {})];
            inner.into_iter().for_each(|list| _ = table.reference(list));
        });
        assert_eq!(outer, List(2));
        assert_eq!(to_value(table).unwrap(), json!({"texts": ["", r"a\u{202e}", "b"], "lists": ["", "CB", "BBBA"]}));
    }

    #[test]
    fn verdicts_have_the_codes_that_the_script_expects() {
        let mut table = Table::default();
        let verdicts = [Verdict::Unknown, Verdict::No, Verdict::Maybe, Verdict::Yes];
        table.list_of(verdicts, |table, verdict| _ = table.verdict(verdict));
        assert_eq!(to_value(table).unwrap()["lists"][1], "ABCD");
    }
}
