//! Why a request failed, and whether to try it again.
//!
//! A fault's text is made here, from a status and a short code. It never has a URL or the body of a reply, which may
//! repeat a signature or a token.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ureq::http::{HeaderMap, StatusCode};

use crate::source::error::replaced;

const MOST_TRIES: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// The hub counts requests in windows of five minutes.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(300);
const LONGEST_CODE: usize = 48;

/// How long a server may stay silent.
pub(super) static TIMEOUT: LazyLock<Duration> = LazyLock::new(|| {
    let seconds = std::env::var("ZOOSCAN_TIMEOUT").ok().and_then(|text| text.parse::<u16>().ok());
    Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(20).into())
});

#[derive(Clone, Debug, Default, thiserror::Error)]
#[error("{text}")]
pub(super) struct Fault {
    text: String,
    status: Option<StatusCode>,
    may_pass: bool,
    /// How long the server asks us to wait.
    pause: Option<Duration>,
    /// Where S3 says that the bucket is.
    pub(super) region: Option<String>,
}

impl Fault {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// `body` is the start of the reply's.
    pub(super) fn of_reply(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let header = |name| headers.get(name)?.to_str().ok();
        let is_word = |text: &&str| text.len() <= LONGEST_CODE && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        let in_body = body.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
        let code = header("x-error-code").or(header("x-ms-error-code")).or(in_body).filter(is_word);
        let advice = if matches!(status.as_u16(), 401 | 403) { "; check the name and the credentials" } else { "" };
        let until_reset = || header("ratelimit")?.split(';').find_map(|part| part.trim().strip_prefix("t="));
        let pause = header("retry-after").or_else(|| until_reset().filter(|_| status == StatusCode::TOO_MANY_REQUESTS));
        let is_region = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        Self {
            text: format!(
                "the server answered {status}{}{advice}",
                code.map(|code| format!(" ({code})")).unwrap_or_default()
            ),
            status: Some(status),
            may_pass: matches!(status.as_u16(), 408 | 429 | 500 | 502..=599),
            pause: pause.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs),
            region: header("x-amz-bucket-region").filter(is_region).map(str::to_owned),
        }
    }

    pub(super) fn of_transport(error: ureq::Error) -> Self {
        use io::ErrorKind::{InvalidData, UnexpectedEof};
        let (text, may_pass) = match error {
            ureq::Error::Timeout(_) => (format!("the server timed out after {} s", TIMEOUT.as_secs()), true),
            ureq::Error::Io(error) if error.kind() == UnexpectedEof => ("the reply was cut short".into(), true),
            // A certificate that is not trusted comes as invalid data.
            ureq::Error::Io(error) => (format!("the connection failed: {error}"), error.kind() != InvalidData),
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => (error.to_string(), true),
            ureq::Error::Tls(_) | ureq::Error::Rustls(_) | ureq::Error::BodyExceedsLimit(_) => {
                (error.to_string(), false)
            }
            ureq::Error::ConnectProxyFailed(_) => ("the proxy refused the connection".into(), true),
            ureq::Error::Protocol(_) => ("the reply is not valid HTTP".into(), true),
            _ => ("the request or its reply is not valid".into(), false),
        };
        Self { may_pass, ..Self::new(text) }
    }

    pub(super) fn has_status(&self, statuses: &[u16]) -> bool {
        self.status.is_some_and(|status| statuses.contains(&status.as_u16()))
    }

    /// The file is not the version that was listed.
    pub(super) fn changed() -> Self {
        Self { status: Some(StatusCode::PRECONDITION_FAILED), ..Self::default() }
    }
}

/// Of reading a reply's body.
impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::of_transport(error.into())
    }
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        match fault.status.map(|status| status.as_u16()) {
            // No range that is asked for lies beyond the listed size.
            Some(412 | 416) => replaced(),
            Some(404) => Self::new(io::ErrorKind::NotFound, fault),
            _ => Self::new(io::ErrorKind::HostUnreachable, fault),
        }
    }
}

/// Repeats `attempt` while its fault may pass, with growing pauses that differ from thread to thread.
pub(super) fn with_retries<T>(mut attempt: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
    let (mut deadline, mut tries) = (Instant::now() + *TIMEOUT * 2, 0);
    loop {
        let mut fault = match attempt() {
            Err(fault) if fault.may_pass => fault,
            result => return result,
        };
        tries += 1;
        let asked = fault.pause.unwrap_or_default();
        if tries == MOST_TRIES || Instant::now() >= deadline || asked > LONGEST_ASKED_PAUSE {
            fault.text += &format!(" ({})", crate::text::counted(tries as usize, "attempt"));
            return Err(fault);
        }
        let share = 50 + (RandomState::new().hash_one(tries) % 50) as u32;
        let pause = asked + FIRST_PAUSE * (1 << (tries - 1)) * share / 100;
        deadline += pause;
        std::thread::sleep(pause);
    }
}
