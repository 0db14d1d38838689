//! The table of results, printed as Markdown while it grows.

use std::fmt::Write;

use crate::measure::Pair;

/// What a ratio should be.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Default)]
pub struct Report {
    pub markdown: String,
    /// The comparisons that the chart shows.
    pub headlines: Vec<(String, f64)>,
}

impl Report {
    pub fn line(&mut self, line: &str) {
        println!("{line}");
        writeln!(self.markdown, "{line}").unwrap();
    }

    pub fn table(&mut self, title: &str, unit: &str) {
        self.line(&format!("\n### {title}\n"));
        self.line(&format!("| Work | Ours, {unit} | Against | Theirs, {unit} | Ratio | Target |\n|---|--:|---|--:|--:|---|"));
    }

    pub fn row(&mut self, work: &str, peer: &str, pair: Pair, target: Target) {
        let verdict = |met| if met { "" } else { ", **missed**" };
        let target = match target {
            Target::None => String::new(),
            Target::AtLeast(floor) => format!("{floor}{}", verdict(pair.ratio >= floor)),
            Target::AtMost(ceiling) => {
                format!("at most {ceiling}{}", verdict(pair.ratio <= ceiling))
            }
        };
        let [ours, theirs] = [pair.ours, pair.peer]
            .map(|figure| format!("{figure:.*}", if figure < 100.0 { 2 } else { 0 }));
        let ratio = pair.ratio;
        self.line(&format!("| {work} | {ours} | {peer} | {theirs} | {ratio:.2} | {target} |"));
    }

    /// A row that the chart shows too.
    pub fn headline(&mut self, work: &str, peer: &str, pair: Pair, target: Target) {
        self.row(work, peer, pair, target);
        self.headlines.push((format!("{work}, against {}", peer.replace('`', "")), pair.ratio));
    }
}
