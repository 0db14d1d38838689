//! Times, which are seconds since 1970, and are shown in UTC.

use std::time::UNIX_EPOCH;

use time::UtcDateTime;

pub(crate) const DAY: i64 = 24 * 3600;

pub(crate) fn now() -> i64 {
    sivcrypt_format::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs() as i64)
}

/// A time as `2026-12-31 23:59:59`.
pub fn utc(seconds: i64) -> String {
    UtcDateTime::from_unix_timestamp(seconds).map_or(seconds.to_string(), |time| {
        format!("{} {:02}:{:02}:{:02}", time.date(), time.hour(), time.minute(), time.second())
    })
}

/// The last second of a day, of a minute, or that second itself.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let whole = ["", ":59", " 23:59:59"]
        .map(|rest| humantime::parse_rfc3339_weak(&format!("{text}{rest}")));
    let time = whole.into_iter().flatten().next()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs() as i64)
}
