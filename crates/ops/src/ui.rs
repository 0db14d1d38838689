use std::io;

use sivcrypt_format::Passphrase;
use zeroize::Zeroizing;

use crate::failure::Failure;

/// The person at a front end. By default there is nobody, which `()` stands for; a question then
/// gives `None`. Texts come escaped.
#[allow(unused_variables)]
pub trait Ui: Send + Sync {
    /// Asks for the passphrase of a file, or of the credential that `of` names. The answer is a
    /// line as it was typed.
    fn passphrase(
        &self,
        of: Option<&str>,
        is_retry: bool,
    ) -> Result<Option<Zeroizing<Vec<u8>>>, Failure> {
        Ok(None)
    }

    /// Asks for a passphrase to lock with.
    fn new_passphrase(&self) -> Result<Option<Passphrase>, Failure> {
        Ok(None)
    }

    /// Passes on a plugin's question, such as for a PIN.
    fn ask(&self, question: &str, is_secret: bool) -> Option<Zeroizing<Vec<u8>>> {
        None
    }

    /// Offers a plugin's one or two choices, and says whether `yes` was taken.
    fn choose(&self, question: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        None
    }

    /// Shows a plugin's message.
    fn show(&self, message: &str) {}

    /// Says why nothing happens.
    fn waiting(&self, message: &str) {}

    /// Something is amiss, and the work goes on.
    fn warn(&self, message: &str) {}

    /// Names an entry that was packed or restored, if the options ask for that.
    fn entry(&self, name: &str) {}

    /// Counts bytes that were read or packed, from any thread. An error cancels the work.
    fn progress(&self, bytes: usize) -> io::Result<()> {
        Ok(())
    }
}

impl Ui for () {}
