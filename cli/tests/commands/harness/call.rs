//! One run of the binary, and what it must come to.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::Home;

const HANG: Duration = Duration::from_secs(120);

#[must_use]
pub struct Call<'a> {
    home: &'a Home,
    shown: String,
    command: assert_cmd::Command,
}

pub struct Finished {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
    shown: String,
}

impl<'a> Call<'a> {
    pub fn new(home: &'a Home, shown: &str, command: Command) -> Self {
        let mut command = assert_cmd::Command::from_std(command);
        command.timeout(HANG);
        Self { home, shown: shown.into(), command }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.shown += &format!(" {:?}", argument.as_ref());
        self.command.arg(argument);
        self
    }

    /// Adds each word of `line`.
    pub fn args(self, line: &str) -> Self {
        line.split_whitespace().fold(self, Self::arg)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.shown = format!("{name}={:?} {}", value.as_ref(), self.shown);
        self.command.env(name, value);
        self
    }

    /// Feeds stdin through a pipe.
    pub fn piping(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.command.write_stdin(bytes.as_ref());
        self
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let output = self.command.output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let Some(status) = output.status.code() else {
            panic!("`{}` ended with {}: {stderr}", self.shown, output.status)
        };
        Finished { status, stdout: output.stdout, stderr, shown: self.shown }
    }

    /// Status 0, in silence.
    #[track_caller]
    pub fn succeeds(self) -> Finished {
        let run = self.finish();
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "`{}`", run.shown);
        run
    }

    /// Status 0, in silence, with exactly this on stdout.
    #[track_caller]
    pub fn prints(self, expected: impl AsRef<[u8]>) {
        self.succeeds().printed(expected);
    }

    #[track_caller]
    pub fn warns(self, text: &str) -> Finished {
        self.finish().ended(0).says("warning: ").says(text)
    }

    #[track_caller]
    pub fn fails(self, status: i32, text: &str) -> Finished {
        self.finish().ended(status).says("error: ").says(text)
    }

    /// Fails, prints nothing, and leaves every file and folder as it was.
    #[track_caller]
    pub fn refuses(self, status: i32, text: &str) -> Finished {
        let (home, before) = (self.home, self.home.snapshot());
        let run = self.fails(status, text).printed("");
        assert!(home.snapshot() == before, "`{}` changed files: {:?}", run.shown, home.files());
        run
    }
}

impl Finished {
    #[track_caller]
    pub fn ended(self, status: i32) -> Self {
        assert_eq!(self.status, status, "`{}` said: {}", self.shown, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{}` lacks {text:?}: {}", self.shown, self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "`{}` shows {text:?}: {}", self.shown, self.stderr);
        self
    }

    #[track_caller]
    pub fn hints(self, text: &str) -> Self {
        let found =
            self.stderr.lines().any(|line| line.starts_with("hint: ") && line.contains(text));
        assert!(found, "`{}` has no hint of {text:?}: {}", self.shown, self.stderr);
        self
    }

    #[track_caller]
    pub fn printed(self, expected: impl AsRef<[u8]>) -> Self {
        let (got, wanted) = (self.stdout.len(), expected.as_ref().len());
        assert!(
            self.stdout == expected.as_ref(),
            "`{}` printed {got} bytes that are not the {wanted} expected",
            self.shown
        );
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.stdout.clone()).unwrap()
    }

    /// One value for each line of stdout.
    pub fn json(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
