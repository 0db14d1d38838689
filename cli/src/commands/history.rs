use std::fmt::Write;

use indicatif::HumanBytes;
use sivcrypt_ops::{Failure, History, Keys, NightReport, Session, Source, Status, utc};

use crate::args::history::HistoryArgs;
use crate::options::Options;
use crate::plan::stdout;
use crate::report::{self, SeriesLine};
use crate::{stdio, ui};

const BAR: usize = 10;

pub fn run(args: HistoryArgs, session: &Session) -> Result<Status, Failure> {
    let keys = Keys::read(Options::default().keys(args.keys)?, session)?;
    stdout::check_report(keys.session(), [], &[])?;
    let (folders, files): (Vec<_>, Vec<_>) =
        args.folders.iter().map(Source::path).partition(|it| it.is_folder() || it.id().is_none());
    let groups = folders.into_iter().map(|it| vec![it]).chain([files]).filter(|it| !it.is_empty());
    let mut status = Status::Done;
    for history in groups.flat_map(|group| keys.history(group, args.max_age)) {
        stdio::print(if args.json {
            report::json_line(&SeriesLine::new(&history, &history.failure))
        } else {
            table(&history)
        })?;
        status = history.failure.iter().map(ui::report).fold(status, Status::max);
    }
    Ok(status)
}

fn table(History { folder, series, nights, .. }: &History) -> String {
    let Some(series) = series else { return String::new() };
    let mut text = format!("{folder}: series {series}\n");
    // Beside a full archive, every increment would look empty.
    let largest = nights.iter().filter(|it| !it.full).map(|it| it.bytes).max().unwrap_or(0).max(1);
    for night in nights {
        let NightReport { at, bytes, signer, marks, .. } = night;
        let bar = "#"
            .repeat((bytes.saturating_mul(BAR as u64).div_ceil(largest)).min(BAR as u64) as usize);
        let (time, size) = (night.time.map_or("-".into(), utc), HumanBytes(*bytes).to_string());
        let kind = if night.full { "full" } else { "increment" };
        let signer = signer.as_ref().map(|it| {
            format!("{it}{}  ", if night.signature_verified { "" } else { " (unchecked)" })
        });
        let state = match &night.problem {
            None => "ok".into(),
            Some(problem) if night.restorable => format!("unknown: {problem}"),
            Some(problem) => format!("BROKEN: {problem}"),
        };
        let _ = writeln!(
            text,
            "{:>6}  {time:<19}  {size:>10} {bar:<BAR$}  {kind:<9}  {at:>13}  {}{state}",
            night.number,
            signer.unwrap_or_default()
        );
        marks.iter().flatten().for_each(|mark| text += &format!("          mark: {mark}\n"));
    }
    sivcrypt_ops::redact(&text)
}
