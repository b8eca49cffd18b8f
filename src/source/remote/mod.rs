//! Buckets, the Hugging Face hub and web servers.

mod bucket;
mod clouds;
mod fault;
mod http;
mod hub;
mod ranges;
mod transport;
mod web;

use std::io;

use super::location::Named;

/// What the URL with this scheme and this rest names.
pub(super) fn find(scheme: &str, rest: &str) -> io::Result<Named> {
    match scheme {
        "hf" => hub::find(rest),
        "http" | "https" => web::find(&format!("{scheme}://{rest}")),
        _ => bucket::find(scheme, rest),
    }
}
