//! Dates as people and programs spell them.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, datetime};
use jiff::fmt::temporal::Pieces;

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// The instant in RFC 3339, in UTC. An error completes a sentence that starts with the field's
/// name.
pub fn instant(text: &str) -> Result<String, String> {
    match utc(text) {
        Ok(time) => Ok(format!("{time}Z")),
        // Only what has the shape of a date is quoted: anything else might be a secret.
        Err(Doubt::Ambiguous) => Err(format!(
            "is {text}, which is ambiguous; write it as year-month-day, like 2026-02-10"
        )),
        Err(Doubt::Unreadable) => {
            Err("is not a date; write it like 2026-02-10 or 2026-02-10T09:30:00Z".into())
        }
    }
}

enum Doubt {
    Ambiguous,
    Unreadable,
}

/// For a date without a time, the end of that day. Otherwise the same as [`instant`].
pub fn end(text: &str) -> Result<String, String> {
    let is_day = !text.contains(':') && since_epoch(text).is_none();
    match utc(text).ok().filter(|_| is_day).and_then(|day| day.tomorrow().ok()) {
        Some(next) => Ok(format!("{next}Z")),
        None => instant(text),
    }
}

pub fn is_past(text: &str) -> bool {
    let now = SignedDuration::from_micros(jiff::Timestamp::now().as_microsecond());
    utc(text).is_ok_and(|time| time.duration_since(EPOCH) <= now)
}

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

fn utc(text: &str) -> Result<DateTime, Doubt> {
    if let Some(time) = since_epoch(text) {
        return Ok(time);
    }
    let (date, time, offset) = match Pieces::parse(text) {
        Ok(pieces) => {
            let offset = match pieces.to_numeric_offset() {
                Some(offset) => offset.seconds(),
                None if pieces.time_zone_annotation().is_some() => return Err(Doubt::Unreadable),
                None => 0,
            };
            (pieces.date(), pieces.time().unwrap_or(Time::MIN), offset)
        }
        Err(_) => {
            let (date, time, offset) =
                split_clock(&text.to_lowercase()).ok_or(Doubt::Unreadable)?;
            (day(&date)?, time, offset)
        }
    };
    let offset = SignedDuration::from_secs(offset.into());
    date.to_datetime(time).checked_sub(offset).map_err(|_| Doubt::Unreadable)
}

/// Reads a Unix timestamp. A small number is not taken for one, as it could be a year, a compact
/// date or a spreadsheet's count of days.
fn since_epoch(text: &str) -> Option<DateTime> {
    let micros = match text.parse::<f64>().ok()? {
        seconds @ 1e8..1e11 => seconds * 1e6,
        millis @ 1e11..1e13 => millis * 1e3,
        micros @ 1e14..1e16 => micros,
        nanos @ 1e17..1e19 => nanos / 1e3,
        _ => return None,
    };
    EPOCH.checked_add(SignedDuration::from_micros(micros.round() as i64)).ok()
}

/// The words of the date, the time of day, and its offset in seconds.
fn split_clock(text: &str) -> Option<(String, Time, i32)> {
    let Some((before, _)) = text.split_once(':') else {
        return Some((text.into(), Time::MIN, 0));
    };
    let date = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let rest = &text[date.len()..];
    let end = rest.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.'));
    let (clock, rest) = rest.split_at(end.unwrap_or(rest.len()));
    let (hour, minutes) = clock.split_once(':')?;
    let mut hour: u8 = hour.parse().ok()?;
    let mut date = date.strip_suffix('t').unwrap_or(date).to_owned();
    let mut offset = 0;
    // Notion writes "(GMT+1)", and JavaScript "GMT+0100 (Central European Standard Time)".
    let rest = match rest.split_once('(') {
        Some((zone, _)) if zone.contains(['+', '-']) => zone,
        _ => rest,
    };
    for word in rest.replace(['.', '(', ')'], "").split_whitespace() {
        match word.trim_start_matches("utc").trim_start_matches("gmt") {
            "" | "z" => {}
            "am" if (1..=12).contains(&hour) => hour %= 12,
            "pm" if (1..=12).contains(&hour) => hour = hour % 12 + 12,
            zone if zone.starts_with(['+', '-']) => offset = offset_seconds(zone)?,
            year if year.parse::<u16>().is_ok() => date = format!("{date} {year}"),
            _ => return None,
        }
    }
    Some((date, format!("{hour:02}:{minutes}").parse().ok()?, offset))
}

