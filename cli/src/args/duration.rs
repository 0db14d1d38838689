//! Durations such as `1s`, `250ms` and `5m`.

use std::time::Duration;

const LONGEST: Duration = Duration::from_secs(24 * 3600);

/// A bare number is seconds.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let unit = if text.ends_with(char::is_alphabetic) { "" } else { "s" };
    let duration = humantime::parse_duration(&format!("0{}{unit}", text.trim())).ok();
    duration
        .filter(|duration| *duration <= LONGEST && text.contains(char::is_numeric))
        .ok_or("expected a time such as 0, 250ms, 1s or 5m, of at most 24h")
}
