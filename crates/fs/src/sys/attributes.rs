//! Giving a replacement its original's owner, mode, ACL and extended attributes.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};

use xattr::FileExt;

use super::file::is_unsupported;
use crate::error::NotKept;
use crate::info::FileInfo;

const GROUP_BITS: u32 = 0o070;
const ACL: &str = "system.posix_acl_access";
/// The kernel's own seals on the old contents.
const SEALS: [&str; 2] = ["security.ima", "security.evm"];

/// Copies what may be copied. Where a step is refused, the copy is open to fewer, never to more.
pub fn copy(from: &File, to: &File) -> io::Result<Vec<NotKept>> {
    let (old, new) = (FileInfo::of(from)?, FileInfo::of(to)?);
    let (mut not_kept, mut mode) = (Vec::new(), old.mode);
    let (user, group) = old.owner;
    if new.owner.0 != user {
        // Only root may give a file away, so a refusal is no news.
        let _ = fchown(to, Some(user), None);
    }
    if new.owner.1 != group
        && let Err(source) = fchown(to, None, Some(group))
    {
        // The new group gets no more than everybody has.
        mode &= !GROUP_BITS | (mode << 3);
        not_kept.extend((mode != old.mode).then_some(NotKept { what: "the group", source }));
    }
    if let Err(source) = copy_all_but_acl(from, to) {
        not_kept.push(NotKept { what: "an extended attribute", source });
    }
    if let Err(source) = copy_acl(from, to) {
        // Beside an ACL these bits are its mask, and not the group's rights.
        mode &= !GROUP_BITS;
        not_kept.push(NotKept { what: "the ACL", source });
    }
    if FileInfo::of(to)?.mode != mode
        && let Err(source) = to.set_permissions(Permissions::from_mode(mode))
    {
        not_kept.push(NotKept { what: "the mode", source });
    }
    Ok(not_kept)
}

fn names(file: &File) -> io::Result<Vec<OsString>> {
    match file.list_xattr() {
        Err(error) if is_unsupported(&error) => Ok(Vec::new()),
        names => Ok(names?.collect()),
    }
}

fn copy_one(from: &File, to: &File, name: &OsStr) -> io::Result<()> {
    let Some(value) = from.get_xattr(name)? else { return Ok(()) };
    // A security label may be right already, and not ours to set.
    if to.get_xattr(name).is_ok_and(|present| present.as_ref() == Some(&value)) {
        return Ok(());
    }
    to.set_xattr(name, &value)
}

/// Goes on after a refusal.
fn copy_all_but_acl(from: &File, to: &File) -> io::Result<()> {
    let mut result = Ok(());
    for name in names(from)? {
        if name != ACL && !SEALS.iter().any(|seal| name == *seal) {
            result = result.and(copy_one(from, to, &name));
        }
    }
    result
}

/// If the original has none, this removes the one that came from the folder.
fn copy_acl(from: &File, to: &File) -> io::Result<()> {
    let has_acl = |file| names(file).map(|names| names.iter().any(|name| name == ACL));
    match (has_acl(from)?, has_acl(to)?) {
        (true, _) => copy_one(from, to, ACL.as_ref()),
        (false, true) => to.remove_xattr(ACL),
        (false, false) => Ok(()),
    }
}
