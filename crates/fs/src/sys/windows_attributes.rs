//! On Windows a replacement takes its folder's access list, and only the read-only flag is copied.

use std::fs::File;
use std::io;

use crate::error::NotKept;

pub fn copy(from: &File, to: &File) -> io::Result<Vec<NotKept>> {
    let refusal = to.set_permissions(from.metadata()?.permissions()).err();
    Ok(refusal.map(|source| NotKept { what: "the attributes", source }).into_iter().collect())
}
