//! A program that takes an archive on its standard input.

use std::ffi::OsString;
use std::io::{self, IoSlice, IsTerminal, PipeWriter, Write};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use sivcrypt_fs::{Program, shutdown};

use crate::escape::escape;
use crate::failure::{About, Failure, cannot};
use crate::shelf::Shelf;
use crate::source::Source;
use crate::target::Target;

pub(crate) struct Consumer {
    line: Vec<OsString>,
    withheld: Vec<OsString>,
    running: Option<Running>,
}

/// The fields are dropped in their order, so the program is gone before its input ends.
struct Running {
    _program: Program,
    pipe: Arc<PipeWriter>,
    /// Gives how the program ended, and how many bytes it left unread.
    watcher: JoinHandle<io::Result<(ExitStatus, u64)>>,
}

struct Feed {
    pipe: Arc<PipeWriter>,
    end: Arc<OnceLock<ExitStatus>>,
}

fn ended_early(status: ExitStatus) -> Failure {
    Failure::io(format!("it ended ({status}) before it had read all of the archive"))
}

impl Consumer {
    /// The program does not get the variables in `withheld`.
    pub fn new(line: Vec<OsString>, withheld: Vec<OsString>) -> Result<Self, Failure> {
        match line.is_empty() {
            true => Err(Failure::usage("no program was given")),
            false => Ok(Self { line, withheld, running: None }),
        }
    }

    fn run(&mut self, name: &str) -> io::Result<Feed> {
        let mut command = Command::new(&self.line[0]);
        command.args(
            self.line[1..]
                .iter()
                .map(|it| it.to_str().map_or(it.clone(), |it| it.replace("{}", name).into())),
        );
        for variable in &self.withheld {
            command.env_remove(variable);
        }
        let (mut leftover, pipe) = io::pipe()?;
        command.stdin(leftover.try_clone()?);
        // At a terminal, it may have to ask for a password.
        let program = Program::start(command, !io::stderr().is_terminal())?;
        let (wait, feed) = (program.waiter(), Feed { pipe: pipe.into(), end: Arc::default() });
        let end = feed.end.clone();
        let watcher = std::thread::Builder::new().stack_size(128 << 10).spawn(move || {
            let status = wait()?;
            end.get_or_init(|| status);
            Ok((status, io::copy(&mut leftover, &mut io::sink())?))
        })?;
        self.running = Some(Running { _program: program, pipe: feed.pipe.clone(), watcher });
        Ok(feed)
    }
}

impl Shelf for Consumer {
    fn list(&self) -> Result<Option<Source>, Failure> {
        Ok(None)
    }

    fn start(&mut self, name: &str) -> Result<Target, Failure> {
        let program = escape(&self.line[0]);
        Ok(Target::writer(program.clone(), self.run(name).map_err(cannot("run")).about(&program)?))
    }

    fn confirm(&mut self) -> Result<(), Failure> {
        let Some(Running { _program, pipe, watcher }) = self.running.take() else { return Ok(()) };
        shutdown::halt_if_begun();
        drop(pipe);
        let ended = watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        // A program that has caught the signal which ends us too may exit 0.
        shutdown::halt_if_begun();
        match ended.map_err(cannot("wait for it")) {
            Ok((status, 1..)) => Err(ended_early(status)),
            Ok((status, _)) if !status.success() => Err(Failure::io(format!(
                "it failed ({status}), so the archive does not count as stored"
            ))),
            result => result.map(drop),
        }
        .about(escape(&self.line[0]))
    }
}

impl Write for Feed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        match self.end.get() {
            Some(&status) => Err(io::Error::other(ended_early(status))),
            None => (&*self.pipe).write_vectored(pieces),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
