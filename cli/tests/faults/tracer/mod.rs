//! Runs a command under ptrace, and lets a test decide the fate of each system call.
//!
//! strace cannot do this job: it only pretends to shorten a transfer, counts calls for each thread
//! apart, and cannot choose a call by its flags or its offset.

mod call;

use std::collections::HashMap;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};

use libc::{c_int, pid_t, user_regs_struct};

use call::Process;
pub use call::{Call, Kind, STAGED};

use crate::sys;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Allow,
    /// The call is not made, and fails with this error number.
    Fail(c_int),
    /// The call is not made, and returns 0.
    Pretend,
    /// A read, write or copy really moves this many bytes at most.
    Shorten(u64),
    /// SIGKILL strikes before the call, and other signals after it.
    Signal(c_int),
    /// `getrandom` gives only this byte.
    Fill(u8),
    /// `fstatfs` gives this magic number.
    FileSystemType(u64),
}

pub struct Run {
    pub status: ExitStatus,
    pub stderr: String,
    pub calls: Vec<Call>,
}

impl Run {
    #[track_caller]
    pub fn assert_success(&self) {
        assert!(self.status.success(), "{}: {}", self.status, self.stderr);
    }

    #[track_caller]
    pub fn assert_failure(&self, code: i32, message: &str) {
        assert_eq!(self.status.code(), Some(code), "{}: {}", self.status, self.stderr);
        assert!(self.stderr.contains(message), "no {message:?} in: {}", self.stderr);
    }

    pub fn count_failures(&self, kind: Kind, error: c_int) -> usize {
        let result = Some(-i64::from(error));
        self.calls.iter().filter(|call| call.kind == kind && call.result == result).count()
    }

    pub fn bytes_moved(&self, kind: Kind, file: &str) -> u64 {
        let calls = self.calls.iter().filter(|call| call.is(kind, file) && call.succeeded());
        calls.map(|call| call.result.unwrap() as u64).sum()
    }

    /// Whether these calls all succeeded, in this order, before the call with index `end`.
    pub fn did_in_order(&self, steps: &[(Kind, &str)], end: usize) -> bool {
        let mut calls = self.calls[..end].iter().filter(|call| call.succeeded());
        steps.iter().all(|&(kind, file)| calls.any(|call| call.is(kind, file)))
    }
}

/// `decide` runs while the calling thread stands before the call. Child processes are not traced.
pub fn trace(command: Command, mut decide: impl FnMut(&Call) -> Action) -> Run {
    try_trace(command, &mut decide).expect("ptrace is allowed")
}

/// Fails the calls that `is_hit` picks, of which there must be some.
#[track_caller]
pub fn trace_failing(command: Command, error: c_int, mut is_hit: impl FnMut(&Call) -> bool) -> Run {
    let mut fired = false;
    let run = trace(command, |call| {
        let hit = is_hit(call);
        fired |= hit;
        if hit { Action::Fail(error) } else { Action::Allow }
    });
    assert!(fired, "no call was hit: {}", run.stderr);
    run
}

/// Lets `change` happen at the first call that `at` picks, of which there must be one.
#[track_caller]
pub fn trace_changing(command: Command, at: fn(&Call) -> bool, change: impl FnOnce()) -> Run {
    let mut change = Some(change);
    let run = trace(command, |call| {
        if let Some(change) = change.take_if(|_| at(call)) {
            change();
        }
        Action::Allow
    });
    assert!(change.is_none());
    run
}

fn try_trace(mut command: Command, decide: &mut dyn FnMut(&Call) -> Action) -> io::Result<Run> {
    sys::trace_from_exec(&mut command);
    // Reaped below, through its process group.
    let mut child = command.process_group(0).stderr(Stdio::piped()).spawn()?;
    let id = child.id() as pid_t;
    sys::wait_in_group(id);
    let process = Process::new(id, command.get_current_dir().unwrap());
    // Closes this side's copies of the child's pipes.
    drop(command);
    process.hide_vdso(sys::registers(id).unwrap().rsp);
    sys::follow_threads(id);

    let mut tracer = Tracer { id, process, calls: Vec::new(), under_way: HashMap::new() };
    let status = tracer.run(decide);
    let stderr = io::read_to_string(child.stderr.take().unwrap()).unwrap();
    Ok(Run { status, stderr, calls: tracer.calls })
}

struct Tracer {
    id: pid_t,
    process: Process,
    calls: Vec<Call>,
    /// The threads that are inside a call.
    under_way: HashMap<pid_t, Option<Entered>>,
}

struct Entered {
    index: usize,
    action: Action,
    registers: user_regs_struct,
}

