//! The pinned model files: from a folder, the cache or the hub, and always checked.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::download;
use super::error::SetupError;
use super::manifest::{Model, Pin};
use super::options::{Progress, Setup};
use crate::private_files;

const NO_ROOM: [ErrorKind; 3] =
    [ErrorKind::StorageFull, ErrorKind::QuotaExceeded, ErrorKind::FileTooLarge];

impl Setup {
    pub(super) fn url(&self, repository: &str, revision: &str, path: &str) -> String {
        format!("{}/{repository}/resolve/{revision}/{path}", self.endpoint.trim_end_matches('/'))
    }

    /// A file of a built-in model. The caller holds the cache's lock.
    pub(super) fn fetch(&self, model: &Model, path: &str) -> Result<Vec<u8>, SetupError> {
        let pin = model.files.iter().find(|pin| pin.path == path).expect("a file of the manifest");
        self.fetch_into(&self.cache.join("models"), self.models.as_deref(), model, pin)
    }

    /// Reads a pinned file from the `given` folder if there is one. Otherwise it comes from the
    /// folder `kept`, and is downloaded there if need be.
    pub(super) fn fetch_into(
        &self,
        kept: &Path,
        given: Option<&Path>,
        model: &Model,
        pin: &Pin,
    ) -> Result<Vec<u8>, SetupError> {
        let path = &*pin.path;
        let url = self.url(&model.repository, &model.revision, path);
        if let Some(folder) = given {
            let places =
                [folder.join(path), folder.join(Path::new(path).file_name().unwrap_or_default())];
            let Some(place) = places.iter().find(|place| place.is_file()) else {
                return Err(SetupError::Missing { folder: folder.into(), file: path.into(), url });
            };
            let bytes = fs::read(place)?;
            return if pin.matches(&bytes) {
                Ok(bytes)
            } else {
                Err(SetupError::WrongHash(place.display().to_string()))
            };
        }

        let kept = kept.join(path);
        match fs::read(&kept) {
            Ok(bytes) if pin.matches(&bytes) => return Ok(bytes),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
        self.download(&url, pin, &kept)
    }

    /// A broken download leaves its bytes in the cache, so that the next one can resume.
    fn download(&self, url: &str, pin: &Pin, kept: &Path) -> Result<Vec<u8>, SetupError> {
        let partial = kept.with_added_extension("partial");
        let had_begun = partial.metadata().is_ok_and(|it| it.len() > 0);
        let bytes = self.complete(url, &pin.path, pin.bytes, &partial)?;
        if !pin.matches(&bytes) {
            fs::remove_file(&partial)?;
            return if had_begun {
                self.download(url, pin, kept)
            } else {
                Err(SetupError::WrongHash(url.into()))
            };
        }
        fs::rename(partial, kept)?;
        Ok(bytes)
    }

    /// Downloads what `partial` lacks of the `total`, and returns all of it.
    pub(super) fn complete(
        &self,
        url: &str,
        name: &str,
        total: u64,
        partial: &Path,
    ) -> Result<Vec<u8>, SetupError> {
        let report =
            |done| (self.progress)(Progress::Downloading { file: name.into(), done, total });
        report(0);
        partial.parent().map_or(Ok(()), private_files::create_folder)?;
        let mut file = private_files::creating().open(partial)?;
        if let Err(error) = download::complete(&mut file, url, total, &report) {
            if file.metadata()?.len() == 0 || matches!(error, ureq::Error::StatusCode(416)) {
                fs::remove_file(partial)?;
            }
            return Err(match error {
                ureq::Error::Io(error) if NO_ROOM.contains(&error.kind()) => error.into(),
                error => SetupError::Download { url: url.into(), cause: error.to_string() },
            });
        }
        file.sync_all()?;
        Ok(fs::read(partial)?)
    }
}
