use std::io::{IoSlice, Read, Write};

use crate::base::buffer::Buffer;
use crate::base::error::Error;
use crate::io::transfer;
use crate::keys::derivation::{Purpose, SharedKeyMaker};
use crate::keys::signature::Transcript;
use crate::stream::segment::SegmentCipher;
use crate::wire::layout::{TAG_SIZE, Tag};
use crate::wire::log::{Link, MAX_RECORD, PREFIX_LEN, record_prefix};
use crate::wire::params::Binding;
use crate::wire::position::Position;

/// Where a run's chain stands.
pub(crate) struct Chain {
    pub cipher: SegmentCipher,
    /// Counted from the end of the link.
    pub offset: u64,
    pub last: Tag,
    transcript: Option<Transcript>,
}

/// Writes one run. It must not be used after an error.
pub(crate) struct RunWriter<W> {
    keys: SharedKeyMaker,
    binding: Binding,
    link: Link,
    position: Position,
    output: W,
    /// There is none until the first record is known.
    chain: Option<Chain>,
    record: Buffer,
    filled: usize,
}

impl<W: Write> RunWriter<W> {
    pub fn new(
        keys: SharedKeyMaker,
        binding: Binding,
        (link, position): (Link, Position),
        output: W,
    ) -> Result<Self, Error> {
        Ok(Self {
            keys,
            binding,
            link,
            position,
            output,
            chain: None,
            record: Buffer::new(MAX_RECORD)?,
            filled: 0,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let taken = bytes.len().min(MAX_RECORD - self.filled);
        self.record[self.filled..][..taken].copy_from_slice(&bytes[..taken]);
        self.filled += taken;
        if self.filled == MAX_RECORD {
            self.seal()?;
        }
        Ok(taken)
    }

    /// Reads up to the end of a record, and says whether it got there.
    pub fn fill_from(&mut self, input: &mut impl Read) -> Result<bool, Error> {
        self.filled += transfer::read_fully(input, &mut self.record[self.filled..])?;
        if self.filled < MAX_RECORD { Ok(false) } else { self.seal().map(|_| true) }
    }

    /// For another to go on from, between two records. Signatures must be made in turn.
    pub fn unsigned_chain(&mut self) -> Option<(&mut Chain, &mut W)> {
        let chain = self.chain.as_mut().filter(|it| it.transcript.is_none() && self.filled == 0)?;
        Some((chain, &mut self.output))
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        // An empty record would finish the run.
        if self.filled > 0 && self.seal()? {
            return Ok(());
        }
        transfer::flush(&mut self.output)
    }

    pub fn finish(mut self) -> Result<W, Error> {
        if self.filled > 0 {
            self.seal()?;
        }
        self.seal()?;
        transfer::flush(&mut self.output).map(|()| self.output)
    }

    /// Writes what has been gathered as a record, and returns whether it flushed too. It does after
    /// the first, so that no later record can reach a disk without the header.
    fn seal(&mut self) -> Result<bool, Error> {
        let data = &mut self.record[..std::mem::take(&mut self.filled)];
        let mut start = Vec::new();
        let chain = match &mut self.chain {
            Some(chain) => chain,
            None => {
                let link = self.link.to_bytes();
                let content = zeroize::Zeroizing::new(blake3::Hasher::new())
                    .update(&link)
                    .update(data)
                    .finalize();
                let (header, key) =
                    self.keys.new_file(Purpose::Ordinary, &self.binding, self.position, content)?;
                start = [header.as_bytes(), &link].concat();
                let mut transcript = key.transcript();
                transcript.iter_mut().for_each(|transcript| transcript.add(&blake3::hash(&link)));
                let cipher =
                    SegmentCipher::new(header.suite(), &key.log_key(&link), self.keys.backend);
                self.chain.insert(Chain { cipher, offset: 0, last: self.link.last, transcript })
            }
        };
        let prefix = record_prefix(&chain.last, data.len() as u16);
        let tag = chain.cipher.seal(chain.offset, &chain.last, data);
        let signing = chain.transcript.as_mut().zip(self.keys.signing_key.as_ref());
        let signature = signing.map(|(transcript, key)| {
            transcript
                .add(&blake3::Hasher::new().update(&prefix).update(data).update(&tag).finalize());
            transcript.sign(key)
        });
        let signature = signature.as_ref().map_or(&[][..], |signature| signature);
        chain.last = *signature.last_chunk().unwrap_or(&tag);
        chain.offset += (PREFIX_LEN + data.len() + TAG_SIZE + signature.len()) as u64;
        let pieces = [&start[..], &prefix, data, &tag, signature];
        transfer::write_all(&mut self.output, &mut pieces.map(IoSlice::new))?;
        let is_first = !start.is_empty();
        if is_first { transfer::flush(&mut self.output).map(|()| true) } else { Ok(false) }
    }
}
