//! What a signature costs.

use crate::programs::{race_to_file, with_a_gibibyte};
use crate::report::Report;
use crate::report::Target::AtLeast;
use crate::shell::Scratch;

pub fn tmpfs(report: &mut Report) {
    let scratch = with_a_gibibyte(Scratch::on_tmpfs());
    scratch.shell("sivcrypt keygen --signing -o signing; sivcrypt encrypt -k key --sign signing plain -o signed");
    report.table("Signatures, 1 GiB from tmpfs to tmpfs", "GB/s");
    for (name, command, signed, unsigned) in [
        ("encrypting", "sivcrypt encrypt -k key -o out", "--sign signing plain", "plain"),
        ("decrypting", "sivcrypt decrypt -k key -o out", "signed", "plain.siv"),
    ] {
        let pair = race_to_file(
            &scratch,
            10,
            &format!("{command} {signed}"),
            &format!("{command} {unsigned}"),
        );
        report.publish(
            &format!("`--sign`, 1 GiB file to file, {name}"),
            "unsigned",
            pair,
            AtLeast(0.8),
        );
    }
}
