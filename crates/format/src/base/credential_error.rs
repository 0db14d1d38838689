use super::limits::{MAX_CREDENTIAL_FILE, MAX_PASSPHRASE};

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
    /// A [`SigningKey`](crate::SigningKey).
    SigningKey,
    /// A [`Signer`](crate::Signer).
    Signer,
}

/// Why a credential was refused. It never holds any part of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CredentialError {
    /// There is nothing, or only blank lines and comments.
    #[error("it is empty")]
    Empty,
    /// The file is larger than [`MAX_CREDENTIAL_FILE`].
    #[error("it is larger than the limit of {} MiB", MAX_CREDENTIAL_FILE >> 20)]
    FileTooLarge,
    /// The bytes are neither UTF-8, nor UTF-16 with a byte-order mark.
    #[error("it is not Unicode text: UTF-8, or UTF-16 with a byte-order mark")]
    NotText,
    /// A line holds escape sequences.
    #[error("it holds a terminal's colour codes: save it without them")]
    ColourCodes,
    /// One line of several is nothing like the kind that was wanted.
    #[error("it is not {}, and a note must follow a #", .0.noun())]
    Note(CredentialKind),
    /// The text is nothing like the kind that was wanted. It may be a passphrase.
    #[error("it is not {}; it may be a passphrase", .0.noun())]
    Unrecognized(CredentialKind),
    /// This other kind of credential was found.
    #[error("it is another kind of credential: {}", .0.noun())]
    OtherKind(CredentialKind),
    /// It is a key of another tool, such as SSH, PGP or an age plugin.
    #[error(
        "it is in another tool's format (SSH, PEM, PGP or age's), which this option does not take"
    )]
    Unsupported,
    /// A character is invalid, or the checksum fails.
    #[error("it has a mistyped character: an invalid one, or one that fails the checksum")]
    Mistyped,
    /// It is too short or too long.
    #[error("it has the wrong length")]
    WrongLength,
    /// Every byte is the same, as from a dead generator or a blank disk.
    #[error("all its bytes are equal, so it is no secret")]
    AllBytesEqual,
    /// A public key is not a valid one.
    #[error("a recipient is not a valid public key")]
    InvalidPublicKey,
    /// A key or seed file holds more than one.
    #[error("it holds more than one entry")]
    Several,
    /// A passphrase holds a NUL byte.
    #[error("it contains a NUL byte, as UTF-16 without a byte-order mark does")]
    NulByte,
    /// A passphrase file has text after its first line.
    #[error("it has further lines with text, and only one line can be the passphrase")]
    FurtherLines,
    /// A passphrase is longer than 4 KiB.
    #[error("it is longer than the limit of {} KiB", MAX_PASSPHRASE >> 10)]
    PassphraseTooLong,
    /// An SSH key is of another type.
    #[error(
        "it is an SSH key of another type; only Ed25519 is taken, which needs no randomness to sign"
    )]
    NotEd25519,
    /// An SSH private key has a passphrase, and none was given.
    #[error("it is an SSH key with a passphrase")]
    NeedsPassphrase,
    /// The passphrase does not open an SSH private key.
    #[error("the passphrase is wrong for this SSH key")]
    WrongPassphrase,
    /// An SSH private key is under a cipher that is not built in.
    #[error(
        "it is an SSH key under a cipher that this sivcrypt lacks; `ssh-keygen -p -f FILE` changes that"
    )]
    UnknownCipher,
    /// An SSH public key is marked `@revoked`, on this line or another.
    #[error("its key is revoked")]
    Revoked,
    /// OpenSSH would not take what stands before an SSH public key.
    #[error("it has an option or a marker that OpenSSH does not take there")]
    UnknownOption,
    /// A signer's line is for a certificate authority, or for other namespaces.
    #[error("its key is for a certificate authority, or for namespaces other than sivcrypt")]
    NotForSigning,
    /// An SSH public key is valid only for some time.
    #[error(
        "its key has a time limit, which cannot be checked: files and clocks may not tell the time"
    )]
    TimeLimit,
    /// Two credentials share a line.
    #[error("it has several credentials on one line, and each needs its own")]
    SeveralOnOneLine,
    /// A line holds a good credential, and text that is no comment.
    #[error("it has other text beside the credential, and a note must follow a #")]
    TextBeside,
    /// A protected credential holds another.
    #[error("it is encrypted twice, and only one level is opened")]
    ProtectedTwice,
}

impl CredentialError {
    /// Whether a list of public keys may hold such a line for other uses, so that it is passed over.
    pub fn is_for_others(self) -> bool {
        use CredentialError::*;
        matches!(self, NotEd25519 | NotForSigning | Revoked | UnknownOption | TimeLimit)
    }
}

impl CredentialKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Key => "a key",
            Self::Seed => "a seed",
            Self::Identity => "an identity (a private key)",
            Self::Recipient => "a recipient (a public key)",
            Self::SigningKey => "an OpenSSH private key",
            Self::Signer => "an SSH public key",
        }
    }
}
