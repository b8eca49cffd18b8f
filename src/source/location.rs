//! Where a file is, and how its neighbours are found.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::DiskFile;
use super::error::{SourceError, damaged};
use super::fetched::Fetched;
use super::file::{LEAST_MAPPED_BYTES, Source};
use super::listing::{Entry, Listing, key_beside};
use super::read_at::ReadAt;
use super::skeleton::Skeleton;
use super::stamp::Stamp;
use crate::threads::locked;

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

/// What a URL names.
#[cfg_attr(not(feature = "remote"), allow(dead_code, reason = "without the feature no URL names anything"))]
pub(crate) enum Named {
    File(Location),
    /// All files below it, by their paths from there.
    Folder(Vec<(String, Location)>),
}

/// A model's bytes, of which a decoder may look at all but the weights.
#[allow(clippy::large_enum_variant, reason = "a thread has one, on its stack")]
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

impl Location {
    /// Its path, if it is a file of its own on a disk.
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Place::Disk(path) = &self.place { Some(path) } else { None }
    }

    /// The file on a disk that it is, or is in. No output may replace that.
    pub(crate) fn disk_file(&self) -> Option<&Path> {
        match &self.place {
            Place::Disk(path) => Some(path),
            Place::Listed(listing, _) => Some(listing.store.disk_file()?.0),
        }
    }

    /// The side file that a model here calls `name`.
    ///
    /// It is beside the path as given, not beside a link's target: that is where a Hugging Face cache has it.
    pub(crate) fn side_file(&self, name: &str) -> Self {
        Self::from(match &self.place {
            Place::Disk(path) => Place::Disk(path.with_file_name(name)),
            Place::Listed(listing, key) => {
                // A model may not send a request outside its own folder. The empty key stands for a file that is absent.
                let folder = &key[..key.rfind('/').map_or(0, |slash| slash + 1)];
                let within = key_beside(key, name).filter(|found| found.starts_with(folder));
                Place::Listed(listing.clone(), within.unwrap_or_default())
            }
        })
    }

    /// The folder that it is in, with links and `..` resolved. For a listed file, that is a path within the listing.
    pub(crate) fn real_folder(&self) -> Option<PathBuf> {
        match &self.place {
            Place::Disk(path) => path.with_file_name(".").canonicalize().ok(),
            Place::Listed(_, key) => Path::new(key).parent().map(PathBuf::from),
        }
    }

    /// `None` if the file is not there, and an error if its server does not say.
    pub(crate) fn stamp(&self) -> io::Result<Option<Stamp>> {
        match &self.place {
            Place::Disk(path) => Ok(Stamp::of(path)),
            Place::Listed(_, key) if key.is_empty() => Ok(None),
            Place::Listed(listing, key) => Ok(listing.entry(key)?.map(|entry| listing.stamp(key, &entry))),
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

    /// All bytes of a file that is not itself in an archive.
    pub(super) fn storage(&self) -> io::Result<(Box<dyn ReadAt>, Stamp)> {
        match &self.place {
            Place::Disk(path) => {
                let file = DiskFile::open(path).map_err(|error| match error {
                    SourceError::Io(error) => error,
                    SourceError::BrokenLink => io::Error::other("it is a broken link"),
                    _ => damaged("it is empty, or not a regular file"),
                })?;
                let stamp = Stamp::of_metadata(&file.opened);
                Ok((Box::new(file), stamp))
            }
            Place::Listed(listing, key) => {
                let entry = readable(listing, key)?;
                Ok((listing.store.open(key, &entry)?, listing.stamp(key, &entry)))
            }
        }
    }

    fn read(&self, cursor: &mut Cursor, reserve: &mut dyn FnMut(usize)) -> Result<Fetched, SourceError> {
        match &self.place {
            Place::Disk(path) => {
                let file = DiskFile::open(path)?;
                file.stop_read_ahead();
                Fetched::read(&file, 0..file.length(), reserve)
            }
            Place::Listed(listing, key) => {
                let entry = readable(listing, key)?;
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

fn readable(listing: &Listing, key: &str) -> io::Result<Entry> {
    let entry = listing.entry(key)?.ok_or(io::ErrorKind::NotFound)?;
    entry.unreadable.map_or(Ok(entry), |cause| Err(io::Error::other(cause)))
}

#[cfg_attr(not(feature = "remote"), allow(dead_code, reason = "only an archive is listed without the feature"))]
impl Named {
    pub(super) fn file(listing: Listing, key: String) -> Self {
        Self::File(Place::Listed(Arc::new(listing), key).into())
    }

    pub(crate) fn file_name(&self) -> Option<&str> {
        if let Self::File(Location { place: Place::Listed(_, key), .. }) = self { key.rsplit('/').next() } else { None }
    }

    /// The files whose keys start with `prefix`, by the rest of their keys.
    pub(super) fn files(listing: Listing, prefix: &str) -> Vec<(String, Location)> {
        let listing = Arc::new(listing);
        let file = |key: &String| {
            Some((key.strip_prefix(prefix)?.to_owned(), Place::Listed(listing.clone(), key.clone()).into()))
        };
        locked(&listing.entries).keys().filter_map(file).collect()
    }

    /// The file or the folder at `path` in a listing.
    pub(super) fn within(listing: Listing, path: &str) -> io::Result<Self> {
        if locked(&listing.entries).contains_key(path) {
            return Ok(Self::file(listing, path.to_owned()));
        }
        match Self::files(listing, &if path.is_empty() { String::new() } else { format!("{path}/") }) {
            files if files.is_empty() => Err(io::Error::new(io::ErrorKind::NotFound, "no file is there")),
            files => Ok(Self::Folder(files)),
        }
    }
}