impl Tracer {
    fn run(&mut self, decide: &mut dyn FnMut(&Call) -> Action) -> ExitStatus {
        const AT_CALL: c_int = libc::SIGTRAP | 0x80;
        let started = std::time::Instant::now();
        sys::run_to_next_call(self.id, 0);
        loop {
            let (thread, status) = sys::wait_in_group(self.id);
            if !libc::WIFSTOPPED(status) {
                if thread == self.id {
                    return ExitStatus::from_raw(status);
                }
                self.under_way.remove(&thread);
                continue;
            }
            let passed_on = match libc::WSTOPSIG(status) {
                AT_CALL => {
                    self.at_call(thread, decide);
                    0
                }
                // A new thread, as its parent and as it itself reports it.
                libc::SIGTRAP | libc::SIGSTOP => 0,
                libc::SIGALRM if started.elapsed().as_secs() + 5 > sys::HANG_SECONDS.into() => {
                    panic!("the run hangs after {:#?}", self.calls.last_chunk::<5>())
                }
                signal => signal,
            };
            sys::run_to_next_call(thread, passed_on);
        }
    }

    fn at_call(&mut self, thread: pid_t, decide: &mut dyn FnMut(&Call) -> Action) {
        let Some(registers) = sys::registers(thread) else { return };
        match self.under_way.remove(&thread) {
            None => {
                let entered = self.enter(thread, registers, decide);
                self.under_way.insert(thread, entered);
            }
            Some(Some(entered)) => self.leave(thread, registers.rax, entered),
            Some(None) => {}
        }
    }

    fn enter(
        &mut self,
        thread: pid_t,
        registers: user_regs_struct,
        decide: &mut dyn FnMut(&Call) -> Action,
    ) -> Option<Entered> {
        let user_regs_struct { orig_rax, rdi, rsi, rdx, r10, r8, r9, .. } = registers;
        let call = self.process.decode(orig_rax as i64, [rdi, rsi, rdx, r10, r8, r9])?;
        let action = decide(&call);
        match action {
            Action::Allow | Action::FileSystemType(_) => {}
            Action::Fail(_) | Action::Pretend | Action::Fill(_) => {
                sys::set_registers(thread, &user_regs_struct { orig_rax: u64::MAX, ..registers })
            }
            Action::Shorten(most) => sys::set_registers(thread, &self.shortened(registers, most)),
            Action::Signal(signal) => sys::signal_thread(self.id, thread, signal),
        }
        if call.kind == Kind::Close {
            self.process.note_close(&call);
        }
        self.calls.push(call);
        Some(Entered { index: self.calls.len() - 1, action, registers })
    }

    /// A vectored call becomes a plain one on its first buffer.
    fn shortened(&self, mut registers: user_regs_struct, most: u64) -> user_regs_struct {
        let plain = match registers.orig_rax as i64 {
            libc::SYS_copy_file_range => {
                return user_regs_struct { r8: registers.r8.min(most), ..registers };
            }
            libc::SYS_readv => libc::SYS_read,
            libc::SYS_preadv => libc::SYS_pread64,
            libc::SYS_writev => libc::SYS_write,
            _ => return user_regs_struct { rdx: registers.rdx.min(most), ..registers },
        };
        let (start, len) = (0..registers.rdx)
            .map(|index| registers.rsi + 16 * index)
            .map(|vector| (self.process.word(vector), self.process.word(vector + 8)))
            .find(|&(_, len)| len > 0)
            .unwrap_or_default();
        (registers.orig_rax, registers.rsi, registers.rdx) = (plain as u64, start, len.min(most));
        registers
    }

    fn leave(&mut self, thread: pid_t, returned: u64, entered: Entered) {
        let Entered { index, action, registers } = entered;
        let result = match action {
            Action::Fail(error) => -i64::from(error),
            Action::Pretend => 0,
            Action::FileSystemType(magic) => {
                self.process.overwrite(registers.rsi, &magic.to_ne_bytes());
                returned as i64
            }
            Action::Fill(byte) => {
                self.process.overwrite(registers.rdi, &vec![byte; registers.rsi as usize]);
                registers.rsi as i64
            }
            Action::Allow | Action::Shorten(_) | Action::Signal(_) => returned as i64,
        };
        if !matches!(action, Action::Allow | Action::Signal(_)) {
            // The caller counts on getting its arguments back as they were.
            sys::set_registers(thread, &user_regs_struct { rax: result as u64, ..registers });
        }
        self.calls[index].result = Some(result);
        self.process.note_return(&self.calls[index]);
    }
}
