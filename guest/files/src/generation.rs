//! One committed state: a base, whose pages are read on demand, overlaid by the commits made since.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Bound;

use crate::fault::{Fault, Result};
use crate::folder::Folder;
use crate::layout::{self, BASE};
use crate::table::{Index, Item, Page, Pointer, Sequel, Span};

// Every fresh instance reads the items of the whole log, so its files and keys are both bounded.
const MOST_COMMITS: u32 = 128;
const MOST_LOG_KEYS: usize = 16_384;
/// A log this small is not worth compacting, however small the base.
const SMALL_LOG_BYTES: u64 = 1 << 20;

/// Where a value lies in its generation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    table: u32,
    pub span: Span,
}

pub struct Generation {
    pub(crate) number: u64,
    pub(crate) revision: u64,
    pub(crate) sequel: Sequel,
    /// The number of the newest table read, and its header.
    pub(crate) tip: u32,
    tip_header: Option<Pointer>,
    base: Vec<(Page, OnceCell<Vec<Item>>)>,
    base_bytes: u64,
    /// `None` hides the base's entry.
    log: BTreeMap<String, Option<Place>>,
    log_bytes: u64,
}

/// An empty folder is generation 0. It has no files and is sealed, so that the first commit makes
/// generation 1 in the way that every later one is made.
impl Default for Generation {
    fn default() -> Self {
        Self {
            number: 0,
            revision: 0,
            sequel: Sequel::Compact,
            tip: BASE,
            tip_header: None,
            base: Vec::new(),
            base_bytes: 0,
            log: BTreeMap::new(),
            log_bytes: 0,
        }
    }
}

impl Generation {
    /// The newest state of generation `number`, reusing what is already read. The result, even an
    /// error, is valid only if that generation is still the latest afterwards.
    pub(crate) fn updated(mut self, folder: &Folder, number: u64) -> Result<Self> {
        if number == 0 {
            return Ok(Self::default());
        }
        if self.number == number && self.tip_is_unchanged(folder) {
            self.catch_up(folder)?;
            return Ok(self);
        }
        Self::open(folder, number)
    }

    /// Checks that the newest table is the one that was read, as someone may have restored a
    /// backup.
    fn tip_is_unchanged(&self, folder: &Folder) -> bool {
        let tip = folder.open(&layout::table(self.number, self.tip));
        tip.and_then(|file| Pointer::in_header(&file)).is_ok_and(|now| Some(now) == self.tip_header)
    }

    fn open(folder: &Folder, number: u64) -> Result<Self> {
        let names = folder.list(&layout::generation(number))?;
        let last_listed = names.iter().filter_map(|name| name.parse::<u32>().ok()).max();

        let file = folder.open(&layout::table(number, BASE))?;
        let header = Pointer::in_header(&file)?;
        let index: Index = header.follow(&file)?;
        let mut generation = Self {
            number,
            revision: index.revision,
            sequel: index.sequel,
            tip_header: Some(header),
            base: index.pages.into_iter().map(|page| (page, OnceCell::new())).collect(),
            base_bytes: header.span.end(),
            ..Self::default()
        };
        generation.catch_up(folder)?;
        if last_listed.is_some_and(|last| last > generation.tip) {
            return Err(Fault::damaged(&layout::table(number, generation.tip + 1), "is missing"));
        }
        Ok(generation)
    }

    fn catch_up(&mut self, folder: &Folder) -> Result<()> {
        while self.sequel == Sequel::Append {
            let table = self.tip + 1;
            let file = match folder.open(&layout::table(self.number, table)) {
                Err(fault) if fault.is_missing() => break,
                file => file?,
            };
            let header = Pointer::in_header(&file)?;
            let index: Index = header.follow(&file)?;
            for page in &index.pages {
                for Item { key, value } in page.items.follow::<Vec<Item>>(&file)? {
                    self.log.insert(key, value.map(|span| Place { table, span }));
                }
            }
            self.revision = index.revision;
            self.sequel = index.sequel;
            self.tip = table;
            self.tip_header = Some(header);
            self.log_bytes += header.span.end();
        }
        Ok(())
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.base_bytes + self.log_bytes
    }

