//! What an archive knows of a file, and its record in the index.

use std::io::{self, BufRead};
use std::path::PathBuf;

use sivcrypt_fs::FileKind;

use crate::error::Fault;
use crate::fields::{BadField, Fields, put_number, put_string};
use crate::limits::{self, Limit};
use crate::name;

/// The type of an [`Entry`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A regular file.
    #[default]
    File,
    /// Another name of an earlier entry.
    HardLink,
    /// A symbolic link.
    Symlink,
    /// A character device.
    CharacterDevice,
    /// A block device.
    BlockDevice,
    /// A folder.
    Folder,
    /// A named pipe.
    Fifo,
}

impl Kind {
    /// Its word in reports.
    pub fn name(self) -> &'static str {
        ["file", "hardlink", "symlink", "character-device", "block-device", "directory", "fifo"]
            [self as usize]
    }

    /// Tar's type flags, `0` to `6`, are in this order.
    pub(crate) fn from_number(number: u8) -> Option<Self> {
        use Kind::*;
        [File, HardLink, Symlink, CharacterDevice, BlockDevice, Folder, Fifo]
            .get(usize::from(number))
            .copied()
    }

    /// A socket has none.
    pub(crate) fn of(kind: FileKind) -> Option<Self> {
        Some(match kind {
            FileKind::File => Self::File,
            FileKind::Folder => Self::Folder,
            FileKind::Link => Self::Symlink,
            FileKind::BlockDevice => Self::BlockDevice,
            FileKind::CharacterDevice => Self::CharacterDevice,
            FileKind::Fifo => Self::Fifo,
            _ => return None,
        })
    }

    pub(crate) fn is_device(self) -> bool {
        matches!(self, Self::CharacterDevice | Self::BlockDevice)
    }
}

/// The type of record that follows the kinds.
const ABOVE: u8 = 7;
/// Added to a type.
const NEW: u8 = 8;
const PATCH: u8 = 16;

/// A file, folder, link or device in an archive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The name as stored, with `/` between components and none at the end.
    pub name: Vec<u8>,
    /// The type.
    pub kind: Kind,
    /// The permissions, with the set-id and sticky bits.
    pub mode: u32,
    /// The owner's number.
    pub uid: u32,
    /// The group's number.
    pub gid: u32,
    /// The owner's name, or nothing.
    pub user: Vec<u8>,
    /// The group's name, or nothing.
    pub group: Vec<u8>,
    /// When it was last modified: seconds since 1970, and nanoseconds after that second.
    pub modified: (i64, u32),
    /// A regular file's length, holes included.
    pub size: u64,
    /// A link's target.
    pub target: Vec<u8>,
    /// A device's major and minor number.
    pub device: (u32, u32),
    /// The bytes that it takes in the tar, headers included.
    pub(crate) span: u64,
    /// A folder that is stored only since it lies above a path that was packed.
    pub(crate) is_above: bool,
    pub(crate) patch: Option<Box<Patch>>,
    /// Its name is not in the parent's tree. Only the index says this.
    pub(crate) is_new: bool,
}

/// What a file that is stored as a patch builds on, and must come to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Patch {
    /// A key in the parent's tree. It is empty for the file's own.
    pub base: Vec<u8>,
    pub hash: [u8; 32],
}

/// An entry, with what only the tar holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Member {
    pub entry: Entry,
    /// Extended attributes by name. ACLs are among them, in Linux's form.
    pub attributes: Vec<(Vec<u8>, Vec<u8>)>,
    /// The users and groups that its ACLs have by number.
    pub acl_names: Vec<AclName>,
    pub is_sparse: bool,
    /// It holds steps of the patch whose member follows.
    pub is_part: bool,
}

