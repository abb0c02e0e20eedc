//! The period that a query names, in English or as an ISO date. All times here are on the user's clock.

use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime};
use jiff::{Span, ToSpan};

use crate::fault::{Fault, Result};
use crate::input;
use crate::instant::Instant;
use crate::record::View;
use crate::text;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NUMBERS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// People often mention an event some days after it happened, and the memory then has that later
/// date.
pub const DAYS_LATE: i32 = 7;
const WEIGHT_IF_LATE: f32 = 0.75;

/// Verbs for putting something into memory.
const STORING: &str = "add added ask asked learn learned learnt log logged memorise memorised memorize \
    memorized mention mentioned note noted record recorded remember remembered said save saved say \
    store stored tell told write written wrote";
/// Words that ask for a list, and say nothing of what is in it.
const LISTING: &str = "anything changed discuss discussed done everything fact facts far give happen \
    happened happening list memories memory new notes please recall recent show something stuff talk \
    talked thing things";
const TIME_WORDS: &str = "afternoon ago couple earlier evening last morning next night past previous \
    since today tomorrow tonight weekend within yesterday";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether the words have no subject beside a time.
pub fn is_only_time(words: &[&str]) -> bool {
    words.iter().all(|word| {
        is_asking(word)
            || is_among(TIME_WORDS, word)
            || is_on_calendars(word)
            || day(word).is_some()
            || count(word).is_some()
            || length(1, word).is_some()
            || compact(word).is_some()
    })
}

/// Whether the word only frames the question, as "tell" does, and is no part of its subject.
pub fn is_asking(word: &str) -> bool {
    text::is_stop_word(word) || is_among(STORING, word) || is_among(LISTING, word)
}

/// Whether the word is a weekday, a month or a year. Unlike "tomorrow", those mean the same
/// whenever they were written.
pub fn is_on_calendars(word: &str) -> bool {
    WEEKDAYS.contains(&word) || month(word).is_some() || year(word).is_some()
}

pub fn asks_what_was_stored(words: &[&str]) -> bool {
    words.iter().any(|word| is_among(STORING, word))
}

/// Parses an argument that is an instant or a period. For a period, it gives the start.
pub fn moment(field: &str, given: &Option<String>, view: View) -> Result<Option<Instant>> {
    let Some(given) = given.as_deref().filter(|text| !text.trim().is_empty()) else {
        return Ok(None);
    };
    let given = input::query(field, given)?;
    let named = || Some(view.zone.utc(start_of(given, view.zone.local(view.at()))?));
    Instant::parse(given).or_else(named).map(Some).ok_or_else(|| {
        Fault::invalid(format!(
            "`{field}` is not an instant or a period; write it like 2026-02-10T09:30:00Z, 7d or yesterday"
        ))
    })
}

/// When `7d`, `3 days`, `yesterday` or `last week` began.
fn start_of(phrase: &str, now: Instant) -> Option<Instant> {
    let folded = text::fold(phrase);
    let words: Vec<&str> = text::words(&folded).collect();
    // Digits that did not parse as an instant are a mistyped one, and a fraction would be read as
    // two numbers.
    if !folded.contains(char::is_alphabetic) || folded.contains(['.', ':', '/']) {
        return None;
    }
    let start = match words[..] {
        [word] if compact(word).is_some() => now.civil().checked_sub(compact(word)?).ok()?,
        [number, unit] | [number, unit, "ago"]
            if count(number).is_some() && month(unit).is_none() =>
        {
            now.civil().checked_sub(length(count(number)?, unit)?).ok()?
        }
        _ => Period::named(&words, now)
            .filter(|_| is_only_time(&words))?
            .latest_start(now.civil())?,
    };
    Some(Instant::from_civil(start))
}

#[derive(Clone, Copy, Debug)]
pub struct Period {
    start: DateTime,
    end: DateTime,
    /// No year was named.
    every_year: bool,
}

impl Period {
    /// The first period that the words name. Relative ones count from `now`.
    pub fn named(words: &[&str], now: Instant) -> Option<Self> {
        let now = now.civil();
        let first = |read: &dyn Fn(&[&str]) -> Option<Self>| {
            (0..words.len()).find_map(|at| Some((at, read(&words[at..])?)))
        };
        // "The meeting on Monday" may be the next or the last, so a weekday needs more to go by.
        let looks_back = is_only_time(words) || words.contains(&"since");
        let (at, period) = first(&absolute)
            .or_else(|| first(&|words| rolling(words, now)))
            .or_else(|| first(&|words| relative(words, now.date())))
            .or_else(|| first(&after_a_lead))
            .or_else(|| first(&|words| weekday(words[0], now.date()).filter(|_| looks_back)))?;
        if words[at.saturating_sub(1)..=at].contains(&"since") {
            return Self::until_tonight(period.latest_start(now)?, now);
        }
        Some(period)
    }

