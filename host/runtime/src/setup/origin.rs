//! Where a user's own model comes from: a folder, or a repository of the hub.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ureq::Error::StatusCode;

use super::download;
use super::error::SetupError;
use super::options::Setup;

/// The limit on a weights file. Weights are prepared in the guest, which has at most 4 GiB.
const WEIGHT_BYTES: u64 = 1200 << 20;

pub struct Origin<'a> {
    setup: &'a Setup,
    /// As the user gave it.
    pub source: &'a str,
    folder: Option<PathBuf>,
}

impl<'a> Origin<'a> {
    pub fn new(setup: &'a Setup, source: &'a str) -> Result<Self, SetupError> {
        let is_part = |part: &str| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            part.starts_with(|c: char| c.is_ascii_alphanumeric()) && part.chars().all(is_plain)
        };
        let folder = Path::new(source).is_dir().then(|| fs::canonicalize(source)).transpose()?;
        let is_id = source.split_once('/').is_some_and(|(a, b)| is_part(a) && is_part(b));
        if folder.is_none() && !is_id {
            let cause = "it is not a model that `memorandum model list` shows, a folder, or a hub id such as owner/model";
            return Err(SetupError::model(source, cause));
        }
        Ok(Self { setup, source, folder })
    }

    pub fn hub_id(&self) -> Option<&str> {
        self.folder.is_none().then_some(self.source)
    }

    pub fn last_part(&self) -> String {
        let path = self.folder.as_deref().unwrap_or(Path::new(self.source));
        path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn refusal(&self, cause: impl std::fmt::Display) -> SetupError {
        SetupError::model(self.source, cause)
    }

    /// `None` if it has no such file.
    pub fn small_file(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, SetupError> {
        if let Some(folder) = &self.folder {
            return self.local(&folder.join(path), limit);
        }
        let url = self.setup.url(self.source, "main", path);
        let response = download::agent().get(&url).call();
        self.remote(
            &url,
            response.and_then(|it| it.into_body().into_with_config().limit(limit).read_to_vec()),
        )
    }

    /// Like [`Self::small_file`], but reports progress. The caller holds the cache's lock.
    pub fn weights(&self, path: &str) -> Result<Option<Vec<u8>>, SetupError> {
        if let Some(folder) = &self.folder {
            return self.local(&folder.join(path), WEIGHT_BYTES);
        }
        let url = self.setup.url(self.source, "main", path);
        let Some(head) = self.remote(&url, download::agent().head(&url).call())? else {
            return Ok(None);
        };
        let length =
            head.headers().get("content-length").and_then(|it| it.to_str().ok()?.parse().ok());
        let length = length
            .filter(|&it| it > 0)
            .ok_or_else(|| self.refusal("the hub gives no size for its weights"))?;
        self.check_size(path, length, WEIGHT_BYTES)?;
        // Never resume: there is no hash to check, and an earlier run may have fetched another
        // revision.
        let partial = self.setup.cache.join("added").join("download");
        fs::remove_file(&partial).ok();
        let bytes = self.setup.complete(&url, path, length, &partial);
        fs::remove_file(&partial).ok();
        bytes.map(Some)
    }

    fn local(&self, file: &Path, limit: u64) -> Result<Option<Vec<u8>>, SetupError> {
        let unreadable = |error| self.refusal(format!("{}: {error}", file.display()));
        match file.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            metadata => {
                self.check_size(
                    &file.to_string_lossy(),
                    metadata.map_err(unreadable)?.len(),
                    limit,
                )?;
                fs::read(file).map(Some).map_err(unreadable)
            }
        }
    }

    /// 401 and 403 also count as missing, because the hub answers alike for a missing repository
    /// and a private one.
    fn remote<T>(
        &self,
        url: &str,
        result: Result<T, ureq::Error>,
    ) -> Result<Option<T>, SetupError> {
        match result {
            Err(StatusCode(401 | 403 | 404)) => Ok(None),
            result => result.map(Some).map_err(|error| self.refusal(format!("{url}: {error}"))),
        }
    }

    fn check_size(&self, name: &str, bytes: u64, limit: u64) -> Result<(), SetupError> {
        let too_large = || self.refusal(format!("{name} is larger than {} MiB", limit >> 20));
        (bytes <= limit).then_some(()).ok_or_else(too_large)
    }
}
