//! A file with no name, for what is rebuilt but not restored. It is encrypted, under a key that
//! comes from the chain's secret ids and the work, so it needs no generator.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use super::rebuild::{Canvas, Job, rebuild};
use crate::catalog::{Catalog, Item};
use crate::chain::Readers;
use crate::entry::Member;
use crate::error::Error;

pub(crate) struct Scratch {
    file: File,
    folder: PathBuf,
    keystream: Zeroizing<blake3::OutputReader>,
    len: u64,
    /// Where each file's member is.
    members: Vec<Range<u64>>,
}

impl Scratch {
    /// Rebuilds each item down to its floor, in a file in `folder`.
    pub fn fill(
        (catalog, readers): (&Catalog, &mut Readers),
        items: &[(Item, u32)],
        folder: &Path,
    ) -> Result<(Self, Vec<Job>), Error> {
        let mut key = Zeroizing::new(blake3::Hasher::new_derive_key("sivcrypt/v1 scratch"));
        for (_, index) in &catalog.indexes {
            key.update(&index.hash);
        }
        for (item, floor) in items {
            key.update([item.archive, item.row, *floor].map(u32::to_le_bytes).as_flattened());
        }
        let file = tempfile::tempfile_in(folder)
            .map_err(|error| Error::io("make a temporary file", folder, error))?;
        let (keystream, members) = (key.finalize_xof().into(), vec![0..0; items.len()]);
        let mut scratch = Self { file, folder: folder.into(), keystream, len: 0, members };
        let mut jobs =
            Vec::from_iter(items.iter().map(|&(item, floor)| Job::new(item, floor, catalog)));
        rebuild((catalog, readers), &mut jobs, &mut scratch).map(|()| (scratch, jobs))
    }

    pub fn member(&mut self, file: usize) -> Result<Member, Error> {
        let Range { start, end } = self.members[file];
        let mut bytes = vec![0; (end - start) as usize];
        self.get(file, start, &mut bytes)?;
        Member::from_bytes(&bytes).map_err(|error| self.failure(error))
    }

    fn crypt(&mut self, at: u64, bytes: &mut [u8]) {
        let mut pad = Zeroizing::new([0; 1024]);
        self.keystream.set_position(at);
        for chunk in bytes.chunks_mut(pad.len()) {
            self.keystream.fill(&mut pad[..chunk.len()]);
            chunk.iter_mut().zip(pad.iter()).for_each(|(byte, pad)| *byte ^= pad);
        }
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io("use a temporary file", &self.folder, error)
    }
}

impl Canvas for Scratch {
    fn describe(&mut self, file: usize, member: &Member) -> Result<(), Error> {
        let start = self.put(file, 0, &member.to_bytes())?;
        self.members[file] = start..self.len;
        Ok(())
    }

    fn put(&mut self, _: usize, _: u64, bytes: &[u8]) -> Result<u64, Error> {
        let (at, mut sealed) = (self.len, bytes.to_vec());
        self.crypt(at, &mut sealed);
        self.len += bytes.len() as u64;
        let written =
            self.file.seek(SeekFrom::Start(at)).and_then(|_| self.file.write_all(&sealed));
        written.map(|()| at).map_err(|error| self.failure(error))
    }

    fn get(&mut self, _: usize, at: u64, buffer: &mut [u8]) -> Result<(), Error> {
        let read = self.file.seek(SeekFrom::Start(at)).and_then(|_| self.file.read_exact(buffer));
        read.map(|()| self.crypt(at, buffer)).map_err(|error| self.failure(error))
    }
}
