//! Stdin and stdout, without the standard library's buffers. A closed one is an error.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, LazyLock};

use sivcrypt_fs::FileWriter;
use sivcrypt_ops::{About, Failure, cannot};

use crate::platform::process;

pub const STDIN: &str = "standard input";
pub const STDOUT: &str = "standard output";

fn opened(file: std::io::Result<Option<File>>, name: &str) -> Result<File, Failure> {
    file.map_err(cannot("open"))
        .about(name)?
        .ok_or_else(|| Failure::io(format!("{name} is closed")))
}

pub fn stdin() -> Result<File, Failure> {
    opened(process::stdin(), STDIN)
}

/// Always the same handle: on an rclone mount, closing a second one would end the file.
pub fn stdout() -> Result<Arc<File>, Failure> {
    static FILE: LazyLock<Result<Arc<File>, Failure>> =
        LazyLock::new(|| opened(process::stdout(), STDOUT).map(Arc::new));
    FILE.clone()
}

/// For reports and other text.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    FileWriter::new(stdout()?).write_all(text.as_ref()).map_err(cannot("write")).about(STDOUT)
}
