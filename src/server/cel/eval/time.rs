//! Durations and timestamps, read and written as Go does.

use std::fmt;

use super::value::{Outcome, Stop, Val};

/// In nanoseconds.
pub const SECOND: i64 = 1_000_000_000;

/// In seconds.
const DAY: i64 = 24 * 60 * 60;

#[derive(Clone, Copy)]
pub struct Timestamp {
    /// Since 1970.
    pub seconds: i64,
    /// In nanoseconds.
    fraction: u32,
    /// Of the zone that it was written in, in minutes.
    offset: i32,
}

pub fn call<'a>(name: &str, args: &[Val<'a>]) -> Option<Outcome<Val<'a>>> {
    let part = match (name, args) {
        ("getHours", [Val::Duration(nanos)]) => nanos / (3600 * SECOND),
        ("getMinutes", [Val::Duration(nanos)]) => nanos / (60 * SECOND),
        ("getSeconds", [Val::Duration(nanos)]) => nanos / SECOND,
        ("getMilliseconds", [Val::Duration(nanos)]) => nanos / 1_000_000,
        (_, [Val::Timestamp(time)]) => time.part(name, 0)?,
        (_, [Val::Timestamp(time), Val::String(zone)]) if name.starts_with("get") => {
            match if zone == "UTC" { Some(0) } else { offset(zone) } {
                Some(offset) => time.part(name, offset)?,
                None => return Some(Err(Stop::Undecided("needs the rules of a named time zone"))),
            }
        }
        _ => return None,
    };
    Some(Ok(Val::Int(part)))
}

pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Whether the sign is a minus, and what follows it.
pub fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// The digits before and after an optional point, and what follows them.
pub fn split_decimal(text: &str) -> (&str, &str, &str) {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    (whole, fraction, rest)
}

/// The nanoseconds in a text such as `1h30m`.
pub fn duration(text: &str) -> Option<i64> {
    let (is_negative, mut rest) = split_sign(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (whole, fraction, after) = split_decimal(rest);
        let unit;
        (unit, rest) = after.split_at(after.find(|it: char| it == '.' || it.is_ascii_digit()).unwrap_or(after.len()));
        let unit = match unit {
            _ if whole.is_empty() && fraction.is_empty() => return None,
            "ns" => 1,
            "us" | "µs" | "μs" => 1000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            _ => return None,
        };
        let whole: u64 = format!("0{whole}").parse().ok()?;
        let fraction: i128 = format!("{fraction:0<18.18}").parse().ok()?;
        total =
            total.checked_add(i128::from(whole) * i128::from(unit) + fraction * i128::from(unit) / 10i128.pow(18))?;
        if rest.is_empty() {
            return i64::try_from(if is_negative { -total } else { total }).ok();
        }
    }
}

/// Takes a number of so many digits, and the separator after it.
fn take(rest: &mut &str, width: usize, most: i64, separator: &str) -> Option<i64> {
    let (digits, after) = split_digits(rest);
    *rest = after.strip_prefix(separator)?;
    digits.parse().ok().filter(|number| digits.len() == width && *number <= most)
}

/// The minutes in `+01:30`.
fn offset(text: &str) -> Option<i32> {
    let mut rest = text.strip_prefix(['+', '-'])?;
    let minutes = take(&mut rest, 2, 24, ":")? * 60 + take(&mut rest, 2, 60, "")?;
    rest.is_empty().then_some(if text.starts_with('-') { -minutes } else { minutes } as i32)
}

