//! Sizes such as `64K` and `2GiB`. Every unit is a power of 1024.

use sivcrypt_format::Offset;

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

pub fn parse_kib(text: &str) -> Result<u32, &'static str> {
    u32::try_from(parse(text)?.div_ceil(1024)).map_err(|_| "Argon2 takes less than 4 TiB")
}
