//! What a migration takes from the index of format 1: above all, its vectors.

use zerocopy::little_endian::{F32, I64, U16, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

use super::card::{Card, Vectors};
use super::term::Term;
use crate::host::Revision;
use crate::id::Id;
use crate::instant::Instant;
use crate::keys::{ModelId, Seq};
use crate::record::{Life, Validity};
use crate::vector::Vector;

pub const BLOCKS: &str = "x/b/";
pub const GRAPH: &str = "x/g/";
/// The prefix of single-record entries, each of which overrides its record's entry in a block.
pub const LOOSE: &str = "x/l/";

const TERM_BYTES: usize = 12;
const POSTING_BYTES: usize = 3;
const SETTLED: u8 = 1;
const UNEMBEDDED: u8 = 8;

#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    model: U64,
    /// The numbers of cards, terms, postings and vectors, which follow in that order.
    counts: [U32; 4],
}

#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct OldCard {
    seq: U64,
    id: [u8; 16],
    _checksum: U64,
    recorded_at: I64,
    /// `event_at`, `valid_from`, `valid_to`, `expires_at` and `superseded_at`. `i64::MIN` means
    /// none.
    times: [I64; 5],
    scope: U64,
    _category: U64,
    key: U64,
    _thread_and_slot: [U64; 2],
    first_vector: U32,
    vectors: U16,
    _length: U16,
    flags: u8,
}

#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct OldVector {
    scale: F32,
    values: [i8; 384],
}

/// The next record's position, and the latest revisions.
pub fn head(payload: &[u8]) -> Option<(Seq, Vec<Revision>)> {
    let (_model, _epoch, next_seq, _next_slot, log): (&str, u64, Seq, u64, Vec<Revision>) =
        postcard::from_bytes(payload).ok()?;
    Some((next_seq, log))
}

type Salvaged = (Card, Option<Vectors>);

/// For each record of a segment: its vectors, and a card that serves if the record is damaged.
pub fn segment(payload: &[u8]) -> Option<(ModelId, Vec<Salvaged>)> {
    let (header, rest) = Header::ref_from_prefix(payload).ok()?;
    let [cards, terms, postings, _] = header.counts.map(|count| count.get() as usize);
    let (cards, rest) = <[OldCard]>::ref_from_prefix_with_elems(rest, cards).ok()?;
    let rest = rest.get(terms.checked_mul(TERM_BYTES)?..)?;
    let all =
        <[OldVector]>::ref_from_bytes(rest.get(postings.checked_mul(POSTING_BYTES)?..)?).ok()?;

    let entry = |old: &OldCard| {
        let (id, key) = (Id(old.id), Term(old.key.get()));
        let own = all.get(old.first_vector.get() as usize..);
        let own = own.and_then(|rest| rest.get(..old.vectors.into()));
        let vectors = own.filter(|_| old.flags & UNEMBEDDED == 0).map(|own| {
            let all = own.iter().map(|it| Vector::new(it.scale.get(), &it.values)).collect();
            Vectors { id, key, all, lacking: 0..0 }
        });
        (Card::set_aside(old.seq.get(), id, life(old), Term(old.scope.get()), key), vectors)
    };
    Some((ModelId(header.model.get()), cards.iter().map(entry).collect()))
}

fn life(old: &OldCard) -> Life {
    let [_, from, to, expires_at, superseded_at] =
        old.times.map(|time| (time != i64::MIN).then_some(Instant(time.get())));
    Life {
        recorded_at: Instant(old.recorded_at.get()),
        validity: Validity { from, to },
        expires_at,
        superseded_at,
        settled: old.flags & SETTLED != 0,
    }
}
