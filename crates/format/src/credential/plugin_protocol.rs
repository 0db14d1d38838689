//! The client's side of C2SP's *Plugin system for age*.

use std::io::{self, ErrorKind, Read, Write};

use base64ct::{Base64Unpadded, Encoding};
use zeroize::Zeroizing;

use crate::encoding::stanza::{self, Stanza, malformed};

/// What a plugin wraps has the size of age's file key.
pub(super) const SECRET_LEN: usize = 16;
const MAX_COMMANDS: usize = 256;

pub(super) type Secrets = Vec<Zeroizing<Vec<u8>>>;

/// One run of a plugin's program, and the person who answers it. Reading and writing reach the
/// program's stdout and stdin, and should fail if it hangs. Dropping this should end it.
///
/// Its texts come with control characters escaped.
pub trait PluginSession: Read + Write {
    /// Shows a message.
    fn show(&mut self, message: &str);

    /// Asks for a line, such as a PIN. `None` means that nobody can be asked.
    fn ask(&mut self, question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>>;

    /// Offers one or two choices, and says whether `yes` was taken.
    fn confirm(&mut self, question: &str, yes: &str, no: Option<&str>) -> Option<bool>;
}

fn printable(bytes: &[u8]) -> String {
    let show = |character: char| match character {
        '\'' | '"' | '\\' => character.into(),
        '\n' => " ".into(),
        _ => character.escape_debug().to_string(),
    };
    String::from_utf8_lossy(bytes).trim().chars().map(show).collect()
}

/// Our side of one run.
pub(super) struct Client {
    session: Box<dyn PluginSession>,
    pub has_asked_for_secret: bool,
    is_post_quantum: bool,
    /// What the plugin has said against one stanza, which may be another plugin's.
    complaint: Option<String>,
}

impl Client {
    pub fn new(session: Box<dyn PluginSession>) -> Self {
        Self { session, has_asked_for_secret: false, is_post_quantum: false, complaint: None }
    }

    fn send(&mut self, words: &[&str], body: &[u8]) -> io::Result<()> {
        self.session.write_all(&stanza::encode(words, body)).and_then(|()| self.session.flush())
    }

    /// Returns the stanzas, as text, in which the plugin wrapped `secret`, and whether it labels
    /// them as post-quantum.
    pub fn wrap(&mut self, add: [&str; 2], secret: &[u8]) -> io::Result<(Vec<u8>, bool)> {
        self.send(&add, &[])?;
        self.send(&["wrap-file-key"], secret)?;
        self.send(&["extension-labels"], &[])?;
        let mut text = Vec::new();
        for Stanza { words, body } in self.serve("recipient-stanza", 1)? {
            if words.is_empty() {
                return Err(malformed("a stanza has no type"));
            }
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            text.extend(stanza::encode(&words, &body).iter());
        }
        if text.is_empty() {
            return Err(malformed("it wrapped nothing"));
        }
        Ok((text, self.is_post_quantum))
    }

    /// Each slot wraps a secret of its own, so its stanzas go as a file of their own.
    pub fn unwrap(&mut self, identity: &str, slots: &[Vec<Stanza>]) -> io::Result<Secrets> {
        self.send(&["add-identity", identity], &[])?;
        for (file, stanzas) in slots.iter().enumerate() {
            for Stanza { words, body } in stanzas {
                let start = ["recipient-stanza", &file.to_string()];
                let words = start.into_iter().chain(words.iter().map(String::as_str));
                self.send(&words.collect::<Vec<_>>(), body)?;
            }
        }
        let keys = self.serve("file-key", slots.len())?;
        if keys.len() > slots.len() || keys.iter().any(|key| key.body.len() != SECRET_LEN) {
            return Err(malformed("it gave other than one key of 16 bytes"));
        }
        Ok(keys.into_iter().map(|key| key.body).collect())
    }

    /// Ends our phase, and answers the plugin through its own. Returns what came with the commands
    /// named `result`.
    fn serve(&mut self, result: &str, files: usize) -> io::Result<Vec<Stanza>> {
        self.send(&["done"], &[])?;
        let mut results = Vec::new();
        let ending = self.gather(result, files, &mut results);
        match self.complaint.take() {
            Some(complaint) if results.is_empty() => Err(io::Error::other(complaint)),
            Some(_) => Ok(results),
            None => ending.map(|()| results),
        }
    }

    fn gather(&mut self, result: &str, files: usize, results: &mut Vec<Stanza>) -> io::Result<()> {
        for _ in 0..MAX_COMMANDS + files {
            let Stanza { words, body } =
                stanza::read(&mut self.session).map_err(|error| match error.kind() {
                    ErrorKind::UnexpectedEof => io::Error::other("it ended without an answer"),
                    _ => error,
                })?;
            let (command, arguments) = (words[0].as_str(), &words[1..]);
            let first = arguments.first().map_or("", String::as_str);
            match command {
                "done" => return Ok(()),
                "error" if first == "stanza" && files > 1 => {
                    self.complaint.get_or_insert(printable(&body));
                }
                "error" => {
                    let _ = self.send(&["ok"], &[]);
                    return Err(io::Error::other(printable(&body)));
                }
                "labels" => self.is_post_quantum = arguments.iter().any(|it| it == "postquantum"),
                _ if command != result => {
                    self.converse(command, arguments, &body)?;
                    continue;
                }
                _ if first.parse().is_ok_and(|file: usize| file < files) => {
                    results.push(Stanza { words: arguments[1..].to_vec(), body });
                }
                _ => return Err(malformed("it answered for another file")),
            }
            self.send(&["ok"], &[])?;
        }
        Err(malformed("it does not stop talking"))
    }

    fn converse(&mut self, command: &str, arguments: &[String], body: &[u8]) -> io::Result<()> {
        let text = printable(body);
        match command {
            "msg" => {
                self.session.show(&text);
                self.send(&["ok"], &[])
            }
            // The complaint may have been of a wrong PIN.
            "request-secret" if self.has_asked_for_secret && self.complaint.is_some() => {
                self.send(&["fail"], &[])
            }
            "request-secret" | "request-public" => {
                self.has_asked_for_secret |= command == "request-secret";
                match self.session.ask(&text, command == "request-secret") {
                    Some(answer) => self.send(&["ok"], &answer),
                    None => self.send(&["fail"], &[]),
                }
            }
            "confirm" => {
                let decode =
                    |word: &String| Some(printable(&Base64Unpadded::decode_vec(word).ok()?));
                let choices: Option<Vec<_>> = arguments.iter().map(decode).collect();
                let choice = match choices.as_deref() {
                    Some([yes]) => self.session.confirm(&text, yes, None),
                    Some([yes, no]) => self.session.confirm(&text, yes, Some(no)),
                    _ => return Err(malformed("a question has no valid choices")),
                };
                match choice {
                    Some(choice) => self.send(&["ok", if choice { "yes" } else { "no" }], &[]),
                    None => self.send(&["fail"], &[]),
                }
            }
            _ => self.send(&["unsupported"], &[]),
        }
    }
}
