//! The client's side of C2SP's *Plugin system for age*.

use std::io::{self, ErrorKind, Read, Write};

use base64ct::{Base64Unpadded, Encoding};
use zeroize::Zeroizing;

use crate::encoding::stanza::{self, Stanza, malformed};

/// What a plugin wraps has the size of age's file key.
pub(super) const SECRET_LEN: usize = 16;
const MAX_COMMANDS: usize = 256;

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

fn send(session: &mut dyn PluginSession, words: &[&str], body: &[u8]) -> io::Result<()> {
    session.write_all(&stanza::encode(words, body)).and_then(|()| session.flush())
}

/// Returns the stanzas, as text, in which the plugin wrapped `secret`.
pub(super) fn wrap(
    session: &mut dyn PluginSession,
    add: [&str; 2],
    secret: &[u8],
) -> io::Result<Vec<u8>> {
    send(session, &add, &[])?;
    send(session, &["wrap-file-key"], secret)?;
    let mut text = Vec::new();
    for Stanza { words, body } in serve(session, "recipient-stanza")? {
        if words.is_empty() {
            return Err(malformed("a stanza has no type"));
        }
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        text.extend(stanza::encode(&words, &body).iter());
    }
    if text.is_empty() { Err(malformed("it wrapped nothing")) } else { Ok(text) }
}

/// Gives `None` if the stanzas are not for this identity.
pub(super) fn unwrap(
    session: &mut dyn PluginSession,
    identity: &str,
    stanzas: &[Stanza],
) -> io::Result<Option<Zeroizing<Vec<u8>>>> {
    send(session, &["add-identity", identity], &[])?;
    for Stanza { words, body } in stanzas {
        let words = ["recipient-stanza", "0"].into_iter().chain(words.iter().map(String::as_str));
        send(session, &words.collect::<Vec<_>>(), body)?;
    }
    let mut keys = serve(session, "file-key")?;
    match keys.pop() {
        Some(key) if key.body.len() != SECRET_LEN || !keys.is_empty() => {
            Err(malformed("it gave other than one key of 16 bytes"))
        }
        key => Ok(key.map(|key| key.body)),
    }
}

/// Ends our phase, and answers the plugin through its own. Returns what came with the commands
/// named `result`.
fn serve(mut session: &mut dyn PluginSession, result: &str) -> io::Result<Vec<Stanza>> {
    send(session, &["done"], &[])?;
    let mut results = Vec::new();
    for _ in 0..MAX_COMMANDS {
        let Stanza { words, body } =
            stanza::read(&mut session).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => io::Error::other("it ended without an answer"),
                _ => error,
            })?;
        let (command, arguments) = (words[0].as_str(), &words[1..]);
        match command {
            "done" => return Ok(results),
            "error" => {
                let _ = send(session, &["ok"], &[]);
                return Err(io::Error::other(printable(&body)));
            }
            _ if command != result => converse(session, command, arguments, &body)?,
            _ if arguments.first().is_some_and(|file| file == "0") => {
                results.push(Stanza { words: arguments[1..].to_vec(), body });
                send(session, &["ok"], &[])?;
            }
            _ => return Err(malformed("it answered for another file")),
        }
    }
    Err(malformed("it does not stop talking"))
}

fn converse(
    session: &mut dyn PluginSession,
    command: &str,
    arguments: &[String],
    body: &[u8],
) -> io::Result<()> {
    let text = printable(body);
    match command {
        "msg" => {
            session.show(&text);
            send(session, &["ok"], &[])
        }
        "request-secret" | "request-public" => {
            match session.ask(&text, command == "request-secret") {
                Some(answer) => send(session, &["ok"], &answer),
                None => send(session, &["fail"], &[]),
            }
        }
        "confirm" => {
            let decode = |word: &String| Some(printable(&Base64Unpadded::decode_vec(word).ok()?));
            let choices: Option<Vec<_>> = arguments.iter().map(decode).collect();
            let choice = match choices.as_deref() {
                Some([yes]) => session.confirm(&text, yes, None),
                Some([yes, no]) => session.confirm(&text, yes, Some(no)),
                _ => return Err(malformed("a question has no valid choices")),
            };
            match choice {
                Some(choice) => send(session, &["ok", if choice { "yes" } else { "no" }], &[]),
                None => send(session, &["fail"], &[]),
            }
        }
        _ => send(session, &["unsupported"], &[]),
    }
}
