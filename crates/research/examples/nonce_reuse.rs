//! Shows what a repeated nonce does to each scheme.
//!
//! Two messages that differ in one bit are sealed under the same key and nonce. An eavesdropper who
//! knows the first XORs it with both ciphertexts, hoping to read the second.
//!
//! Run it with `cargo run -p sivcrypt-research --example nonce_reuse`.

use sivcrypt_core::{Aes256Gcm, Aes256GcmSiv, ChaCha20Poly1305, ChaCha20Poly1305Psiv};
use sivcrypt_research::{
    AeadInOut, Dfv3, Error, GcmSiv1Key, GcmSiv2Key, GcmSiv3Key, Key, KeyInit, Lldfv, LldfvDirect,
    Llsiv, LlsivPolyvalIce2, Pllsiv, Sct2k,
};

const KNOWN: &str = "Move 1000 coins to account 42.";
const SECRET: &str = "Move 9000 coins to account 42.";

fn show<Cipher: KeyInit + AeadInOut>(name: &str) -> Result<(), Error> {
    let cipher = Cipher::new(&Key::<Cipher>::from_fn(|index| index as u8));
    let seal = |message: &str| {
        let mut data = message.as_bytes().to_vec();
        cipher.encrypt_inout_detached(&Default::default(), b"", data.as_mut_slice().into())?;
        Ok(data)
    };
    let difference: Vec<u8> = seal(KNOWN)?.iter().zip(seal(SECRET)?).map(|(a, b)| a ^ b).collect();
    let changed_bits: u32 = difference.iter().map(|byte| byte.count_ones()).sum();
    let guess: Vec<u8> = difference.iter().zip(KNOWN.bytes()).map(|(a, b)| a ^ b).collect();
    let verdict = if guess == SECRET.as_bytes() { "LEAKED" } else { "hidden" };
    let readable: String = guess
        .iter()
        .map(|&byte| if byte == b' ' || byte.is_ascii_graphic() { char::from(byte) } else { '.' })
        .collect();
    println!("{name:<24}{changed_bits:>4} of {}  {readable}  {verdict}", 8 * difference.len());
    Ok(())
}

fn main() -> Result<(), Error> {
    println!("Known message:  {KNOWN}\nSecret message: {SECRET}\n");
    println!("{:<24}Bits differ  What the eavesdropper reads", "Scheme");
    show::<Aes256Gcm>("AES-256-GCM")?;
    show::<ChaCha20Poly1305>("ChaCha20-Poly1305")?;
    show::<Aes256GcmSiv>("AES-256-GCM-SIV")?;
    show::<ChaCha20Poly1305Psiv>("ChaCha20-Poly1305-PSIV")?;
    show::<GcmSiv3Key>("GCM-SIV, three keys")?;
    show::<GcmSiv2Key>("GCM-SIV, two keys")?;
    show::<GcmSiv1Key>("GCM-SIV, one key")?;
    show::<Llsiv>("LLSIV")?;
    show::<Pllsiv>("pLLSIV")?;
    show::<LlsivPolyvalIce2>("LLSIV-PolyVal-ICE2")?;
    show::<Lldfv>("LLDFV (has no nonce)")?;
    show::<LldfvDirect>("LLDFV, direct (likewise)")?;
    show::<Dfv3>("DFV3 (likewise)")?;
    show::<Sct2k>("SCT-2k")?;
    println!("\nEvery scheme still shows when the same message is sealed twice under one nonce.");
    Ok(())
}
