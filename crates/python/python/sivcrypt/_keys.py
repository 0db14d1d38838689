"""Making keys, and changing those of a file."""

from types import SimpleNamespace
from typing import Unpack

from . import _native
from ._credentials import KeyOptions, Secret, SlotOptions, caller, locking, opening, refuse_unknown
from ._errors import UsageError
from ._places import Input, Output, rules, source, target
from ._reports import KeyChange
from ._values import Many, Path


class RekeyOptions(KeyOptions, SlotOptions, total=False):
    new_key: Many[Secret | str | bytes]
    new_key_file: Many[Path]
    new_key_env: Many[str]
    new_passphrase: Secret | str | bytes | None
    new_passphrase_file: Path | None
    new_passphrase_env: str | None
    new_recipient: Many[str]
    new_recipients_file: Many[Path]


def keygen(
    output: Output,
    *,
    identity: bool = False,
    pq: bool = False,
    signing: bool = False,
    seed: bool = False,
    protect: bool = False,
    **options: Unpack[SlotOptions],
) -> str | None:
    """Writes a new key, or what a switch names, and returns an identity's recipient."""
    if identity + signing + seed > 1 or pq > identity:
        raise UsageError(
            "give one of identity, signing and seed at most, and pq only with identity"
        )
    if protect != any(name.startswith("passphrase") and options[name] for name in options):  # type: ignore[literal-required]
        raise UsageError("protect and a passphrase go together")
    refuse_unknown(options, SlotOptions.__optional_keys__, "keygen")
    switches = {"pq": pq, "identity": identity, "signing": signing, "seed": seed, "key": True}
    kind, trust = next(filter(switches.get, switches)), options.get("trust_rng", False)
    protection = locking(options) if protect else None
    return _native.keygen(caller(options), target(output), kind, trust, protection)


def rekey(
    input: Input,
    output: Output | None = None,
    *,
    add: bool = False,
    remove: bool = False,
    keep_payload: bool = False,
    force: bool = False,
    no_sync: bool = False,
    **options: Unpack[RekeyOptions],
) -> KeyChange:
    """Replaces, adds or removes the keys of a file, in place or on its way to `output`."""
    refuse_unknown(options, RekeyOptions.__optional_keys__, "rekey")
    names = options.keys() - KeyOptions.__optional_keys__
    new = {name.removeprefix("new_"): value for name, value in options.items() if name in names}
    settings = SimpleNamespace(
        keys=opening(options),
        locks=locking(new),
        add=add,
        remove=remove,
        keep_payload=keep_payload,
        output=None if output is None else target(output),
        rules=rules(force, no_sync),
    )
    return KeyChange(*_native.rekey(caller(options), source(input), settings))
