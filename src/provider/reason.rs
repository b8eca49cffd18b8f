//! A cause of fallback, or an unchecked condition, as results hold it: an id for programs and a sentence for people.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Interner;
use crate::digest::Digest;

/// Stands for the operator in the id of a cause that is about no operator in particular.
const ANY_OPERATOR: &str = "*";

/// The broad kind of a cause of fallback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CauseKind {
    /// The provider has no such operator.
    Operator,
    /// A size or a rank is not known before the model runs.
    DynamicShape,
    /// A tensor has too many or too few axes.
    Rank,
    /// An element type, an attribute, an input that must be constant, a subgraph, and so on.
    Other,
}

impl CauseKind {
    /// The kind as reports spell it, such as `dynamic_shape`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::DynamicShape => "dynamic_shape",
            Self::Rank => "rank",
            Self::Other => "other",
        }
    }
}

/// Identifies a cause across models and runs, however its sentence is worded: `HardSigmoid/unsupported`, or
/// `Pad/@mode in constant/reflect`. It may quote the model, so it is untrusted text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct CauseId<'a>(&'a str);

impl<'a> CauseId<'a> {
    /// The id as the JSON and CSV files have it.
    pub fn as_str(self) -> &'a str {
        self.0
    }

    pub(super) fn operator(self) -> &'a str {
        self.0.split('/').next().unwrap_or(ANY_OPERATOR)
    }

    /// For a failure, the `id` of its row in the profile.
    pub(crate) fn failure(self) -> Option<&'a str> {
        let (head, id) = self.0.rsplit_once('/')?;
        (head.rsplit('/').next() == Some(Ground::FAILURE)).then_some(id)
    }

    /// Whether it stands in for the id that a run of zooscan 0.1.0 lacks.
    pub(super) fn is_stand_in(self) -> bool {
        self.0.rsplit('/').nth(1) == Some(Ground::UNIDENTIFIED)
    }
}

impl fmt::Display for CauseId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// The part of an id that follows the operator. Stored runs hold these spellings, so they never change.
#[derive(Clone, Copy)]
pub(super) enum Ground<'a> {
    Unsupported,
    Subgraph,
    Stopped,
    Alone,
    Trivial,
    Rejected,
    Constant,
    /// A `[[failure]]` of the profile, by its id.
    Failure(&'a str),
    /// A `[[caution]]` of the profile, by its id.
    Caution(&'a str),
    /// The verdict rests on conditions that could not be decided.
    Undecided,
    /// Copying the model's own inputs and outputs would use up the gain.
    TooSmall,
    /// The release refuses the model, whatever the provider.
    NotLoaded,
    /// A condition as its profile spells it, and what was found instead, if that is told.
    Condition(&'a str, Option<&'a str>),
    /// One of an operator's conditions in words, by its number from 1.
    Note(&'a str),
    /// The digest of a sentence that was stored without an id.
    Unidentified(&'a str),
}

impl<'a> Ground<'a> {
    const UNIDENTIFIED: &'static str = "unidentified";
    const FAILURE: &'static str = "failure";

    fn id(self, operator: &str) -> String {
        let (rule, detail) = self.parts();
        let (slash, detail) = detail.map_or(("", ""), |detail| ("/", detail));
        [operator, "/", rule, slash, detail].concat()
    }

    fn parts(self) -> (&'a str, Option<&'a str>) {
        match self {
            Self::Unsupported => ("unsupported", None),
            Self::Subgraph => ("subgraph", None),
            Self::Stopped => ("stopped", None),
            Self::Alone => ("alone", None),
            Self::Rejected => ("rejected", None),
            Self::Trivial => ("trivial", None),
            Self::Constant => ("constant", None),
            Self::Failure(id) => (Self::FAILURE, Some(id)),
            Self::Caution(id) => ("caution", Some(id)),
            Self::Undecided => ("undecided", None),
            Self::TooSmall => ("too_small", None),
            Self::NotLoaded => ("not_loaded", None),
            Self::Condition(text, found) => (text, found),
            Self::Note(number) => ("note", Some(number)),
            Self::Unidentified(digest) => (Self::UNIDENTIFIED, Some(digest)),
        }
    }
}

/// A sentence and its id. Reasons order alphabetically, which is how lists show those of equal weight.
///
/// Both are in one shared string: the sentence, a NUL, and the id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reason {
    text: Arc<str>,
    sentence_bytes: usize,
}

impl Reason {
    /// The sentence is `words`, after the operator if there is one.
    pub(super) fn new(operator: Option<&str>, ground: Ground, words: &str) -> Self {
        let (name, colon) = operator.map_or(("", ""), |name| (name, ": "));
        Self::join([name, colon, words], &ground.id(operator.unwrap_or(ANY_OPERATOR)))
    }

    /// For a sentence that names the node itself.
    pub(super) fn about(operator: &str, ground: Ground, sentence: &str) -> Self {
        Self::join(["", "", sentence], &ground.id(operator))
    }

    /// A reason from a stored run. Those of zooscan 0.1.0 have no id, and get one from the sentence as it worded them.
    pub(super) fn stored(sentence: &str, id: &str) -> Self {
        if !id.is_empty() {
            return Self::join(["", "", sentence], id);
        }
        const UNSUPPORTED: &str = ": the operator is not supported";
        if let Some(operator) = sentence.strip_suffix(UNSUPPORTED) {
            return Self::new(Some(operator), Ground::Unsupported, &UNSUPPORTED[2..]);
        }
        let named = sentence.split_once(": ").filter(|(operator, _)| !operator.contains(' '));
        let digest = Digest::of(sentence.as_bytes()).to_string();
        Self::new(named.map(|parts| parts.0), Ground::Unidentified(&digest), named.map_or(sentence, |parts| parts.1))
    }

    fn join([a, b, c]: [&str; 3], id: &str) -> Self {
        let id = if id.as_bytes().contains(&0) { &id.replace('\0', r"\0") } else { id };
        Self { text: Interner::shared(&[a, b, c, "\0", id].concat()), sentence_bytes: a.len() + b.len() + c.len() }
    }

    /// The sentence and the id.
    pub(crate) fn parts(&self) -> (&str, CauseId<'_>) {
        (&self.text[..self.sentence_bytes], CauseId(&self.text[self.sentence_bytes + 1..]))
    }

    /// Two reasons that are both alive and have one address are equal.
    pub(super) fn address(&self) -> usize {
        self.text.as_ptr().addr()
    }

    pub(crate) fn sentence(&self) -> &str {
        self.parts().0
    }

    pub(crate) fn id(&self) -> CauseId<'_> {
        self.parts().1
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.sentence())
    }
}
