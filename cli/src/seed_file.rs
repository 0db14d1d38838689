//! Taking a device's seed. The next one is on stable storage before this one is used.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use sivcrypt_format::Seed;

use crate::credentials::read_limited;
use crate::failure::{Attempt, Failure};
use crate::input::{self, Stream};
use crate::locked_file::LockedFile;
use crate::plan::Origin;
use crate::platform;
use crate::ui::{self, escape};

pub fn take(path: &Path) -> Result<Seed, Failure> {
    let name = format!("seed file {}", escape(path));
    let parse = |bytes: io::Result<zeroize::Zeroizing<Vec<u8>>>| {
        Seed::parse(&bytes.or_cannot("read", &name)?)
            .map_err(|error| Failure::from(error).about(&name))
    };
    let unadvanced = |seed, reason| {
        ui::warn(format_args!(
            "{name}: {reason}, so the seed cannot advance; with a dead generator, equal starts of files will show"
        ));
        Ok(seed)
    };

    let file = match Origin::named(path) {
        Origin::Stdin => Some(input::stdin()?),
        _ if !fs::metadata(path).or_cannot("open", &name)?.is_file() => {
            Some(File::open(path).or_cannot("open", &name)?)
        }
        _ => None,
    };
    if let Some(stream) = file {
        return unadvanced(parse(read_limited(Stream::new(stream)))?, "it is a pipe");
    }

    let locked = LockedFile::open(path).or_cannot("open", &name)?;
    let seed = parse(read_limited(&locked.file))?;
    if platform::is_on_read_only_storage(&locked.file) {
        return unadvanced(seed, "it is on read-only storage");
    }
    if locked.has_other_links().or_cannot("open", &name)? {
        return Err(Failure::io("it has a second hard link, which would keep the used seed")
            .about(name)
            .hint("remove the other link"));
    }
    match store(locked, &seed.next()) {
        Err(error) if error.kind() == io::ErrorKind::ReadOnlyFilesystem => {
            unadvanced(seed, "it is on read-only storage")
        }
        Err(error) => {
            let failure = Failure::cannot("advance the seed", &error).about(&name);
            Err(match error.kind() {
                io::ErrorKind::PermissionDenied => {
                    failure.hint("the seed's folder must be writable")
                }
                io::ErrorKind::ResourceBusy => {
                    failure.hint("in a container, mount its folder and not the file alone")
                }
                _ => failure,
            })
        }
        Ok(()) => Ok(seed),
    }
}

fn store(locked: LockedFile, seed: &Seed) -> io::Result<()> {
    let mut staged = locked.stage()?;
    writeln!(staged.file, "{}", *seed.expose_text())?;
    locked.replace_with(staged, true)
}
