//! One sync of a whole file system, in place of one for each of many files.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::staged::StagedFile;
use crate::sync;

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
            && matches!(sync::whole_file_system(&staged.folder, &staged.file), Some(Ok(())))
    });
    devices.into_keys().map(|device| (device, began)).collect()
}
