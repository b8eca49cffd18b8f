//! Reads one version of a file from a web server, by range requests if the server heeds them.

use std::cell::RefCell;
use std::io::{self, Read};

use ureq::http::header::RANGE;
use ureq::http::{HeaderValue, Response, StatusCode};
use ureq::{Body, BodyReader};

use super::fault::{Fault, with_retries};
use super::http::{AGENT, Call, check_range, header};
use crate::source::read_at::ReadAt;
use crate::source::stream::read_after;

pub(super) struct WebFile {
    call: Call<'static>,
    bytes: u64,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// The ETag, or else the time, that every reply must have.
    version: Option<String>,
    /// Where redirects led. Going straight there halves the waits, and spares the hub's count of requests.
    shortcut: Option<Call<'static>>,
    /// The reply of a server that sends the whole file whatever was asked, and how much of it is read.
    whole: Option<(BodyReader<'static>, usize)>,
}

impl WebFile {
    /// Without a `version`, the first reply sets it.
    pub(super) fn new(call: Call<'static>, bytes: u64, version: Option<String>) -> Self {
        Self { call, bytes, state: RefCell::new(State { version, ..State::default() }) }
    }

    fn attempt(&self, state: &mut State, start: usize, into: &mut [u8]) -> Result<(), Fault> {
        let (mut body, position) = match state.whole.take().filter(|&(_, position)| position <= start) {
            Some(going_on) => going_on,
            None => {
                let mut reply = self.ask(state, start, into.len())?;
                if reply.status() == StatusCode::PARTIAL_CONTENT {
                    let mut body = reply.body_mut().as_reader();
                    body.read_exact(into)?;
                    // Only a reply that was read to its end leaves its connection open.
                    return Ok(body.read(&mut [0]).map(drop)?);
                }
                (reply.into_body().into_reader(), 0)
            }
        };
        read_after(&mut body, start - position, into)?;
        state.whole = Some((body, start + into.len()));
        Ok(())
    }

    fn ask(&self, state: &mut State, start: usize, length: usize) -> Result<Response<Body>, Fault> {
        let send = |mut call: Call<'static>| ask_for(&mut call, start, length).map(|reply| (reply, call));
        // A signed address expires, and then the first one gives another.
        let shortcut = state.shortcut.take().map(send);
        let shortcut =
            shortcut.filter(|reply| !reply.as_ref().is_err_and(|fault| fault.has_status(&[400, 401, 403, 404])));
        let (reply, call) = shortcut.unwrap_or_else(|| send(self.call.clone()))?;
        state.shortcut = Some(call).filter(|call| call.url != self.call.url);

        let version = header(&reply, "etag").or_else(|| header(&reply, "last-modified"));
        let is_other = version.is_some_and(|version| state.version.get_or_insert_with(|| version.into()) != version);
        if is_other || whole_size(&reply)? != self.bytes {
            return Err(Fault::changed());
        }
        if reply.status() == StatusCode::PARTIAL_CONTENT {
            check_range(&reply, &format!("bytes {start}-{}/", start + length - 1))?;
        }
        Ok(reply)
    }
}

impl ReadAt for WebFile {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        Ok(with_retries(|| self.attempt(&mut self.state.borrow_mut(), start, into))?)
    }

    fn is_stream(&self) -> bool {
        self.state.borrow().whole.is_some()
    }
}

pub(super) fn ask_for(call: &mut Call, start: usize, length: usize) -> Result<Response<Body>, Fault> {
    let range = HeaderValue::try_from(format!("bytes={start}-{}", start + length - 1));
    call.headers.insert(RANGE, range.expect("digits are valid in a header"));
    call.send(&AGENT)
}

/// The size of the file that `reply` is all or a part of.
pub(super) fn whole_size(reply: &Response<Body>) -> Result<u64, Fault> {
    if header(reply, "content-encoding").is_some_and(|encoding| encoding != "identity") {
        return Err(Fault::new("the server sends the file compressed, although it was asked not to"));
    }
    let size = match reply.status() {
        StatusCode::PARTIAL_CONTENT => header(reply, "content-range").and_then(|range| range.rsplit('/').next()),
        _ => header(reply, "content-length"),
    };
    size.and_then(|size| size.parse().ok()).ok_or_else(|| Fault::new("the server does not give the file's size"))
}