    fn lasting(start: Date, length: Span) -> Self {
        Self { start: start.into(), end: start.saturating_add(length).into(), every_year: false }
    }

    fn until_tonight(start: DateTime, now: DateTime) -> Option<Self> {
        Some(Self { start, end: now.date().tomorrow().ok()?.into(), every_year: false })
    }

    fn of(year: Option<i16>, month: i8, day: i8, length: Span) -> Option<Self> {
        const LEAP_YEAR: i16 = 2000;
        let start = Date::new(year.unwrap_or(LEAP_YEAR), month, day).ok()?;
        Some(Self { every_year: year.is_none(), ..Self::lasting(start, length) })
    }

    /// The period's start and end. If it has no year, it occurs in the year of `at` and in the one
    /// before.
    fn occurrences(self, at: DateTime) -> impl Iterator<Item = (DateTime, DateTime)> {
        let years = i32::from(at.year()) - i32::from(self.start.year());
        self.shifted(if self.every_year { years - 1..=years } else { 0..=0 })
    }

    fn shifted(self, years: RangeInclusive<i32>) -> impl Iterator<Item = (DateTime, DateTime)> {
        years.filter_map(move |years| {
            let shift = Span::new().try_years(years).ok()?;
            Some((self.start.checked_add(shift).ok()?, self.end.checked_add(shift).ok()?))
        })
    }

    fn latest_start(self, now: DateTime) -> Option<DateTime> {
        let starts = self.occurrences(now).map(|(start, _)| start);
        starts.filter(|&start| start <= now || !self.every_year).last()
    }

    /// The start and end of each occurrence of the period between two instants, with `days_late`
    /// added to the end.
    pub fn stretches(
        self,
        first: Instant,
        last: Instant,
        days_late: i32,
    ) -> impl Iterator<Item = (Instant, Instant)> {
        let years = |at: Instant| i32::from(at.civil().year()) - i32::from(self.start.year());
        let shifts = if self.every_year { years(first) - 1..=years(last) + 1 } else { 0..=0 };
        self.shifted(shifts).map(move |(start, end)| {
            (Instant::from_civil(start), Instant::from_civil(end.saturating_add(days_late.days())))
        })
    }

    pub fn microseconds(self) -> i64 {
        Instant::from_civil(self.end).0 - Instant::from_civil(self.start).0
    }

    pub fn contains(self, at: Instant) -> bool {
        self.fit(at) == 1.0
    }

    /// 1 inside the period, less just after it, and else 0.
    pub fn fit(self, at: Instant) -> f32 {
        let at = at.civil();
        let fit = |(start, end): (DateTime, DateTime)| match at {
            _ if at < start => 0.0,
            _ if at < end => 1.0,
            _ if at < end.saturating_add(DAYS_LATE.days()) => WEIGHT_IF_LATE,
            _ => 0.0,
        };
        self.occurrences(at).map(fit).fold(0.0, f32::max)
    }
}

fn count(word: &str) -> Option<i32> {
    let spelled = NUMBERS.iter().position(|number| *number == word).map(|at| at as u16 + 1);
    let vague = match word {
        "a" | "an" => Some(1),
        "couple" => Some(2),
        "few" => Some(4),
        _ => None,
    };
    spelled.or(vague).or(word.parse().ok().filter(|&count| count < 1000)).map(i32::from)
}

fn length(count: i32, unit: &str) -> Option<Span> {
    match unit.strip_suffix('s').filter(|rest| !rest.is_empty()).unwrap_or(unit) {
        "s" | "second" => Some(count.seconds()),
        "m" | "min" | "minute" => Some(count.minutes()),
        "h" | "hr" | "hour" => Some(count.hours()),
        "d" | "day" => Some(count.days()),
        "w" | "week" => Some(count.weeks()),
        "fortnight" => Some((2 * count).weeks()),
        "mo" | "month" => Some(count.months()),
        "y" | "year" => Some(count.years()),
        _ => None,
    }
}

