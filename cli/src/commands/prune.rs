use indicatif::HumanBytes;
use sivcrypt_ops::{
    Failure, Kept, LockOptions, PruneOptions, Pruned, Pruning, Retention, Session, Status, redact,
    utc,
};

use crate::args::groups::LockArgs;
use crate::args::prune::PruneArgs;
use crate::options::Options;
use crate::plan::stdout;
use crate::report::{self, SeriesLine};
use crate::{stdio, ui};

pub fn run(args: PruneArgs, session: &Session) -> Result<Status, Failure> {
    let counts =
        [args.keep_last, args.keep_daily, args.keep_weekly, args.keep_monthly, args.keep_yearly];
    let [last, daily, weekly, monthly, yearly] = counts.map(Option::unwrap_or_default);
    let (keep, mut options) =
        (Retention { last, daily, weekly, monthly, yearly }, Options::default());
    let locks = LockArgs {
        secrets: Default::default(),
        recipient: args.recipient,
        recipients_file: args.recipients_file,
    };
    let locks = LockOptions {
        sign: options.optional(args.sign)?,
        pad: args.pad,
        ..options.locks(locks, args.writer)?
    };
    let rules = PruneOptions { keep, dry_run: args.dry_run, change_locks: args.change_locks };
    let pruning = Pruning::read(options.keys(args.keys)?, locks, rules, session)?;
    stdout::check_report(pruning.session(), [], &[])?;

    let mut status = Status::Done;
    ui::start_progress(None);
    for pruned in args.folders.iter().flat_map(|folder| pruning.prune(folder)) {
        let text = match args.json {
            true => report::json_line(&SeriesLine::new(&pruned, &pruned.failure)),
            false => account(&pruned, args.dry_run).filter(|_| !ui::is_quiet()).unwrap_or_default(),
        };
        ui::progress::suspend(|| stdio::print(text))?;
        status = pruned.failure.iter().map(ui::report).fold(status, Status::max);
    }
    ui::progress::finish();
    Ok(status)
}

fn account(pruned: &Pruned, dry_run: bool) -> Option<String> {
    let series = pruned.series.as_ref().filter(|_| pruned.failure.is_none())?;
    let mut text = format!("{}: series {series}\n", pruned.folder);
    for Kept { number, time, reasons, merged } in &pruned.kept {
        let (time, merged) = (
            time.map_or("-".into(), utc),
            if *merged { "; takes in those dropped before it" } else { "" },
        );
        text += &format!("  keep {number:>6}  {time:<19}  {}{merged}\n", reasons.join(", "));
    }
    let runs = pruned.dropped.chunk_by(|a, b| b - a <= 1).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        run => run[0].to_string(),
    });
    let dropped =
        if pruned.dropped.is_empty() { "nothing".into() } else { Vec::from_iter(runs).join(", ") };
    let freed = HumanBytes(pruned.removed_bytes.saturating_sub(pruned.written_bytes));
    text += &match dry_run {
        true => format!("  would drop {dropped}, and free at most {freed}\n"),
        false => format!("  dropped {dropped}, and freed {freed}\n"),
    };
    Some(redact(&text))
}
