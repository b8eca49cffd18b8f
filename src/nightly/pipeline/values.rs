//! The values in a pipeline file, read as people type them. A failure here is reported with its line.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};

use crate::catalog::Release;
use crate::provider::{Verdict, parse_releases};
use crate::scan::globs::{GlobError, Globs};

/// What is wrong, and at which bytes of the file.
pub(super) struct Fault(pub(super) Range<usize>, pub(super) String);

/// Globs, kept as typed and compiled.
#[derive(Default, Deserialize)]
#[serde(try_from = "List<String>")]
pub(super) struct Patterns(pub(super) Vec<String>, pub(super) Globs);

impl TryFrom<List<String>> for Patterns {
    type Error = GlobError;

    fn try_from(List(typed): List<String>) -> Result<Self, GlobError> {
        Globs::new(&typed).map(|globs| Self(typed, globs))
    }
}

/// A list, or one string that stands for a list of one.
pub(super) struct List<T>(pub(super) Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ListVisitor(PhantomData)).map(Self)
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ListVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string in quotes, or a list of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        T::deserialize(text.into_deserializer()).map(|item| vec![item])
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}

impl List<String> {
    /// As providers. An id has no extension and no folder; anything else is a profile's path from `base`.
    pub(super) fn into_providers(self, base: &Path) -> Vec<String> {
        let provider = |given: String| match given.contains(['.', '/', '\\']) {
            true => FilePath::new(&given).under(base).to_string_lossy().into_owned(),
            false => given,
        };
        self.0.into_iter().map(provider).collect()
    }
}

/// One of a few words, read as the flag of the same name reads it.
#[derive(Default)]
pub(super) struct Named<T>(pub(super) T);

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(de::Error::custom)
    }
}

/// A path that means the same on every system.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct FilePath(PathBuf);

impl FilePath {
    pub(super) fn new(typed: &str) -> Self {
        Self(typed.replace('\\', "/").into())
    }

    /// What reports call it. They go to other machines, so an absolute path is cut to its last part.
    pub(super) fn as_typed(&self) -> PathBuf {
        self.0.file_name().filter(|_| self.0.has_root()).map_or_else(|| self.0.clone(), PathBuf::from)
    }

    /// Where it leads from a pipeline file in the folder `base`. `~` is the home folder, as in a shell.
    pub(super) fn under(&self, base: &Path) -> PathBuf {
        if crate::address::is_url(&self.0) {
            return self.0.clone();
        }
        let at_home = self.0.strip_prefix("~").ok().zip(std::env::home_dir());
        at_home.map_or_else(|| base.join(&self.0), |(rest, home)| home.join(rest))
    }
}

impl TryFrom<String> for FilePath {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        match typed.as_str() {
            "" => Err("the path is empty; the folder of this file is \".\"".to_owned()),
            // "out\nightly" is valid TOML, with a line break in it. `advise` adds the cure to any fault about an escape.
            _ if typed.contains(char::is_control) => Err(format!("the path {typed:?} has an escape")),
            _ => Ok(Self::new(&typed)),
        }
    }
}

/// A release, several with commas between them, or `all`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Releases(pub(super) Vec<Release>);

impl TryFrom<String> for Releases {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        parse_releases(&typed).map(Self)
    }
}

/// A verdict that a model can fall short of.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct LeastVerdict(pub(super) Verdict);

impl TryFrom<String> for LeastVerdict {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let named =
            [Verdict::Yes, Verdict::Maybe].into_iter().find(|verdict| verdict.name().eq_ignore_ascii_case(&typed));
        named.map(Self).ok_or_else(|| format!("`{typed}` is no least verdict; use YES or MAYBE"))
    }
}
