//! Talking to a program that may hang. Each pipe has a thread, so no call here waits for ever.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use zeroize::Zeroizing;

type Bytes = Zeroizing<Vec<u8>>;

const STACK: usize = 128 * 1024;

/// Only in the absolute folders of `PATH`, so that the working folder cannot supply it.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path)
        .filter(|it| it.is_absolute())
        .find_map(|it| which::which(it.join(name)).ok())
}

pub struct Dialogue {
    /// Dropped first, which closes the program's stdin.
    outgoing: Sender<Bytes>,
    incoming: Receiver<Bytes>,
    unread: Bytes,
    taken: usize,
    _program: Program,
}

struct Program(Child);

impl Dialogue {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut program = Program(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let pipes = program.0.stdin.take().zip(program.0.stdout.take());
        let (mut stdin, mut stdout) = pipes.expect("both were piped");
        let (outgoing, to_write) = mpsc::channel::<Bytes>();
        let (was_read, incoming) = mpsc::sync_channel(1);
        let thread = || thread::Builder::new().stack_size(STACK);
        thread().spawn(move || to_write.iter().try_for_each(|bytes| stdin.write_all(&bytes)))?;
        thread().spawn(move || {
            let mut buffer = Zeroizing::new([0; 4096]);
            loop {
                match stdout.read(&mut *buffer) {
                    Ok(count @ 1..) if was_read.send(buffer[..count].to_vec().into()).is_ok() => {}
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => return,
                }
            }
        })?;
        Ok(Self { outgoing, incoming, unread: Bytes::default(), taken: 0, _program: program })
    }

    /// If the program has stopped reading, what it has written will say why.
    pub fn send(&self, bytes: &[u8]) {
        let _ = self.outgoing.send(bytes.to_vec().into());
    }

    /// Gives 0 at the end of its output, and `None` at the deadline.
    pub fn read_before(&mut self, deadline: Instant, buffer: &mut [u8]) -> Option<usize> {
        if self.taken == self.unread.len() {
            match self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(bytes) => (self.unread, self.taken) = (bytes, 0),
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => return Some(0),
            }
        }
        let count = (&self.unread[self.taken..]).read(buffer).ok()?;
        self.taken += count;
        Some(count)
    }
}

impl Drop for Program {
    /// Gives it about a second to let go of its hardware.
    fn drop(&mut self) {
        let pauses = (0..10).map(|step| Duration::from_millis(1 << step));
        pauses.take_while(|_| matches!(self.0.try_wait(), Ok(None))).for_each(thread::sleep);
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
