use std::fmt;

/// A kind of credential that has a text form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CredentialKind {
    /// A [`Key`](crate::Key).
    Key,
    /// A [`Seed`](crate::Seed).
    Seed,
    /// An [`Identity`](crate::Identity).
    Identity,
    /// A [`Recipient`](crate::Recipient).
    Recipient,
}

/// Why a credential was refused. It never holds any part of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CredentialError {
    /// There is nothing, or only blank lines and comments.
    Empty,
    /// The file is larger than [`MAX_CREDENTIAL_FILE`](crate::MAX_CREDENTIAL_FILE).
    FileTooLarge,
    /// The bytes are neither UTF-8 nor UTF-16.
    NotText,
    /// The text is nothing like the kind that was wanted. It may be a passphrase.
    Unrecognized(CredentialKind),
    /// This other kind of credential was found.
    OtherKind(CredentialKind),
    /// It is a key of another tool, such as SSH, PGP or an age plugin.
    Unsupported,
    /// A character is invalid, or the checksum fails.
    Mistyped,
    /// It is too short or too long.
    WrongLength,
    /// Every byte is the same, as from a dead generator or a blank disk.
    AllBytesEqual,
    /// A public key is not a valid one.
    InvalidPublicKey,
    /// A key or seed file holds more than one.
    Several,
    /// A passphrase holds a NUL byte.
    NulByte,
    /// A passphrase file has text after its first line.
    FurtherLines,
    /// A passphrase is longer than 4 KiB.
    PassphraseTooLong,
}

impl CredentialKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Key => "a key",
            Self::Seed => "a seed",
            Self::Identity => "an identity (a private key)",
            Self::Recipient => "a recipient (a public key)",
        }
    }
}

impl fmt::Display for CredentialError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "it is empty",
            Self::FileTooLarge => "it is larger than the limit of 1 MiB",
            Self::NotText => "it is not Unicode text (UTF-8 or UTF-16)",
            Self::Unrecognized(wanted) => return write!(f, "it is not {}; it may be a passphrase", wanted.noun()),
            Self::OtherKind(found) => return write!(f, "it is another kind of credential: {}", found.noun()),
            Self::Unsupported => "it is in another tool's format (SSH, PEM, PGP, an age plugin or an encrypted identity)",
            Self::Mistyped => "it has a mistyped character: an invalid one, or one that fails the checksum",
            Self::WrongLength => "it has the wrong length",
            Self::AllBytesEqual => "all its bytes are equal, so it is no secret",
            Self::InvalidPublicKey => "a recipient is not a valid public key",
            Self::Several => "it holds more than one entry",
            Self::NulByte => "it contains a NUL byte",
            Self::FurtherLines => "it has further lines with text, and only one line can be the passphrase",
            Self::PassphraseTooLong => "it is longer than the limit of 4 KiB",
        })
    }
}

impl std::error::Error for CredentialError {}
