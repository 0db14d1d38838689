//! Durations such as `1s`, `250ms` and `5m`.

use std::time::Duration;

const UNITS: [(&str, f64); 5] = [("", 1.0), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
const LONGEST: Duration = Duration::from_secs(24 * 3600);

pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let seconds =
        UNITS.iter().find(|(name, _)| *name == unit).zip(number.trim().parse::<f64>().ok());
    seconds
        .and_then(|((_, factor), number)| Duration::try_from_secs_f64(number * factor).ok())
        .filter(|duration| *duration <= LONGEST)
        .ok_or("expected a time such as 0, 250ms, 1s or 5m, of at most 24h")
}
