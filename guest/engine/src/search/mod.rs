//! Finding and ordering memories. docs/retrieval.md explains the signals.

mod alike;
mod bare;
mod best;
pub mod dates;
mod filter;
mod keywords;
mod kinds;
mod last_conversation;
mod listing;
mod meaning;
mod nearest;
mod need;
pub mod passage;
mod periods;
mod pool;
pub mod prompt;
mod query;
mod quotes;
mod rank;
mod replacements;
mod rerank;
mod score;
mod strength;
mod threads;
mod timeline;
mod updates;

pub use alike::{akin, akin_in_words, alike, likeness};
pub use filter::Filter;
pub use kinds::{facts_leading, rank_each_kind};
pub use last_conversation::last_conversation;
pub use pool::{Floor, Order, Search};
pub use quotes::Present;
pub use rank::{Ranking, rank};
pub use score::Reason;
pub use timeline::Timeline;
