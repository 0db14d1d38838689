//! The calls that no crate in use wraps safely.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{c_int, c_long, pid_t, user_regs_struct};
use rustix::process::{Resource, Rlimit};

/// SIGALRM ends a run that hangs.
pub const HANG_SECONDS: u32 = 120;

fn checked(result: c_long) -> io::Result<()> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// `prepare` may only make system calls.
fn before_exec(
    command: &mut Command,
    prepare: impl Fn() -> io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: the callers in this file neither allocate nor lock.
    unsafe { command.pre_exec(prepare) };
}

/// Also undoes the signals that `nohup` or a background job would pass on as ignored.
pub fn guard_against_hangs(command: &mut Command) {
    before_exec(command, || {
        // SAFETY: these take only numbers.
        unsafe {
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::alarm(HANG_SECONDS);
        }
        Ok(())
    });
}

pub fn limit(command: &mut Command, resource: Resource, value: Option<u64>) {
    let limit = Rlimit { current: value, ..rustix::process::getrlimit(resource) };
    before_exec(command, move || Ok(rustix::process::setrlimit(resource, limit)?));
}

/// The process cannot raise this one.
pub fn limit_for_good(command: &mut Command, resource: Resource, value: u64) {
    let limit = Rlimit { current: Some(value), maximum: Some(value) };
    before_exec(command, move || Ok(rustix::process::setrlimit(resource, limit)?));
}

/// `terminal` must stay open until the command has started.
pub fn control_from(command: &mut Command, terminal: BorrowedFd) {
    let terminal = terminal.as_raw_fd();
    before_exec(command, move || {
        rustix::process::setsid()?;
        // SAFETY: takes only numbers.
        checked(unsafe { libc::ioctl(terminal, libc::TIOCSCTTY, 0) }.into())
    });
}

pub fn trace_from_exec(command: &mut Command) {
    // SAFETY: this request takes no pointers.
    before_exec(command, || checked(unsafe { libc::ptrace(libc::PTRACE_TRACEME, 0, 0, 0) }));
}

/// The next thread of the process group that stops or ends, with its wait status.
pub fn wait_in_group(group: pid_t) -> (pid_t, c_int) {
    let mut status = 0;
    // SAFETY: the pointer is to a live integer.
    let thread = unsafe { libc::waitpid(-group, &mut status, libc::__WALL) };
    checked(thread.into()).unwrap();
    (thread, status)
}

pub fn follow_threads(process: pid_t) {
    let options = libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_EXITKILL;
    // SAFETY: this request takes no pointers.
    checked(unsafe { libc::ptrace(libc::PTRACE_SETOPTIONS, process, 0usize, options as usize) })
        .unwrap();
}

/// `None` if the thread was killed meanwhile. The functions below do nothing in that case.
pub fn registers(thread: pid_t) -> Option<user_regs_struct> {
    // SAFETY: zeros are valid registers, and the kernel fills in exactly this structure.
    unsafe {
        let mut registers: user_regs_struct = std::mem::zeroed();
        (libc::ptrace(libc::PTRACE_GETREGS, thread, 0usize, &raw mut registers) == 0)
            .then_some(registers)
    }
}

pub fn set_registers(thread: pid_t, registers: &user_regs_struct) {
    // SAFETY: the kernel only reads the structure.
    unsafe { libc::ptrace(libc::PTRACE_SETREGS, thread, 0usize, std::ptr::from_ref(registers)) };
}

pub fn run_to_next_call(thread: pid_t, signal: c_int) {
    // SAFETY: this request takes no pointers.
    unsafe { libc::ptrace(libc::PTRACE_SYSCALL, thread, 0usize, signal as usize) };
}

pub fn signal_thread(process: pid_t, thread: pid_t, signal: c_int) {
    // SAFETY: takes only numbers.
    unsafe { libc::syscall(libc::SYS_tgkill, process, thread, signal) };
}
