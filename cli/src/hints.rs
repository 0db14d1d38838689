//! The command's words for each remedy.

use sivcrypt_format::{Backend, CredentialKind, Foreign};
use sivcrypt_ops::{Remedy, escape};

pub fn words_for(remedy: &Remedy) -> Option<String> {
    use Remedy::*;
    let words = match remedy {
        GiveLock => {
            "use -k KEYFILE, -r RECIPIENT, -p or --passphrase-file; `sivcrypt keygen -o KEYFILE` makes a key"
        }
        GiveNewLock => "use --new-key-file, --new-passphrase or --new-recipient, or --remove",
        GiveCredential => "use -k/--key-file, -i/--identity, --passphrase-file or --passphrase-env",
        GivePassphrase => "use --passphrase-file or --passphrase-env",
        GiveNewPassphrase => "use --new-passphrase-file or --new-passphrase-env",
        GiveOpenerOfProtectedKey => {
            "also give its key, identity or passphrase; `sivcrypt inspect` shows which it takes"
        }
        GiveContext => "give the same --context as when it was encrypted",
        LeaveOutContext => "leave out --context",
        GiveNewIdentityToo => {
            "if an earlier run has changed it, give the new identity too, with -i"
        }
        SlotMayBeRemoved => "an earlier run may have removed this credential's slot",
        InspectSlots => "`sivcrypt inspect` shows which kinds of credential the file takes",
        InspectSigner => "`sivcrypt inspect` shows who it claims to be signed by",
        Upgrade => "it has a kind of slot that a newer sivcrypt may know",
        RaiseKdfLimit { bytes } => {
            return Some(format!(
                "if you trust the file, add --max-kdf-memory {}M",
                bytes.div_ceil(1 << 20)
            ));
        }
        RaiseMemoryLimit => "free some memory, or raise the container's or the service's limit",
        LowerKdfMemory => "a passphrase needs less with a smaller --kdf-memory",
        ChooseKdfMemory => "--kdf-memory takes a size such as 64M, and at least 32K",
        UseAs(kind) => return use_of(*kind).map(String::from),
        MakeEd25519Key => "`sivcrypt keygen --signing` makes an Ed25519 key",
        UseAsPassphrase => {
            "a passphrase goes with --passphrase-file; `sivcrypt keygen` makes the other kinds"
        }
        OneInEachFile => "give each in a file of its own",
        KeepSecretInFile => {
            "arguments are visible to other users; keep it in a file, and name that"
        }
        NameVariable => "give the name of an exported variable, without $",
        UseAsRecipientsFile => "a file of recipients goes with -R/--recipients-file",
        KeepPluginIdentityInFile => {
            "keep a plugin's identity in a file, and give that to -R/--recipients-file"
        }
        AskPluginForRecipient => "only the plugin's own program can give its recipient",
        InstallTagPlugin => {
            "this plugin comes with age 1.3 and later, not with the program that made the recipient"
        }
        PluginMadeNativeSlot => {
            "the file has only native age slots, which sivcrypt cannot pass to a plugin; \
             have the plugin export a native identity, and encrypt to its own kind of recipient from now on"
        }
        AllowMixedRecipients => "use recipients of one kind, or add --allow-mixed-recipients",
        MakeKeysElsewhere => {
            "make keys on another machine, with `sivcrypt keygen` and a working generator, and copy them here"
        }
        MakeKeysElsewhereOrTrust => "make keys on another machine, or add --trust-rng",
        SeedOrTrust => {
            "on an ordinary computer, add --trust-rng; for a device, run `sivcrypt keygen --seed -o seed` \
             on a good machine, move that file to the device, and add --seed-file seed"
        }
        SeedOrTrustOrKeepPayload => {
            "on an ordinary computer, add --trust-rng; on a device, --seed-file or --keep-payload"
        }
        TrustForPlugin => {
            "on an ordinary computer, add --trust-rng; a device should encrypt to an identity that is kept behind the plugin"
        }
        MakeRunsDiffer => {
            "add --seed-file, set STATE_DIRECTORY to a folder that outlives a reboot, encrypt a file \
             and not a pipe, or add --trust-rng"
        }
        SeedNeedsSync => "keep the seed on a file system that can sync",
        SeedNeedsWritableFolder => "the seed's folder must be writable",
        SeedNeedsMountedFolder => "in a container, mount its folder and not the file alone",
        RemoveOtherLink => "remove the other link",
        ReplacePassphrase => {
            "to change the passphrase, leave out --add and name every lock that should stay"
        }
        AddLockFirst => "add another lock first, or in the same run",
        KeepPayload => "--keep-payload changes the keys of a damaged file too",
        MakeNewLog => {
            "make a new log: sivcrypt decrypt -k OLD -c FILE | sivcrypt encrypt --log -k NEW -o NEW_FILE"
        }
        Force => "add --force to replace it",
        NoSync => "if this file system cannot sync, add --no-sync to do without",
        ChooseAnotherOutput => "choose another output",
        ChooseAnotherKeyName => "keygen never overwrites; choose another name",
        MakeKeyOnAnotherFileSystem => "make it on another file system, and copy it here",
        NameAFile => "name a file, or use --output-dir",
        TakeFolder => "add --recursive to take the files in it, or use `sivcrypt pack`",
        RenameStranded(name) => {
            return Some(format!(
                "the whole new file is {}, in the same folder: rename it",
                escape(name)
            ));
        }
        Redirect => "redirect it, or add -o FILE or --armor",
        RemoveToEmpty => {
            "if nothing is what you mean to store, remove the output first, or use --from-command"
        }
        RetryWhenQuiet => "try again when nothing is writing to it, or work from a snapshot",
        GiveFile => "give it as a file",
        OpenWith(kind) => return way_to_open(*kind).map(String::from),
        Salvage => "`sivcrypt decrypt --salvage` recovers everything that still verifies",
        SalvageHeader => {
            "`sivcrypt decrypt --salvage` may still open it, if your key's slot is whole"
        }
        SalvageOrRepairFromCopy => {
            "`sivcrypt decrypt --salvage` recovers the rest; with a second copy, try `sivcrypt repair --from COPY`"
        }
        SalvageArchive => {
            "`sivcrypt unpack --salvage` restores every file that damage did not touch"
        }
        SalvageWithoutSigner => {
            "run it without --signer to get what still verifies, whoever wrote it"
        }
        Repair => "`sivcrypt repair` mends all of it, and needs no key",
        RepairElsewhere => "add -o FILE or --check",
        ExtractFirstFile => "`sivcrypt repair -o FILE` gives the first sivcrypt file alone",
        VerifyOrAddParity => {
            "`sivcrypt verify` checks it with a key, and `sivcrypt repair --parity` adds some"
        }
        PipeIntoTar => "if it holds a tar, pipe `sivcrypt decrypt -c` into `tar xf -`",
        GiveWholeChain => {
            "name the folder, or the full archive and every increment up to this one; \
             `sivcrypt list --changes` reads one alone"
        }
        ShowHistory => "`sivcrypt history` shows the nights, and what --at takes to choose each",
        EarlierNightOrSalvage(at) => {
            let earlier = at
                .as_ref()
                .map(|at| format!("`unpack --at {at}` gives that night, and "))
                .unwrap_or_default();
            return Some(format!(
                "{earlier}`unpack --salvage` gives what is left of each file; `pack --full` starts a new chain"
            ));
        }
        MountOrStartAnew => {
            "mount it; if it is gone for good, --exclude it, or run once with --full"
        }
        UnpackPatches => "`sivcrypt unpack` restores it, with the archives that it builds on",
        GiveRule => "add --keep-last, --keep-daily, --keep-weekly, --keep-monthly or --keep-yearly",
        GiveRecipients => "name those that the device uses, with -R or -r",
        KeepLast => "--keep-last needs no clock",
        SignerAndSign => "give --signer with the device's key and yours, and --sign",
        ChangeLocks => "give the locks that the device uses, or add --change-locks",
        MoveAway => "move it away, or unpack into another folder",
        AvoidClash => "names are stored without a leading / or ../, and links are not followed",
        ListNames => "`sivcrypt list` shows the names; a pattern must match from their start",
        Unpack => {
            "`sivcrypt unpack` restores the files of an archive, of which `decrypt` gives only the tar"
        }
        FollowLink(path) => {
            return Some(format!("to store what it leads to, write {}/", escape(path)));
        }
        NameSubvolume => "name it as a PATH too, or --exclude it",
        TrustArchive => "name its writer with --signer, or add --trust-archive",
        StartNewChain => "with a new name, a full archive starts a new chain",
        NextIncrementIsLarger => {
            "the archive is whole, but the next increment will not build on it"
        }
        ChooseBackend => {
            return Some(format!("use one of {}", Vec::from_iter(Backend::names()).join(", ")));
        }
        Other(words) => words,
    };
    Some(words.into())
}

