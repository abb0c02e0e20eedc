//! Downloading a file over a connection that may break.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::Duration;

use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

/// Give up after this many attempts in a row that make no progress.
const FAILURES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);

/// ureq takes its proxy from `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`.
pub fn agent() -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(crate::tls::provider());
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_per_read(Some(Duration::from_secs(120)));
    config.build().new_agent()
}

/// Downloads the rest of `file`, which may already hold the first bytes of the `total` at `url`.
/// One extra byte is read if there is one, so that a longer file is not mistaken for the right one.
pub fn complete(
    file: &mut File,
    url: &str,
    total: u64,
    report: &dyn Fn(u64),
) -> Result<(), ureq::Error> {
    let agent = agent();
    let (mut furthest, mut failures) = (file.metadata()?.len(), 0);
    while file.metadata()?.len() < total {
        let error = match resume(&agent, file, url, total, report) {
            Ok(()) => return Ok(()),
            Err(error @ ureq::Error::StatusCode(..=427)) => return Err(error),
            Err(error) => error,
        };
        let length = file.metadata()?.len();
        failures = if length > furthest { 0 } else { failures + 1 };
        furthest = furthest.max(length);
        if failures == FAILURES {
            return Err(error);
        }
        std::thread::sleep(PAUSE * failures);
    }
    Ok(())
}

fn resume(
    agent: &ureq::Agent,
    file: &mut File,
    url: &str,
    total: u64,
    report: &dyn Fn(u64),
) -> Result<(), ureq::Error> {
    let mut done = file.seek(io::SeekFrom::End(0))?;
    let request = agent.get(url);
    let request =
        if done > 0 { request.header("Range", format!("bytes={done}-")) } else { request };
    let response = request.call()?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file.set_len(0)?;
        done = file.seek(io::SeekFrom::Start(0))?;
    }
    let mut body = response.into_body().into_reader().take(total + 1 - done);
    while let more @ 1.. = io::copy(&mut body.by_ref().take(256 << 10), file)? {
        done += more;
        report(done);
    }
    Ok(())
}