/// `7d` or `12h`.
fn compact(word: &str) -> Option<Span> {
    let (digits, unit) =
        word.split_at(word.find(|c: char| !c.is_ascii_digit()).filter(|&at| at > 0)?);
    length(count(digits)?, unit)
}

/// A period measured from now: "past week", "the last 3 days" or "next 2 weeks". One of whole days
/// starts at midnight.
fn rolling(words: &[&str], now: DateTime) -> Option<Period> {
    let (direction, span) = match *words {
        ["in" | "over" | "within" | "during", "the", "last", unit, ..]
            if length(1, unit).is_some() =>
        {
            // "In the last week of May" does not end now.
            ("last", length(1, unit).filter(|_| words.get(4) != Some(&"of"))?)
        }
        [direction @ ("last" | "past" | "previous" | "next"), ref rest @ ..] => {
            let span = match *rest {
                [word, ..] if compact(word).is_some() => compact(word),
                [number, "of", unit, ..] | [number, unit, ..] if count(number).is_some() => {
                    length(count(number)?, unit)
                }
                [unit @ "hour", ..] => length(1, unit),
                [unit, ..] if direction == "past" && unit.len() > 2 => length(1, unit),
                _ => None,
            };
            (direction, span?)
        }
        _ => return None,
    };
    if direction == "next" {
        let end = now.checked_add(span).ok()?.date().tomorrow().ok()?.into();
        return Some(Period { start: now.date().into(), end, every_year: false });
    }
    let start = now.checked_sub(span).ok()?;
    let is_of_days = start.time() == now.time() && span.get_hours() == 0;
    Period::until_tonight(if is_of_days { start.date().into() } else { start }, now)
}

/// The latest day of that name, which may be today.
fn weekday(word: &str, today: Date) -> Option<Period> {
    let named = WEEKDAYS.iter().position(|name| *name == word)? as i32;
    let ago = (i32::from(today.weekday().to_monday_zero_offset()) - named).rem_euclid(7);
    Some(Period::lasting(today.checked_sub(ago.days()).ok()?, 1.day()))
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (1900..2200).contains(year))
}

fn day(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    digits.unwrap_or(word).parse().ok().filter(|day| (1..=31).contains(day))
}

fn month(word: &str) -> Option<i8> {
    // Marc is a name.
    let is_named = |name: &&str| {
        *name == word || (matches!(word.len(), 3 | 4) && name.starts_with(word) && word != "marc")
    };
    MONTHS.iter().position(is_named).map(|at| at as i8 + 1)
}

fn absolute(words: &[&str]) -> Option<Period> {
    let word = |at: usize| words.get(at).copied().unwrap_or_default();
    let on = |year, month, day| Period::of(year, month, day, 1.day());
    let during = |year, month| Period::of(year, month, 1, 1.month());
    // In a timestamp, the day runs into the hour: "08t10".
    let two_digits =
        |at: usize| word(at).split('t').next().filter(|digits| digits.len() == 2)?.parse().ok();

    if let (Some(year), Some(month)) = (year(word(0)), two_digits(1)) {
        return two_digits(2)
            .map_or_else(|| during(Some(year), month), |day| on(Some(year), month, day));
    }
    let after_of = 1 + usize::from(word(1) == "of");
    if let (Some(day), Some(month)) = (day(word(0)), month(word(after_of))) {
        let year = year(word(after_of + 1));
        // "Version 2 may break."
        let is_verb =
            word(1) == "may" && year.is_none() && !word(2).is_empty() && word(0).len() <= 2;
        return on(year, month, day).filter(|_| !is_verb);
    }

    let month = month(word(0))?;
    match (day(word(1)), year(word(after_of))) {
        (Some(day), _) => on(year(word(2)), month, day),
        (None, Some(year)) => during(Some(year), month),
        (None, None) => None,
    }
}

/// A month or a year by itself could be a name or a port, so it counts only after a word such as
/// "in" or "since".
fn after_a_lead(words: &[&str]) -> Option<Period> {
    const LEADS: &str = "in during of since from until by before after around between and early mid late last this next spring summer autumn fall winter year";
    let [lead, word, ..] = *words else { return None };
    if !is_among(LEADS, lead) || (word == "may" && lead != "in") {
        return None;
    }
    match year(word) {
        Some(year) => Period::of(Some(year), 1, 1, 1.year()),
        None => Period::of(None, month(word)?, 1, 1.month()),
    }
}

