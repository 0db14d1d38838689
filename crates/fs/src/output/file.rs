use std::fs::File;
use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::time::SystemTime;

use super::commit::{self, Commit, Saved};
use super::rules::{IfExists, Rules};
use crate::error::{Error, cannot};
use crate::info::{FileInfo, FileKind};
use crate::staged::{StagedFile, sync_file};
use crate::sys;
use crate::writer::FileWriter;

/// A file being written. Dropped without a commit, it leaves nothing, unless it is written directly.
pub struct Output {
    rules: Rules,
    writer: FileWriter<Arc<File>>,
    body: Body,
    modified: Option<SystemTime>,
}

enum Body {
    Direct(FileInfo),
    Staged(StagedFile),
}

impl Output {
    pub(super) fn staged(rules: Rules, staged: StagedFile, modified: Option<SystemTime>) -> Self {
        let file = staged.file.clone();
        let writer =
            if rules.sync { FileWriter::writing_back(file, 0) } else { FileWriter::new(file) };
        Self { rules, writer, body: Body::Staged(staged), modified }
    }

    pub(super) fn direct(rules: Rules, file: Arc<File>, info: FileInfo) -> Self {
        if !info.is_storage() {
            sys::linux::grow_pipe(&file);
        }
        let writer = match rules.sync && info.is_storage() {
            true => FileWriter::writing_back(file, info.len),
            false => FileWriter::new(file),
        };
        Self { rules, writer, body: Body::Direct(info), modified: None }
    }

    /// The file, to seek in it or to set its attributes.
    pub fn file(&self) -> &File {
        self.writer.file()
    }

    /// Whether nobody can see it before its commit.
    pub fn is_staged(&self) -> bool {
        matches!(self.body, Body::Staged(_))
    }

    /// Changes the modification time that it will get. `None` is the time of writing.
    pub fn set_modified(&mut self, modified: Option<SystemTime>) {
        self.modified = modified;
    }

    /// The same, and has it replace a file even if that has this time.
    pub fn replace_with_time(&mut self, modified: Option<SystemTime>) {
        (self.modified, self.rules.if_exists) = (modified, IfExists::Replace);
    }

    /// For a secret that goes directly to a file which a shell has opened: makes an empty one
    /// private, and overwrites nothing in any other.
    pub fn prepare_for_secret(&self) -> io::Result<()> {
        match self.body {
            Body::Direct(info) if info.is_storage() && info.len == 0 => {
                sys::file::make_private(self.file());
            }
            Body::Direct(info) if info.is_storage() => drop(self.file().seek(SeekFrom::End(0))?),
            _ => {}
        }
        Ok(())
    }

    /// Whether it is worth keeping for [`commit_all`](Self::commit_all).
    pub fn can_share_sync(&self) -> bool {
        self.rules.sync
            && matches!(self.body, Body::Staged(_))
            && sys::linux::syncs_as_a_whole(self.file())
    }

    /// Syncs the file and gives it its name. If this fails, the name holds what it held; only when
    /// the last sync fails after a replacement does it hold the whole new file.
    pub fn commit(self) -> Result<Saved, Error> {
        Self::commit_all(vec![self]).pop().expect("each output has a result")
    }

    /// Commits each output, with the same guarantees, but lets them share their syncs. Until then,
    /// each holds two descriptors.
    pub fn commit_all(outputs: Vec<Self>) -> Vec<Result<Saved, Error>> {
        let start = |Self { rules, writer, body, modified }| match body {
            Body::Direct(info) => Commit::ended(commit_direct(writer.file(), info, rules.sync)),
            Body::Staged(staged) => Commit::start(rules, staged, modified),
        };
        commit::finish_all(outputs.into_iter().map(start).collect())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        self.writer.write_vectored(pieces)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl std::fmt::Debug for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Output").finish_non_exhaustive()
    }
}

fn commit_direct(mut file: &File, info: FileInfo, sync: bool) -> Result<Saved, Error> {
    let mut saved = Saved::default();
    if sync && info.is_storage() {
        sync_file(file)?;
    }
    if info.kind == FileKind::BlockDevice {
        let end = file.stream_position().map_err(cannot("write"))?;
        let size = file.seek(SeekFrom::End(0)).map_err(cannot("write"))?;
        file.seek(SeekFrom::Start(end)).map_err(cannot("write"))?;
        saved.end_on_device = (end < size).then_some(end);
    }
    sys::file::finish_writing(file).map_err(cannot("write"))?;
    Ok(saved)
}