fn use_of(kind: CredentialKind) -> Option<&'static str> {
    Some(match kind {
        CredentialKind::Key => "a key goes with -k/--key-file or --key-env",
        CredentialKind::Seed => "a seed goes with --seed-file",
        CredentialKind::Identity => {
            "an identity goes with -i/--identity; to encrypt, `sivcrypt pubkey FILE` gives its recipient for -r"
        }
        CredentialKind::Recipient => {
            "a recipient goes with -r/--recipient or -R/--recipients-file, and only encrypts"
        }
        CredentialKind::SigningKey => {
            "it goes with --sign or -i; `sivcrypt pubkey FILE` gives its line for --signer or -R"
        }
        CredentialKind::Signer => {
            "a public key goes with --signer or -R; --sign takes the private one"
        }
        _ => return None,
    })
}

fn way_to_open(kind: Foreign) -> Option<&'static str> {
    Some(match kind {
        Foreign::Age => "open it with `age --decrypt`",
        Foreign::Gpg => "open it with `gpg --decrypt`",
        Foreign::OpenSsl => "open it with `openssl enc -d`",
        Foreign::TextMode => "transfer the original again in binary mode, or encrypt with --armor",
        Foreign::PowerShell => "go back to the original, and use -o instead of > or |, or --armor",
        _ => return None,
    })
}
