//! `https://`: one file, and its side files in the same folder. A web server has no listing.

use std::io;

use percent_encoding::percent_decode_str;
use url::Url;

use super::fault::{Fault, with_retries};
use super::http::{Call, body, extended, header};
use super::ranges::{WebFile, ask_for, whole_size};
use crate::source::error::invalid;
use crate::source::listing::{Entry, Listing, Store};
use crate::source::location::Named;
use crate::source::read_at::ReadAt;
use crate::text;

struct Folder {
    /// As it was given, with its query.
    url: Url,
    name: String,
}

pub(super) fn find(url: &str) -> io::Result<Named> {
    let mut url = Url::parse(url).map_err(|cause| invalid(format!("the URL is not valid: {cause}")))?;
    url.set_fragment(None);
    let last = Vec::from_iter(percent_decode_str(url.path().rsplit('/').next().unwrap_or_default()));
    let name = text::from_bytes(&last).replace('/', "%2F");
    if name.is_empty() {
        return Err(invalid("a web server does not list its folders; give the URL of each model, or of an archive"));
    }
    let origin = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let folder = Folder { url, name: name.clone() };
    let entry = folder.describe(&name)?;
    Ok(Named::file(Listing::new(folder, &origin, [(name.clone(), entry)]), name))
}

impl Folder {
    /// A side file gets the query too, since a signature may be for a whole folder.
    fn call(&self, key: &str) -> Call<'static> {
        let mut url = self.url.clone();
        if key != self.name {
            let _ = url.path_segments_mut().map(|mut path| _ = path.pop());
            url = extended(url, key.split('/'));
        }
        Call::get(url)
    }

    /// Asks for the first byte, because a URL that is signed for GET refuses HEAD.
    fn describe(&self, key: &str) -> Result<Entry, Fault> {
        with_retries(|| {
            let mut reply = match ask_for(&mut self.call(key), 0, 1) {
                Err(fault) if fault.has_status(&[416]) => return Ok(Entry::default()),
                reply => reply?,
            };
            // A weak ETag may stay the same when the bytes do not.
            let version = header(&reply, "etag").filter(|tag| !tag.starts_with("W/")).map(str::to_owned);
            let entry = Entry { bytes: whole_size(&reply)?, version, ..Entry::default() };
            if reply.body().content_length() == Some(1) {
                body(&mut reply)?;
            }
            Ok(entry)
        })
    }
}

impl Store for Folder {
    fn open(&self, key: &str, entry: &Entry) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(WebFile::new(self.call(key), entry.bytes, entry.version.clone())))
    }

    fn look_up(&self, key: &str) -> io::Result<Option<Entry>> {
        match self.describe(key) {
            Err(fault) if fault.has_status(&[403, 404, 410]) => Ok(None),
            entry => Ok(Some(entry?)),
        }
    }
}
