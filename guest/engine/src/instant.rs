//! Points in time, in UTC.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, datetime};
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Serialize};

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

/// Microseconds since 1970. Civil arithmetic is used throughout, because jiff's timestamps end a
/// day before 9999-12-31, which people write for "never".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Instant(pub i64);

impl Instant {
    const YEARS_0_TO_9999: std::ops::Range<i64> = -62_167_219_200_000_000..253_402_300_800_000_000;

    pub fn parse(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text.trim()).ok()?;
        let offset = match pieces.to_numeric_offset() {
            Some(offset) => offset.seconds(),
            None if pieces.time_zone_annotation().is_some() => return None,
            None => 0,
        };
        let local = Self::from_civil(pieces.date().to_datetime(pieces.time().unwrap_or(Time::MIN)));
        local.plus_seconds(-i64::from(offset))
    }

    pub fn from_civil(time: DateTime) -> Self {
        Self(time.duration_since(EPOCH).as_nanos().div_euclid(1000) as i64)
    }

    pub fn plus_seconds(self, seconds: i64) -> Option<Self> {
        let micros = self.0.checked_add(seconds.checked_mul(1_000_000)?)?;
        Self::YEARS_0_TO_9999.contains(&micros).then_some(Self(micros))
    }

    pub fn civil(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_micros(self.0))
    }
}

/// The user's offset from UTC, in microseconds.
#[derive(Clone, Copy)]
pub struct Zone(i64);

impl Zone {
    pub const UTC: Self = Self(0);
    const DAY: i64 = 86_400_000_000;

    pub fn east_by(seconds: i32) -> Self {
        Self((i64::from(seconds) * 1_000_000).clamp(-Self::DAY, Self::DAY))
    }

    /// What the user's clock shows at that instant.
    pub fn local(self, at: Instant) -> Instant {
        Instant(at.0.saturating_add(self.0))
    }

    /// Like [`Self::local`], for an event. An event given as a bare date is on that day in every
    /// zone.
    pub fn local_event(self, at: Instant) -> Instant {
        if at.0 % Self::DAY == 0 { at } else { self.local(at) }
    }

    pub fn utc(self, local: Instant) -> Instant {
        Instant(local.0.saturating_sub(self.0))
    }
}

impl std::fmt::Display for Instant {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let digits = if self.0 % 1_000_000 == 0 { 0 } else { 6 };
        write!(f, "{:.digits$}Z", self.civil())
    }
}
