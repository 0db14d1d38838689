//! Timing whole processes, in a scratch folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use crate::measure::is_smoke_test;

pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// A size or a count, which a smoke test shrinks.
pub fn scaled(amount: u64) -> u64 {
    if is_smoke_test() { amount.div_ceil(128) } else { amount }
}

/// `sivcrypt`, `age` and the rest come from the PATH. The folder starts with a key for each.
pub struct Scratch(tempfile::TempDir);

/// What GNU time saw.
pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

impl Scratch {
    pub fn on_tmpfs() -> Self {
        Self::new(Path::new("/dev/shm"))
    }

    /// Where the build is, which is normally a real disk.
    pub fn on_disk() -> Self {
        let binary = std::env::current_exe().expect("our own path");
        Self::new(binary.parent().expect("a folder above it"))
    }

    pub fn new(parent: &Path) -> Self {
        let scratch = Self(tempfile::tempdir_in(parent).expect("a scratch folder"));
        scratch.shell("sivcrypt keygen -o key && age-keygen -o age.id 2>/dev/null && age-keygen -y age.id >age.pub");
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Of a file, or of all files below a folder.
    pub fn size(&self, name: impl AsRef<Path>) -> f64 {
        let path = self.0.path().join(name);
        match fs::read_dir(&path) {
            Ok(entries) => entries.map(|entry| self.size(entry.expect("a listing").path())).sum(),
            Err(_) => path.metadata().expect("a file that was just made").len() as f64,
        }
    }

    /// Real bytes, since holes are read faster than data.
    pub fn create(&self, name: &str, len: u64) {
        let block = sivcrypt_tests::random_bytes(
            &mut sivcrypt_tests::Rng::with_seed(len),
            MIB.min(len) as usize,
        );
        let mut file = File::create(self.path(name)).expect("a scratch file");
        (0..len / block.len() as u64)
            .for_each(|_| file.write_all(&block).expect("room for a scratch file"));
    }

    /// A folder of files of 4 KiB.
    pub fn create_small_files(&self, folder: &str, count: u64) {
        fs::create_dir(self.path(folder)).expect("a scratch folder");
        (0..count).for_each(|index| self.create(&format!("{folder}/{index}"), 4096));
    }

    /// Untimed, so that no run pays for freeing what the last one wrote.
    pub fn clear_output(&self) {
        let _ = fs::remove_file(self.path("out")).or_else(|_| fs::remove_dir_all(self.path("out")));
    }

    /// Drops a file, or all below a folder, from the page cache.
    pub fn chill(&self, name: impl AsRef<Path>) {
        let path = self.0.path().join(name);
        match fs::read_dir(&path) {
            Ok(entries) => entries.for_each(|entry| self.chill(entry.expect("a listing").path())),
            Err(_) => {
                let file = File::open(path).expect("a file that was just made");
                rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed).expect("advice")
            }
        }
    }

    fn command<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Command {
        let mut words = words.into_iter();
        let mut command = Command::new(words.next().expect("a program"));
        command.args(words).current_dir(self.0.path()).stdin(Stdio::null()).stdout(Stdio::null());
        command
    }

    /// Stderr is a file: no progress bar is drawn, and the clock covers no work of ours on pipes.
    fn finish(&self, mut command: Command) -> (f64, String) {
        self.clear_output();
        command.stderr(File::create(self.path("stderr")).expect("a scratch file"));
        let start = Instant::now();
        let status = command.status().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let seconds = start.elapsed().as_secs_f64();
        let stderr = fs::read_to_string(self.path("stderr")).unwrap_or_default();
        assert!(status.success(), "{command:?} failed: {stderr}");
        (seconds, stderr)
    }

    /// Seconds for one program, given as words. Its stdout is /dev/null.
    pub fn seconds(&self, line: &str) -> f64 {
        self.finish(self.command(line.split(' '))).0
    }

    /// Seconds for two copies of a program that run side by side.
    pub fn seconds_for_two(&self, line: &str) -> f64 {
        let start = Instant::now();
        wait_for([(); 2].map(|()| self.command(line.split(' ')).spawn()), line);
        start.elapsed().as_secs_f64()
    }

    /// Seconds for `cat INPUT | FILTER | cat`, with both pipes as large as sivcrypt makes its own.
    pub fn seconds_between_large_pipes(&self, input: &str, filter: &str) -> f64 {
        let [(first_end, first), (second_end, second)] = [(); 2].map(|()| {
            let pipe = std::io::pipe().expect("a pipe");
            rustix::pipe::fcntl_setpipe_size(&pipe.1, MIB as usize).expect("a pipe of 1 MiB");
            pipe
        });
        let start = Instant::now();
        let producer = self.command(["cat", input]).stdout(first).spawn();
        let middle = self.command(filter.split(' ')).stdin(first_end).stdout(second).spawn();
        let consumer = self.command(["cat"]).stdin(second_end).spawn();
        wait_for([producer, middle, consumer], filter);
        start.elapsed().as_secs_f64()
    }

    /// Seconds for a script.
    pub fn shell(&self, script: &str) -> f64 {
        self.finish(self.command(["bash", "-e", "-o", "pipefail", "-c", script])).0
    }

    /// The number that a program itself prints on stderr.
    pub fn reported_number<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> f64 {
        self.finish(self.command(words)).1.trim().parse().expect("a number")
    }

    pub fn usage(&self, line: &str) -> Usage {
        let (_, report) = self
            .finish(self.command(["time", "-f", "%U %S %M"].into_iter().chain(line.split(' '))));
        let figures: Vec<f64> = report
            .split_whitespace()
            .map(|figure| figure.parse().expect("GNU time's figures"))
            .collect();
        Usage { cpu_seconds: figures[0] + figures[1], peak_mib: figures[2] / 1024.0 }
    }

    /// Keeps one core busy until the result is dropped.
    pub fn busy_neighbour(&self) -> Neighbour {
        Neighbour(self.command(["bash", "-c", "while :; do :; done"]).spawn().expect("bash"))
    }
}

fn wait_for<const N: usize>(children: [std::io::Result<Child>; N], line: &str) {
    for child in children {
        assert!(child.and_then(|mut child| child.wait()).is_ok_and(|end| end.success()), "{line}");
    }
}

pub struct Neighbour(Child);

impl Drop for Neighbour {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
