"""From keywords to the credentials that open files, and to those that lock them."""

import os
import re
from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn, TypedDict, Unpack, cast

from . import _native
from ._errors import IoError, UsageError
from ._plugin import Prompt, Session
from ._values import Many, Path, each, parity_percent, within

_LOOKS_SECRET = re.compile(
    r"SIVCRYPT-(KEY|SEED)-1|AGE-(SECRET|PLUGIN)-|-----BEGIN|^\s*([0-9a-f]{64}|[a-z0-9+/]{43}=)\s*$",
    re.IGNORECASE,
)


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
    plugin_prompt: Prompt | None


class KeyOptions(_SharedOptions, total=False):
    identity: Many[Path | Secret]
    signer: Many[Path]
    max_kdf_memory: int | None


class LockOptions(_SharedOptions, total=False):
    recipient: Many[str]
    recipients_file: Many[Path]
    sign: Path | Secret | None
    seed_file: Path | None
    trust_rng: bool
    kdf_memory: int | None
    kdf_passes: int | None
    cipher: str
    compress: int | None
    pad: bool
    armor: bool
    parity: int
    deterministic: bool


def _variable(name: str) -> str | None:
    return os.environ.get(name) or None


def default_files() -> list[str]:
    """No output replaces these, even if they are not in use."""
    paths = map(_variable, ["SIVCRYPT_KEY_FILE", "SIVCRYPT_SEED_FILE"])
    return [path for path in paths if path and os.path.isfile(path) and os.path.getsize(path)]


class _Credentials:
    def __init__(self, options: _SharedOptions, known: frozenset[str]) -> None:
        for unknown in options.keys() - known:
            raise TypeError(f"{type(self).__name__} has no option {unknown!r}")
        self._files: list[str] = []
        self._variables: list[str] = []

    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__} is not pickled: load it where it is needed")

    def _file(self, kind: str, file: Path | Secret) -> tuple[str, str | bytes]:
        if isinstance(file, Secret):
            return kind, file._value
        if not isinstance(file, str | os.PathLike):
            raise TypeError(f"the name of the {kind} file must be a str or a path")
        path = os.fsdecode(file)
        if _LOOKS_SECRET.search(path) and not os.path.exists(path):
            raise IoError(f"there is no such {kind} file, and its name looks like a secret")
        self._files.append(os.path.abspath(path))
        return f"{kind} file {path!r}", path

    def _environment(self, kind: str, name: str) -> tuple[str, str | bytes]:
        # What was given may be the secret itself, so only a usual name is repeated.
        shown = name if re.fullmatch("[A-Z_]{1,39}", name) else "that was named"
        if name not in os.environ:
            raise IoError(f"the {kind} variable {shown} is not set")
        self._variables.append(name)
        return f"{kind} variable {shown}", os.fsencode(os.environ[name])

    def _given(self, kind: str, options: Mapping[str, Any]) -> list[tuple[str, str | bytes]]:
        values, files, names = (each(options.get(kind + end)) for end in ["", "_file", "_env"])
        secrets = [it if isinstance(it, Secret) else Secret(it) for it in values]
        given = [self._file(kind, it) for it in secrets + files]
        return given + [self._environment(kind, name) for name in names]

    def _secrets(self, options: _SharedOptions, has_others: bool) -> SimpleNamespace:
        keys, passphrases = self._given("key", options), self._given("passphrase", options)
        if len(passphrases) > 1:
            raise UsageError("give only one passphrase")
        if not (keys or passphrases or has_others):
            keys = self._given("key", {"key_file": _variable("SIVCRYPT_KEY_FILE")})
        context = options.get("context") or b""
        return SimpleNamespace(
            keys=keys,
            identities=[],
            passphrase=passphrases[0] if passphrases else None,
            context=context.encode() if isinstance(context, str) else context,
            max_kdf_memory=None,
            threads=within("threads", options.get("threads", 0), 0),
            start_plugin=partial(
                Session, withheld=self._variables, prompt=options.get("plugin_prompt")
            ),
        )


