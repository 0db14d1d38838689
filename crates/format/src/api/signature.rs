//! Who signed a file, for those who cannot open it.

use super::container::Container;
use super::decryptor::Decryptor;
use super::log_pass::LogPass;
use crate::base::error::Error;
use crate::keys::signature::{Transcript, check_slot};
use crate::parallel::input::BatchInput;
use crate::parallel::signature;
use crate::stream::findings::Findings;
use crate::stream::log::run::Depth;
use crate::wire::layout::Layout;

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
            let pass = LogPass {
                keyring: self.keyring.clone(),
                backend: self.backend,
                depth: Depth::Signatures,
            };
            let findings = pass.whole(&mut container.rest, false)?;
            return Ok(Findings {
                repair: container.repair.map(|monitor| monitor.report()),
                ..findings
            });
        }
        let layout = Layout::after_header(header.size(), header.params);
        let input = match container.rest.as_file() {
            Some(file) => BatchInput::from_file(file, layout, 0..u64::MAX),
            None => BatchInput::from_stream(&mut container.rest, layout, 0..u64::MAX)?,
        };
        let len = signature::check(&input, transcript, threads)?;
        // Frames hide their length from those without a key.
        let len = if container.header.has_frames() { 0 } else { len };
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
