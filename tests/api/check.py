"""Fails if a line of the released API's listing is no longer true."""

import argparse
import difflib
import json
import sys
from pathlib import Path

from listing import listing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="write the listing instead")
    parser.add_argument("released", type=Path, help="the listing")
    parser.add_argument("crates", type=Path, nargs="+", help="rustdoc's JSON of each crate")
    arguments = parser.parse_args()
    crates = [json.loads(path.read_text()) for path in arguments.crates]

    if arguments.record:
        arguments.released.write_text("".join(f"{line}\n" for line in listing(crates, [])))
        return 0

    released = arguments.released.read_text().splitlines()
    present = listing(crates, released)
    broken, added = sorted(set(released) - set(present)), set(present) - set(released)
    for line in broken:
        print(f"released: {line}")
        same_item = [new for new in added if new.split()[0] == line.split()[0]]
        print(f"     now: {(difflib.get_close_matches(line, same_item, 1) or ['gone'])[0]}")
    print(f"{len(broken)} of the {len(released)} lines of the released API no longer hold.")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
