//! An earlier name of a scope, which still leads to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::envelope::Opened;
use crate::keys;
use crate::moment::Moment;

/// The permanent aliases by storage key, each with the moment it was made or deleted. A sync sends
/// them to other stores in this form.
pub type Renames = BTreeMap<String, (Moment, Option<Alias>)>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    /// The scope that `name` leads to. It is never an alias itself.
    pub scope: String,
    /// Whether `name` is a project's folder, which another project may occupy later. Any other
    /// alias is permanent.
    pub is_folder: bool,
}

impl Alias {
    /// `None` if the value is not the alias that belongs under this key.
    pub fn of_stored(key: &str, value: Opened) -> Option<Self> {
        postcard::from_bytes(value.payload).ok().filter(|it: &Self| keys::alias(&it.name) == key)
    }
}
