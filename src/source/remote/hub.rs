//! `hf://ORG/REPO[@REV][/PATH]`: a repository on the Hugging Face hub. All is read from the commit that REV names now.

use std::io;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use ureq::http::HeaderValue;
use ureq::http::header::AUTHORIZATION;
use url::Url;

use super::fault::{Fault, with_retries};
use super::http::{AGENT, Call, body, extended, header, variable};
use super::ranges::WebFile;
use crate::source::error::invalid;
use crate::source::listing::{Entry, Listing, Store};
use crate::source::location::Named;
use crate::source::read_at::ReadAt;

const ENDPOINT: &str = "https://huggingface.co";
const KINDS: [&str; 3] = ["models", "datasets", "spaces"];

#[derive(Debug, PartialEq)]
struct Address<'a> {
    kind: &'a str,
    repository: &'a str,
    revision: String,
    path: &'a str,
}

#[derive(Deserialize)]
struct Revision {
    sha: String,
}

#[derive(Deserialize)]
struct TreeItem {
    #[serde(rename = "type")]
    kind: String,
    path: String,
    #[serde(default)]
    size: u64,
    /// Git's hash of the contents, or for a large file of the pointer that holds its SHA-256.
    oid: Option<String>,
    lfs: Option<Large>,
}

#[derive(Deserialize)]
struct Large {
    oid: String,
}

/// The call for the top folder of one commit.
struct Commit(Call<'static>);

pub(super) fn find(address: &str) -> io::Result<Named> {
    let form = || invalid("a repository is written hf://ORG/REPO[@REVISION][/PATH]");
    let Address { kind, repository, revision, path } = Address::parse(address).ok_or_else(form)?;
    let hub = hub()?;
    let at = |parts: Vec<&str>| Call { url: extended(hub.url.clone(), parts), ..hub.clone() };
    let (name, api) = (Vec::from_iter(repository.split('/')), ["api", kind]);
    let (Revision { sha }, _) = page(&mut at([&api, &name[..], &["revision", &revision]].concat()))?;

    // The hub lists only folders, and a file's folder also has its side files.
    let (parent, last) = path.rsplit_once('/').unwrap_or(("", path));
    let folder = Vec::from_iter(if last.contains('.') { parent } else { path }.split('/'));
    let entries = list(at([&api, &name[..], &["tree", &sha], &folder].concat()))?;
    let prefix = if kind == KINDS[0] { "" } else { kind };
    let commit = Commit(at([&[prefix], &name[..], &["resolve", &sha]].concat()));
    // A hash says the same in any repository.
    Named::within(Listing::new(commit, "hf", entries), path)
}

impl<'a> Address<'a> {
    fn parse(address: &'a str) -> Option<Self> {
        let (kind, rest) =
            address.split_once('/').filter(|(kind, _)| KINDS.contains(kind)).unwrap_or((KINDS[0], address));
        // The oldest repositories have no organisation.
        let end = rest.match_indices('/').nth(1).map_or(rest.len(), |(slash, _)| slash);
        let (repository, revision, path) = match rest[..end].find('@') {
            None => (&rest[..end], "main", &rest[end..]),
            Some(at) => {
                let after = &rest[at + 1..];
                let slashes = if after.starts_with("refs/pr/") || after.starts_with("refs/convert/") { 2 } else { 0 };
                let end = after.match_indices('/').nth(slashes).map_or(after.len(), |(slash, _)| slash);
                (&rest[..at], &after[..end], &after[end..])
            }
        };
        let revision = percent_decode_str(revision).decode_utf8().ok()?.into_owned();
        let (repository, path) = (repository.trim_matches('/'), path.trim_matches('/'));
        (!repository.is_empty() && !revision.is_empty()).then_some(Self { kind, repository, revision, path })
    }
}

/// The call for the hub's top address, with the token that its own tools would use.
fn hub() -> io::Result<Call<'static>> {
    let endpoint = Url::parse(variable("HF_ENDPOINT").as_deref().unwrap_or(ENDPOINT));
    let mut call = Call::get(endpoint.map_err(|cause| invalid(format!("HF_ENDPOINT is not a URL: {cause}")))?);
    let path = |name| variable(name).map(PathBuf::from);
    let cache = || path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || path("HF_HOME").or_else(|| Some(cache()?.join("huggingface")));
    let stored = || std::fs::read_to_string(path("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?).ok();
    if let Some(token) = variable("HF_TOKEN").or_else(stored).filter(|token| !token.trim().is_empty()) {
        let value = HeaderValue::try_from(format!("Bearer {}", token.trim()));
        call.headers.insert(AUTHORIZATION, value.map_err(|_| invalid("the hub's token has a control character"))?);
    }
    Ok(call)
}

fn list(mut call: Call) -> Result<Vec<(String, Entry)>, Fault> {
    call.url.set_query(Some("recursive=true&expand=false"));
    let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
    while seen.insert(call.url.to_string()) {
        let (items, next) = page::<Vec<TreeItem>>(&mut call)?;
        entries.extend(items.into_iter().filter(|item| item.kind == "file").map(|item| {
            // The hub masks the SHA-256 in a gated repository.
            let version = item.lfs.map(|large| large.oid).filter(|hash| !hash.contains('*')).or(item.oid);
            (item.path, Entry { bytes: item.size, version, ..Entry::default() })
        }));
        let Some(next) = next else { return Ok(entries) };
        call.go_to(&next)?;
    }
    Err(Fault::new("the pages of the listing go round in a circle"))
}

/// One reply of the hub's API, and the address of the next page.
fn page<T: DeserializeOwned>(call: &mut Call) -> Result<(T, Option<String>), Fault> {
    with_retries(|| {
        let mut reply = call.send(&AGENT)?;
        let links = header(&reply, "link").unwrap_or_default().split('<').filter_map(|link| link.split_once('>'));
        let mut next = links.filter(|(_, role)| role.contains("rel=\"next\"") || role.contains("rel=next"));
        let next = next.next().map(|(url, _)| url.to_owned());
        let contents = serde_json::from_str(&String::from_utf8(body(&mut reply)?).unwrap_or_default());
        Ok((contents.map_err(|_| Fault::new("the reply is not one of the hub's"))?, next))
    })
}

impl Store for Commit {
    fn open(&self, key: &str, entry: &Entry) -> io::Result<Box<dyn ReadAt>> {
        let call = Call { url: extended(self.0.url.clone(), key.split('/')), ..self.0.clone() };
        Ok(Box::new(WebFile::new(call, entry.bytes, None)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_a_repository_a_revision_and_a_path() {
        for (address, kind, repository, revision, path) in [
            ("org/net", "models", "org/net", "main", ""),
            ("org/net/onnx/a@2.onnx", "models", "org/net", "main", "onnx/a@2.onnx"),
            ("org/net@v1.0/onnx/", "models", "org/net", "v1.0", "onnx"),
            ("gpt2@refs/pr/7/onnx", "models", "gpt2", "refs/pr/7", "onnx"),
            ("datasets/org/zoo@try%2Fint8", "datasets", "org/zoo", "try/int8", ""),
        ] {
            assert_eq!(Address::parse(address), Some(Address { kind, repository, revision: revision.into(), path }));
        }
        assert_eq!([Address::parse(""), Address::parse("org/net@")], [None, None]);
    }
}
