//! Which nights the rules keep.

use time::UtcDateTime;

/// How many of the last nights to keep, and for how many days, weeks, months and years that have a
/// night, the last of each. Days are in UTC, and weeks start on Monday.
#[derive(Clone, Copy, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Retention {
    pub last: u32,
    pub daily: u32,
    pub weekly: u32,
    pub monthly: u32,
    pub yearly: u32,
}

impl Retention {
    pub(crate) fn needs_times(self) -> bool {
        self != Self { last: self.last, ..Self::default() }
    }

    /// Takes the nights' times, oldest first, and gives for each the rules that keep it.
    pub(crate) fn reasons(self, times: &[i64]) -> Vec<Vec<&'static str>> {
        let counts = [self.last, self.daily, self.weekly, self.monthly, self.yearly];
        let mut rules = counts.map(|left| (left, None));
        let mut reasons = vec![Vec::new(); times.len()];
        for (night, &time) in times.iter().enumerate().rev() {
            let date = UtcDateTime::from_unix_timestamp(time).unwrap_or(UtcDateTime::MAX).date();
            let (year, (week_year, week, _)) = (date.year(), date.to_iso_week_date());
            let periods = [
                ("last", (0, night)),
                ("daily", (year, date.ordinal().into())),
                ("weekly", (week_year, week.into())),
                ("monthly", (year, date.month() as usize)),
                ("yearly", (year, 0)),
            ];
            for ((left, latest), (name, period)) in rules.iter_mut().zip(periods) {
                if *left > 0 && latest.replace(period) != Some(period) {
                    *left -= 1;
                    reasons[night].push(name);
                }
            }
        }
        reasons
    }
}
