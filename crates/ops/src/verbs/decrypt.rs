//! Decrypting and verifying.

use std::io::Read;

use sivcrypt_format::{Container, Error, Findings, Header, Input, Offset, Reader};
use sivcrypt_fs::Reading;

use super::update;
use crate::credentials::given::Label;
use crate::credentials::keys::{Keys, no_credential};
use crate::failure::{About, Failure, Status};
use crate::remedy::Remedy;
use crate::source::Source;
use crate::target::{Outputs, Target, Transfer};
use crate::verdict;

/// What to decrypt of a file. The default is all of it.
#[derive(Clone, Copy, Default)]
pub struct Part {
    /// Where to start.
    pub offset: Option<Offset>,
    /// After how many bytes to stop.
    pub length: Option<u64>,
    /// Whether to keep what verifies, with zeros for the rest.
    pub salvage: bool,
}

/// What verifying found, as far as it got.
#[derive(Default)]
pub struct Verification {
    /// What the file claims.
    pub header: Option<Header>,
    /// There is none if only signers were given.
    pub opened_by: Option<Label>,
    /// There are none if the payload was not read to its end.
    pub findings: Option<Findings>,
    /// Anything that is wrong.
    pub failure: Option<Failure>,
}

impl Verification {
    /// The plaintext's length, if its end was seen. That of frames takes a key.
    pub fn plaintext_bytes(&self) -> Option<u64> {
        let is_known = self.opened_by.is_some() || !self.header.as_ref()?.has_frames();
        self.findings.as_ref().filter(|it| it.end_verified() && is_known).map(Findings::bytes)
    }
}

impl Keys {
    /// Decrypts on `threads` threads, or with 0 on as many as serve.
    pub fn decrypt(
        &self,
        source: Source,
        target: Target,
        outputs: &Outputs,
        part: Part,
        threads: usize,
    ) -> Result<Transfer, Failure> {
        self.try_decrypt(source, target, outputs, part, threads).map_err(|mut failure| {
            failure.remedy.take_if(|remedy| part.salvage && remedy.is_to_salvage());
            failure
        })
    }

