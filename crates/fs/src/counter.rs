//! A value that differs on every run, for machines whose CPU has no generator. It is no secret.

use std::env;
use std::fs::{DirBuilder, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::sys;

type Value = [u8; 32];

/// Where the counter is kept, if it is ever needed. Leave it out of backups: restoring it would
/// repeat its values.
pub fn counter_path() -> Option<PathBuf> {
    let absolute = |path: &PathBuf| path.is_absolute();
    // systemd gives a list.
    let of_service = env::var_os("STATE_DIRECTORY").and_then(|all| env::split_paths(&all).next());
    let of_user = || {
        let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(absolute);
        let usual = || Some(env::home_dir().filter(absolute)?.join(".local/state"));
        Some(named.or_else(usual)?.join("sivcrypt"))
    };
    Some(of_service.filter(absolute).or_else(of_user)?.join("sivcrypt.counter"))
}

/// What [`EncryptorBuilder::counter`](sivcrypt_format::EncryptorBuilder::counter) takes.
pub fn advance_counter(next: &dyn Fn(&[u8]) -> Value) -> Option<Value> {
    advance(&counter_path()?, next).ok().flatten()
}

/// It is written in place, for one sync a run: a torn value is as good as any other.
fn advance(path: &Path, next: &dyn Fn(&[u8]) -> Value) -> io::Result<Option<Value>> {
    let (mut folders, mut options) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folders.mode(0o700);
        options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    }
    let folder = path.parent().unwrap_or(path);
    folders.recursive(true).create(folder)?;
    let mut file = options.read(true).write(true).create(true).truncate(false).open(path)?;
    if !file.metadata()?.is_file() || !outlives_reboot(&file) {
        return Ok(None);
    }
    sys::lock::lock(&file)?;
    let mut old = Vec::new();
    (&file).take(size_of::<Value>() as u64).read_to_end(&mut old)?;
    let is_new = old.len() < size_of::<Value>();
    if is_new {
        // Before it has a value, so that no run trusts a file whose name a power cut may take.
        file.sync_all()?;
        folder.ancestors().for_each(|up| drop(File::open(up).and_then(|up| up.sync_all())));
    }
    let value = next(&old);
    file.rewind()?;
    file.write_all(&value)?;
    file.sync_data()?;
    Ok((!is_new).then_some(value))
}

#[cfg(target_os = "linux")]
fn outlives_reboot(file: &File) -> bool {
    let mounts = || std::fs::read("/proc/self/mounts").unwrap_or_default();
    rustix::fs::fstatfs(file).is_ok_and(|system| is_lasting(&system, mounts))
}

#[cfg(not(target_os = "linux"))]
fn outlives_reboot(_: &File) -> bool {
    false
}

/// An overlay reports the sizes of its upper layer, by which that is known among the mounts. One
/// that cannot be found, as in a container, does not count.
#[cfg(target_os = "linux")]
fn is_lasting(system: &rustix::fs::StatFs, mounts: impl FnOnce() -> Vec<u8>) -> bool {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    const OVERLAY: u32 = 0x794c_7630;
    let is_disk = |it: &rustix::fs::StatFs| !matches!(it.f_type as u32, TMPFS | RAMFS | OVERLAY);
    if system.f_type as u32 != OVERLAY {
        return is_disk(system);
    }
    let mounts = mounts();
    let mounts = String::from_utf8_lossy(&mounts);
    let syncing = mounts.split([' ', '\n']).filter(|options| !options.contains("volatile"));
    let options = syncing.flat_map(|options| options.split(','));
    let mut uppers =
        options.filter_map(|it| rustix::fs::statfs(it.strip_prefix("upperdir=")?).ok());
    uppers.any(|it| is_disk(&it) && (it.f_blocks, it.f_bsize) == (system.f_blocks, system.f_bsize))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn increment(old: &[u8]) -> Value {
        [old.first().map_or(1, |count| count + 1); 32]
    }

    /// `$TMPDIR` may be in memory.
    fn on_disk() -> tempfile::TempDir {
        tempfile::tempdir_in(env::current_exe().unwrap().parent().unwrap()).unwrap()
    }

    #[test]
    fn a_new_counter_does_not_count_and_runs_take_turns() {
        let folder = on_disk();
        let path = folder.path().join("state/counter");
        assert_eq!(advance(&path, &increment).unwrap(), None);
        if !outlives_reboot(&File::open(&path).unwrap()) {
            // The tests run in a container.
            return assert_eq!(advance(&path, &increment).unwrap(), None);
        }
        let mut values = std::thread::scope(|scope| {
            let run = || advance(&path, &increment).unwrap().unwrap()[0];
            [(); 4].map(|()| scope.spawn(run)).map(|thread| thread.join().unwrap())
        });
        values.sort();
        assert_eq!(values, [2, 3, 4, 5]);
        std::fs::write(&path, "cut").unwrap();
        assert_eq!(advance(&path, &increment).unwrap(), None);
    }

    #[test]
    fn a_counter_in_memory_does_not_count() {
        let folder = tempfile::tempdir_in("/dev/shm").unwrap();
        std::fs::write(folder.path().join("counter"), [7; 32]).unwrap();
        assert_eq!(advance(&folder.path().join("counter"), &increment).unwrap(), None);
    }

    #[test]
    fn an_overlay_lasts_as_long_as_its_upper_layer() {
        let lasts = |sizes_of: &str, options: &str| {
            let mut overlay = rustix::fs::statfs(sizes_of).unwrap();
            overlay.f_type = 0x794c_7630;
            is_lasting(&overlay, || format!("overlay / overlay rw,{options} 0 0\n").into())
        };
        // Any file system of another type stands for a disk.
        assert!(lasts("/proc", "lowerdir=/,upperdir=/proc,workdir=/w"));
        assert!(!lasts("/proc", "upperdir=/proc,volatile"));
        assert!(!lasts("/proc", "upperdir=/out/of/reach"));
        assert!(!lasts("/dev/shm", "upperdir=/dev/shm"));
        assert!(!lasts("/dev/shm", "upperdir=/proc"));
    }
}
