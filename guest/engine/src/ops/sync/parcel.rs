//! A parcel: memories on their way to another store, with everything needed to merge them.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};

use crate::alias::Renames;
use crate::extras::Extras;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::Vectors;
use crate::keys::{self, ModelId};
use crate::mark::Mark;
use crate::moment::Moment;
use crate::record::Record;
use crate::{envelope, input};

/// Stands in for the storage key in the envelope's checksum.
const NAME: &str = "parcel";
pub const MOST_IDS: usize = 256;
const EXTRAS_BYTES: usize = 256 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Parcel {
    pub renames: Renames,
    pub gone: Vec<(Id, Mark)>,
    pub memories: Vec<Packed>,
}

#[derive(Serialize, Deserialize)]
pub struct Packed {
    /// The record without its verdict. Its position is 0, as that means nothing to another store.
    record: Record,
    extras: Extras,
    pub vectors: Vec<(ModelId, Vectors)>,
}

impl Packed {
    pub fn new(mut record: Record, vectors: Vec<(ModelId, Vectors)>) -> Self {
        let extras = std::mem::take(&mut record.extras);
        Self { record: Record { seq: 0, ..record }, extras, vectors }
    }

    pub fn id(&self) -> Id {
        self.record.id
    }

    pub fn record(&self) -> Record {
        Record { extras: self.extras.clone(), ..self.record.clone() }
    }

    /// The other store may be a stranger's, so its memories must pass the same limits as any input.
    fn check(&self) -> Result<()> {
        let it = &self.record;
        input::text(&it.text)?;
        input::tags(&Some(it.tags.clone()))?;
        for name in [&it.key, &it.scope, &it.source, &it.thread, &Some(it.category.clone())] {
            input::name("name", name)?;
        }
        let is_sound = input::metadata(it.metadata.as_deref())? == it.metadata
            && self.extras.bytes() <= EXTRAS_BYTES;
        is_sound.then_some(()).ok_or_else(damaged)
    }
}

impl Parcel {
    pub fn encode(&self) -> Result<String> {
        Ok(BASE64_STANDARD.encode(envelope::encode(NAME, Moment::default(), self)?))
    }

    pub fn decode(text: &str) -> Result<Self> {
        let bytes = BASE64_STANDARD.decode(text).map_err(|_| damaged())?;
        let opened = envelope::open(NAME, &bytes).map_err(|_| {
            Fault::invalid("these changes are from a newer release; upgrade Memorandum here")
        })?;
        let parcel: Self =
            opened.and_then(|it| postcard::from_bytes(it.payload).ok()).ok_or_else(damaged)?;
        parcel.memories.iter().try_for_each(Packed::check)?;
        let mut aliases = parcel.renames.iter().filter_map(|(key, it)| Some((key, it.1.as_ref()?)));
        let is_sound = parcel.gone.len() + parcel.memories.len() <= MOST_IDS
            && aliases.all(|(key, it)| *key == keys::alias(&it.name) && !it.is_folder);
        is_sound.then_some(parcel).ok_or_else(damaged)
    }
}

fn damaged() -> Fault {
    Fault::invalid("`parcel` is damaged, or is not from `sync_pack`")
}