fn month_lengths(year: i64) -> [i64; 12] {
    [31, days_before(year + 1) - days_before(year) - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

/// From 1970 to the start of a year.
const fn days_before(year: i64) -> i64 {
    let past = year - 1;
    past * 365 + past.div_euclid(4) - past.div_euclid(100) + past.div_euclid(400) - 719_162
}

/// The year, and the month, day of the month and day of the year, which count from 0.
fn date(days: i64) -> [i64; 4] {
    let guess = 1970 + (days * 400).div_euclid(146_097);
    let year = (guess - 1..=guess + 1).rfind(|year| days_before(*year) <= days).unwrap_or(guess);
    let day_of_year = days - days_before(year);
    let (lengths, mut month, mut day) = (month_lengths(year), 0, day_of_year);
    while month < 11 && day >= lengths[month] {
        day -= lengths[month];
        month += 1;
    }
    [year, month as i64, day, day_of_year]
}

impl Timestamp {
    const EARLIEST: i64 = days_before(1) * DAY;

    pub fn from_seconds(seconds: i64) -> Option<Timestamp> {
        let is_in_range = (Timestamp::EARLIEST..days_before(10_000) * DAY).contains(&seconds);
        is_in_range.then_some(Timestamp { seconds, fraction: 0, offset: 0 })
    }

    pub fn parse(text: &str) -> Option<Timestamp> {
        let rest = &mut { text };
        let year = take(rest, 4, 9999, "-")?;
        let month = usize::try_from(take(rest, 2, 12, "-")? - 1).ok()?;
        let day = take(rest, 2, month_lengths(year)[month], "T").filter(|day| *day > 0)?;
        let hour_width = split_digits(rest).0.len().clamp(1, 2);
        let clock = take(rest, hour_width, 23, ":")? * 3600 + take(rest, 2, 59, ":")? * 60 + take(rest, 2, 59, "")?;
        let (fraction, zone) = rest.strip_prefix(['.', ',']).map_or(("0", *rest), split_digits);
        let fraction = format!("{fraction:0<9.9}").parse().ok().filter(|_| !fraction.is_empty())?;
        let offset = if zone == "Z" { 0 } else { offset(zone)? };
        let days = days_before(year) + month_lengths(year)[..month].iter().sum::<i64>() + day - 1;
        Some(Timestamp { fraction, offset, ..Timestamp::from_seconds(days * DAY + clock - i64::from(offset) * 60)? })
    }

    pub fn nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.fraction)
    }

    pub fn is_earliest(self) -> bool {
        self.seconds == Timestamp::EARLIEST && self.fraction == 0
    }

    /// Another time in the same zone.
    pub fn moved_to(self, nanos: i128) -> Option<Timestamp> {
        let whole = Timestamp::from_seconds(nanos.div_euclid(SECOND.into()).try_into().ok()?)?;
        Some(Timestamp { fraction: nanos.rem_euclid(SECOND.into()) as u32, offset: self.offset, ..whole })
    }

    /// The days since 1970 and the hour, minute and second, in a zone.
    fn local(self, offset: i32) -> [i64; 4] {
        let seconds = self.seconds + i64::from(offset) * 60;
        let clock = seconds.rem_euclid(DAY);
        [seconds.div_euclid(DAY), clock / 3600, clock / 60 % 60, clock % 60]
    }

    fn part(self, getter: &str, offset: i32) -> Option<i64> {
        let [days, hour, minute, second] = self.local(offset);
        let [year, month, day, day_of_year] = date(days);
        Some(match getter {
            "getFullYear" => year,
            "getMonth" => month,
            "getDayOfYear" => day_of_year,
            "getDayOfMonth" => day,
            "getDate" => day + 1,
            // 1970 began on a Thursday.
            "getDayOfWeek" => (days + 4).rem_euclid(7),
            "getHours" => hour,
            "getMinutes" => minute,
            "getSeconds" => second,
            "getMilliseconds" => (self.fraction / 1_000_000).into(),
            _ => return None,
        })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [days, hour, minute, second] = self.local(self.offset);
        let [year, month, day, _] = date(days);
        write!(formatter, "{year:04}-{:02}-{:02}T{hour:02}:{minute:02}:{second:02}", month + 1, day + 1)?;
        formatter.write_str(format!(".{:09}", self.fraction).trim_end_matches('0').trim_end_matches('.'))?;
        let (sign, minutes) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs());
        if minutes == 0 {
            formatter.write_str("Z")
        } else {
            write!(formatter, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
        }
    }
}
