//! `s3://`, `gs://` and `az://`: the objects under a prefix, or one object.

use std::error::Error;
use std::io;
use std::sync::Arc;

use futures_executor::block_on;
use object_store::list::PaginatedListOptions;
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta};
use rustc_hash::FxHashSet;

use super::clouds::{self, Client};
use super::fault::Fault;
use crate::source::error::invalid;
use crate::source::listing::{Entry, Listing, Store};
use crate::source::location::Named;
use crate::source::read_at::ReadAt;

#[derive(Clone)]
struct Bucket {
    client: Arc<dyn Client>,
    /// Whether a key that the listing lacks is known to be absent.
    is_listed: bool,
}

struct Object {
    client: Arc<dyn Client>,
    key: Path,
    entry: Entry,
}

pub(super) fn find(scheme: &str, address: &str) -> io::Result<Named> {
    let (name, key) = address.split_once('/').unwrap_or((address, ""));
    if name.is_empty() || name.contains('@') || key.contains('?') || name.contains('?') {
        return Err(invalid(format!(
            "a bucket is written {scheme}://BUCKET/PREFIX, and its keys go in the environment"
        )));
    }
    let read = |region: Option<&str>| {
        let client = clouds::client(scheme, name, region).map_err(fault_in)?;
        Bucket { client, is_listed: false }.read(key)
    };
    let (bucket, entries) = match read(None) {
        Err(fault) if fault.has_status(&[301, 400]) && fault.region.is_some() => read(fault.region.as_deref()),
        listed => listed,
    }?;
    Named::within(Listing::new(bucket, &format!("{scheme}://{name}"), entries), key.trim_end_matches('/'))
}

impl Bucket {
    fn read(self, key: &str) -> Result<(Self, Vec<(String, Entry)>), Fault> {
        // What looks like a file is asked for first, so that the right to read it is enough.
        let (last, prefix) = (key.rsplit('/').next().unwrap_or(key), key.trim_end_matches('/'));
        let looks_like_file = last.contains('.');
        let mut entry = if looks_like_file { self.describe_if_there(key)? } else { None };
        if entry.is_none() {
            let entries = self.list(prefix)?;
            if !entries.is_empty() || last.is_empty() || looks_like_file {
                return Ok((Self { is_listed: true, ..self }, entries));
            }
            entry = self.describe_if_there(key)?;
        }
        let entry = entry.map(|entry| (key.to_owned(), entry));
        Ok((self, Vec::from_iter(entry)))
    }

    /// S3 answers 403 for an absent key to those who may not list.
    fn describe_if_there(&self, key: &str) -> Result<Option<Entry>, Fault> {
        let Ok(key) = Path::parse(key) else { return Ok(None) };
        match block_on(self.client.get_opts(&key, GetOptions { head: true, ..GetOptions::default() })).map_err(fault_in)
        {
            Err(fault) if fault.has_status(&[403, 404]) => Ok(None),
            reply => Ok(Some(entry_of(reply?.meta).1)),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, Entry)>, Fault> {
        let prefix = (!folder.is_empty()).then(|| format!("{folder}/"));
        let (mut entries, mut page_token, mut seen) = (Vec::new(), None, FxHashSet::default());
        while seen.insert(page_token.clone()) {
            let options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
            let page = block_on(self.client.list_paginated(prefix.as_deref(), options)).map_err(fault_in)?;
            entries.extend(page.result.objects.into_iter().map(entry_of).filter(|(key, _)| key != folder));
            page_token = page.page_token.filter(|token| !token.is_empty());
            if page_token.is_none() {
                return Ok(without_folder_markers(entries));
            }
        }
        Err(Fault::new("the pages of the listing go round in a circle"))
    }
}

fn entry_of(object: ObjectMeta) -> (String, Entry) {
    // Azure quotes an ETag in a header, and not in a listing.
    let version = object.e_tag.map(|tag| tag.trim_matches('"').to_owned());
    (object.location.into(), Entry { bytes: object.size, version, ..Entry::default() })
}

/// Consoles make an empty object for each folder.
fn without_folder_markers(mut entries: Vec<(String, Entry)>) -> Vec<(String, Entry)> {
    let folders = entries.iter().filter_map(|(key, _)| Some(key.rsplit_once('/')?.0.to_owned()));
    let folders: FxHashSet<_> = folders.collect();
    entries.retain(|(key, entry)| entry.bytes > 0 || !folders.contains(key));
    entries
}

/// object_store's own texts may quote a URL, a setting or a file of keys, so only their plain start is kept.
fn fault_in(error: object_store::Error) -> Fault {
    let mut causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    causes.find_map(|cause| cause.downcast_ref::<Fault>().cloned()).unwrap_or_else(|| match error {
        object_store::Error::InvalidPath { source } => Fault::new(format!("a key is not a valid path: {source}")),
        _ => {
            let text = error.to_string();
            let plain = text.split(|letter: char| !letter.is_ascii_alphabetic() && !" :,3-".contains(letter)).next();
            Fault::new(plain.unwrap_or_default().trim_end_matches([' ', ':', ',']))
        }
    })
}

impl Store for Bucket {
    fn open(&self, key: &str, entry: &Entry) -> io::Result<Box<dyn ReadAt>> {
        let key = Path::parse(key).map_err(io::Error::other)?;
        Ok(Box::new(Object { client: self.client.clone(), key, entry: entry.clone() }))
    }

    fn look_up(&self, key: &str) -> io::Result<Option<Entry>> {
        Ok(if self.is_listed { None } else { self.describe_if_there(key)? })
    }
}

impl ReadAt for Object {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        let range = Some((start as u64..(start + into.len()) as u64).into());
        let if_match = self.entry.version.as_ref().map(|tag| format!("\"{tag}\""));
        let reply = block_on(self.client.get_opts(&self.key, GetOptions { range, if_match, ..GetOptions::default() }));
        let reply = reply.map_err(fault_in)?;
        // Not every server that speaks S3 heeds If-Match.
        let (_, now) = entry_of(reply.meta.clone());
        if now.bytes != self.entry.bytes || (self.entry.version.is_some() && now.version != self.entry.version) {
            return Err(Fault::changed().into());
        }
        let bytes = block_on(reply.bytes()).map_err(fault_in)?;
        if bytes.len() != into.len() {
            return Err(Fault::new("the reply is not as long as the range that was asked for").into());
        }
        into.copy_from_slice(&bytes);
        Ok(())
    }
}
