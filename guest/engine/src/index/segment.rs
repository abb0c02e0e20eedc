//! Rows, postings and vectors of some records, in one stored value that is used without decoding.

use std::ops::Range;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::entry::{Entry, Flag, Row, Term};
use crate::envelope;
use crate::fault::Result;
use crate::instant::Instant;
use crate::record::Seq;
use crate::vector::Vector;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    model: U64,
    /// Of the rows, terms, postings and vectors, which follow in that order.
    counts: [U32; 4],
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct TermSlot {
    term: U64,
    /// Its postings end here, and start where those of the term before end.
    end: U32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Posting {
    row: U16,
    pub count: u8,
}

impl Posting {
    pub fn row(self) -> usize {
        self.row.into()
    }
}

pub struct Segment {
    value: Vec<u8>,
    sections: [Range<usize>; 4],
    pub summary: Summary,
}

/// Over all rows, so that most calls need not look at them.
#[derive(Default)]
pub struct Summary {
    pub due: Option<Instant>,
    pub keywords: u64,
    pub last_slot: u64,
    pub has_unembedded: bool,
}

impl Segment {
    /// `entries` ascend by place, and are fewer than 65,536.
    pub fn build(key: &str, model: Term, entries: &[Entry]) -> Self {
        let (mut rows, mut vectors, mut occurrences) = (Vec::new(), Vec::new(), Vec::new());
        for (at, entry) in entries.iter().enumerate() {
            let mut row = entry.row;
            row.first_vector = (vectors.len() as u32).into();
            row.vectors = (entry.vectors.len() as u16).into();
            rows.push(row);
            vectors.extend_from_slice(&entry.vectors);
            occurrences.extend(entry.terms.iter().map(|&(term, count)| (term, at as u16, count)));
        }
        occurrences.sort_unstable();

        let (mut terms, mut postings) = (Vec::new(), Vec::new());
        for run in occurrences.chunk_by(|a, b| a.0 == b.0) {
            postings.extend(run.iter().map(|&(_, row, count)| Posting { row: row.into(), count }));
            terms.push(TermSlot { term: run[0].0.0.into(), end: (postings.len() as u32).into() });
        }
        let counts =
            [rows.len(), terms.len(), postings.len(), vectors.len()].map(|n| U32::new(n as u32));
        let header = Header { model: model.0.into(), counts };
        let parts = [
            header.as_bytes(),
            rows.as_bytes(),
            terms.as_bytes(),
            postings.as_bytes(),
            vectors.as_bytes(),
        ];
        Self::read(envelope::seal(key, &parts), model).expect("a segment that was just laid out")
    }

    /// `None` if the value is damaged, or of another model.
    pub fn open(key: &str, model: Term, value: Vec<u8>) -> Result<Option<Self>> {
        Ok(envelope::open(key, &value)?.is_some().then(|| Self::read(value, model)).flatten())
    }

    fn read(value: Vec<u8>, model: Term) -> Option<Self> {
        let (header, _) = Header::ref_from_prefix(value.get(envelope::SIZE..)?).ok()?;
        let sizes =
            [size_of::<Row>(), size_of::<TermSlot>(), size_of::<Posting>(), size_of::<Vector>()];
        let mut end = envelope::SIZE + size_of::<Header>();
        let sections = std::array::from_fn(|at| {
            let start = end;
            end = end.saturating_add(sizes[at].saturating_mul(header.counts[at].get() as usize));
            start..end
        });
        if end != value.len() || header.model != model.0 {
            return None;
        }
        let mut segment = Self { value, sections, summary: Summary::default() };
        let rows = segment.rows();
        segment.summary = Summary {
            due: rows.iter().filter_map(|row| row.life().due()).min(),
            keywords: rows.iter().map(|row| u64::from(row.length)).sum(),
            last_slot: rows.iter().map(|row| row.slot.get()).max()?,
            has_unembedded: rows.iter().any(|row| row.is(Flag::Unembedded)),
        };
        Some(segment)
    }

    fn section<T: FromBytes + Immutable + Unaligned>(&self, at: usize) -> &[T] {
        <[T]>::ref_from_bytes(&self.value[self.sections[at].clone()]).unwrap_or_default()
    }

    pub fn value(&self) -> &[u8] {
        &self.value
    }

    pub fn rows(&self) -> &[Row] {
        self.section(0)
    }

    pub fn position(&self, seq: Seq) -> Option<usize> {
        self.rows().binary_search_by_key(&seq, Row::seq).ok()
    }

    pub fn all_vectors(&self) -> &[Vector] {
        self.section(3)
    }

    pub fn vectors(&self, row: &Row) -> &[Vector] {
        let rest = self.all_vectors().get(row.first_vector.get() as usize..).unwrap_or_default();
        rest.get(..row.vectors.into()).unwrap_or_default()
    }

    /// Ascending by row.
    pub fn postings(&self, term: Term) -> &[Posting] {
        let found =
            self.section::<TermSlot>(1).binary_search_by_key(&term.0, |slot| slot.term.get());
        found.map_or(&[], |at| self.postings_at(at))
    }

    fn postings_at(&self, at: usize) -> &[Posting] {
        let end = |at: usize| self.section::<TermSlot>(1)[at].end.get() as usize;
        self.section(2).get(at.checked_sub(1).map_or(0, end)..end(at)).unwrap_or_default()
    }

    /// What it was built from.
    pub fn entries(&self) -> Vec<Entry> {
        let entry =
            |row: &Row| Entry { row: *row, terms: Vec::new(), vectors: self.vectors(row).to_vec() };
        let mut entries: Vec<Entry> = self.rows().iter().map(entry).collect();
        for (at, slot) in self.section::<TermSlot>(1).iter().enumerate() {
            for posting in self.postings_at(at) {
                if let Some(entry) = entries.get_mut(posting.row()) {
                    entry.terms.push((Term(slot.term.get()), posting.count));
                }
            }
        }
        entries
    }
}
