use sivcrypt_format::{Container, Error, Offset};

use crate::args::{InputArgs, KeyArgs, OutputArgs, size};
use crate::batch::{self, Outcome};
use crate::credentials::{Keys, Sources};
use crate::failure::{Failure, Status};
use crate::input::{self, Reading};
use crate::output::{Content, Guard, Outputs};
use crate::plan::{self, Destination, Origin, Plan, Rename, Selection};
use crate::{Context, ui};

const EXAMPLES: &str = "\
Examples:
  sivcrypt decrypt -k backup.key notes.txt.siv
  sivcrypt decrypt -i operator.id <photos.tar.siv | tar x
  sivcrypt decrypt -k backup.key --offset -1M -c server.log.siv
  sivcrypt decrypt -k backup.key --salvage damaged.siv -o rescued

FILE.siv becomes FILE, and is never removed. A pipe gets each segment as soon as it is verified,
so only the exit status says that the whole was.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    inputs: InputArgs,

    #[command(flatten)]
    part: Part,

    #[command(flatten)]
    keys: KeyArgs,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
struct Part {
    /// Start at this byte of the plaintext; a negative one counts from the end
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = size::parse_offset)]
    offset: Option<Offset>,

    /// Stop after this many bytes
    #[arg(long, value_name = "N", value_parser = size::parse)]
    length: Option<u64>,

    /// Keep every segment that verifies, write zeros for the others, and list what was lost
    #[arg(long)]
    salvage: bool,
}

impl Part {
    fn is_range(&self) -> bool {
        self.offset.is_some() || self.length.is_some()
    }
}

pub fn run(args: Args, context: &Context) -> Result<Status, Failure> {
    let mut plan = Plan::new(&args.inputs, &Selection::Containers)?;
    let destinations =
        plan::assign_destinations(&mut plan, &args.inputs, &args.output, Rename::DropExtension)?;
    let mut sources = Sources::new(plan.reads_stdin());
    let keys = Keys::read(args.keys, &mut sources, context)?;
    let outputs =
        Outputs::new(&args.output, Content::Plaintext, Guard::new(sources.paths, &plan.jobs));
    if !plan::uses_terminal(&plan, &destinations) {
        ui::progress::start(plan.total_size().filter(|_| !args.part.is_range()));
    }
    Ok(batch::run(&plan, context.threads, |index, threads| {
        decrypt(
            &keys,
            &args.part,
            &plan.jobs[index].origin,
            &destinations[index],
            &outputs,
            threads,
        )
    }))
}

fn decrypt(
    keys: &Keys,
    part: &Part,
    origin: &Origin,
    destination: &Destination,
    outputs: &Outputs,
    threads: usize,
) -> Result<Outcome, Failure> {
    let failed = |error| match error {
        Error::NotSeekable => {
            Failure::usage("a negative --offset needs a binary file, not a pipe or armored text")
                .about(origin)
        }
        _ => Failure::in_transfer(error, origin, destination),
    };
    let opened =
        input::open(origin, if part.salvage { Reading::Salvage } else { Reading::Container })?;
    // Before any prompt.
    if !outputs.check(destination)? {
        return Ok(super::skipped(origin, destination));
    }
    let container = Container::open(opened.input).map_err(failed)?;
    let mut unlocked =
        keys.unlock(container).map_err(|failure| failure.about(origin))?.threads(threads);
    if part.is_range() {
        unlocked = unlocked.range(part.offset.unwrap_or(Offset::FromStart(0)), part.length);
    }

    let Some(output) = outputs.open(destination)? else {
        return Ok(super::skipped(origin, destination));
    };
    let (bytes, loss) = if part.salvage {
        let findings = unlocked.salvage(output.writer()).map_err(failed)?;
        // An offset from the end has verified that end, so its start is never shown.
        let start = if let Some(Offset::FromStart(start)) = part.offset { start } else { 0 };
        (findings.bytes(), super::damage(&findings, start, "lost, and written as zeros"))
    } else {
        (unlocked.decrypt(output.writer()).map_err(failed)?, None)
    };
    // Only a whole file may pass for the original.
    output.commit(opened.modified.filter(|_| loss.is_none() && !part.is_range()))?;
    Ok(Outcome {
        failure: loss.map(|loss| loss.about(origin)),
        ..super::transferred(origin, destination, bytes)
    })
}
