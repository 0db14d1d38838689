//! An age plugin's run, which `sivcrypt._plugin` starts and ends.

use std::io::{self, Read, Write};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sivcrypt_format::{CredentialError, CredentialLine, Plugin, PluginSession};
use zeroize::Zeroizing;

use crate::failure::calling;
use crate::source::Stream;

struct Session {
    object: Py<PyAny>,
    output: Stream,
    /// What a callback raised, which ends the run at its next write.
    raised: Option<io::Error>,
}

pub fn parse(line: &CredentialLine, start: &Py<PyAny>) -> Result<Plugin, CredentialError> {
    let start = Python::attach(|py| start.clone_ref(py));
    sivcrypt_format::PluginRunner::new(move |name, argument| {
        calling(|py| {
            let object = start.call1(py, (name, argument))?;
            let output = Stream { read: object.getattr(py, "read")? };
            Ok(Box::new(Session { object, output, raised: None }) as Box<dyn PluginSession>)
        })
    })
    .parse(line.expose())
}

impl Session {
    fn converse<T>(
        &mut self,
        talk: impl FnOnce(&Bound<PyAny>) -> PyResult<Option<T>>,
    ) -> Option<T> {
        let answer = calling(|py| talk(self.object.bind(py)));
        answer.map_err(|error| self.raised = Some(error)).ok().flatten()
    }
}

impl Read for Session {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.output.read(buffer)
    }
}

impl Write for Session {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.raised.take().map_or(Ok(()), Err)?;
        calling(|py| self.object.call_method1(py, "send", (PyBytes::new(py, bytes),)).map(drop))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PluginSession for Session {
    fn show(&mut self, message: &str) {
        self.converse(|object| object.call_method1("show", (message,)).map(|_| Some(())));
    }

    fn ask(&mut self, question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>> {
        let answer: Option<String> =
            self.converse(|object| object.call_method1("ask", (question, is_secret))?.extract());
        answer.map(|text| text.into_bytes().into())
    }

    fn confirm(&mut self, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        self.converse(|object| object.call_method1("confirm", (question, yes, no))?.extract())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = calling(|py| self.object.call_method0(py, "close").map(drop));
    }
}