fn relative(words: &[&str], today: Date) -> Option<Period> {
    let (unit, offset) = match *words {
        ["day", "before", "yesterday", ..] => ("day", -2),
        ["yesterday", ..] | ["last", "night", ..] => ("day", -1),
        ["today" | "tonight", ..] | ["this", "morning" | "afternoon" | "evening", ..] => ("day", 0),
        ["tomorrow", ..] => ("day", 1),
        ["last" | "previous", unit, ..] => (unit, -1),
        ["this", unit, ..] => (unit, 0),
        ["next", unit, ..] => (unit, 1),
        [number, unit, "ago", ..] => (unit.trim_end_matches('s'), -count(number)?),
        _ => return None,
    };
    let weekday = i32::from(today.weekday().to_monday_zero_offset());
    let (start, length) = match unit {
        "day" => (today.checked_add(offset.days()), 1.day()),
        "week" => (today.checked_add((7 * offset - weekday).days()), 7.days()),
        "weekend" => (today.checked_add((7 * offset - weekday + 5).days()), 2.days()),
        "month" => (today.first_of_month().checked_add(offset.months()), 1.month()),
        "year" => (today.first_of_year().checked_add(offset.years()), 1.year()),
        _ => {
            let ahead = WEEKDAYS.iter().position(|name| *name == unit)? as i32 - weekday;
            let days = if ahead * offset > 0 { ahead } else { ahead + 7 * offset };
            (today.checked_add(days.days()), 1.day())
        }
    };
    Some(Period::lasting(start.ok()?, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queries_name_these_periods() {
        let wednesday = Instant::parse("2026-03-11T15:00").unwrap();
        for (query, first, last) in [
            ("on 8 may 2023", "2023-05-08", "2023-05-08"),
            ("the 8th of may, 2023", "2023-05-08", "2023-05-08"),
            ("in may 8, 2023", "2023-05-08", "2023-05-08"),
            ("2023-05-08", "2023-05-08", "2023-05-08"),
            ("2023-05-08t10:00:00z", "2023-05-08", "2023-05-08"),
            ("in march of 2023", "2023-03-01", "2023-03-31"),
            ("in sept 2021", "2021-09-01", "2021-09-30"),
            ("trips in may", "2019-05-01", "2019-05-31"),
            ("what happened in 2022", "2022-01-01", "2022-12-31"),
            ("yesterday", "2026-03-10", "2026-03-10"),
            ("last week", "2026-03-02", "2026-03-08"),
            ("last friday", "2026-03-06", "2026-03-06"),
            ("last monday", "2026-03-09", "2026-03-09"),
            ("three months ago", "2025-12-01", "2025-12-31"),
            ("next year", "2027-01-01", "2027-12-31"),
            ("past week", "2026-03-04", "2026-03-11"),
            ("in the last week", "2026-03-04", "2026-03-11"),
            ("last 3 days", "2026-03-08", "2026-03-11"),
            ("the past couple of weeks", "2026-02-25", "2026-03-11"),
            ("last 7d", "2026-03-04", "2026-03-11"),
            ("next two days", "2026-03-11", "2026-03-13"),
            ("this morning", "2026-03-11", "2026-03-11"),
            ("the day before yesterday", "2026-03-09", "2026-03-09"),
            ("on monday", "2026-03-09", "2026-03-09"),
            ("bugs since friday", "2026-03-06", "2026-03-11"),
            ("since december", "2025-12-01", "2026-03-11"),
        ] {
            let period =
                Period::named(&crate::text::words(query).collect::<Vec<_>>(), wednesday).unwrap();
            let (first, last): (Date, Date) = (first.parse().unwrap(), last.parse().unwrap());
            let fits = [first - 1.day(), first, last, last + 1.day(), last + 8.days()]
                .map(|date| period.fit(Instant::from_civil(date.into())));
            assert_eq!(fits, [0.0, 1.0, 1.0, WEIGHT_IF_LATE, 0.0], "{query}");
        }
        for query in [
            "may i help",
            "port 2049",
            "what does june like",
            "version 2 may break",
            "the last straw",
            "the meeting on monday",
            "the last 3 commits",
        ] {
            let period = Period::named(&query.split(' ').collect::<Vec<_>>(), wednesday);
            assert!(period.is_none(), "{query}");
        }
    }
}
