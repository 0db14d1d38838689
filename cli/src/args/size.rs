//! Sizes such as `64K` and `2GiB`. Every unit is a power of 1024.

use std::fmt;
use std::str::FromStr;

use sivcrypt_format::Offset;

/// Bytes, which the help shows in the largest unit that fits.
#[derive(Clone, Copy)]
pub struct Size(pub u64);

impl Size {
    pub fn of_kib(kib: u32) -> Self {
        Self(u64::from(kib) << 10)
    }

    /// Rounded up, and cut to what Argon2 takes.
    pub fn kib(self) -> u32 {
        self.0.div_ceil(1024).try_into().unwrap_or(u32::MAX)
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(text).map(Self)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = ["", "K", "M", "G", "T"];
        let step = (self.0.trailing_zeros() as usize / 10).min(units.len() - 1);
        write!(f, "{}{}", self.0 >> (10 * step), units[step])
    }
}

pub fn parse(text: &str) -> Result<u64, &'static str> {
    let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let shift = match unit.to_ascii_lowercase().as_str() {
        _ if digits.is_empty() => return Err("expected a number, such as 4096, 64K or 2GiB"),
        "" | "b" => 0,
        "k" | "kib" => 10,
        "m" | "mib" => 20,
        "g" | "gib" => 30,
        "t" | "tib" => 40,
        _ => return Err("the units are K, M, G and T, or KiB, MiB, GiB and TiB"),
    };
    digits
        .parse::<u64>()
        .ok()
        .and_then(|number| number.checked_mul(1 << shift))
        .ok_or("the size is too large")
}

pub fn parse_offset(text: &str) -> Result<Offset, &'static str> {
    match text.strip_prefix('-') {
        Some(back) => parse(back).map(Offset::FromEnd),
        None => parse(text).map(Offset::FromStart),
    }
}

pub fn parse_argon2_memory(text: &str) -> Result<Size, &'static str> {
    let kib = u32::try_from(parse(text)?.div_ceil(1024));
    kib.map(Size::of_kib).map_err(|_| "Argon2 takes less than 4 TiB")
}
