//! Where a file is, and how its neighbours are found.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::DiskFile;
use super::error::SourceError;
use super::fetched::Fetched;
use super::file::{LEAST_MAPPED_BYTES, Source};
use super::listing::Listing;
use super::read_at::ReadAt;
use super::skeleton::Skeleton;
use super::stamp::Stamp;

#[derive(Clone)]
pub(crate) struct Location {
    pub(super) place: Place,
    /// Set if the model was read ahead of its analysis.
    fetched: Option<Arc<Fetched>>,
}

#[derive(Clone)]
pub(super) enum Place {
    /// As it was given, even if it is a link.
    Disk(PathBuf),
    Listed(Arc<Listing>, String),
}

/// A model's bytes, of which a decoder may look at all but the weights.
pub(crate) enum Structure {
    Whole(Source),
    Sparse(Skeleton),
}

impl Structure {
    /// The open file of a model that was opened with its weights.
    pub(crate) fn file(&self) -> &File {
        let Self::Whole(source) = self else { unreachable!("the model was opened without its weights") };
        source.file()
    }
}

/// The stream that the last model came from, so that the next in it need not start from the beginning.
#[derive(Default)]
pub(crate) struct Cursor(Option<(Arc<Listing>, Box<dyn ReadAt>)>);

impl From<Place> for Location {
    fn from(place: Place) -> Self {
        Self { place, fetched: None }
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Location {
    fn from(path: &P) -> Self {
        Place::Disk(path.as_ref().to_owned()).into()
    }
}

impl From<&Self> for Location {
    fn from(location: &Self) -> Self {
        location.clone()
    }
}

impl std::fmt::Debug for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.place {
            Place::Disk(path) => path.fmt(f),
            Place::Listed(_, key) => key.fmt(f),
        }
    }
}

impl Location {
    /// Its path, if it is a file of its own on a disk.
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Place::Disk(path) = &self.place { Some(path) } else { None }
    }

    /// The file on a disk that it is, or is in. No output may replace that.
    pub(crate) fn disk_file(&self) -> Option<&Path> {
        match &self.place {
            Place::Disk(path) => Some(path),
            Place::Listed(listing, _) => listing.store.disk_file(),
        }
    }

    /// The side file that a model here calls `name`.
    ///
    /// It is beside the path as given, not beside a link's target: that is where a Hugging Face cache has it.
    pub(crate) fn side_file(&self, name: &str) -> Self {
        Self::from(match &self.place {
            Place::Disk(path) => Place::Disk(path.with_file_name(name)),
            Place::Listed(listing, key) => Place::Listed(listing.clone(), key_beside(key, name).unwrap_or_default()),
        })
    }

    /// `None` if the file is not there, and an error if its server does not say.
    pub(crate) fn stamp(&self) -> io::Result<Option<Stamp>> {
        match &self.place {
            Place::Disk(path) => Ok(Stamp::of(path)),
            Place::Listed(_, key) if key.is_empty() => Ok(None),
            Place::Listed(listing, key) => Ok(listing.entry(key)?.as_ref().map(Stamp::of_entry)),
        }
    }

    /// For a file that shares a stream with others: a number for the stream, and the file's offset in it.
    pub(crate) fn place_in_stream(&self) -> Option<(usize, u64)> {
        let Place::Listed(listing, key) = &self.place else { return None };
        let entry = listing.store.is_one_stream().then(|| listing.entry(key).ok()?)??;
        Some((Arc::as_ptr(listing).addr(), entry.start))
    }

    /// The same place with its model read already, so that [`Self::open`] does not wait.
    ///
    /// `reserve` is told of the memory that this is about to take, and may wait until there is room.
    pub(crate) fn fetch(&self, cursor: &mut Cursor, reserve: &mut dyn FnMut(usize)) -> Result<Self, SourceError> {
        Ok(Self { place: self.place.clone(), fetched: Some(Arc::new(self.read(cursor, reserve)?)) })
    }

    pub(crate) fn open(&self) -> Result<Structure, SourceError> {
        let skeleton = match (&self.fetched, &self.place) {
            (Some(fetched), _) => fetched.skeleton(),
            (None, Place::Listed(..)) => self.read(&mut Cursor::default(), &mut |_| {})?.skeleton(),
            (None, Place::Disk(path)) => match DiskFile::open(path)? {
                // A mapping would wait for each page by itself.
                file if file.length() >= LEAST_MAPPED_BYTES && file.is_slow() => {
                    Fetched::read(&file, 0..file.length(), &mut |_| {})?.skeleton()
                }
                file => return Source::new(file).map(Structure::Whole),
            },
        };
        Ok(Structure::Sparse(skeleton?))
    }

    fn read(&self, cursor: &mut Cursor, reserve: &mut dyn FnMut(usize)) -> Result<Fetched, SourceError> {
        match &self.place {
            Place::Disk(path) => {
                let file = DiskFile::open(path)?;
                file.stop_read_ahead();
                Fetched::read(&file, 0..file.length(), reserve)
            }
            Place::Listed(listing, key) => {
                let entry = listing.entry(key)?.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
                let last = cursor.0.take().filter(|(last, _)| Arc::ptr_eq(last, listing));
                let storage = last.map_or_else(|| listing.store.open(key, &entry), |(_, storage)| Ok(storage))?;
                let extent = entry.start as usize..entry.start.saturating_add(entry.bytes) as usize;
                let fetched = Fetched::read(&*storage, extent, reserve);
                cursor.0 = listing.store.is_one_stream().then(|| (listing.clone(), storage));
                fetched
            }
        }
    }
}

/// `None` if `name` is absolute or leaves the folder of `key`, which the runtime refuses too.
fn key_beside(key: &str, name: &str) -> Option<String> {
    let mut steps = Vec::new();
    for step in name.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop()?,
            _ => steps.push(step),
        }
    }
    let folder = &key[..key.rfind('/').map_or(0, |slash| slash + 1)];
    (!name.starts_with('/') && !steps.is_empty()).then(|| format!("{folder}{}", steps.join("/")))
}
