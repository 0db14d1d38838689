//! Names in an archive: bytes, with `/` between components, and perhaps `./` in front.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::error::Fault;
use crate::limits::{self, Limit};

/// The name that tar gives a path: without its root, and without all up to its last `..`.
pub(crate) fn of_path(path: &Path) -> Vec<u8> {
    let mut name = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(_) | Component::CurDir => name = join(&name, component.as_os_str()),
            _ => name.clear(),
        }
    }
    name
}

pub(crate) fn join(folder: &[u8], leaf: &OsStr) -> Vec<u8> {
    let separator: &[u8] = if folder.is_empty() { b"" } else { b"/" };
    [folder, separator, leaf.as_encoded_bytes()].concat()
}

/// What identifies an entry: its name without `./`. The top folder's is empty.
pub(crate) fn key(name: &[u8]) -> &[u8] {
    if name == b"." { b"" } else { name.strip_prefix(b"./").unwrap_or(name) }
}

/// The shortest name that has this key.
pub(crate) fn of_key(key: &[u8]) -> &[u8] {
    if key.is_empty() { b"." } else { key }
}

pub(crate) fn components(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    key.split(|&byte| byte == b'/').filter(|component| !component.is_empty())
}

/// The key of the folder that holds an entry, and the entry's last component.
pub(crate) fn split(key: &[u8]) -> (&[u8], &[u8]) {
    key.iter().rposition(|&byte| byte == b'/').map_or((b"", key), |at| (&key[..at], &key[at + 1..]))
}

/// The order of a walk: what a folder holds comes right after it.
pub(crate) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let rank = |byte: Option<&u8>| byte.map(|&byte| if byte == b'/' { 0 } else { byte });
    let shared = shared_len(a, b);
    rank(a.get(shared)).cmp(&rank(b.get(shared)))
}

/// A key that sorts as in a walk.
#[derive(PartialEq, Eq)]
pub(crate) struct Ordered(pub Vec<u8>);

impl Ord for Ordered {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(&self.0, &other.0)
    }
}

impl PartialOrd for Ordered {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(crate) fn shared_len(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

pub(crate) fn is_below(key: &[u8], folder: &[u8]) -> bool {
    key.len() > folder.len()
        && key.starts_with(folder)
        && (folder.is_empty() || key[folder.len()] == b'/')
}

pub(crate) fn check_limits(name: &[u8]) -> Result<(), Limit> {
    let fits = name.len() <= limits::NAME_BYTES && components(key(name)).count() <= limits::DEPTH;
    if fits { Ok(()) } else { Err(Limit::Name) }
}

/// Refuses a name that could lead out of a folder, or that has a second spelling.
pub(crate) fn check(name: &[u8]) -> Result<(), Fault> {
    check_limits(name)?;
    let is_plain = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.contains(&0);
    if name == b"." || key(name).split(|&byte| byte == b'/').all(is_plain) {
        Ok(())
    } else {
        Err(Fault::UnsafeName(to_path(name)))
    }
}

/// Whether Windows takes a component for a plain file of just that name, and not for a device,
/// a stream, a path or another file.
#[cfg(any(test, not(unix)))]
fn suits_windows(component: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(component) else { return false };
    let stem = text.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = |number: &str| {
        number.chars().count() == 1 && number.chars().all(|digit| "0123456789¹²³".contains(digit))
    };
    !(text.contains(|letter: char| letter < ' ' || r#"<>:"/\|?*"#.contains(letter))
        || text.ends_with(['.', ' '])
        || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || ["COM", "LPT"].iter().any(|port| stem.strip_prefix(port).is_some_and(is_port)))
}

/// A component as the system takes it.
pub(crate) fn for_system(component: &[u8]) -> io::Result<&OsStr> {
    #[cfg(unix)]
    return Ok(std::os::unix::ffi::OsStrExt::from_bytes(component));
    #[cfg(not(unix))]
    return match str::from_utf8(component) {
        Ok(text) if suits_windows(component) => Ok(text.as_ref()),
        _ => Err(io::Error::new(io::ErrorKind::InvalidFilename, "the name is not safe on Windows")),
    };
}

/// Stands for a key of any length.
pub(crate) fn digest(key: &[u8]) -> [u8; 16] {
    *blake3::hash(key).as_bytes().first_chunk().expect("a hash is longer")
}

/// Exact on Unix. Elsewhere, bytes that are not UTF-8 are replaced.
pub(crate) fn to_path(name: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(name).into_owned().into();
}

/// Checks that entries come in the order of a walk, so that none is repeated, and none lies
/// behind a link or a file.
#[derive(Default)]
pub(crate) struct Order {
    last: Option<(Vec<u8>, bool)>,
}

impl Order {
    pub fn admit(&mut self, name: &[u8], is_folder: bool) -> Result<(), Fault> {
        let key = key(name);
        if let Some((last, was_folder)) = &self.last {
            if compare(last, key).is_ge() {
                return Err(Fault::Malformed("its entries are repeated or out of order"));
            }
            if !was_folder && is_below(key, last) {
                return Err(Fault::UnsafeName(to_path(name)));
            }
        }
        if key.is_empty() && !is_folder {
            return Err(Fault::UnsafeName(to_path(name)));
        }
        self.last = Some((key.to_vec(), is_folder));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_get_the_names_that_tar_gives() {
        for (path, name) in [
            ("/etc/x", "etc/x"),
            ("./a//b/", "./a/b"),
            ("../../a", "a"),
            ("a/../b", "b"),
            ("/", ""),
        ] {
            assert_eq!(of_path(Path::new(path)), name.as_bytes(), "{path}");
        }
    }

    #[test]
    fn a_folder_is_followed_by_what_it_holds() {
        let keys: [&[u8]; 6] = [b"", b"a", b"a/z", b"a\x01", b"a.b", b"b"];
        assert!(keys.is_sorted_by(|a, b| compare(a, b).is_lt()));
    }

    #[test]
    fn windows_refuses_devices_streams_and_aliases() {
        for bad in ["NUL", "nul.txt", "Com1 .x", "LPT²", "a:b", "C:", r"..\x", "a.", "a ", "a\n"] {
            assert!(!suits_windows(bad.as_bytes()), "{bad}");
        }
        assert!(!suits_windows(b"\xff"));
        for good in ["null", "COM10", "com", ".nul", "a b.txt", "é"] {
            assert!(suits_windows(good.as_bytes()), "{good}");
        }
    }
}
