//! Cutting a credential file into its entries.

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
}

/// Spaces, quotes, and the BOMs that joining files leaves at the start of a line.
pub(super) fn is_padding(character: char) -> bool {
    character.is_whitespace() || "\"'`‘’“”\u{feff}".contains(character)
}

impl CredentialLine {
    /// The entries of a file in UTF-8 or UTF-16. There is at least one.
    pub fn split(file: &[u8]) -> Result<Vec<Self>, CredentialError> {
        if file.len() > MAX_CREDENTIAL_FILE {
            return Err(CredentialError::FileTooLarge);
        }
        let text = text::decode_lossy(file);
        let lines = text.lines().flat_map(|line| line.split('\r'));
        let mut lines = (1..).zip(lines.map(|line| line.trim_matches(is_padding)));
        let mut entries = Vec::new();
        while let Some((number, line)) = lines.next() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let mut block = vec![line];
            while line.starts_with("-----BEGIN") && !block[block.len() - 1].contains("-----END") {
                let Some((_, next)) = lines.next() else { break };
                block.push(next);
            }
            entries.push(Self { number, text: Zeroizing::new(block.join("\n")) });
        }
        if entries.is_empty() { Err(CredentialError::Empty) } else { Ok(entries) }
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