    fn try_decrypt(
        &self,
        source: Source,
        target: Target,
        outputs: &Outputs,
        part: Part,
        threads: usize,
    ) -> Result<Transfer, Failure> {
        let (name, location) = (source.name.clone(), source.location().cloned());
        if source.may_block() {
            outputs.check(&target)?;
        }
        let opened = source.start(&self.session, Reading::Container)?;
        let is_range = part.offset.is_some() || part.length.is_some();
        // Only a whole file may pass for the original.
        let info = opened.info.filter(|_| !is_range);
        let (modified, existing) = (
            info.and_then(|info| info.modified_time()),
            target.existing().filter(|_| outputs.options.update),
        );
        let mut is_stale = false;
        if let (Some(location), Some(info), Some(existing)) = (location, info, existing)
            && existing.may_have_time_of(&info)
            && let Some(output) =
                target.open_existing().filter(|output| !info.is_older_than(output))
        {
            let container =
                Source::file(name.clone(), location).container(&self.session, part.salvage)?;
            is_stale =
                !update::holds(self.unlock(container).about(&name)?.threads(threads), &output);
            is_stale &= existing.modified <= info.modified;
        }
        // Before any prompt.
        let wanted_time = modified.filter(|_| !is_stale);
        let is_needed = match outputs.is_needed(&target, wanted_time) {
            // An archive is often named after the folder that it holds.
            Err(failure) if failure.remedy == Some(Remedy::NameAFile) && !opened.is_pipe => {
                let has_frames =
                    Container::open(opened.body).is_ok_and(|it| it.header().has_frames());
                return Err(if has_frames { failure.remedy(Remedy::Unpack) } else { failure });
            }
            is_needed => is_needed?,
        };
        if !is_needed {
            if existing.is_some_and(|it| it.modified_time() > modified) && !outputs.options.force {
                self.session
                    .warn(format_args!("{}: skipped, since it is newer than {name}", target.name));
            }
            return Ok(Transfer::default());
        }
        let container =
            Container::open(Input::from(opened.body).salvage(part.salvage)).about(&name)?;
        let mut unlocked = self.unlock(container).about(&name)?.threads(threads);
        if is_range {
            unlocked = unlocked.range(part.offset.unwrap_or(Offset::FromStart(0)), part.length);
        }
        let Some(mut sink) = outputs.create_unless_skipped(target, wanted_time)? else {
            return Ok(Transfer::default());
        };
        let is_staged = sink.output().is_some_and(|output| output.is_staged());
        let may_have_patches = !is_range && unlocked.place().is_some_and(|it| it.has_patches);
        let copy = |mut reader: Reader<'static>| {
            if may_have_patches {
                reader.keep_index();
            }
            reader.copy_to(&mut sink).map(|findings| (findings, reader))
        };
        let (findings, mut reader) =
            unlocked.withheld(is_staged).reader().and_then(copy).map_err(|error| match error {
                Error::NotSeekable => Failure::usage(
                    "a negative offset needs a binary file, not a pipe or armored text",
                )
                .about(&name),
                _ => Failure::in_transfer(error, &name, &sink.name),
            })?;
        let mut loss = verdict::of_payload(&findings, "lost, and written as zeros");
        if may_have_patches
            && loss.is_none()
            && sivcrypt_archive::has_patches(&mut reader).about(&name)?
        {
            let message = "this increment holds patches, which tar cannot restore";
            loss = Some(Failure::new(Status::Incomplete, message).remedy(Remedy::UnpackPatches));
        }
        let loss = loss.map(|it| it.about(&name));
        match (sink.output(), &loss) {
            (Some(output), Some(_)) => output.set_modified(None),
            (Some(output), None) if is_stale => output.replace_with_time(modified),
            _ => {}
        }
        self.session.warn_if_mended(findings.repair().filter(|_| loss.is_none()), &name);
        Ok(Transfer { sink: Some(sink), bytes: findings.bytes(), findings: Some(findings), loss })
    }

    /// The plaintext, to be read on the caller's thread.
    pub fn reader(&self, source: Source) -> Result<Reader<'static>, Failure> {
        let name = source.name.clone();
        let unlocked = self.unlock(source.container(&self.session, false)?).about(&name)?;
        unlocked.threads(1).reader().about(name)
    }

    /// A log that may still grow: see [`Decryptor::log_reader`](sivcrypt_format::Decryptor::log_reader).
    pub fn log_reader<'a>(&self, log: impl Read + Send + 'a) -> Result<Reader<'a>, Failure> {
        // A log has no passphrase to ask for.
        if self.none_given {
            return Err(no_credential("no credential was given"));
        }
        Ok(self.decryptor.log_reader(log)?)
    }

    /// Checks all of a file, and an archive's tar and index too. Given only signers, it checks the
    /// signatures.
    pub fn verify(&self, source: Source, header_only: bool, threads: usize) -> Verification {
        let (name, mut seen) = (source.name.clone(), Verification::default());
        let examine = || {
            let container = source.container(&self.session, false)?;
            seen.header = Some(container.header().clone());
            if self.none_given && !self.signers().is_empty() && !header_only {
                return self.decryptor.verify_signature(container).map(Some).about(&name);
            }
            let unlocked = self.unlock(container).about(&name)?.threads(threads);
            seen.opened_by = Some(self.opened_by(&unlocked));
            let findings = (!header_only).then(|| sivcrypt_archive::verify(unlocked));
            findings
                .transpose()
                .map_err(|error| Failure::of_archives(error, std::slice::from_ref(&name)))
        };
        let findings = match examine() {
            Ok(Some(findings)) => findings,
            result => return Verification { failure: result.err(), ..seen },
        };
        let damage = verdict::of_payload(&findings, "damaged").map(|damage| match damage.status {
            Status::Incomplete => damage,
            _ => damage.remedy(Remedy::Salvage),
        });
        let failure =
            damage.or_else(|| verdict::of_blocks(findings.repair()?)).map(|it| it.about(name));
        Verification { findings: Some(findings), failure, ..seen }
    }
}