fn offset_seconds(zone: &str) -> Option<i32> {
    let digits = zone.get(1..)?.replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let (hours, minutes) =
        if digits.len() > 2 { (number / 100, number % 100) } else { (number, 0) };
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
}

fn day(text: &str) -> Result<Date, Doubt> {
    let (mut numbers, mut named) = (Vec::new(), None);
    let is_gap = |c: char| c.is_whitespace() || ",./-年月日".contains(c);
    for word in text.split(is_gap).filter(|word| !word.is_empty()) {
        let among = |names: &str| {
            names.split(' ').position(|name| word.len() > 2 && name.starts_with(word))
        };
        let ordinal = ["st", "nd", "rd", "th"].into_iter().find_map(|end| word.strip_suffix(end));
        if let Ok(number) = ordinal.unwrap_or(word).parse::<i16>() {
            numbers.push(number);
        } else if let Some(month) = among(MONTHS).filter(|_| named.is_none()) {
            named = Some(month as i16 + 1);
        } else if among(WEEKDAYS).is_none() && !matches!(word, "of" | "at") {
            return Err(Doubt::Unreadable);
        }
    }
    let (year, month, day) = match (named, &numbers[..]) {
        (Some(month), &[year @ 1000..=9999, day] | &[day, year @ 1000..=9999]) => {
            (year, month, day)
        }
        (None, &[year @ 1000..=9999, month, day]) => (year, month, day),
        (None, &[month @ 1..=12, day @ 13..=31, year @ 1000..=9999]) => (year, month, day),
        // Where dots are the custom, the day comes first.
        (None, &[day, month, year @ 1000..=9999])
            if day > 12 || day == month || text.contains('.') =>
        {
            (year, month, day)
        }
        (None, &[1..=99, 1..=31, _]) | (Some(_), &[1..=99, 0..=99]) => {
            return Err(Doubt::Ambiguous);
        }
        _ => return Err(Doubt::Unreadable),
    };
    let small = |number: i16| i8::try_from(number).map_err(|_| Doubt::Unreadable);
    Date::new(year, small(month)?, small(day)?).map_err(|_| Doubt::Unreadable)
}

#[cfg(test)]
mod tests {
    use super::instant;

    #[test]
    fn spellings_of_one_instant_agree() {
        for day in [
            "2024-03-15",
            "2024/3/15",
            "15.03.2024",
            "3/15/2024",
            "March 15th, 2024",
            "2024年3月15日",
        ] {
            assert_eq!(instant(day).as_deref(), Ok("2024-03-15T00:00:00Z"), "{day}");
        }
        for time in [
            "2024-03-15T15:30:00+01:00",
            "2024-03-15 14:30:00 +0000 UTC",
            "15/03/2024 2:30 PM",
            "Fri, 15 Mar 2024 09:30:00 -0500",
            "Fri Mar 15 14:30:00 2024",
            "1710513000.0",
            "1710513000000",
            "1710513000000000",
            "1710513000000000000",
            "March 15, 2024 3:30 PM (GMT+1)",
            "Fri Mar 15 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        ] {
            assert_eq!(instant(time).as_deref(), Ok("2024-03-15T14:30:00Z"), "{time}");
        }
    }

    #[test]
    fn an_ambiguous_date_is_named_and_other_text_is_not() {
        for date in ["01/02/2024", "15/03/24", "15-Mar-24"] {
            assert!(instant(date).unwrap_err().contains(date), "{date}");
        }
        for text in ["hunter2", "2024-02-30", "45366", "2024-03-15 14:30 CST"] {
            assert!(!instant(text).unwrap_err().contains(text), "{text}");
        }
    }
}
