//! Sets `no_vectors` where the known answers are missing, and `no_ptrace` where tracing is
//! forbidden. With `CI` set their tests run, and fail.

use std::path::Path;

const MARKER: &str = "../../../shared/vectors/README.md";

/// Asks in a copy of this program, since a process cannot stop being traced.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn can_trace() -> bool {
    unsafe extern "C" {
        fn ptrace(request: std::ffi::c_int, ...) -> std::ffi::c_long;
    }
    const TRACE_ME: std::ffi::c_int = 0;
    if std::env::args().len() > 1 {
        // SAFETY: this request takes no pointers.
        std::process::exit(unsafe { ptrace(TRACE_ME, 0, 0usize, 0usize) } as i32);
    }
    let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
    copy.arg("probe").status().unwrap().success()
}

fn main() {
    #[cfg(target_os = "linux")]
    if !can_trace() && std::env::var_os("CI").is_none() {
        println!("cargo::rustc-cfg=no_ptrace");
        println!("cargo::rerun-if-env-changed=CI");
    }
    println!("cargo::rustc-check-cfg=cfg(no_vectors, no_ptrace)");
    if Path::new(MARKER).exists() {
        println!("cargo::rerun-if-changed={MARKER}");
        return;
    }
    // Watching a path that does not exist would rebuild every test on every run.
    println!("cargo::rerun-if-env-changed=CI");
    if std::env::var_os("CI").is_none() {
        println!("cargo::rustc-cfg=no_vectors");
    }
}
