//! What the figures were measured on, and against.

use std::fs;
use std::process::Command;

use sivcrypt_core::Backend;

pub fn describe() -> String {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let cpuinfo = read("/proc/cpuinfo");
    let field = |name| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map_or("unknown", |(_, value)| value.trim())
    };
    format!(
        "{} (family {}, model {}), {} cores, Linux {}, {} kernels",
        field("model name"),
        field("cpu family"),
        field("model"),
        std::thread::available_parallelism().map_or(1, usize::from),
        read("/proc/sys/kernel/osrelease").split('-').next().unwrap_or_default().trim(),
        Backend::detect().name(),
    )
}

pub fn peers() -> String {
    format!(
        "age {}, OpenSSL {}, coreutils {}, restic {}, borg {}, zstd {}, tar {}, and the crates in `Cargo.lock`",
        version("age", "--version"),
        version("openssl", "version"),
        version("dd", "--version"),
        version("restic", "version"),
        version("borg", "--version"),
        version("zstd", "-qV"),
        version("tar", "--version"),
    )
}

fn version(program: &str, argument: &str) -> String {
    let output = Command::new(program).arg(argument).output();
    let text = output.map(|output| output.stdout).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    text.split_whitespace().find(|word| word.contains('.')).unwrap_or("missing").into()
}
