//! Taking the device's seed, and saying so if it cannot advance.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use sivcrypt_format::Seed;
use sivcrypt_fs::{Error, FileInfo, FileKind, SeedState, read_credential, take_seed};

use super::source::{Label, Source};
use crate::failure::{Failure, OrCannot};
use crate::plan::job::names_stdin;
use crate::ui::escape::escape;
use crate::{stdio, ui};

pub fn take(path: &Path) -> Result<Seed, Failure> {
    let name = format!("seed file {}", escape(path));
    let source = |file: File| {
        let label = Label { file: Some(escape(path)), ..Label::new("seed") };
        read_credential(&file).or_cannot("read", &name).map(|bytes| Source { label, bytes })
    };
    let unadvancing = |file| Ok::<_, Failure>((source(file)?.parse(Seed::parse)?, SeedState::Pipe));
    let (seed, state) = match FileInfo::at(path) {
        _ if names_stdin(path) => unadvancing(stdio::stdin()?)?,
        Ok(info) if info.kind != FileKind::File => {
            unadvancing(File::open(path).or_cannot("open", &name)?)?
        }
        _ => take_seed(path).map_err(|error| {
            // A second look finds the line.
            let is_refused = matches!(error, Error::NotASeed(_));
            let again = is_refused.then(|| unadvancing(File::open(path).ok()?).err()).flatten();
            again.unwrap_or_else(|| explain(error).about(&name))
        })?,
    };
    let reason = match state {
        SeedState::Advanced => return Ok(seed),
        SeedState::Pipe => "it is a pipe",
        _ => "it is on read-only storage",
    };
    ui::warn(format_args!(
        "{name}: {reason}, so the seed cannot advance; with a dead generator, it opens earlier files to a thief"
    ));
    Ok(seed)
}

fn explain(error: Error) -> Failure {
    let hint = match (&error, error.io_kind()) {
        (Error::SyncUnsupported(_), _) => "keep the seed on a file system that can sync",
        (Error::Io { action: "open" | "read", .. }, _) => return error.into(),
        (_, Some(ErrorKind::PermissionDenied)) => "the seed's folder must be writable",
        (_, Some(ErrorKind::ResourceBusy)) => {
            "in a container, mount its folder and not the file alone"
        }
        _ => return error.into(),
    };
    Failure::from(error).hint(hint)
}
