use memorandum_bindings::storage::{self, Change, Failure, Page, Values};
use memorandum_bindings::{random, wall_clock};
use memorandum_engine::{Clock, Entropy, Storage};

pub struct Imports;

impl Storage for Imports {
    fn get(&self, keys: &[String]) -> Result<Values, Failure> {
        storage::get(keys)
    }

    fn scan(&self, prefix: &str, after: Option<&str>, limit: u32) -> Result<Page, Failure> {
        storage::scan(prefix, after, limit)
    }

    fn commit(&self, change: &Change) -> Result<(), Failure> {
        storage::commit(change)
    }
}

impl Clock for Imports {
    fn now(&self) -> i64 {
        let now = wall_clock::now();
        (now.seconds as i64)
            .saturating_mul(1_000_000)
            .saturating_add(i64::from(now.nanoseconds / 1000))
    }
}

impl Entropy for Imports {
    fn next(&self) -> u64 {
        random::get_random_u64()
    }
}
