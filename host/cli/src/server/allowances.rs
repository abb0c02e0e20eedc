//! How many requests each user may have in flight, and may make in a minute.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::problem::Problem;

const MINUTE: Duration = Duration::from_secs(60);

pub struct Allowances {
    in_flight: usize,
    rate: Option<NonZeroU32>,
    users: Mutex<HashMap<String, User>>,
}

struct User {
    /// Every other reference to it is a request in flight.
    requests: Arc<()>,
    /// When the user's full allowance for a minute is free again. Each request moves this later by
    /// a minute divided by the rate.
    rested: Instant,
}

/// A request is in flight for as long as it holds this.
pub type Place = Arc<()>;

impl Allowances {
    pub fn new(in_flight: usize, rate: Option<NonZeroU32>) -> Self {
        Self { in_flight, rate, users: Mutex::default() }
    }

    /// A request that is refused does not count.
    pub fn take(&self, name: &str) -> Result<Place, Problem> {
        let (mut users, now) =
            (self.users.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        if users.len() == users.capacity() {
            users.retain(|_, user| Arc::strong_count(&user.requests) > 1 || user.rested > now);
        }
        let user = users
            .entry(name.into())
            .or_insert_with(|| User { requests: Arc::default(), rested: now });
        if Arc::strong_count(&user.requests) > self.in_flight {
            return Err(Problem::too_many(format!(
                "you have {} requests in flight, which is this server's --max-queue; try again in a second",
                self.in_flight
            )));
        }
        if let Some(rate) = self.rate {
            let rested = user.rested.max(now) + MINUTE / rate.get();
            let wait = rested.saturating_duration_since(now + MINUTE).as_secs_f64().ceil() as u64;
            if wait > 0 {
                let message = format!(
                    "you are past {rate} requests a minute, which is this server's --max-rate; try again in {wait} s"
                );
                return Err(Problem { retry_after: Some(wait), ..Problem::too_many(message) });
            }
            user.rested = rested;
        }
        Ok(user.requests.clone())
    }
}
