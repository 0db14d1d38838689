"""From keywords to the credentials that open files, and to those that lock them."""

import os
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NoReturn, TypedDict, Unpack

from . import _native
from ._errors import UsageError
from ._values import Many, Path, each, parity_percent, within

DEFAULT_LEVEL = 3


class Secret:
    """A key, an identity or a passphrase. It shows in no `repr`, and is pickled only if asked."""

    __slots__ = ("_picklable", "_value")

    def __init__(self, value: str | bytes, picklable: bool = False) -> None:
        if not isinstance(value, str | bytes):
            raise TypeError("a secret is a str or bytes")
        self._value = value.encode(errors="surrogatepass") if isinstance(value, str) else value
        self._picklable = picklable

    def __repr__(self) -> str:
        # fsspec shares file systems whose options print alike, so two secrets must not.
        return f"<Secret at {id(self):#x}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._picklable:
            raise TypeError("name a file or a variable, or use Secret(..., picklable=True)")
        return Secret, (self._value, True)

    def __deepcopy__(self, memo: object) -> "Secret":
        return self


class _SharedOptions(TypedDict, total=False):
    key: Many[Secret | str | bytes]
    key_file: Many[Path]
    key_env: Many[str]
    passphrase: Secret | str | bytes | None
    passphrase_file: Path | None
    passphrase_env: str | None
    context: str | bytes | None
    threads: int
    plugin_prompt: Callable[[str, bool], str | None] | None


class KeyOptions(_SharedOptions, total=False):
    identity: Many[Path | Secret]
    signer: Many[Path]
    max_kdf_memory: int | None


class SlotOptions(_SharedOptions, total=False):
    seed_file: Path | None
    trust_rng: bool
    both_roles: bool
    allow_mixed_recipients: bool
    kdf_memory: int | None
    kdf_passes: int | None


class LockOptions(SlotOptions, total=False):
    recipient: Many[str]
    recipients_file: Many[Path]
    sign: Path | Secret | None
    cipher: str
    compress: int | None
    pad: bool
    armor: bool
    parity: int
    deterministic: bool


Options = Mapping[str, Any]


def refuse_unknown(options: Options, known: frozenset[str], taker: str) -> None:
    for unknown in options.keys() - known:
        raise TypeError(f"{taker} has no option {unknown!r}")


def _file(file: Path | Secret) -> str | bytes:
    """The native module takes text for a file's name, and bytes for its content."""
    if isinstance(file, Secret):
        return file._value
    if not isinstance(file, str | os.PathLike):
        raise TypeError("the name of a credential's file must be a str or a path")
    return os.fsdecode(file)


def files(names: Many[Path | Secret]) -> list[str | bytes]:
    listed: list[Path | Secret] = each(names)
    return [_file(name) for name in listed]


def _given(kind: str, options: Options) -> list[object]:
    values, names, variables = (each(options.get(kind + end)) for end in ["", "_file", "_env"])
    secrets = [it if isinstance(it, Secret) else Secret(it) for it in values]
    return [*files(secrets + names), *(SimpleNamespace(variable=name) for name in variables)]


def _shared(options: Options) -> dict[str, object]:
    passphrases, context = _given("passphrase", options), options.get("context") or b""
    if len(passphrases) > 1:
        raise UsageError("give only one passphrase")
    return {
        "keys": _given("key", options),
        "passphrase": passphrases[0] if passphrases else None,
        "context": context.encode() if isinstance(context, str) else context,
    }


def _number(options: Options, name: str, *limits: int) -> int | None:
    return None if options.get(name) is None else within(name, options[name], *limits)


def caller(options: Options) -> SimpleNamespace:
    threads = _number(options, "threads", 0) or 0
    return SimpleNamespace(threads=threads, plugin_prompt=options.get("plugin_prompt"))


def opening(options: Options) -> SimpleNamespace:
    signers = files(options.get("signer"))
    if options.get("signer") is not None and not signers:
        raise UsageError("signer is empty; None takes any file")
    return SimpleNamespace(
        **_shared(options),
        identities=files(options.get("identity")),
        signers=signers,
        max_kdf_memory=_number(options, "max_kdf_memory", 0),
    )


def locking(options: Options) -> SimpleNamespace:
    texts: list[str] = each(options.get("recipient"))
    memory, level = _number(options, "kdf_memory", 32 << 10, (4 << 40) - 1), options.get("compress")
    switches = ["both_roles", "allow_mixed_recipients", "pad", "armor", "deterministic"]
    return SimpleNamespace(
        **_shared(options),
        **{name: options.get(name, False) for name in switches},
        **{name: next(iter(files(options.get(name))), None) for name in ["sign", "seed_file"]},
        recipients=[text.encode() for text in texts] + files(options.get("recipients_file")),
        trust_rng=options.get("trust_rng"),
        kdf_memory_kib=memory and memory >> 10,
        kdf_passes=_number(options, "kdf_passes", 1, 2**32 - 1),
        cipher=options.get("cipher", "auto"),
        compress=DEFAULT_LEVEL
        if level is True
        else level and within("compress", level, 1, 22) or None,
        parity=parity_percent(options.get("parity", 0)),
    )


class _Credentials:
    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__} is not pickled: load it where it is needed")


class Keys(_Credentials):
    """What opens files. It is read once, and serves any number of files and threads."""

    def __init__(self, **options: Unpack[KeyOptions]) -> None:
        self._native = keys_of(None, options)


class Locks(_Credentials):
    """What locks new files, and how they are made. Argon2 runs and the seed advances once."""

    def __init__(self, **options: Unpack[LockOptions]) -> None:
        self._native = locks_of(None, options)
        self._native.prepare()


def keys_of(keys: Keys | None, options: Options) -> _native.Keys:
    if keys is not None and options:
        raise UsageError("give either keys, or the options that make them")
    refuse_unknown(options, KeyOptions.__optional_keys__, "Keys")
    return keys._native if keys else _native.Keys(caller(options), opening(options))


def locks_of(locks: Locks | None, options: Options, level: int | None = None) -> _native.Locks:
    """`level` is that of compression, if the options give none."""
    if locks is not None and options:
        raise UsageError("give either locks, or the options that make them")
    refuse_unknown(options, LockOptions.__optional_keys__, "Locks")
    settings = locking(options)
    settings.compress = settings.compress or level
    return locks._native if locks else _native.Locks(caller(options), settings)
