//! Taking the device's seed, and saying so if it cannot advance.

use std::io::ErrorKind;

use sivcrypt_format::Seed;
use sivcrypt_fs::{Error, FileInfo, FileKind, SeedState, take_seed};

use super::given::{Given, Label};
use crate::escape::escape;
use crate::failure::Failure;
use crate::remedy::Remedy;
use crate::session::Session;

pub fn take(given: Given, session: &Session) -> Result<Seed, Failure> {
    let as_it_is = |given: Given| {
        let file = given.load("seed")?;
        Ok::<_, Failure>((file.parse(Seed::parse)?, file.label))
    };
    let ((seed, label), reason) = match given {
        Given::File(path) if !FileInfo::at(&path).is_ok_and(|it| it.kind != FileKind::File) => {
            let label = Label::of_file("seed", escape(&path));
            match take_seed(&path) {
                Ok((seed, SeedState::Advanced)) => return Ok(seed),
                Ok((seed, _)) => ((seed, label), "it is on read-only storage"),
                // A second look finds the line.
                Err(error @ Error::NotASeed(_)) => {
                    return as_it_is(Given::File(path)).and(Err(error.into()));
                }
                Err(error) => return Err(failure(error).about(label)),
            }
        }
        given => (as_it_is(given)?, "it is a pipe"),
    };
    session.warn(format_args!(
        "{label}: {reason}, so the seed cannot advance; with a dead generator, it opens earlier files to a thief"
    ));
    Ok(seed)
}

fn failure(error: Error) -> Failure {
    let remedy = match (&error, error.io_kind()) {
        _ if error.is_sync() => Remedy::SeedNeedsSync,
        (Error::Io { action: "open" | "read", .. }, _) => return error.into(),
        (_, Some(ErrorKind::PermissionDenied)) => Remedy::SeedNeedsWritableFolder,
        (_, Some(ErrorKind::ResourceBusy)) => Remedy::SeedNeedsMountedFolder,
        _ => return error.into(),
    };
    Failure::from(error).remedy(remedy)
}