    /// Whether a commit of this size should be the generation's last.
    pub(crate) fn is_filled_by(&self, keys: usize, bytes: u64) -> bool {
        self.tip + 1 >= MOST_COMMITS
            || self.log.len() + keys > MOST_LOG_KEYS
            || self.log_bytes + bytes > self.base_bytes.max(SMALL_LOG_BYTES)
    }

    pub(crate) fn find(&self, folder: &Folder, key: &str) -> Result<Option<Place>> {
        if let Some(place) = self.log.get(key) {
            return Ok(*place);
        }
        let items = self.items(folder, self.page_of(key))?;
        let found = items.binary_search_by(|item| item.key.as_str().cmp(key));
        Ok(found.ok().and_then(|at| place_in_base(&items[at])))
    }

    /// The first `limit` live keys that start with `prefix` and sort after `after`.
    pub(crate) fn list(
        &self,
        folder: &Folder,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<(&str, Place)>> {
        let after = after.filter(|after| *after >= prefix);
        let start = after.map_or(Bound::Included(prefix), Bound::Excluded);
        let is_before = |key: &str| after.map_or(key < prefix, |after| key <= after);

        let mut log = self.log.range::<str, _>((start, Bound::Unbounded)).peekable();
        let mut pages = self.page_of(after.unwrap_or(prefix))..self.base.len();
        let mut items: &[Item] = &[];
        let mut found = Vec::new();
        while found.len() < limit {
            while items.is_empty()
                && let Some(page) = pages.next()
            {
                items = self.items(folder, page)?;
                items = &items[items.partition_point(|item| is_before(&item.key))..];
            }
            let older = items.first();
            let newer =
                log.next_if(|(key, _)| older.is_none_or(|item| key.as_str() <= item.key.as_str()));
            let (key, place) = match (newer, older) {
                (Some((key, place)), _) => (key.as_str(), *place),
                (None, Some(item)) => (item.key.as_str(), place_in_base(item)),
                (None, None) => break,
            };
            if !key.starts_with(prefix) {
                break;
            }
            if older.is_some_and(|item| item.key == key) {
                items = &items[1..];
            }
            found.extend(place.map(|place| (key, place)));
        }
        Ok(found)
    }

    /// The values at these places, in the same order. Neighbours are fetched in one read.
    pub(crate) fn read(
        &self,
        folder: &Folder,
        places: impl Iterator<Item = Place>,
    ) -> Result<Vec<Vec<u8>>> {
        let mut wanted: Vec<(Place, usize)> = places.zip(0..).collect();
        wanted.sort_unstable();
        let mut values = vec![Vec::new(); wanted.len()];
        for in_table in wanted.chunk_by(|(a, _), (b, _)| a.table == b.table) {
            let file = folder.open(&layout::table(self.number, in_table[0].0.table))?;
            for run in in_table.chunk_by(|(a, _), (b, _)| a.span.end() == b.span.offset) {
                let (start, end) = (run[0].0.span.offset, run[run.len() - 1].0.span.end());
                let bytes = file.read(start, end - start)?;
                if let [(_, at)] = run {
                    values[*at] = bytes;
                    continue;
                }
                for (Place { span, .. }, at) in run {
                    let within = (span.offset - start) as usize..(span.end() - start) as usize;
                    values[*at] = bytes[within].to_vec();
                }
            }
        }
        Ok(values)
    }

    fn page_of(&self, key: &str) -> usize {
        self.base.partition_point(|(page, _)| page.first_key.as_str() <= key).saturating_sub(1)
    }

    fn items(&self, folder: &Folder, page: usize) -> Result<&[Item]> {
        let Some((page, cached)) = self.base.get(page) else {
            return Ok(&[]);
        };
        if let Some(items) = cached.get() {
            return Ok(items.as_slice());
        }
        let items: Vec<Item> =
            page.items.follow(&folder.open(&layout::table(self.number, BASE))?)?;
        Ok(cached.get_or_init(|| items).as_slice())
    }
}

fn place_in_base(item: &Item) -> Option<Place> {
    item.value.map(|span| Place { table: BASE, span })
}
