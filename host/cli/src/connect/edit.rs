//! Adding settings to one file, or removing them.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::file::File;
use super::setting::Setting;

pub struct Edit {
    pub path: PathBuf,
    pub settings: Vec<Setting>,
    pub remove: bool,
}

impl Edit {
    fn applied_to(&self, text: &str) -> Result<String> {
        let apply = if self.remove { Setting::removed_from } else { Setting::added_to };
        self.settings.iter().try_fold(text.to_owned(), |text, setting| apply(setting, &text))
    }

    /// The settings alone, for a person to paste.
    fn snippet(&self) -> Result<String> {
        Ok(self.applied_to("")?.trim().to_owned())
    }

    /// The file as it is now, and the text that it should have.
    pub fn prepare(&self) -> Result<(File, String)> {
        let file = File::read(&self.path).map_err(|error| self.by_hand(&error))?;
        let text = self.applied_to(file.text()).map_err(|error| self.by_hand(&error))?;
        Ok((file, text))
    }

    /// Reads the file afresh, since a running client may have rewritten it during set-up.
    pub fn perform(&self, dry_run: bool) -> Result<String> {
        let (file, text) = self.prepare()?;
        let nouns: Vec<_> = self.settings.iter().map(Setting::noun).collect();
        let (noun, path) = (nouns.join(" and "), self.path.display());
        let done = match (self.remove, text == file.text(), dry_run) {
            (false, true, _) => return Ok(format!("{path} already has {noun}.")),
            (true, true, _) => return Ok(format!("{path} does not have {noun}.")),
            (false, false, true) => {
                return Ok(format!("Would put in {path}:\n\n{}\n", self.snippet()?));
            }
            (true, false, true) => return Ok(format!("Would remove {noun} from {path}.")),
            (false, false, false) => format!("Put {noun} in {path}"),
            (true, false, false) => format!("Removed {noun} from {path}"),
        };
        Ok(match file.replace(&text).map_err(|error| self.by_hand(&error))? {
            Some(backup) => format!("{done} (backup: {}).", backup.display()),
            None => format!("{done}."),
        })
    }

    fn by_hand(&self, error: &anyhow::Error) -> anyhow::Error {
        let remedy = match self.snippet() {
            Ok(snippet) if !self.remove => format!("To connect by hand, merge in:\n\n{snippet}"),
            _ => "Take Memorandum's entry out by hand.".to_owned(),
        };
        anyhow!("{} was left alone: {error:#}\n{remedy}", self.path.display())
    }
}
