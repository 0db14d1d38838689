//! Giving a file its owner, mode, attributes and time. Where a part cannot be set, fewer get access,
//! never more.

use std::collections::BTreeMap;
use std::io;

use sivcrypt_fs::Node;

use crate::accounts::Accounts;
use crate::entry::{Entry, Kind, Member};
use crate::error::Problem;
use crate::tar::acl;

const SET_USER: u32 = 0o4000;
const SET_GROUP: u32 = 0o2000;
const GROUP_BITS: u32 = 0o070;

/// Who owns what here, and what this run may set.
pub(super) struct Restorer {
    users: Accounts,
    groups: Accounts,
    pub is_root: bool,
    /// Whether the archives' writer may have root hand out privileges.
    pub is_trusted: bool,
}

fn is_acl(name: &[u8]) -> bool {
    acl::NAMES.iter().any(|known| known.0 == name)
}

/// Those that it has inherited, or had before.
pub(super) fn remove_acls(node: Node) -> io::Result<()> {
    let attributes = node.attributes()?;
    attributes
        .iter()
        .filter(|(name, _)| is_acl(name))
        .try_for_each(|(name, _)| node.set_attribute(name, None))
}

impl Restorer {
    pub fn new(by_name: bool, is_trusted: bool) -> Self {
        let read = |read: fn() -> Accounts| if by_name { read() } else { Accounts::default() };
        #[cfg(unix)]
        let is_root = rustix::process::geteuid().is_root();
        #[cfg(not(unix))]
        let is_root = false;
        Self { users: read(Accounts::users), groups: read(Accounts::groups), is_root, is_trusted }
    }

    /// Sets all that it can, and gives what it cannot.
    ///
    /// Users' attributes go first, while the file is still ours to write. A change of owner clears
    /// capabilities and set-id bits, so those follow it. ACLs follow the mode, and open it up.
    pub fn restore(&self, node: Node, member: &Member, may_have_acls: bool) -> Vec<Problem> {
        let (entry, mut problems) = (&member.entry, Vec::new());
        let mut attempt = |part, result: io::Result<()>| {
            result.map_err(|it| problems.push(Problem::Metadata(part, it))).is_ok()
        };
        let (acls, others): (Vec<_>, Vec<_>) =
            member.attributes.iter().partition(|(name, _)| is_acl(name));
        let (privileged, plain): (Vec<_>, Vec<_>) = others
            .into_iter()
            .partition(|(name, _)| name.starts_with(b"security.") || name.starts_with(b"trusted."));
        for (name, value) in plain {
            attempt("extended attributes", node.set_attribute(name, Some(value)));
        }
        let user = self.is_root.then(|| self.users.number(&entry.user).unwrap_or(entry.uid));
        let owned = node.set_owner(user, self.groups.number(&entry.group).unwrap_or(entry.gid));
        // Others than root can give only the groups that they are in.
        let has_group = if self.is_root { attempt("owner", owned) } else { owned.is_ok() };
        for (name, value) in privileged.iter().filter(|_| self.is_root && self.is_trusted) {
            attempt("extended attributes", node.set_attribute(name, Some(value)));
        }

        let is_clean = !may_have_acls || attempt("ACL", remove_acls(node));
        let has_access_acl = acls.iter().any(|(name, _)| name == acl::NAMES[0].0);
        if entry.kind != Kind::Symlink {
            let closed = if has_access_acl || !is_clean { 0o077 } else { 0 };
            attempt("mode", node.set_mode(self.mode(entry, has_group) & !closed));
        }
        let numbers = member.acl_names.iter().filter_map(|it| {
            Some((
                (it.is_group, it.number),
                if it.is_group { &self.groups } else { &self.users }.number(&it.name)?,
            ))
        });
        let numbers = BTreeMap::from_iter(numbers);
        for (name, value) in acls {
            let value = acl::adapted(value, has_group, |is_group, old| {
                *numbers.get(&(is_group, old)).unwrap_or(&old)
            });
            attempt("ACL", node.set_attribute(name, Some(&value)));
        }
        attempt("time", node.set_modified(entry.modified));

        let withheld = [
            (entry.mode & (SET_USER | SET_GROUP) != 0, "its set-id bits are"),
            (!privileged.is_empty(), "its privileged attributes are"),
        ];
        let withheld =
            withheld.into_iter().filter(|&(has, _)| has && self.is_root && !self.is_trusted);
        problems.extend(withheld.map(|(_, part)| Problem::Untrusted(part)));
        problems
    }

    fn mode(&self, entry: &Entry, has_group: bool) -> u32 {
        let dropped = match (has_group, self.is_root) {
            // Another group gets no more than everybody has.
            (false, _) => SET_USER | SET_GROUP | GROUP_BITS & !(entry.mode << 3),
            (true, true) if self.is_trusted => 0,
            (true, false) if entry.kind == Kind::Folder => SET_USER,
            _ => SET_USER | SET_GROUP,
        };
        entry.mode & !dropped
    }
}
