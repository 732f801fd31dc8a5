//! Durations and timestamps. They are read as Go reads them, which differs from RFC 3339 in small ways.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::tz::TimeZone;

use super::numerals::{Decimal, split_digits, without_sign};
use super::value::{Evaluated, Stop, Val, parsed};

// In nanoseconds.
const MILLISECOND: i64 = 1_000_000;
pub const SECOND: i64 = 1000 * MILLISECOND;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

const UNITS: [(&str, i64); 8] = [
    ("ns", 1),
    ("us", 1000),
    ("\u{b5}s", 1000),
    ("\u{3bc}s", 1000),
    ("ms", MILLISECOND),
    ("s", SECOND),
    ("m", MINUTE),
    ("h", HOUR),
];

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

// The first second of the year 1 and the last of the year 9999.
const EARLIEST: i64 = -62_135_596_800;
const LATEST: i64 = 253_402_300_799;

// The calendar repeats after this long, the days of the week included.
const CYCLE_YEARS: i64 = 400;
const CYCLE_SECONDS: i64 = 146_097 * 24 * 60 * 60;

#[derive(Clone, Copy)]
pub struct Timestamp {
    /// Since 1970.
    pub seconds: i64,
    /// In nanoseconds.
    fraction: u32,
    /// Of the zone that it was written in, in seconds.
    offset: i32,
}

/// What a clock and a calendar show in some zone.
struct Local {
    year: i64,
    /// The same day and time one cycle earlier. A zone can take a time into the year 10000, which `jiff` lacks.
    earlier: DateTime,
}

pub fn call<'a>(name: &str, args: &[Val<'a>]) -> Option<Evaluated<Val<'a>>> {
    let part = match (name, args) {
        ("getHours", [Val::Duration(nanos)]) => nanos / HOUR,
        ("getMinutes", [Val::Duration(nanos)]) => nanos / MINUTE,
        ("getSeconds", [Val::Duration(nanos)]) => nanos / SECOND,
        ("getMilliseconds", [Val::Duration(nanos)]) => nanos / MILLISECOND,
        (_, [Val::Timestamp(time)]) => time.part(name, 0)?,
        (_, [Val::Timestamp(time), Val::String(zone)]) if name.starts_with("get") => match time.offset_in(zone) {
            Ok(offset) => time.part(name, offset)?,
            Err(stop) => return Some(Err(stop)),
        },
        _ => return None,
    };
    Some(Ok(Val::Int(part)))
}