class Keys(_Credentials):
    """What opens files. It is read once, and serves any number of files and threads."""

    def __init__(self, **options: Unpack[KeyOptions]) -> None:
        super().__init__(options, KeyOptions.__optional_keys__)
        identities: list[Path | Secret] = each(options.get("identity"))
        signers: list[Path] = each(options.get("signer"))
        secrets = self._secrets(options, has_others=bool(identities))
        secrets.identities = [self._file("identity", file) for file in identities]
        if (limit := options.get("max_kdf_memory")) is not None:
            secrets.max_kdf_memory = within("max_kdf_memory", limit, 0)
        if options.get("signer") is not None and not signers:
            raise UsageError("signer is empty; None takes any file")
        self._decrypts = bool(secrets.keys or secrets.passphrase or identities)
        if not (self._decrypts or signers):
            raise UsageError("no credential was given: use key_file, identity or passphrase")
        self._native = _native.Keys(secrets, [self._file("signers", file) for file in signers])


class Locks(_Credentials):
    """What locks new files, and how they are made. Argon2 runs and the seed advances once."""

    def __init__(self, **options: Unpack[LockOptions]) -> None:
        super().__init__(options, LockOptions.__optional_keys__)
        texts: list[str] = each(options.get("recipient"))
        files: list[Path] = each(options.get("recipients_file"))
        if any(re.search("^[^#\n]*AGE-PLUGIN-", text, re.MULTILINE) for text in texts):
            raise IoError("keep a plugin's identity in a file, and give that as recipients_file")
        secrets = self._secrets(options, has_others=bool(texts or files))
        if not (secrets.keys or secrets.passphrase or texts or files):
            raise UsageError("no credential was given: use key_file, recipient or passphrase")
        seed_file = options.get("seed_file")
        if seed_file is None:
            seed_file = _variable("SIVCRYPT_SEED_FILE")
        seed = None if seed_file is None else self._file("seed", seed_file)[1]
        sign, memory, passes = map(options.get, ["sign", "kdf_memory", "kdf_passes"])
        trust = (_variable("SIVCRYPT_TRUST_RNG") or "").lower() in ("1", "true", "yes", "on")
        container = SimpleNamespace(
            recipients=[(f"recipient {n}", text.encode()) for n, text in enumerate(texts, 1)]
            + [self._file("recipients", file) for file in files],
            sign=None if sign is None else self._file("signing key", cast(Path, sign)),
            seed_file=None if options.get("deterministic") else seed,
            trust_rng=options.get("trust_rng", trust),
            kdf_memory_kib=None,
            kdf_passes=None,
            cipher=options.get("cipher", "auto"),
            compress=None,
            pad=options.get("pad", False),
            armor=options.get("armor", False),
            parity=parity_percent(options.get("parity", 0)),
            deterministic=options.get("deterministic", False),
        )
        if memory is not None:
            memory = within("kdf_memory", cast(int, memory), 32 << 10, (4 << 40) - 1)
            container.kdf_memory_kib = memory >> 10
        if passes is not None:
            container.kdf_passes = within("kdf_passes", cast(int, passes), 1, 2**32 - 1)
        if level := options.get("compress"):
            container.compress = 3 if level is True else within("compress", level, 1, 22)
        self._deterministic: bool = container.deterministic
        self._native = _native.Locks(secrets, container)


def keys_of(keys: Keys | None, options: KeyOptions, *, decrypts: bool = True) -> Keys:
    if keys is not None and options:
        raise UsageError("give either keys, or the options that make them")
    keys = keys or Keys(**options)
    if decrypts and not keys._decrypts:
        raise UsageError("a signer alone opens nothing: use key_file, identity or passphrase")
    return keys


def locks_of(locks: Locks | None, options: LockOptions) -> Locks:
    if locks is not None and options:
        raise UsageError("give either locks, or the options that make them")
    return locks or Locks(**options)
