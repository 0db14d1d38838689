//! Which options a newcomer sees first.

use clap::Command;

/// The fields of a command's options that most of its users need. `None` means all of them.
fn common_options(command: &str) -> Option<&'static str> {
    Some(match command {
        "keygen" => "output identity pq seed signing protect",
        "pubkey" => "passphrase passphrase_file",
        "encrypt" => {
            "key_file passphrase recipient recipients_file seed_file trust_rng \
             output stdout force armor compress"
        }
        "decrypt" => "key_file passphrase identity output stdout force",
        "pack" => {
            "key_file passphrase recipient recipients_file seed_file trust_rng \
             output output_dir force exclude snapshot verbose"
        }
        "list" => "key_file passphrase identity at changes long",
        "unpack" => "key_file passphrase identity at directory only force verbose",
        "history" => "max_age json",
        "prune" => {
            "key_file passphrase identity recipients_file trust_rng dry_run \
             keep_last keep_daily keep_weekly keep_monthly keep_yearly"
        }
        "verify" => "key_file passphrase identity signer recursive",
        "rekey" => {
            "key_file passphrase identity add remove recursive \
             new_key_file new_passphrase new_recipients_file"
        }
        "repair" => "check parity output recursive",
        _ => return None,
    })
}

pub fn sort_options(command: Command) -> Command {
    let Some(common) = common_options(command.get_name()) else { return command };
    let common = Vec::from_iter(common.split_whitespace());
    let options = command.get_arguments().filter(|option| !option.is_positional());
    let mut options = Vec::from_iter(options.map(|option| {
        let rank = common.iter().position(|name| option.get_id() == name);
        (rank.unwrap_or(common.len()), option.get_id().clone())
    }));
    options.sort_by_key(|(rank, _)| *rank);
    // Headings appear in the order of their first option, and `mut_arg` moves one to the end.
    options.iter().enumerate().fold(command, |command, (place, (rank, id))| {
        let heading = if *rank < common.len() { "Common options" } else { "Less common options" };
        command.mut_arg(id, |option| option.help_heading(heading).display_order(place))
    })
}
