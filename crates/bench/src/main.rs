//! Measurements.
mod kernels;
mod measure;
mod papers;
mod report;
mod workloads;
fn main() {
    let mut r = report::Report::default();
    for a in std::env::args() {
        match a.as_str() {
            "aes" => kernels::aes(&mut r),
            "short" => kernels::short_messages(&mut r),
            "chacha" => kernels::chacha(&mut r),
            "limits" => kernels::limits(&mut r),
            "papers" => papers::claims(&mut r),
            _ => {}
        }
    }
}