impl Member {
    /// For keeping it aside. These bytes are in no archive.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.entry.write_record(&mut bytes);
        put_number(&mut bytes, self.attributes.len() as u64);
        let attributes = self.attributes.iter().flat_map(|(name, value)| [name, value]);
        attributes.for_each(|it| put_string(&mut bytes, it));
        for AclName { is_group, number, name } in &self.acl_names {
            put_number(&mut bytes, u64::from(*number) << 1 | u64::from(*is_group));
            put_string(&mut bytes, name);
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> io::Result<Self> {
        Self::parse(bytes).map_err(|_| io::ErrorKind::InvalidData.into())
    }

    fn parse(mut bytes: &[u8]) -> Result<Self, BadField> {
        // An ACL is longer as an attribute than as text.
        let string = |bytes: &mut &[u8]| bytes.string_up_to(2 * limits::RECORD_BYTES);
        let mut member = Self { entry: Entry::read_record(&mut bytes)?, ..Self::default() };
        for _ in 0..bytes.number::<u32>()? {
            member.attributes.push((string(&mut bytes)?, string(&mut bytes)?));
        }
        while !bytes.is_empty() {
            let both: u64 = bytes.number()?;
            let (is_group, number) = (both & 1 == 1, (both >> 1) as u32);
            member.acl_names.push(AclName { is_group, number, name: string(&mut bytes)? });
        }
        Ok(member)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AclName {
    pub is_group: bool,
    pub number: u32,
    pub name: Vec<u8>,
}

impl Entry {
    /// The name as a path. That is exact on Unix; elsewhere bytes that are not UTF-8 are replaced.
    pub fn path(&self) -> PathBuf {
        name::to_path(&self.name)
    }

    /// A link's target as a path, in the same way.
    pub fn target_path(&self) -> PathBuf {
        name::to_path(&self.target)
    }

    pub(crate) fn key(&self) -> &[u8] {
        name::key(&self.name)
    }

    /// The rules that hold wherever an entry was read from.
    pub(crate) fn check(&self) -> Result<(), Fault> {
        name::check(&self.name)?;
        if [&self.target, &self.user, &self.group].iter().any(|s| s.len() > limits::NAME_BYTES) {
            return Err(Limit::Name.into());
        }
        if self.kind == Kind::HardLink {
            name::check(&self.target)?;
            if name::compare(name::key(&self.target), self.key()).is_ge() {
                return Err(Fault::Malformed("a hard link comes before its target"));
            }
        }
        if let Some(base @ [_, ..]) = self.patch.as_ref().map(|patch| &patch.base[..]) {
            name::check(base)?;
        }
        let is_link = matches!(self.kind, Kind::HardLink | Kind::Symlink);
        let is_sound = self.mode <= 0o7777
            && self.uid.max(self.gid) < u32::MAX
            && self.modified.1 < 1_000_000_000
            && i64::try_from(self.size).is_ok()
            && (self.kind == Kind::File || self.size == 0 && self.patch.is_none())
            && (self.kind.is_device() || self.device == (0, 0))
            && is_link != self.target.is_empty()
            && !self.target.contains(&0)
            && (self.kind == Kind::Folder || !self.is_above)
            && self.span > 0
            && self.span.is_multiple_of(512);
        if is_sound { Ok(()) } else { Err(Fault::Malformed("an entry has an impossible field")) }
    }

    fn record_type(&self) -> u8 {
        let flags = u8::from(self.is_new) * NEW + u8::from(self.patch.is_some()) * PATCH;
        flags + if self.is_above { ABOVE } else { self.kind as u8 }
    }

    pub(crate) fn write_record(&self, output: &mut Vec<u8>) {
        let (seconds, nanoseconds) = self.modified;
        for string in [&self.name, &self.target, &self.user, &self.group] {
            put_string(output, string);
        }
        for number in
            [self.record_type().into(), self.mode, self.uid, self.gid, self.device.0, self.device.1]
        {
            put_number(output, number.into());
        }
        for number in [seconds as u64, nanoseconds.into(), self.size, self.span / 512] {
            put_number(output, number);
        }
        if let Some(patch) = &self.patch {
            put_string(output, &patch.base);
            output.extend(patch.hash);
        }
    }

    pub(crate) fn read_record(input: &mut impl BufRead) -> Result<Self, BadField> {
        let (name, target, user, group) =
            (input.string()?, input.string()?, input.string()?, input.string()?);
        let flagged: u8 = input.number()?;
        let number = flagged & !(NEW | PATCH);
        Ok(Self {
            name,
            target,
            user,
            group,
            kind: Kind::from_number(number)
                .or((number == ABOVE).then_some(Kind::Folder))
                .ok_or(BadField::Invalid)?,
            is_above: number == ABOVE,
            mode: input.number()?,
            uid: input.number()?,
            gid: input.number()?,
            device: (input.number()?, input.number()?),
            modified: (input.number::<u64>()? as i64, input.number()?),
            size: input.number()?,
            span: input.number::<u64>()?.checked_mul(512).ok_or(BadField::Invalid)?,
            is_new: flagged & NEW != 0,
            patch: match flagged & PATCH {
                0 => None,
                _ => Some(Patch { base: input.string()?, hash: input.array()? }.into()),
            },
        })
    }
}

/// What an archive's successor knows it by.
pub(crate) type Id = [u8; 32];

/// An archive's place in a chain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Link {
    pub sequence: u64,
    pub parent: Id,
}

impl Link {
    /// One that pruning made has a sequence all the same.
    pub fn is_full(&self) -> bool {
        self.parent == Id::default()
    }
}
