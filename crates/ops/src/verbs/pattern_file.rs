//! The file of `--exclude-from`.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use crate::credentials::given::Given;
use crate::escape::escape;
use crate::failure::{About, Failure, Status, cannot};
use crate::remedy::Remedy;

const MOST_BYTES: u64 = 1 << 20;

/// A pattern on each line, without the blanks around it. Lines that start with `#` do not count.
pub fn read(given: Given) -> Result<Vec<OsString>, Failure> {
    let (name, file) = match given {
        Given::File(path) => (escape(&path), File::open(&path).map_err(cannot("open")).about(escape(path))?),
        Given::Open(name, file) => (name, file),
        _ => return Err(Failure::usage("patterns must come from a file")),
    };
    let mut bytes = Vec::new();
    file.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(cannot("read")).about(&name)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(
            Failure::new(Status::Limit, "a file of patterns is limited to 1 MiB").about(name)
        );
    }
    // Without a mark the bytes stay as they are, like the names that they must match.
    if Encoding::for_bom(&bytes).is_some() {
        bytes = UTF_8.decode(&bytes).0.into_owned().into_bytes();
    }
    if bytes.contains(&0) {
        let failure = Failure::io("it holds zero bytes, which no name can").about(name);
        return Err(failure.remedy(Remedy::SaveAsUtf8));
    }
    let lines = bytes.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    Ok(lines.filter(|line| !matches!(line, [] | [b'#', ..])).map(to_os_string).collect())
}

fn to_os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec());
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
