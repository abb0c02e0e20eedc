//! The day, week, month or year that a query names, in English or as an ISO date.

use std::cell::Cell;

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use crate::instant::Instant;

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
/// People tell of a thing some days after it happened, and that is when it is dated.
const DAYS_LATE: i32 = 7;
const WEIGHT_IF_LATE: f32 = 0.75;

#[derive(Clone, Copy, Debug)]
pub struct Period {
    start: Date,
    length: Span,
    /// No year was named.
    every_year: bool,
}

impl Period {
    /// The first that the words name. Relative ones count from `today`.
    pub fn named(words: &[&str], today: Date) -> Option<Self> {
        let starts = || (0..words.len()).map(|at| &words[at..]);
        starts()
            .find_map(absolute)
            .or_else(|| starts().find_map(|words| relative(words, today)))
            .or_else(|| starts().find_map(after_a_lead))
    }

    fn of(year: Option<i16>, month: i8, day: i8, length: Span) -> Option<Self> {
        const LEAP_YEAR: i16 = 2000;
        Some(Self {
            start: Date::new(year.unwrap_or(LEAP_YEAR), month, day).ok()?,
            length,
            every_year: year.is_none(),
        })
    }

    /// Whether an instant fits at all. It remembers the last day, as neighbouring rows share theirs.
    pub fn test(self) -> impl Fn(Instant) -> bool {
        const DAY: i64 = 86_400_000_000;
        let last = Cell::new((i64::MIN, false));
        move |at| {
            if last.get().0 != at.0.div_euclid(DAY) {
                last.set((at.0.div_euclid(DAY), self.fit(at.date()) > 0.0));
            }
            last.get().1
        }
    }

    /// 1 inside the period, less just after it, and else 0.
    pub fn fit(self, date: Date) -> f32 {
        let fit = |start: Date| {
            let end = start.saturating_add(self.length);
            match date {
                _ if date < start => 0.0,
                _ if date < end => 1.0,
                _ if date < end.saturating_add(DAYS_LATE.days()) => WEIGHT_IF_LATE,
                _ => 0.0,
            }
        };
        if !self.every_year {
            return fit(self.start);
        }
        let starts =
            [date.year(), date.year() - 1].map(|year| self.start.with().year(year).build());
        starts.into_iter().flatten().map(fit).fold(0.0, f32::max)
    }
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

/// A month or a year by itself could be a name or a port, so it counts only after a word that leads to a time.
fn after_a_lead(words: &[&str]) -> Option<Period> {
    const LEADS: &str = "in during of since from until by before after around between and early mid late last this next spring summer autumn fall winter year";
    let [lead, word, ..] = *words else { return None };
    if !LEADS.split(' ').any(|known| known == lead) || (word == "may" && lead != "in") {
        return None;
    }
    match year(word) {
        Some(year) => Period::of(Some(year), 1, 1, 1.year()),
        None => Period::of(None, month(word)?, 1, 1.month()),
    }
}

fn relative(words: &[&str], today: Date) -> Option<Period> {
    let (unit, offset) = match *words {
        ["yesterday", ..] | ["last", "night", ..] => ("day", -1),
        ["today" | "tonight", ..] => ("day", 0),
        ["tomorrow", ..] => ("day", 1),
        ["last", unit, ..] => (unit, -1),
        ["this", unit, ..] => (unit, 0),
        ["next", unit, ..] => (unit, 1),
        ["a" | "an", unit, "ago", ..] => (unit, -1),
        [count, unit, "ago", ..] => {
            let spelled = NUMBERS.iter().position(|number| *number == count).map(|at| at as u8 + 1);
            (unit.trim_end_matches('s'), -i32::from(spelled.or(count.parse().ok())?))
        }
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
    Some(Period { start: start.ok()?, length, every_year: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queries_name_these_periods() {
        let wednesday = Date::constant(2026, 3, 11);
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
        ] {
            let period =
                Period::named(&crate::text::words(query).collect::<Vec<_>>(), wednesday).unwrap();
            let (first, last): (Date, Date) = (first.parse().unwrap(), last.parse().unwrap());
            let fits = [first - 1.day(), first, last, last + 1.day(), last + 8.days()]
                .map(|date| period.fit(date));
            assert_eq!(fits, [0.0, 1.0, 1.0, WEIGHT_IF_LATE, 0.0], "{query}");
        }
        for query in [
            "may i help",
            "port 2049",
            "what does june like",
            "version 2 may break",
            "the last straw",
        ] {
            let period = Period::named(&query.split(' ').collect::<Vec<_>>(), wednesday);
            assert!(period.is_none(), "{query}");
        }
    }
}
