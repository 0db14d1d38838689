//! Choosing the inputs among the files of a tree.

use std::fs;
use std::path::{Path, PathBuf};

use sivcrypt_fs::{FileInfo, FileKind, Walk, WalkEntry, is_temporary_name, may_be_a_container};
use sivcrypt_ops::{Failure, escape};

use super::job::{EXTENSION, Job, Origin};
use crate::ui;

/// Which files of a tree are inputs.
pub enum Selection<'a> {
    /// Those named `*.siv`.
    Containers,
    /// All but seeds, and the containers in folders where this run's outputs go.
    Plaintext { output_dir: Option<&'a Path>, seed_file: Option<&'a Path> },
}

/// As with `cp -r`: the folder's own name is kept, unless it is given as `FOLDER/.`.
fn base_name(root: &Path) -> PathBuf {
    let text = root.as_os_str().as_encoded_bytes();
    let contents_only = matches!(text, [.., last, b'.'] if std::path::is_separator((*last).into()));
    root.file_name().filter(|_| !contents_only).unwrap_or_default().into()
}

pub fn jobs(root: &Path, selection: &Selection) -> Vec<Job> {
    let (output_dir, seed_file) = match selection {
        Selection::Containers => (None, None),
        Selection::Plaintext { output_dir, seed_file } => (*output_dir, *seed_file),
    };
    // Known by its name and its folder, since another run may replace the file at any time.
    let real = |path: Option<&Path>| fs::canonicalize(path?).ok();
    let (seed, counter) = (real(seed_file), real(sivcrypt_fs::counter_path().as_deref()));
    let is = |known: &Option<PathBuf>, path: &Path| {
        known.as_ref().is_some_and(|known| {
            known.file_name() == path.file_name() && real(Some(path)).as_ref() == Some(known)
        })
    };

    let base = base_name(root);
    let id_of = |path: &Path| FileInfo::at(path).ok().map(|info| info.id);
    let output_id = output_dir.and_then(id_of);
    let is_in_place =
        output_dir.is_none_or(|dir| [output_id, id_of(&dir.join(&base))].contains(&id_of(root)));
    let mut outputs_go_under = is_in_place.then(PathBuf::new);

    let mut jobs = Vec::new();
    for WalkEntry { location, relative, info, .. } in Walk::new(root) {
        let path = location.path();
        let skip = |what| ui::warn(format_args!("{}: skipped, since it is {what}", escape(path)));
        let has_extension = path.extension().is_some_and(|extension| extension == EXTENSION);
        let is_wanted = || match selection {
            Selection::Containers => has_extension,
            Selection::Plaintext { .. } => {
                let among_outputs = outputs_go_under.iter().any(|top| relative.starts_with(top));
                !(has_extension && among_outputs && may_be_a_container(&location))
            }
        };
        let job = |size, id, unlisted| Job {
            origin: Origin::File(location.clone()),
            relative: base.join(&relative),
            size,
            id,
            unlisted,
        };
        match info {
            Err(error) => {
                jobs.push(job(None, None, Some(Failure::from(error).about(escape(path)).into())))
            }
            Ok(info) => match info.kind {
                FileKind::Folder if Some(info.id) == output_id && !is_in_place => {
                    outputs_go_under = Some(relative)
                }
                FileKind::Folder => {}
                FileKind::Link => skip("a symbolic link"),
                FileKind::File if is(&seed, path) => {
                    skip("the seed file, which must stay out of backups")
                }
                FileKind::File if is(&counter, path) || !is_wanted() => {}
                FileKind::File if path.file_name().is_some_and(is_temporary_name) => {
                    skip("an unfinished file of sivcrypt's, which may hold a seed")
                }
                FileKind::File => jobs.push(job(Some(info.len), Some(info.id), None)),
                _ => skip("a special file"),
            },
        }
    }
    jobs
}
