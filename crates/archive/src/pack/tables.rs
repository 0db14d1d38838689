//! The tables of blocks: finding a file's base in the last state, and writing those of the next.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use sivcrypt_fs::{FileInfo, FileTrace};

use crate::patch::table::{self, Table};
use crate::rows::{GROUP, Identity, Row, Rows};
use crate::snapshot::{self, Base, Snapshot};

pub(super) struct Tables<'a> {
    snapshot: &'a Snapshot,
    old: &'a File,
    /// Each hash of each identity, with where its group of rows starts. Made when first needed.
    by_identity: Option<Vec<(u64, usize)>>,
    /// A state that cannot be written must not stop the archive, so the error waits here.
    output: io::Result<BufWriter<&'a mut dyn Write>>,
    /// Old tables that are still to be copied, which `len` counts.
    carried: Range<u64>,
    pub len: u64,
}

fn hash(numbers: &[u64]) -> u64 {
    let bytes = Vec::from_iter(numbers.iter().flat_map(|it| it.to_le_bytes()));
    u64::from_le_bytes(blake3::hash(&bytes).as_bytes().as_chunks().0[0])
}

pub(super) fn identity(file: &File, info: &FileInfo) -> Identity {
    let created = FileTrace::of(file).map_or(0, |trace| trace.created);
    let looks = hash(&[info.len, info.modified.0 as u64, info.modified.1.into()]);
    Identity { owner: info.owner.0, inode: hash(&[info.id.inode, created]), looks }
}

impl<'a> Tables<'a> {
    pub fn new(snapshot: &'a Snapshot, old: &'a File, next: &'a mut dyn Write) -> Self {
        let mut output = BufWriter::with_capacity(64 << 10, next);
        let output = output.write_all(&Snapshot::start()).map(|()| output);
        Self { snapshot, old, by_identity: None, output, carried: 0..0, len: 0 }
    }

    /// The row and the table of a file's base. Only one owner's files are ever matched, or the size
    /// of a patch would tell one writer of another's.
    pub fn base(
        &mut self,
        own: Option<&Row>,
        file: Identity,
        has_fine_times: bool,
    ) -> Option<(Row, Table)> {
        self.snapshot.base?;
        let own_if = |fits: &dyn Fn(&Identity) -> bool| {
            own.filter(|row| row.table.as_ref().is_some_and(|it| fits(&it.1))).cloned()
        };
        let row = own_if(&|it| it.inode == file.inode)
            .or_else(|| self.find(file.owner, file.inode))
            .or_else(|| own_if(&|it| (it.owner, it.looks) == (file.owner, file.looks)))
            .or_else(|| has_fine_times.then(|| self.find(file.owner, file.looks))?)
            .or_else(|| own_if(&|it| it.owner == file.owner))?;
        let (range, _) =
            row.table.as_ref().filter(|(it, _)| it.end - it.start <= table::MOST_BYTES)?;
        let table = Table::parse(snapshot::read_table(self.old, range).ok()?)?;
        Some((row, table))
    }

    fn find(&mut self, owner: u32, wanted: u64) -> Option<Row> {
        let (all, key) = (&self.snapshot.rows, |owner: u32, hash: u64| hash ^ u64::from(owner));
        let sorted = self.by_identity.get_or_insert_with(|| {
            let (mut rows, mut sorted) = (Rows::new(all), Vec::new());
            while !rows.rest.is_empty() {
                let start = all.len() - rows.rest.len();
                for (_, it) in rows.by_ref().take(GROUP).filter_map(|row| row.table) {
                    sorted.extend([it.inode, it.looks].map(|hash| (key(it.owner, hash), start)));
                }
            }
            sorted.sort_unstable();
            sorted
        });
        let found = sorted.binary_search_by_key(&key(owner, wanted), |it| it.0).ok()?;
        let fits = |it: &Identity| it.owner == owner && [it.inode, it.looks].contains(&wanted);
        Rows::new(&all[sorted[found].1..])
            .take(GROUP)
            .find(|row| row.table.as_ref().is_some_and(|it| fits(&it.1)))
    }

    /// Takes an old table into the next state, and says where it is there.
    pub fn carry(&mut self, old: Range<u64>) -> Range<u64> {
        if self.carried.end != old.start {
            self.write(&[]);
            self.carried.start = old.start;
        }
        let start = self.len;
        (self.carried.end, self.len) = (old.end, start + (old.end - old.start));
        start..self.len
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let carried = std::mem::take(&mut self.carried);
        self.len += bytes.len() as u64;
        if let Ok(output) = &mut self.output
            && let Err(error) = snapshot::copy_tables(self.old, carried, output)
                .and_then(|()| output.write_all(bytes))
        {
            self.output = Err(error);
        }
    }

    pub fn finish(mut self, (snapshot, base): (&Snapshot, Base), rows: &[u8]) -> io::Result<()> {
        self.write(&[]);
        snapshot.write_end(Some(base), rows, &mut self.output?)
    }
}
