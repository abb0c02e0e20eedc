//! The models that are installed on this machine beside the built-in ones. The compiled component
//! holds them all, and each namespace says which of them it uses.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::SetupError;
use super::manifest::{Manifest, Model};
use super::model_settings::ModelOptions;
use super::options::{KnownModel, Setup};
use super::origin::Origin;
use super::own_model;
use super::snapshot::Added;
use crate::private_files;

const LONGEST_NAME: usize = 64;

impl Setup {
    /// The built-in embedder is first.
    #[doc(hidden)]
    pub fn known_models(&self) -> Vec<KnownModel> {
        let (Manifest { embedder, mut offered, .. }, installed) =
            (Manifest::pinned(), self.installed());
        offered.retain(|model| installed.iter().all(|other| other.name != model.name));
        let known = |model: Model, is_installed| KnownModel {
            bytes: model.files.iter().map(|pin| pin.bytes).sum(),
            name: model.name,
            about: model.about,
            is_installed,
        };
        let installed = [embedder].into_iter().chain(installed).map(|it| known(it, true));
        installed.chain(offered.into_iter().map(|it| known(it, false))).collect()
    }

    /// The installed models. For one that this release offers, its own description replaces the
    /// stored one.
    pub(super) fn installed(&self) -> Vec<Model> {
        let Ok(list) = fs::read(self.list_path()) else { return Vec::new() };
        let (installed, offered): (Vec<Model>, _) =
            (serde_json::from_slice(&list).unwrap_or_default(), Manifest::pinned().offered);
        let own =
            |model: &Model| offered.iter().find(|it| it.identity() == model.identity()).cloned();
        installed.into_iter().map(|model| own(&model).unwrap_or(model)).collect()
    }

    /// The caller holds the cache's lock, here and below.
    pub(super) fn record_installed(&self, models: &[Model]) -> io::Result<()> {
        private_files::write_whole(&self.list_path(), |file| {
            file.write_all(&serde_json::to_vec(models)?)
        })
    }

    /// Brings a model's files into the cache.
    pub(super) fn obtain(&self, source: &str, options: &ModelOptions) -> Result<Model, SetupError> {
        let (Manifest { embedder, offered, .. }, installed) =
            (Manifest::pinned(), self.installed());
        let known = || offered.iter().chain(&installed);
        if let Some(model) = known().find(|it| it.name == source) {
            if *options != ModelOptions::default() {
                return Err(SetupError::model(source, "it has its settings, and takes no others"));
            }
            if self.files_of(model).is_err() && offered.contains(model) {
                self.fetch_offered(model)?;
            }
            return Ok(model.clone());
        }
        let origin = Origin::new(self, source)?;
        let (model, contents) = own_model::read(&origin, options)?;
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if !(1..=LONGEST_NAME).contains(&model.name.len()) || !model.name.chars().all(is_plain) {
            return Err(
                origin.refusal("give it a --name of up to 64 letters, digits, dots and dashes")
            );
        }
        let clashes =
            |other: &&Model| (other.name == model.name) != (other.identity() == model.identity());
        if let Some(Model { name, .. }) = known().chain([&embedder]).find(clashes) {
            return Err(origin.refusal(if *name == model.name {
                format!("another model is called {name}; choose a --name, or remove that one with --purge")
            } else {
                format!("it is installed already, as {name}")
            }));
        }
        for (pin, bytes) in model.files.iter().zip(contents) {
            keep(&self.folder_of(&model).join(&pin.path), &bytes)?;
        }
        Ok(model)
    }

    /// If `self.models` is set, the files come from its subfolder with the model's name.
    fn fetch_offered(&self, model: &Model) -> Result<(), SetupError> {
        let (kept, given) =
            (self.folder_of(model), self.models.as_ref().map(|it| it.join(&model.name)));
        for pin in &model.files {
            let bytes = self.fetch_into(&kept, given.as_deref(), model, pin)?;
            if given.is_some() {
                keep(&kept.join(&pin.path), &bytes)?;
            }
        }
        Ok(())
    }

    pub(super) fn files_of(&self, model: &Model) -> Result<Added, SetupError> {
        let read = |at: usize| {
            let pin = model.files.get(at)?;
            fs::read(self.folder_of(model).join(&pin.path)).ok().filter(|bytes| pin.matches(bytes))
        };
        let files = read(0).zip(read(1));
        let lost =
            || SetupError::model(&model.name, "its files in the cache are missing or damaged");
        files
            .map(|(weights, tokenizer)| Added { model: model.clone(), weights, tokenizer })
            .ok_or_else(lost)
    }

    /// Deletes a model's files, unless an installed model shares them.
    pub(super) fn delete_files(&self, model: &Model) {
        if self.installed().iter().all(|other| self.folder_of(other) != self.folder_of(model)) {
            fs::remove_dir_all(self.folder_of(model)).ok();
        }
    }

    fn folder_of(&self, model: &Model) -> PathBuf {
        self.cache.join("added").join(format!("{:.16}", model.revision))
    }

    fn list_path(&self) -> PathBuf {
        self.cache.join("added").join("installed.json")
    }
}

fn keep(path: &Path, bytes: &[u8]) -> io::Result<()> {
    private_files::write_whole(path, |file| file.write_all(bytes))
}
