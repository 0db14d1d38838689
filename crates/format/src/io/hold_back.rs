use std::io::{self, IoSliceMut, Read};

/// Keeps back the last bytes of an input, which are known to be the last only at its end.
pub(crate) struct HoldBack {
    count: usize,
    held: Vec<u8>,
}

impl HoldBack {
    pub fn new(count: usize) -> Self {
        Self { count, held: Vec::new() }
    }

    pub fn held(&self) -> &[u8] {
        &self.held
    }

    pub fn read(&mut self, input: &mut dyn Read, buffers: &mut [IoSliceMut]) -> io::Result<usize> {
        if self.count == 0 {
            return input.read_vectored(buffers);
        }
        let Some(buffer) = buffers.iter_mut().find(|buffer| !buffer.is_empty()) else {
            return Ok(0);
        };
        // Reading behind the held bytes spares moving what was read.
        if self.held.len() == self.count && buffer.len() > self.count {
            let len = input.read(&mut buffer[self.count..])?;
            buffer[..self.count].copy_from_slice(&self.held);
            self.held.copy_from_slice(&buffer[len..][..self.count]);
            return Ok(len);
        }
        while self.held.len() <= self.count {
            let room = buffer.len().min(self.count);
            match input.read(&mut buffer[..room])? {
                0 => return Ok(0),
                len => self.held.extend_from_slice(&buffer[..len]),
            }
        }
        let len = self.held.len() - self.count;
        buffer[..len].copy_from_slice(self.held.drain(..len).as_slice());
        Ok(len)
    }
}
