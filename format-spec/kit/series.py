"""The cases of series.md, and those of the archives in frames.md."""

from dataclasses import replace

from restore import END_MARK

from .archive import Member, Night, after_part, copy, file, hard_link, hole, new, patch
from .case import SIGNERS_FILE, Kit, Output, Rule, flipped, output, pattern
from .sealing import SIGNER

PAGE = "series"

# The length of `a` tells the nights apart. The pattern has a period of 251.
ONE = Night(1, [file("a", pattern(502)), file("b", pattern(10))])
TWO = Night(2, [patch("a", copy(502, 0) + new(pattern(98, 502)), pattern(600))], ONE)
THREE = Night(3, [file("c", pattern(30))], TWO, deleted=["b"])
TREE_ONE = {"a": output(502), "b": output(10)}
TREE_TWO = {"a": output(600), "b": output(10)}
TREE_THREE = {"a": output(600), "c": output(30)}


def sealed(*nights: Night) -> list[bytes]:
    return [night.sealed() for night in nights]


def add_cases(kit: Kit) -> None:
    archives(Rule(kit, "frames", "archives"))
    names_before_signatures(Rule(kit, "signatures", 4))

    rule, whole = Rule(kit, PAGE, 1), ONE.sealed()
    rule.unpack("end-mark", [whole], "ok", TREE_ONE)
    rule.unpack("no-end-mark", [whole.removesuffix(END_MARK)], "damaged", {})
    rule.unpack("another-end-mark", [flipped(whole, -1)], "damaged", {})

    patches(kit)
    choices(kit)


def archives(rule: Rule) -> None:
    def refuses(name: str, *members: Member) -> None:
        rule.unpack(name, sealed(Night(1, members)), "damaged", {})

    good = file("a", pattern(10))
    linked = Night(1, [good, hard_link("b", "a")])
    rule.unpack("hard-link", sealed(linked), "ok", {"a": output(10), "b": output(10)})
    rule.unpack("index-version-3", sealed(replace(ONE, index_version=3)), "newer", {})
    refuses("name-with-dots", file("../a", pattern(10)))
    refuses("absolute-name", file("/sivcrypt-kit/a", pattern(10)))
    refuses("hard-link-to-nothing", hard_link("b", "a"))
    refuses("record-with-another-name", replace(good, name="b"))
    refuses("record-with-another-size", replace(good, size=11))


def names_before_signatures(rule: Rule) -> None:
    signed = replace(ONE, signer=SIGNER).sealed()
    rule.unpack("signed-archive", [signed], "ok", TREE_ONE, signer=SIGNERS_FILE)
    rule.unpack(
        "archive-with-a-bad-trailer", [flipped(signed, -40)], "damaged", {}, signer=SIGNERS_FILE
    )


def patches(kit: Kit) -> None:
    def second_night(name: str, member: Member, tree: dict[str, Output] | None = None) -> None:
        result, most = ("ok", TREE_ONE | tree) if tree else ("damaged", {"b": output(10)})
        rule.unpack(name, sealed(ONE, Night(2, [member], ONE)), result, most)

    rule = Rule(kit, PAGE, 2)
    steps, with_hole = (
        copy(251, 251) + hole(251) + copy(251, 0),
        pattern(251) + bytes(251) + pattern(251),
    )
    second_night(
        "every-step",
        patch("a", steps + new(b"\0"), with_hole + b"\0"),
        {"a": output(754, (251, 251))},
    )
    second_night("another-base", patch("c", copy(100, 251), pattern(100), "a"), {"c": output(100)})
    touching = patch("a", copy(100, 0) + copy(50, 100), pattern(150))
    second_night("copies-that-touch", touching, {"a": output(150)})
    pages = copy(502, 0) + hole(9000) + new(pattern(5000, 9502))
    content, zeros = pattern(502) + bytes(9000) + pattern(5000, 9502), (502, 9000)
    second_night("a-page-of-zeros", patch("a", pages, content), {"a": output(14_502, zeros)})
    last = patch("a", new(pattern(98, 502)), pattern(600))
    second_night("two-parts", after_part(copy(502, 0), last), {"a": output(600)})
    shifted = patch("a", new(pattern(3)) + copy(300, 254) + new(pattern(7, 303)), pattern(310))
    tree = TREE_ONE | {"a": output(310)}
    rule.unpack("patch-of-a-patch", sealed(ONE, TWO, Night(3, [shifted], TWO)), "ok", tree)
    in_full = Night(1, [patch("a", new(pattern(10)), pattern(10))])
    rule.unpack("patch-in-a-full-archive", sealed(in_full), "damaged", {})
    second_night("step-of-length-0", patch("a", copy(100, 0) + hole(0), pattern(100)))
    second_night("step-of-another-kind", patch("a", copy(100, 0) + b"\3\1", pattern(100) + b"\0"))
    second_night("steps-too-short", patch("a", copy(100, 0), pattern(100) + b"\0"))
    second_night("steps-too-long", patch("a", copy(100, 0) + hole(1), pattern(100)))
    second_night("copies-overlap", patch("a", copy(252, 0) + copy(10, 1), pattern(262)))

    rule = Rule(kit, PAGE, 3)
    rule.unpack(
        "base-missing",
        sealed(ONE, Night(2, [patch("c", copy(10, 0), pattern(10))], ONE)),
        "damaged",
        TREE_ONE,
    )
    second_night("copy-past-the-end", patch("a", copy(503, 0), pattern(502) + b"\0"))

    rule = Rule(kit, PAGE, 4)
    second_night("wrong-hash", patch("a", copy(100, 1), pattern(100)))


def choices(kit: Kit) -> None:
    rule = Rule(kit, PAGE, 5)
    rule.unpack("in-any-order", sealed(TWO, THREE, ONE), "ok", TREE_THREE)
    rule.unpack("equal-copies", sealed(ONE, TWO, TWO), "ok", TREE_TWO)
    merged = replace(TWO, members=[file("a", pattern(600)), file("b", pattern(10))], parent=None)
    rule.unpack("copy-with-a-whole-chain", sealed(TWO, merged, THREE), "ok", TREE_THREE)
    rule.unpack("copy-that-is-cut", [TWO.sealed()[:-100], *sealed(TWO, ONE)], "ok", TREE_TWO)

    rule = Rule(kit, PAGE, 6)
    other = replace(ONE, series=b"other".ljust(16))
    rule.unpack("two-series", sealed(ONE, TWO, other), "damaged", {})
    rule.unpack("two-labels", sealed(ONE, TWO, replace(TWO, fork="again")), "damaged", {})
    rule.unpack("newest-is-cut", [ONE.sealed(), TWO.sealed()[:-100]], "damaged", {})

    rule = Rule(kit, PAGE, 7)
    rule.unpack("gap", sealed(ONE, THREE), "damaged", {})
    rule.unpack("no-full-archive", sealed(TWO, THREE), "damaged", {})
    rule.unpack(
        "labels-fit-and-ids-do-not", sealed(ONE, replace(TWO, parent_id=b"x" * 32)), "damaged", {}
    )
    across = {"a": output(502), "c": output(30)}
    rule.unpack("salvage-across-a-gap", sealed(ONE, THREE), "damaged", across, salvage=True)
