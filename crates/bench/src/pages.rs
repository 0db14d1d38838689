//! Puts the figures into the README, the manual and the chart.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::report::{Figure, Report, rounded};
use crate::{chart, machine};

/// A table of `docs/performance.md`. `Nights` and `Papers` go into their pages as they were printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Ciphers,
    Memory,
    Disk,
    Options,
    Nights,
    Papers,
    /// It goes into no page.
    Printed,
}

impl Section {
    pub fn is_about_speed(self) -> bool {
        TABLES.iter().any(|table| table.0 == self)
    }
}

const TABLES: [(Section, &str); 4] = [
    (Section::Ciphers, "Ciphers on one core"),
    (Section::Memory, "1 GiB on tmpfs"),
    (Section::Disk, "To a disk, synced"),
    (Section::Options, "Small files and options"),
];

/// The endings of a row's work that choose each column. With none of them, it takes the first.
const COLUMNS: [[&str; 3]; 2] =
    [[", encrypting", ", sealing", ", writing"], [", decrypting", ", opening", ", reading"]];

fn split_column(work: &str) -> (&str, usize) {
    let in_column = |column: usize| {
        Some((COLUMNS[column].iter().find_map(|ending| work.strip_suffix(ending))?, column))
    };
    in_column(0).or(in_column(1)).unwrap_or((work, 0))
}

fn table<'a>(figures: impl Iterator<Item = &'a Figure>, cell: fn(&Figure) -> String) -> String {
    let mut lines: Vec<((&str, &str), [String; 2])> = Vec::new();
    for figure in figures {
        let (work, column) = split_column(&figure.work);
        let key = (work, figure.peer.as_str());
        let index = lines.iter().position(|line| line.0 == key).unwrap_or(lines.len());
        if index == lines.len() {
            lines.push((key, Default::default()));
        }
        lines[index].1[column] = cell(figure);
    }
    let mut text = "| Work | Against | Encrypting | Decrypting |\n|---|---|--:|--:|\n".to_owned();
    for ((work, peer), [first, second]) in lines {
        writeln!(text, "| {work} | {peer} | {first} | {second} |").unwrap();
    }
    text
}

fn ratio_and_rate(Figure { pair, unit, .. }: &Figure) -> String {
    format!("**{}** ± {:.2}, at {} {unit}", rounded(pair.ratio), pair.spread, rounded(pair.ours))
}

/// `text`, with `markdown` in place of what stands between two markers.
fn filled(text: &str, marker: &str, markdown: &str) -> String {
    let (open, close) = (format!("<!-- bench:{marker} -->"), format!("<!-- /bench:{marker} -->"));
    let (before, after) =
        text.split_once(&open).zip(text.split_once(&close)).expect("the page has its markers");
    format!("{}{open}\n\n{}\n\n{close}{}", before.0, markdown.trim_end(), after.1)
}

/// Each page's path from `root`, and its new text.
pub fn rewritten(root: &Path, reports: &[(Section, Report)]) -> Vec<(&'static str, String)> {
    let of = |wanted| reports.iter().filter(move |entry| entry.0 == wanted).map(|entry| &entry.1);
    let measured = format!("Measured on {}.\n", machine::describe());

    let mut performance = format!("{measured}Peers: {}.\n", machine::peers());
    for (section, title) in TABLES {
        let figures = of(section).flat_map(|report| &report.figures);
        write!(performance, "\n### {title}\n\n{}", table(figures, ratio_and_rate)).unwrap();
    }

    let printed = |section| String::from_iter(of(section).map(|report| report.markdown.as_str()));
    let nights = format!("{measured}Peers: {}.\n{}", machine::peers(), printed(Section::Nights));

    let all = || reports.iter().map(|entry| &entry.1);
    let headlines = || all().flat_map(|report| &report.figures).filter(|figure| figure.is_headline);
    let notes = |section| String::from_iter(of(section).flat_map(|report| report.notes.clone()));
    let ratios = table(headlines(), |figure| rounded(figure.pair.ratio));
    let readme = format!("{measured}\n{ratios}\n{}", notes(Section::Options));

    let label = |figure: &Figure| format!("{}, against {}", figure.work, figure.peer);
    let bars: Vec<_> = headlines()
        .filter(|figure| split_column(&figure.work).1 == 0)
        .map(|figure| (label(figure).replace('`', ""), figure.pair.ratio))
        .collect();

    let read = |page| fs::read_to_string(root.join(page)).expect("the page exists");
    let with = |page, marker, markdown: &str| (page, filled(&read(page), marker, markdown));
    let mut pages = vec![
        with("README.md", "headlines", &readme),
        with("docs/performance.md", "performance", &performance),
        ("docs/performance.svg", chart::draw(&machine::describe(), &bars)),
    ];
    if of(Section::Nights).next().is_some() {
        pages[0].1 = filled(&pages[0].1, "uplink", &notes(Section::Nights));
        pages.push(with("docs/papers.md", "papers", &(measured + &printed(Section::Papers))));
        pages.push(with("docs/night-costs.md", "nights", &nights));
    }
    pages
}
