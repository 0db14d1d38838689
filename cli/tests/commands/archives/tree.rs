//! Making trees, and describing them so that two can be compared.

use std::collections::BTreeMap;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::harness::*;

/// The user that root runs a command as, to be refused something.
#[cfg(unix)]
const NOBODY: u32 = 65534;

#[cfg(unix)]
pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// A home with these files, each of which holds its own name.
pub fn home_with(files: &[&str]) -> Home {
    let home = Home::new();
    for name in files {
        home.write(name, name);
    }
    home
}

/// Runs the binary as a user who is not root, and owns the home.
#[cfg(unix)]
pub fn unprivileged<'a>(home: &'a Home, line: &str) -> Call<'a> {
    if !is_root() {
        return home.run(line);
    }
    // That user may not be able to reach the build.
    if !home.path("sivcrypt").exists() {
        fs::copy(home.binary(), home.path("sivcrypt")).unwrap();
    }
    home.shell(&format!("chown -R {NOBODY} .")).succeeds();
    let mut command = home.detached(home.path("sivcrypt"));
    std::os::unix::process::CommandExt::uid(&mut command, NOBODY).args(line.split_whitespace());
    Call::new(home, line, command)
}

pub fn listed(home: &Home, archives: &str) -> Vec<String> {
    let text = home.run(&format!("list -k key {archives}")).succeeds().text();
    text.lines().map(Into::into).collect()
}

/// All that an archive keeps of each entry below a folder, but the folder's own name.
pub fn describe(root: &Path) -> BTreeMap<PathBuf, String> {
    let (mut pending, mut entries) = (vec![root.to_owned()], BTreeMap::new());
    while let Some(path) = pending.pop() {
        let it = path.symlink_metadata().unwrap();
        let content = if it.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            String::new()
        } else if it.is_file() {
            let hash = <sha2::Sha256 as sha2::Digest>::digest(fs::read(&path).unwrap());
            format!("{} bytes, {:x?}", it.len(), &hash[..8])
        } else {
            format!("{:?}", path.read_link().ok())
        };
        let line = format!("{:?} {content} {}", it.modified().unwrap(), rest_of(&path, &it));
        entries.insert(path.strip_prefix(root).unwrap().to_owned(), line);
    }
    entries
}

#[cfg(unix)]
fn rest_of(path: &Path, it: &fs::Metadata) -> String {
    let names = xattr::list(path).into_iter().flatten();
    let attributes: BTreeMap<_, _> =
        names.map(|name| (name.clone(), xattr::get(path, name).unwrap())).collect();
    let (owner, links) = ((it.uid(), it.gid()), it.is_file().then(|| it.nlink()));
    format!("{:o} {owner:?} {links:?} names, {} {attributes:?}", it.mode(), it.rdev())
}

#[cfg(windows)]
fn rest_of(path: &Path, it: &fs::Metadata) -> String {
    let facts = || winapi_util::file::information(fs::File::open(path).unwrap()).unwrap();
    format!("{:?} names", it.is_file().then(|| facts().number_of_links()))
}

#[track_caller]
pub fn assert_same(home: &Home, original: &str, restored: &str) {
    let (original, restored) = (describe(&home.path(original)), describe(&home.path(restored)));
    assert!(
        original.keys().eq(restored.keys()),
        "{:?} became {:?}",
        original.keys(),
        restored.keys()
    );
    for (name, line) in original {
        assert_eq!(line, restored[&name], "{name:?}");
    }
}

/// The regular files below a folder.
pub fn files_in(home: &Home, folder: &str) -> Vec<String> {
    let inside = |name: String| Some(name.strip_prefix(folder)?.strip_prefix('/')?.into());
    let names = home.files().into_iter().map(|name| name.replace(MAIN_SEPARATOR, "/"));
    names.filter_map(inside).collect()
}
