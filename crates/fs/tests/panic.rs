//! A panic that aborts the process runs no destructor.

use std::path::PathBuf;
use std::process::Command;

use sivcrypt_fs::shutdown::{self, Cleanup};

const NAME: &str = "an_aborting_panic_leaves_no_temporary_file";

#[test]
fn an_aborting_panic_leaves_no_temporary_file() {
    if let Some(path) = std::env::var_os(NAME).map(PathBuf::from) {
        extern "C" fn panic_without_unwinding() {
            panic!("as planned");
        }
        shutdown::remove_on_panic();
        let cleanup = Cleanup::new(|| std::fs::remove_file(path).unwrap());
        std::mem::forget(cleanup);
        return panic_without_unwinding();
    }
    let plaintext = tempfile::NamedTempFile::new().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let ended =
        child.arg("--nocapture").env(NAME, plaintext.path()).current_dir(&folder).output().unwrap();
    assert!(String::from_utf8_lossy(&ended.stderr).contains("as planned"));
    assert!(!ended.status.success() && !plaintext.path().exists());
}
