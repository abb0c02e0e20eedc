//! The file that notes come from.

use super::entry::{self, Entry};

#[derive(Default)]
pub struct Origin {
    pub name: Option<String>,
    /// Whether the file was found in a folder, where its title tells its notes from other files'.
    pub is_in_folder: bool,
    /// The title to use if the file does not give one itself.
    pub title: Option<String>,
}

impl Origin {
    pub fn name_in(&self, entry: &mut Entry) {
        match &self.name {
            Some(name) if entry::is_label(name) => entry.set("source", name),
            name => entry.keep("source", name.clone()),
        }
    }
}
