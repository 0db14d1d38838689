//! Headers are accepted exactly as the specification says, and only an untouched one opens.
#![no_main]

use std::sync::LazyLock;

use arbitrary::Arbitrary;
use sha2::{Digest, Sha256};
use sivcrypt_format::*;
use sivcrypt_fuzz::cuts::Cuts;
use sivcrypt_fuzz::edit::{self, Edit};
use sivcrypt_fuzz::outcome::Outcome;
use sivcrypt_fuzz::sample;

const MAGIC: &[u8] = b"\x89SIV\r\n\x1a\n";
const FIXED_LEN: usize = 12;
const PLAINTEXT: &[u8] = b"what the header guards";
const CONTEXTS: [&str; 2] = ["", "context"];

#[derive(Arbitrary, Debug)]
struct Case<'a> {
    sample: u8,
    credential: u8,
    wrong_context: bool,
    keeps_checksum: bool,
    cuts: Cuts,
    slot_edits: Vec<SlotEdit<'a>>,
    edits: Vec<Edit<'a>>,
}

#[derive(Arbitrary, Debug)]
enum SlotEdit<'a> {
    Add { type_id: u8, len: u16, start: &'a [u8] },
    Remove(u8),
    Repeat(u8),
    MoveToFront(u8),
    Retype(u8, u8),
    Overwrite(u8, &'a [u8]),
}

type Slots = Vec<(u8, Vec<u8>)>;

static IDENTITIES: LazyLock<[Identity; 2]> =
    LazyLock::new(|| ["AGE-SECRET-KEY-", "AGE-SECRET-KEY-PQ-"].map(sample::identity));

/// Both suites and contexts, with one slot and with one of each type.
static SAMPLES: LazyLock<[Vec<u8>; 8]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let suite = [Suite::Aes256GcmSiv, Suite::ChaCha20Poly1305Psiv][index / 2 % 2];
        let mut builder = sample::builder().suite(suite).context(CONTEXTS[index % 2]);
        if index >= 4 {
            builder = builder.passphrase(passphrase()).kdf_cost(KdfCost::new(8, 1, 1).unwrap());
            builder = builder.allow_mixed_recipients(true);
            builder =
                IDENTITIES.iter().map(Identity::recipient).fold(builder, |b, r| b.recipient(r));
        }
        sample::encrypt(builder, PLAINTEXT)
    })
});

fn passphrase() -> Passphrase {
    Passphrase::new("correct horse").unwrap()
}

/// The slots, and where they end.
fn split_slots(file: &[u8]) -> Option<(Slots, usize)> {
    let (mut slots, mut end) = (Vec::new(), FIXED_LEN);
    for _ in 0..*file.get(FIXED_LEN - 1)? {
        let &[type_id, low, high] = file.get(end..)?.first_chunk()?;
        let body = file.get(end + 3..)?.get(..u16::from_le_bytes([low, high]).into())?;
        slots.push((type_id, body.to_vec()));
        end += 3 + body.len();
    }
    Some((slots, end))
}

fn is_valid_slot((type_id, body): &(u8, Vec<u8>)) -> bool {
    let word = |at: usize| u32::from_le_bytes(body[at..at + 4].try_into().unwrap());
    match (type_id, body.len()) {
        (1, 60) | (3, 80) | (4, 1168) | (5.., ..=4096) => true,
        (2, 85) => body[8] > 0 && word(4) > 0 && word(0) >= 8 * u32::from(body[8]),
        _ => false,
    }
}

