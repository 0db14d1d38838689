"""Usage, in format-spec: python -m kit FIXTURES"""

import json
import sys
from pathlib import Path

from . import container, frames, logs, repair, series, signatures, writers
from .case import STATUSES, Kit
from .sealing import signer_line


def main() -> None:
    kit = Kit()
    kit.files["kit/signers.txt"] = signer_line()
    for page in container, signatures, frames, logs, repair, series, writers:
        page.add_cases(kit)

    def listed(entries: list[dict[str, object]]) -> str:
        return "[\n" + ",\n".join(json.dumps(entry) for entry in entries) + "\n]"

    parts = [json.dumps(STATUSES), listed(kit.readers), listed(kit.writers)]
    index = '{{\n"statuses": {},\n"readers": {},\n"writers": {}\n}}\n'.format(*parts)
    for name, content in (kit.files | {"kit/index.json": index.encode()}).items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


main()