/// The nanoseconds in a text such as `1h30m`, as Go's `time.ParseDuration`.
pub fn duration(text: &str) -> Option<i64> {
    let mut rest = without_sign(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let number = Some(Decimal::starting(rest)).filter(Decimal::has_digits)?;
        let unit_length = number.rest.find(|next: char| next == '.' || next.is_ascii_digit());
        let (unit_name, after) = number.rest.split_at(unit_length.unwrap_or(number.rest.len()));
        let unit = i128::from(UNITS.iter().find(|(name, _)| *name == unit_name)?.1);
        let whole: u64 = format!("0{}", number.whole).parse().ok()?;
        // Digits beyond the eighteenth are less than a nanosecond in any unit.
        let fraction: i128 = format!("{:0<18.18}", number.fraction).parse().ok()?;
        total = total.checked_add(i128::from(whole) * unit + fraction * unit / 10i128.pow(18))?;
        rest = after;
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

/// Takes a number of exactly `width` digits, and the separator after it.
fn take<T: std::str::FromStr>(rest: &mut &str, width: usize, separator: &str) -> Option<T> {
    let (digits, after) = split_digits(rest);
    *rest = after.strip_prefix(separator)?;
    if digits.len() == width { digits.parse().ok() } else { None }
}

/// The seconds in the `+01:30` that ends a timestamp.
fn written_offset(text: &str) -> Option<i32> {
    let mut rest = text.strip_prefix(['+', '-'])?;
    let hours: i32 = take(&mut rest, 2, ":").filter(|hours| *hours <= 24)?;
    let minutes: i32 = take(&mut rest, 2, "").filter(|minutes| *minutes <= 60)?;
    let seconds = (hours * 60 + minutes) * 60;
    rest.is_empty().then_some(if text.starts_with('-') { -seconds } else { seconds })
}

impl Timestamp {
    pub fn from_seconds(seconds: i64) -> Option<Timestamp> {
        (EARLIEST..=LATEST).contains(&seconds).then_some(Timestamp { seconds, fraction: 0, offset: 0 })
    }

    /// As Go's `time.Parse` with `time.RFC3339`, which also takes an hour of one digit and a decimal comma.
    pub fn parse(text: &str) -> Option<Timestamp> {
        let rest = &mut { text };
        let date = civil::Date::new(take(rest, 4, "-")?, take(rest, 2, "-")?, take(rest, 2, "T")?).ok()?;
        let hour_width = split_digits(rest).0.len().clamp(1, 2);
        let clock = civil::Time::new(take(rest, hour_width, ":")?, take(rest, 2, ":")?, take(rest, 2, "")?, 0).ok()?;
        let (digits, zone) = rest.strip_prefix(['.', ',']).map_or(("0", *rest), split_digits);
        if digits.is_empty() {
            return None;
        }
        let fraction = format!("{digits:0<9.9}").parse().ok()?;
        let offset = if zone == "Z" { 0 } else { written_offset(zone)? };
        let seconds = date.to_datetime(clock).duration_since(EPOCH).as_secs() - i64::from(offset);
        Some(Timestamp { fraction, offset, ..Timestamp::from_seconds(seconds)? })
    }

    /// As `ParseDateTime` in kube-openapi's strfmt. The format `date-time` takes more than this, such as a small `t`.
    pub fn of_field(text: &str) -> Evaluated<Timestamp> {
        let in_full = if text.is_empty() { "1970-01-01T00:00:00Z" } else { text };
        let timestamp = Timestamp::parse(in_full).or_else(|| Timestamp::parse(&format!("{text}Z")));
        let is_at_the_edge = ["0000-", "0001-01-01", "9999-12-31"].iter().any(|start| text.starts_with(start));
        if timestamp.is_none() && is_at_the_edge {
            return Err(Stop::Undecided("reads a time outside the years 1 to 9999"));
        }
        parsed(timestamp, text, "a time that a rule can read")
    }

    pub fn nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.fraction)
    }

    pub fn is_earliest(self) -> bool {
        self.seconds == EARLIEST && self.fraction == 0
    }

    /// Another time in the same zone.
    pub fn moved_to(self, nanos: i128) -> Option<Timestamp> {
        let whole = Timestamp::from_seconds(nanos.div_euclid(SECOND.into()).try_into().ok()?)?;
        Some(Timestamp { fraction: nanos.rem_euclid(SECOND.into()) as u32, offset: self.offset, ..whole })
    }

    /// The seconds that a zone such as `Europe/Paris` or `-08:00` is ahead of UTC at this time. As `timeZone` in
    /// cel-go's common/types/timestamp.go.
    fn offset_in(self, zone: &str) -> Evaluated<i32> {
        let Some((hours, minutes)) = zone.split_once(':') else { return self.offset_in_named(zone) };
        let hours: i64 = parsed(hours.parse().ok(), zone, "a time zone")?;
        let minutes: i64 = parsed(minutes.parse().ok(), zone, "a time zone")?;
        let signed_minutes = if zone.starts_with('-') { -i128::from(minutes) } else { i128::from(minutes) };
        let seconds = (i128::from(hours) * 60 + signed_minutes) * 60;
        i32::try_from(seconds).map_err(|_| Stop::Undecided("has a time zone that is decades from UTC"))
    }

    fn offset_in_named(self, name: &str) -> Evaluated<i32> {
        match name {
            "" | "UTC" => return Ok(0),
            "Local" => return Err(Stop::Undecided("needs the server's own time zone")),
            _ => {}
        }
        // Unlike the server, `jiff` finds a name in any letter case.
        let zone = TimeZone::get(name).ok().filter(|zone| zone.iana_name() == Some(name));
        // `jiff` ends a day before CEL does. No zone changes its offset on that day.
        let instant = jiff::Timestamp::from_second(self.seconds).unwrap_or(jiff::Timestamp::MAX);
        Ok(parsed(zone, name, "a time zone")?.to_offset(instant).seconds())
    }

    fn local(self, offset: i32) -> Local {
        let since_epoch = SignedDuration::from_secs(self.seconds + i64::from(offset) - CYCLE_SECONDS);
        let earlier = EPOCH.saturating_add(since_epoch);
        Local { year: i64::from(earlier.year()) + CYCLE_YEARS, earlier }
    }

    fn part(self, getter: &str, offset: i32) -> Option<i64> {
        let Local { year, earlier: time } = self.local(offset);
        Some(match getter {
            "getFullYear" => year,
            "getMonth" => i64::from(time.month()) - 1,
            "getDayOfYear" => i64::from(time.day_of_year()) - 1,
            "getDayOfMonth" => i64::from(time.day()) - 1,
            "getDate" => time.day().into(),
            "getDayOfWeek" => time.weekday().to_sunday_zero_offset().into(),
            "getHours" => time.hour().into(),
            "getMinutes" => time.minute().into(),
            "getSeconds" => time.second().into(),
            "getMilliseconds" => i64::from(self.fraction) / MILLISECOND,
            _ => return None,
        })
    }
}

/// As Go's `time.RFC3339Nano`.
impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Local { year, earlier } = self.local(self.offset);
        write!(formatter, "{year:04}-{}", earlier.strftime("%m-%dT%H:%M:%S"))?;
        formatter.write_str(format!(".{:09}", self.fraction).trim_end_matches('0').trim_end_matches('.'))?;
        let minutes = self.offset.abs() / 60;
        match self.offset {
            0 => formatter.write_str("Z"),
            ..0 => write!(formatter, "-{:02}:{:02}", minutes / 60, minutes % 60),
            _ => write!(formatter, "+{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}
