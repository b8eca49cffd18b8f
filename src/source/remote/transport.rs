//! Carries object_store's requests, so that buckets have the retries, redirects and discretion of every other URL.
//!
//! Each call has finished by the time that its future is first polled. So there is no asynchronous runtime.

use std::time::Duration;

use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use ureq::http::StatusCode;
use ureq::http::header::{CONTENT_RANGE, RANGE};
use url::Url;

use super::fault::{Fault, with_retries};
use super::http::{AGENT, Call, agent, body, check_range};

/// object_store allows so long to reach the service that gives a cloud's machine its keys, and longer for any other.
const METADATA_WAIT: (&str, Duration) = ("1s", Duration::from_secs(1));

#[derive(Clone, Copy, Debug)]
pub(super) struct Transport {
    /// What to say if the machine has no keys of its own either.
    pub(super) how_to_sign_in: &'static str,
    pub(super) may_ask_machine: bool,
}

/// For a bucket, or for the keys of the machine.
#[derive(Debug)]
struct Service(Option<Transport>);

impl HttpConnector for Transport {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let wait = options.get_config_value(&ClientConfigKey::ConnectTimeout);
        Ok(HttpClient::new(Service((wait.as_deref() == Some(METADATA_WAIT.0)).then_some(*self))))
    }
}

#[async_trait::async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        self.answer(&request).map_err(|fault| HttpError::new(HttpErrorKind::Unknown, fault))
    }
}

impl Service {
    fn answer(&self, request: &HttpRequest) -> Result<HttpResponse, Fault> {
        let url = Url::parse(&request.uri().to_string()).map_err(|_| Fault::new("the endpoint is not a valid URL"))?;
        let body = request.body().as_bytes().map_or(&[][..], |bytes| bytes);
        let call = Call { method: request.method().clone(), url, headers: request.headers().clone(), body };
        let Some(Transport { how_to_sign_in, may_ask_machine }) = self.0 else {
            return with_retries(|| exchange(call.clone(), &AGENT));
        };
        // Outside a cloud nothing answers, which is not worth a second try.
        let reply = may_ask_machine.then(|| exchange(call, &agent(METADATA_WAIT.1, None)).ok()).flatten();
        reply.ok_or_else(|| Fault::new(format!("found no credentials; {how_to_sign_in}")))
    }
}

fn exchange(mut call: Call, agent: &ureq::Agent) -> Result<HttpResponse, Fault> {
    let is_listing =
        call.url.query_pairs().any(|(key, value)| key == "list-type" || (key == "comp" && value == "list"));
    let mut reply = call.send(agent)?;
    if let Some(range) = call.headers.get(RANGE).filter(|_| reply.status() == StatusCode::OK) {
        // A server may send a small file whole, if that is what the range comes to.
        let size = reply.body().content_length().unwrap_or(0);
        let whole = size.checked_sub(1).filter(|last| *range == format!("bytes=0-{last}"));
        let last = whole.ok_or_else(|| Fault::new("the server ignores the Range header"))?;
        *reply.status_mut() = StatusCode::PARTIAL_CONTENT;
        reply.headers_mut().extend(format!("bytes 0-{last}/{size}").try_into().map(|range| (CONTENT_RANGE, range)));
    }
    let asked =
        call.headers.get(RANGE).and_then(|range| range.to_str().ok()?.strip_prefix("bytes=")?.split('-').next());
    asked.map_or(Ok(()), |first| check_range(&reply, &format!("bytes {first}-")))?;
    let contents = body(&mut reply)?;
    if is_listing && !is_whole_page(&String::from_utf8_lossy(&contents)) {
        return Err(Fault::new("the reply is not a whole page of a listing"));
    }
    Ok(reply.map(|_| contents.into()))
}

/// object_store takes any XML for a last, empty page, which would make the zoo look smaller.
fn is_whole_page(page: &str) -> bool {
    let has_next = page.split_once("<NextContinuationToken>").is_some_and(|(_, token)| !token.starts_with('<'));
    let is_last = !page.contains("<IsTruncated>true<");
    (page.contains("</ListBucketResult>") && (is_last || has_next)) || page.contains("</EnumerationResults>")
}