/// The header's length and its number of slots that open it, by the specification alone.
fn valid_header(file: &[u8]) -> Option<(usize, usize)> {
    let (mut slots, end) = split_slots(file)?;
    let (is_signed, is_log) = (file[10] & 4 != 0, file[10] & 8 != 0);
    if is_signed {
        let signatures: Vec<_> = slots.extract_if(.., |(type_id, _)| *type_id == 5).collect();
        matches!(&signatures[..], [(_, body)] if body.len() == 128).then_some(())?;
    }
    let (covered, checksum) = file.get(..end + 36)?.split_at(end + 32);
    // Any of the four flags, but not a log with frames.
    let valid = matches!(file.strip_prefix(MAGIC)?, [1, 1 | 2, 0..=9 | 12 | 13, ..])
        && !slots.is_empty()
        && Sha256::digest(covered).starts_with(checksum)
        && slots.iter().all(is_valid_slot)
        && slots.iter().filter(|(type_id, _)| *type_id == 2).count() <= usize::from(!is_log);
    valid.then_some((end + 36, slots.len()))
}

fn edit_slots(file: &[u8], edits: &[SlotEdit]) -> Vec<u8> {
    let (mut slots, end) = split_slots(file).unwrap();
    for edit in edits.iter().take(6) {
        let count = slots.len();
        let at = |index: &u8| usize::from(*index) % count;
        match edit {
            SlotEdit::Add { type_id, len, start } => {
                let mut body = start.to_vec();
                body.resize(usize::from(*len) % 4200, 0);
                slots.push((*type_id, body));
            }
            _ if count == 0 => {}
            SlotEdit::Remove(index) => drop(slots.remove(at(index))),
            SlotEdit::Repeat(index) => slots.push(slots[at(index)].clone()),
            SlotEdit::MoveToFront(index) => slots.swap(0, at(index)),
            SlotEdit::Retype(index, type_id) => slots[at(index)].0 = *type_id,
            SlotEdit::Overwrite(index, new) => {
                slots[at(index)].1.iter_mut().zip(*new).for_each(|(byte, new)| *byte = *new);
            }
        }
    }
    let mut edited = [&file[..FIXED_LEN - 1], &[slots.len() as u8]].concat();
    for (type_id, body) in slots {
        edited.extend([&[type_id][..], &(body.len() as u16).to_le_bytes(), &body].concat());
    }
    [&edited, &file[end..]].concat()
}

fn repair_checksum(file: &mut [u8]) -> Option<()> {
    let end = split_slots(file)?.1 + 32;
    let (covered, checksum) = file.get_mut(..end + 4)?.split_at_mut(end);
    checksum.copy_from_slice(&Sha256::digest(covered)[..4]);
    Some(())
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let index = usize::from(case.sample) % SAMPLES.len();
    let mut file = edit_slots(&SAMPLES[index], &case.slot_edits);
    edit::apply(&case.edits, &mut file, 63);
    if !case.keeps_checksum {
        repair_checksum(&mut file);
    }

    match Container::open(Input::stream(case.cuts.of(&file))) {
        Ok(container) if container.is_armored() => return,
        Ok(container) => {
            let (len, slots) = valid_header(&file).expect("an invalid header was accepted");
            assert_eq!(container.header().as_bytes(), &file[..len]);
            assert_eq!(container.header().slots().len(), slots);
        }
        Err(error) => assert_eq!(valid_header(&file), None, "{error}"),
    }

    let bare = Decryptor::new().threads(1).max_kdf_memory(32 * 1024);
    let decryptor = match case.credential % 8 {
        1 if index >= 4 => bare.passphrase(passphrase()),
        2 if index >= 4 => bare.identity(IDENTITIES[0].clone()),
        3 if index >= 4 => bare.identity(IDENTITIES[1].clone()),
        4 => bare.key(sample::key()).passphrase(passphrase()),
        _ => bare.key(sample::key()),
    };
    let decryptor = decryptor.context(CONTEXTS[(index % 2) ^ usize::from(case.wrong_context)]);
    let outcome = Outcome::of(|output| decryptor.decrypt(Input::positioned(&file[..]), output));
    outcome.assert_faithful_to(PLAINTEXT);
    outcome.assert_same_as(&Outcome::of_reader(&decryptor, case.cuts.of(&file)));
    let untouched = file == SAMPLES[index] && !case.wrong_context;
    assert_eq!(outcome.error.is_none(), untouched, "{:?}", outcome.error);
});
