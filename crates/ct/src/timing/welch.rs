//! Welch's t statistic, as in "Dude, is my code constant time?" (Reparaz, Balasch, Verbauwhede).

#[derive(Clone, Copy)]
pub struct Sample {
    pub class: bool,
    pub nanoseconds: u64,
}

/// Interrupts and other programs only ever add time, so the slowest samples are cut off.
const KEPT_PERCENT: [usize; 3] = [50, 80, 95];

fn t(samples: &[Sample]) -> f64 {
    let [(mean_a, error_a), (mean_b, error_b)] = [false, true].map(|class| {
        let times = samples.iter().filter(|sample| sample.class == class);
        let times = times.map(|sample| sample.nanoseconds as f64);
        let count = times.clone().count() as f64;
        let mean = times.clone().sum::<f64>() / count;
        let variance = times.map(|time| (time - mean).powi(2)).sum::<f64>() / (count - 1.0);
        (mean, variance / count)
    });
    let t = (mean_b - mean_a) / (error_a + error_b).sqrt();
    // A crop can leave one value, or one class. The wider crops then decide.
    if t.is_nan() { 0.0 } else { t }
}

/// The statistic of the crop where it is farthest from zero.
pub fn cropped_t(samples: &mut [Sample]) -> f64 {
    samples.sort_unstable_by_key(|sample| sample.nanoseconds);
    let crops = KEPT_PERCENT.map(|percent| {
        let limit = samples[samples.len() * percent / 100].nanoseconds;
        t(&samples[..samples.partition_point(|sample| sample.nanoseconds <= limit)])
    });
    crops.into_iter().fold(0.0, |most, t| if t.abs() > f64::abs(most) { t } else { most })
}
