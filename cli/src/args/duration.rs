//! Durations such as `1s`, `250ms` and `5m`.

use std::time::Duration;

const LONGEST: Duration = Duration::from_secs(24 * 3600);

/// A bare number is seconds.
fn of(text: &str) -> Option<Duration> {
    let unit = if text.ends_with(char::is_alphabetic) { "" } else { "s" };
    let duration = humantime::parse_duration(&format!("0{}{unit}", text.trim())).ok();
    duration.filter(|_| text.contains(char::is_numeric))
}

pub fn parse(text: &str) -> Result<Duration, &'static str> {
    of(text)
        .filter(|it| *it <= LONGEST)
        .ok_or("expected a time such as 0, 250ms, 1s or 5m, of at most 24h")
}

/// Here a bare number would be ambiguous.
pub fn age(text: &str) -> Result<Duration, &'static str> {
    of(text)
        .filter(|_| text.trim().ends_with(char::is_alphabetic))
        .ok_or("expected a time with its unit, such as 90m, 36h or 7d")
}
