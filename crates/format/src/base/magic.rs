/// What a header and each repair block start with.
pub(crate) const MAGIC: [u8; 8] = *b"\x89SIV\r\n\x1a\n";
