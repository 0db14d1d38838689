//! One sync of a whole file system, in place of one for each of many files.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::staged::StagedFile;
use crate::sys::linux;

/// A shared sync also waits for what other programs wrote, which a few files are not worth.
const FEWEST_FILES: usize = 16;

/// When the sync of each device began.
pub type SyncedDevices = BTreeMap<u64, Instant>;

/// Files on any device that is not returned need a sync of their own, which also
/// tells whether an error met here was theirs.
pub fn sync_devices<'a>(files: impl Iterator<Item = &'a StagedFile>) -> SyncedDevices {
    let (mut devices, began) = (BTreeMap::new(), Instant::now());
    for staged in files {
        devices.entry(staged.id.device).or_insert((staged, 0)).1 += 1;
    }
    devices.retain(|_, (staged, count)| {
        *count >= FEWEST_FILES
            && linux::syncs_as_a_whole(&staged.file)
            && matches!(linux::sync_file_system(&staged.file), Some(Ok(())))
            // Without a journal, ext4 writes its last blocks after it has flushed the disk's cache.
            && staged.folder.sync(&staged.file).is_ok()
    });
    devices.into_keys().map(|device| (device, began)).collect()
}
