//! The names of users and groups. They come from the files in `/etc`, since the C library's
//! look-up loads plugins, which a static binary cannot.

use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct Accounts {
    names: BTreeMap<u32, Vec<u8>>,
    numbers: BTreeMap<Vec<u8>, u32>,
}

impl Accounts {
    pub fn users() -> Self {
        Self::read("/etc/passwd")
    }

    pub fn groups() -> Self {
        Self::read("/etc/group")
    }

    /// Without the file there are only numbers.
    fn read(path: &str) -> Self {
        let (mut accounts, text) = (Self::default(), cfg!(unix).then(|| std::fs::read(path).ok()));
        for line in text.flatten().unwrap_or_default().split(|&byte| byte == b'\n') {
            let mut fields = line.split(|&byte| byte == b':');
            if let (Some(name @ [_, ..]), Some(number)) = (fields.next(), fields.nth(1))
                && let Ok(number) = String::from_utf8_lossy(number).parse()
                && number != u32::MAX
            {
                accounts.names.entry(number).or_insert_with(|| name.to_vec());
                accounts.numbers.entry(name.to_vec()).or_insert(number);
            }
        }
        accounts
    }

    pub fn name(&self, number: u32) -> Vec<u8> {
        self.names.get(&number).cloned().unwrap_or_default()
    }

    pub fn number(&self, name: &[u8]) -> Option<u32> {
        self.numbers.get(name).copied()
    }
}
