//! The operations, one a file. The WIT package documents them.

mod briefing;
mod correct;
mod export;
mod forget;
mod get;
mod import;
mod recall;
mod recent;
mod store;
mod upkeep;

type Reply<T> = Result<T, memorandum_bindings::types::Error>;
