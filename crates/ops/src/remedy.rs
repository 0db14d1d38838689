//! What would help, as values. Each front end has its own words for them.

use std::path::{Path, PathBuf};

use sivcrypt_archive::Problem;
use sivcrypt_format::{ArmorFault, CredentialError, CredentialKind, Error, Foreign};

/// What the user can do about a [`Failure`](crate::Failure).
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each name is the advice")]
pub enum Remedy {
    GiveLock,
    GiveNewLock,
    GiveCredential,
    GivePassphrase,
    GiveNewPassphrase,
    GiveOpenerOfProtectedKey,
    GiveContext,
    LeaveOutContext,
    GiveNewIdentityToo,
    SlotMayBeRemoved,
    InspectSlots,
    InspectSigner,
    Upgrade,
    RaiseKdfLimit {
        bytes: u64,
    },
    RaiseMemoryLimit,
    LowerKdfMemory,
    ChooseKdfMemory,
    /// What was found, where another kind was wanted.
    UseAs(CredentialKind),
    MakeEd25519Key,
    UseAsPassphrase,
    OneInEachFile,
    KeepSecretInFile,
    NameVariable,
    UseAsRecipientsFile,
    KeepPluginIdentityInFile,
    AskPluginForRecipient,
    InstallTagPlugin,
    PluginMadeNativeSlot,
    AllowMixedRecipients,
    MakeKeysElsewhere,
    MakeKeysElsewhereOrTrust,
    SeedOrTrust,
    SeedOrTrustOrKeepPayload,
    TrustForPlugin,
    MakeRunsDiffer,
    SeedNeedsSync,
    SeedNeedsWritableFolder,
    SeedNeedsMountedFolder,
    RemoveOtherLink,
    ReplacePassphrase,
    AddLockFirst,
    KeepPayload,
    MakeNewLog,
    Force,
    NoSync,
    ChooseAnotherOutput,
    ChooseAnotherKeyName,
    MakeKeyOnAnotherFileSystem,
    NameAFile,
    TakeFolder,
    RenameStranded(PathBuf),
    Redirect,
    RemoveToEmpty,
    RetryWhenQuiet,
    GiveFile,
    OpenWith(Foreign),
    Salvage,
    SalvageHeader,
    SalvageOrRepairFromCopy,
    SalvageArchive,
    SalvageWithoutSigner,
    Repair,
    RepairElsewhere,
    ExtractFirstFile,
    VerifyOrAddParity,
    PipeIntoTar,
    Unpack,
    GiveWholeChain,
    ShowHistory,
    /// With what chooses the newest whole night, if there is one.
    EarlierNightOrSalvage(Option<String>),
    MountOrStartAnew,
    UnpackPatches,
    GiveRule,
    GiveRecipients,
    KeepLast,
    SignerAndSign,
    ChangeLocks,
    MoveAway,
    AvoidClash,
    ListNames,
    FollowLink(PathBuf),
    NameSubvolume,
    TrustArchive,
    StartNewChain,
    NextIncrementIsLarger,
    ChooseBackend,
    /// A front end's own words.
    Other(&'static str),
}

impl Remedy {
    pub(crate) fn of_credential(error: CredentialError) -> Option<Self> {
        Some(match error {
            CredentialError::OtherKind(kind) => Self::UseAs(kind),
            CredentialError::NotEd25519 => Self::MakeEd25519Key,
            CredentialError::Unrecognized(_) => Self::UseAsPassphrase,
            CredentialError::AllBytesEqual => Self::MakeKeysElsewhere,
            CredentialError::Several => Self::OneInEachFile,
            _ => return None,
        })
    }

    pub(crate) fn of_container(error: &Error) -> Option<Self> {
        Some(match error {
            Error::Credential(error) => return Self::of_credential(*error),
            Error::InputChanged => Self::RetryWhenQuiet,
            Error::StuckGenerator => Self::MakeKeysElsewhere,
            Error::OnlySystemGenerator => Self::MakeKeysElsewhereOrTrust,
            Error::NothingVaries => Self::MakeRunsDiffer,
            Error::StreamTooLong => Self::GiveFile,
            Error::NoLocks => Self::GiveLock,
            Error::InvalidKdfCost => Self::ChooseKdfMemory,
            Error::SecondPassphrase => Self::ReplacePassphrase,
            Error::UntrustedGenerator => Self::SeedOrTrust,
            Error::PluginNeedsTrust => Self::TrustForPlugin,
            Error::MixedRecipients => Self::AllowMixedRecipients,
            // age-plugin-tpm makes such recipients, and leaves them to age's own plugins.
            Error::Plugin { name, cause, .. }
                if cause.kind() == std::io::ErrorKind::NotFound
                    && matches!(&name[..], "age-plugin-tag" | "age-plugin-tagpq") =>
            {
                Self::InstallTagPlugin
            }
            Error::HoldsMore => Self::ExtractFirstFile,
            Error::LastSlot => Self::AddLockFirst,
            Error::NoMatch => Self::InspectSlots,
            Error::OtherSigner => Self::InspectSigner,
            Error::LogKeysAreFixed => Self::MakeNewLog,
            Error::ContextMissing => Self::GiveContext,
            Error::ContextUnexpected => Self::LeaveOutContext,
            Error::NotSivcrypt(kind) => Self::OpenWith(*kind),
            Error::DamagedSegment { .. }
            | Error::DamagedLog { .. }
            | Error::BadEnd { .. }
            | Error::Truncated
            | Error::NoEndMark
            | Error::Armor(ArmorFault::BadBase64 | ArmorFault::MissingEnd) => Self::Salvage,
            Error::DamagedHeader | Error::TruncatedHeader => Self::SalvageHeader,
            Error::BeyondRepair(_) => Self::SalvageOrRepairFromCopy,
            Error::SalvageUnproven => Self::SalvageWithoutSigner,
            Error::NoRepairData => Self::VerifyOrAddParity,
            Error::KdfTooCostly(cost) => Self::RaiseKdfLimit { bytes: cost.limit_needed() },
            _ => return None,
        })
    }

    pub(crate) fn of_entry(problem: &Problem, name: &Path) -> Option<Self> {
        match problem {
            Problem::LinkToFolder => Some(Self::FollowLink(name.into())),
            Problem::Unmounted => Some(Self::MountOrStartAnew),
            Problem::Subvolume => Some(Self::NameSubvolume),
            Problem::Untrusted(_) => Some(Self::TrustArchive),
            _ => None,
        }
    }

    pub(crate) fn is_to_salvage(&self) -> bool {
        matches!(self, Self::Salvage | Self::SalvageHeader | Self::SalvageOrRepairFromCopy)
    }
}
