//! What a container says of itself to someone with no key.

use std::io::{self, IoSliceMut};

use super::container::Container;
use super::decryptor::Decryptor;
use super::reader::{Body, Reader};
use crate::base::error::Error;
use crate::io::transfer::read_fully;
use crate::keys::signature::{Transcript, check_slot};
use crate::parallel::open::batches;
use crate::parallel::records::Records;
use crate::parallel::signature;
use crate::stream::findings::Findings;
use crate::stream::log::run::{Depth, RunOpener};
use crate::stream::pieces::EVERYTHING;
use crate::wire::layout::{Layout, SEGMENT_SIZE};

impl Container<'_> {
    /// The plaintext length that the container's size implies, or if it
    /// [has frames](crate::Header::has_frames), their length. A stream is read to its end. An archive
    /// with a [place](crate::Header::place) that is cut short always fails this.
    pub fn claimed_len(mut self) -> Result<u64, Error> {
        self.require_header()?;
        if self.header.is_log() {
            return Ok(self.survey_log()?.written);
        }
        let start = self.header.size();
        let layout = Layout::after_header(start, self.header.params);
        let mut last = vec![0; layout.end_mark.len()];
        let end = match self.stored.as_file() {
            Some(file) => {
                file.read_exactly(
                    &mut [IoSliceMut::new(&mut last)],
                    file.size - layout.end_mark.len() as u64,
                )?;
                file.size
            }
            None => {
                let (mut end, mut buffer) = (start, vec![0; SEGMENT_SIZE]);
                while let len @ 1.. = read_fully(&mut self.stored, &mut buffer)? {
                    last.extend(&buffer[len.saturating_sub(layout.end_mark.len())..len]);
                    end += len as u64;
                    last.drain(..last.len() - layout.end_mark.len());
                }
                end
            }
        };
        layout.signature_in(&last).and_then(|_| layout.claimed_len(end))
    }

    /// Reads a log through with no key, for the runs, the length and the gaps that it claims.
    pub fn survey_log(self) -> Result<Findings, Error> {
        let (keyring, backend) = Default::default();
        self.read_log(RunOpener { keyring, backend, depth: Depth::Checksums }, true)
    }

    fn read_log(self, opener: RunOpener, salvages: bool) -> Result<Findings, Error> {
        if !self.header.is_log() {
            return Err(Error::NotALog);
        }
        let records = Records::new(self.stored, opener, salvages)?;
        Reader::new(Body::Log(records), self.repair).copy_to(io::sink())
    }
}

impl Decryptor {
    /// Checks both signatures of a file against the [signers](Self::signer), with no credential.
    /// That shows who signed these bytes, not that they open: nothing is decrypted. The findings'
    /// length is what the file's size implies, or 0 if it has frames.
    pub fn verify_signature(&self, mut container: Container<'_>) -> Result<Findings, Error> {
        container.require_header()?;
        let (header, threads) = (&container.header, self.keyring.allowance.threads);
        check_slot(header.signature.as_ref(), header.params, &self.keyring.signers)?;
        container.repair.iter().for_each(|monitor| monitor.check_parity());
        let transcript =
            Transcript::new(header.params, header.signature.as_ref().ok_or(Error::Unsigned)?);
        if header.is_log() {
            return container.read_log(self.run_opener(Depth::Signatures), false);
        }
        let (layout, mut feed) = (Layout::after_header(header.size(), header.params), None);
        let input = batches(&mut container.stored, &mut feed, layout, EVERYTHING)?;
        let len = signature::check(&input, transcript, None, threads)?;
        // Frames hide their length from those without a key.
        let len = if header.has_frames() { 0 } else { len };
        let repair = container.repair.as_ref().map(|monitor| monitor.report());
        Ok(Findings {
            repair,
            written: len,
            reached: len,
            signature_verified: true,
            ..Findings::default()
        })
    }
}
