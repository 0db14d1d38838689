//! One part's results, printed as Markdown while they come in.

use std::fmt::Write;

use crate::measure::Pair;

/// What a ratio should be. It is printed, and stays out of the pages.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    AtLeast(f64),
    AtMost(f64),
}

/// A row for the manual.
pub struct Figure {
    pub work: String,
    pub peer: String,
    pub unit: String,
    pub pair: Pair,
    pub is_headline: bool,
}

#[derive(Default)]
pub struct Report {
    /// All that was printed, but for the targets.
    pub markdown: String,
    pub figures: Vec<Figure>,
    /// Markdown for the README.
    pub notes: Vec<String>,
    unit: String,
}

/// About three digits.
pub fn rounded(figure: f64) -> String {
    format!("{figure:.*}", [10.0, 100.0].iter().filter(|&&limit| figure < limit).count())
}

impl Report {
    pub fn line(&mut self, line: &str) {
        self.line_with_target(line, "");
    }

    fn line_with_target(&mut self, line: &str, target: &str) {
        println!("{line}{target}");
        writeln!(self.markdown, "{line}").unwrap();
    }

    pub fn table(&mut self, title: &str, unit: &str) {
        self.unit = unit.into();
        self.line(&format!("\n### {title}\n"));
        let heads = format!("| Work | Ours, {unit} | Against | Theirs, {unit} | Ratio |");
        self.line_with_target(&heads, " ± | Target |");
        self.line_with_target("|---|--:|---|--:|--:|", "--:|---|");
    }

    /// A row that is only printed.
    pub fn row(&mut self, work: &str, peer: &str, pair: Pair, target: Target) {
        let verdict = |met| if met { "" } else { ", **missed**" };
        let target = match target {
            Target::None => String::new(),
            Target::AtLeast(floor) => format!("{floor}{}", verdict(pair.ratio >= floor)),
            Target::AtMost(ceiling) => {
                format!("at most {ceiling}{}", verdict(pair.ratio <= ceiling))
            }
        };
        let (ours, theirs) = (rounded(pair.ours), rounded(pair.peer));
        self.line_with_target(
            &format!("| {work} | {ours} | {peer} | {theirs} | {:.2} |", pair.ratio),
            &format!(" {:.2} | {target} |", pair.spread),
        );
    }

    /// A row that the manual shows too, so its figures must be rates. Two rows whose work differs
    /// only in an ending such as ", sealing" and ", opening" share a line there.
    pub fn publish(&mut self, work: &str, peer: &str, pair: Pair, target: Target) {
        self.row(work, peer, pair, target);
        let (work, peer, unit) = (work.into(), peer.into(), self.unit.clone());
        self.figures.push(Figure { work, peer, unit, pair, is_headline: false });
    }

    /// A row that the manual, the README and the chart show.
    pub fn headline(&mut self, work: &str, peer: &str, pair: Pair, target: Target) {
        self.publish(work, peer, pair, target);
        self.figures.last_mut().unwrap().is_headline = true;
    }
}
