//! Cutting a credential file into its entries.

use std::collections::BTreeSet;

use zeroize::Zeroizing;

use crate::base::credential_error::CredentialError;
use crate::base::limits::MAX_CREDENTIAL_FILE;
use crate::encoding::text;

/// A line of a credential file that is neither blank nor a comment, or a whole PEM block. Each
/// kind's parser takes it as a file of its own, so a caller can say where a credential or a fault is.
///
/// ```
/// use sivcrypt_format::{CredentialLine, Recipient};
///
/// let lines = CredentialLine::split(b"# team\r\n\r\nage1oops\r\n")?;
/// assert_eq!(lines[0].number(), 3);
/// assert!(Recipient::parse_all(lines[0].expose()).is_err());
/// # Ok::<(), sivcrypt_format::CredentialError>(())
/// ```
pub struct CredentialLine {
    number: usize,
    pub(super) text: Zeroizing<String>,
    is_alone: bool,
}

/// Spaces, quotes, and the BOMs that joining files leaves at the start of a line.
pub(super) fn is_padding(character: char) -> bool {
    character.is_whitespace() || "\"'`‘’“”\u{feff}".contains(character)
}

/// Quotes stay if they belong to a field, as in OpenSSH's lists.
fn trimmed(line: &str) -> &str {
    let bare = line.trim_matches(is_padding);
    if bare.matches('"').count().is_multiple_of(2) {
        bare
    } else {
        line.trim_matches('\u{feff}').trim()
    }
}

impl CredentialLine {
    /// The entries of a file in UTF-8 or UTF-16. There is at least one.
    pub fn split(file: &[u8]) -> Result<Vec<Self>, CredentialError> {
        if file.len() > MAX_CREDENTIAL_FILE {
            return Err(CredentialError::FileTooLarge);
        }
        // Each with whether it is a block that has not ended.
        let mut blocks = Vec::<(usize, Vec<Zeroizing<String>>, bool)>::new();
        text::for_each_line(file, |number, line| {
            let (line, ends) =
                (Zeroizing::new(trimmed(line).to_owned()), line.contains("-----END"));
            match blocks.last_mut() {
                Some((_, block, is_open @ true)) => {
                    block.push(line);
                    *is_open = !ends;
                }
                _ if line.is_empty() || line.starts_with('#') => {}
                _ => blocks.push((
                    number,
                    vec![line.clone()],
                    line.starts_with("-----BEGIN") && !ends,
                )),
            }
        });
        let join = |block: &[Zeroizing<String>]| {
            Vec::from_iter(block.iter().map(|line| line.as_str())).join("\n").into()
        };
        let mut entries = Vec::from_iter(blocks.iter().map(|(number, block, _)| Self {
            number: *number,
            text: join(block),
            is_alone: false,
        }));
        match &mut entries[..] {
            [] => return Err(CredentialError::Empty),
            [only] => only.is_alone = true,
            several => Self::spread_revocations(several),
        }
        Ok(entries)
    }

    /// Marks each SSH key as `@revoked` that one of the lines marks so. [`split`](Self::split) does
    /// that within a file.
    pub fn spread_revocations<'a>(lines: impl IntoIterator<Item = &'a mut Self>) {
        fn keys(line: &CredentialLine) -> impl Iterator<Item = &str> {
            line.text.split_whitespace().filter(|word| word.starts_with("AAAA"))
        }
        let (revoking, others): (Vec<_>, Vec<_>) =
            lines.into_iter().partition(|line| line.text.starts_with("@revoked"));
        let revoked: BTreeSet<_> = revoking.iter().flat_map(|line| keys(line)).collect();
        for line in others {
            if keys(line).any(|key| revoked.contains(key)) {
                line.text.insert_str(0, "@revoked ");
            }
        }
    }

    /// Gives the line to a kind's parser. A passphrase has a file to itself, so what is
    /// unrecognized among other lines is a note.
    pub fn parse<T>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, CredentialError>,
    ) -> Result<T, CredentialError> {
        parse(&self.text).map_err(|fault| match fault {
            CredentialError::Unrecognized(_) if self.text.contains("\x1b[") => {
                CredentialError::ColourCodes
            }
            CredentialError::Unrecognized(kind) if !self.is_alone => CredentialError::Note(kind),
            _ => fault,
        })
    }

    /// Counted from 1, as an editor does.
    pub fn number(&self) -> usize {
        self.number
    }

    /// The text, in UTF-8. It may be a secret.
    pub fn expose(&self) -> &[u8] {
        self.text.as_bytes()
    }
}
