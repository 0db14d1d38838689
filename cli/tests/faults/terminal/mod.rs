//! The binary on a real pseudo-terminal.

mod display;
mod prompts;
mod questions;

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::sys;

struct Terminal {
    /// The keyboard and the screen.
    user_side: File,
    program_side: File,
    screen: String,
    /// How much of the screen `expect` has used up.
    matched: usize,
    opened: Instant,
}

impl Terminal {
    fn new() -> Self {
        let user_side =
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&user_side).and_then(|()| unlockpt(&user_side)).unwrap();
        let name = ptsname(&user_side, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let program_side = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        tcsetwinsize(&user_side, Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        Self {
            user_side: user_side.into(),
            program_side: program_side.into(),
            screen: String::new(),
            matched: 0,
            opened: Instant::now(),
        }
    }

    /// For a command's stdin or stdout.
    fn stream(&self) -> File {
        self.program_side.try_clone().unwrap()
    }

    /// Makes this the command's controlling terminal, and its stderr.
    fn start(&self, mut command: Command) -> Child {
        sys::control_from(&mut command, std::os::fd::AsFd::as_fd(&self.program_side));
        if !command.get_envs().any(|(name, _)| name == "NO_COLOR") {
            command.env_remove("NO_COLOR");
        }
        command.env("TERM", "xterm").stderr(self.stream()).spawn().unwrap()
    }

    /// Takes in what shows within a moment.
    fn watch(&mut self) {
        assert!(
            self.opened.elapsed().as_secs() < sys::HANG_SECONDS.into(),
            "stuck at {:?}",
            self.screen
        );
        let moment = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
        if poll(&mut [PollFd::new(&self.user_side, PollFlags::IN)], Some(&moment)) == Ok(1) {
            let mut bytes = [0; 4096];
            let count = self.user_side.read(&mut bytes).unwrap();
            self.screen += &String::from_utf8_lossy(&bytes[..count]);
        }
    }

    fn expect(&mut self, text: &str) {
        while !self.screen[self.matched..].contains(text) {
            self.watch();
        }
        self.matched += self.screen[self.matched..].find(text).unwrap() + text.len();
    }

    fn press(&mut self, keys: &str) {
        self.user_side.write_all(keys.as_bytes()).unwrap();
    }

    fn answer(&mut self, question: &str, line: &str) {
        self.expect(question);
        self.press(&format!("{line}\r"));
    }

    fn echoes(&self) -> bool {
        tcgetattr(&self.program_side).unwrap().local_modes.contains(LocalModes::ECHO)
    }

    /// Waits for the end of the run, and for all that it wrote.
    fn finish(&mut self, mut child: Child) -> ExitStatus {
        const MARK: &str = "<end>";
        while child.try_wait().unwrap().is_none() {
            self.watch();
        }
        self.program_side.write_all(MARK.as_bytes()).unwrap();
        self.expect(MARK);
        self.matched -= MARK.len();
        self.screen.truncate(self.matched);
        child.wait().unwrap()
    }

    /// The screen after a run that must end with `code`.
    #[track_caller]
    fn end_with(mut self, child: Child, code: i32) -> String {
        assert_eq!(self.finish(child).code(), Some(code), "{}", self.screen);
        assert!(self.echoes());
        self.screen
    }
}
