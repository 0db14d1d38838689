use std::io::{self, IoSliceMut, Read};

/// Reads all but the last bytes of an input, which are known to be the last only at its end.
pub(crate) struct HoldBack<R> {
    input: R,
    count: usize,
    held: Vec<u8>,
}

impl<R> HoldBack<R> {
    pub fn new(input: R, count: usize) -> Self {
        Self { input, count, held: Vec::new() }
    }

    pub fn held(&self) -> &[u8] {
        &self.held
    }

    /// For seeking: forgets what is held, and gives the input and how far it is ahead.
    pub fn restart(&mut self) -> (&mut R, usize) {
        (&mut self.input, std::mem::take(&mut self.held).len())
    }
}

impl<R: Read> Read for HoldBack<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.count == 0 {
            return self.input.read(buffer);
        }
        // Reading behind the held bytes spares moving what was read.
        if self.held.len() == self.count && buffer.len() > self.count {
            let len = self.input.read(&mut buffer[self.count..])?;
            buffer[..self.count].copy_from_slice(&self.held);
            self.held.copy_from_slice(&buffer[len..][..self.count]);
            return Ok(len);
        }
        while self.held.len() <= self.count {
            let room = buffer.len().min(self.count);
            match self.input.read(&mut buffer[..room])? {
                0 => return Ok(0),
                len => self.held.extend_from_slice(&buffer[..len]),
            }
        }
        let len = self.held.len() - self.count;
        buffer[..len].copy_from_slice(self.held.drain(..len).as_slice());
        Ok(len)
    }

    fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        if self.count == 0 {
            return self.input.read_vectored(buffers);
        }
        buffers.iter_mut().find(|buffer| !buffer.is_empty()).map_or(Ok(0), |first| self.read(first))
    }
}
