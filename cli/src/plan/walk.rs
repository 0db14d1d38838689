//! Listing a tree, in sorted order, without following links.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use super::{EXTENSION, Job, Origin, Plan};
use crate::failure::Failure;
use crate::platform::path_id;
use crate::ui::{self, escape};

/// Which files of a tree are inputs.
pub enum Selection<'a> {
    /// Those named `*.siv`.
    Containers,
    /// All but the seed file, and the `*.siv` files in folders where this run's outputs go.
    Plaintext { output_dir: Option<&'a Path>, seed_file: Option<&'a Path> },
}

struct Folder {
    path: PathBuf,
    relative: PathBuf,
    holds_outputs: bool,
}

/// As with `cp -r`: the folder's own name is kept, unless it is given as `FOLDER/.`.
fn base_name(root: &Path) -> PathBuf {
    let contents_only = root.as_os_str().as_encoded_bytes().ends_with(b"/.");
    root.file_name().filter(|_| !contents_only).unwrap_or_default().into()
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

pub(super) fn add_tree(plan: &mut Plan, root: &Path, selection: &Selection) {
    let (output_dir, seed_file) = match selection {
        Selection::Containers => (None, None),
        Selection::Plaintext { output_dir, seed_file } => (*output_dir, *seed_file),
    };
    let is = |path: &Path, id| path_id(path).is_ok_and(|found| Some(found) == id);
    let output_id = output_dir.and_then(|dir| path_id(dir).ok());
    // Known by its name and its folder, since another run may replace the file at any time.
    let seed = seed_file.and_then(|path| fs::canonicalize(path).ok());
    let is_seed = |entry: &DirEntry| {
        seed.as_ref().is_some_and(|seed| {
            seed.file_name() == Some(&entry.file_name())
                && fs::canonicalize(entry.path()).is_ok_and(|path| path == *seed)
        })
    };

    let relative = base_name(root);
    let in_place = output_dir
        .is_none_or(|dir| is(root, output_id) || is(&dir.join(&relative), path_id(root).ok()));
    let mut pending = vec![Folder { path: root.into(), relative, holds_outputs: in_place }];
    while let Some(folder) = pending.pop() {
        let entries = sorted_entries(&folder.path).unwrap_or_else(|error| {
            plan.fail(Failure::cannot("list", &error).about(escape(&folder.path)));
            Vec::new()
        });
        let mut subfolders = Vec::new();
        for entry in entries {
            let (path, relative) = (entry.path(), folder.relative.join(entry.file_name()));
            let is_container = path.extension().is_some_and(|extension| extension == EXTENSION);
            let wanted = match selection {
                Selection::Containers => is_container,
                Selection::Plaintext { .. } => !(is_container && folder.holds_outputs),
            };
            let skip =
                |what| ui::warn(format_args!("{}: skipped, since it is {what}", escape(&path)));
            match entry.metadata() {
                Err(error) => plan.fail(Failure::cannot("open", &error).about(escape(&path))),
                Ok(metadata) if metadata.is_dir() => {
                    subfolders.push(Folder {
                        holds_outputs: folder.holds_outputs || is(&path, output_id),
                        path,
                        relative,
                    });
                }
                Ok(metadata) if metadata.is_symlink() => skip("a symbolic link"),
                Ok(metadata) if !metadata.is_file() => skip("a special file"),
                Ok(_) if is_seed(&entry) => skip("the seed file, which must stay out of backups"),
                Ok(metadata) if wanted => plan.jobs.push(Job {
                    origin: Origin::Path(path),
                    relative,
                    size: Some(metadata.len()),
                }),
                Ok(_) => {}
            }
        }
        pending.extend(subfolders.into_iter().rev());
    }
}
