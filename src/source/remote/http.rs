//! One request and its redirects. The calling thread waits, so nothing here runs unless a URL is read.

use std::io::Read;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use ureq::config::Config;
use ureq::http::header::{IF_MATCH, LOCATION, RANGE};
use ureq::http::{HeaderMap, Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Body, Proxy};
use url::Url;

use super::fault::{Fault, TIMEOUT};
use crate::threads::locked;

const MOST_REDIRECTS: usize = 10;
/// More than there are threads that wait.
const KEPT_CONNECTIONS: usize = 128;
const ADDRESS_LIFE: Duration = Duration::from_secs(5);
const ERROR_BODY_BYTES: u64 = 4096;
/// For a page of a listing, or a range of a file.
const LONGEST_BODY_BYTES: u64 = 64 << 20;

pub(super) static AGENT: LazyLock<Agent> = LazyLock::new(|| agent(*TIMEOUT, Proxy::try_from_env()));

pub(super) fn agent(to_connect: Duration, proxy: Option<Proxy>) -> Agent {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc is slow to build")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(crypto);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .user_agent(concat!("zooscan/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(KEPT_CONNECTIONS)
        .max_idle_connections_per_host(KEPT_CONNECTIONS)
        .timeout_connect(Some(to_connect))
        .timeout_per_read(Some(*TIMEOUT))
        .timeout_per_write(Some(*TIMEOUT));
    Agent::with_parts(config.build(), DefaultConnector::new(), Addresses::default())
}

/// ureq looks a host up for each request, even on an open connection, and a scan makes thousands.
#[derive(Debug, Default)]
struct Addresses(Mutex<FxHashMap<String, (Instant, ResolvedSocketAddrs)>>);

impl Resolver for Addresses {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let host = format!("{:?} {:?}", uri.scheme(), uri.authority());
        if let Some((_, addresses)) = locked(&self.0).get(&host).filter(|(found, _)| found.elapsed() < ADDRESS_LIFE) {
            return Ok(addresses.clone());
        }
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        locked(&self.0).insert(host, (Instant::now(), addresses.clone()));
        Ok(addresses)
    }
}

#[derive(Clone)]
pub(super) struct Call<'c> {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: &'c [u8],
}

impl Call<'_> {
    pub(super) fn get(url: Url) -> Self {
        Self { method: Method::GET, url, headers: HeaderMap::new(), body: &[] }
    }

    /// Gives a reply of success, whose body is not read yet. The call is then the one that got it.
    pub(super) fn send(&mut self, agent: &Agent) -> Result<Response<Body>, Fault> {
        for _ in 0..=MOST_REDIRECTS {
            let mut request = Request::new(());
            *request.method_mut() = self.method.clone();
            *request.uri_mut() = self.url.as_str().parse().map_err(|_| Fault::new("the URL is not valid"))?;
            *request.headers_mut() = self.headers.clone();
            let is_read = self.method.is_safe();
            let reply = if is_read { agent.run(request) } else { agent.run(request.map(|()| self.body)) };
            let mut reply = reply.map_err(Fault::of_transport)?;
            if reply.status().is_success() {
                return Ok(reply);
            }
            // Reading it also frees the connection for the next request.
            let mut body = Vec::new();
            let _ = reply.body_mut().as_reader().take(ERROR_BODY_BYTES).read_to_end(&mut body);
            match header(&reply, LOCATION.as_str()).filter(|_| reply.status().is_redirection() && is_read) {
                Some(location) => self.go_to(location)?,
                None => return Err(Fault::of_reply(reply.status(), reply.headers(), &String::from_utf8_lossy(&body))),
            }
        }
        Err(Fault::new(format!("the server redirected more than {MOST_REDIRECTS} times")))
    }

    /// Follows a redirect or a link. Another host, port or scheme gets no header that could hold a key.
    pub(super) fn go_to(&mut self, location: &str) -> Result<(), Fault> {
        let is_safe = |next: &Url| next.scheme() == "https" || next.scheme() == self.url.scheme();
        let next = self.url.join(location).ok().filter(is_safe);
        let next = next.ok_or_else(|| Fault::new("the server redirected to a URL that is not valid, or not secure"))?;
        if next.origin() != self.url.origin() {
            let harmless = [RANGE, IF_MATCH].map(|name| Some((name.clone(), self.headers.remove(name)?)));
            self.headers = harmless.into_iter().flatten().collect();
        }
        self.url = next;
        Ok(())
    }
}

pub(super) fn header<'r>(reply: &'r Response<Body>, name: &str) -> Option<&'r str> {
    reply.headers().get(name)?.to_str().ok()
}

/// Fails unless the range that `reply` has is spelt as `start` begins.
pub(super) fn check_range(reply: &Response<Body>, start: &str) -> Result<(), Fault> {
    let is_right = header(reply, "content-range").is_some_and(|range| range.starts_with(start));
    if is_right { Ok(()) } else { Err(Fault::new("the server sent another range than was asked for")) }
}

pub(super) fn body(reply: &mut Response<Body>) -> Result<Vec<u8>, Fault> {
    reply.body_mut().with_config().limit(LONGEST_BODY_BYTES).read_to_vec().map_err(Fault::of_transport)
}

/// `url` with these parts, each escaped, after those that its path has.
pub(super) fn extended<'p>(mut url: Url, parts: impl IntoIterator<Item = &'p str>) -> Url {
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(parts.into_iter().filter(|part| !part.is_empty()));
    }
    url
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
