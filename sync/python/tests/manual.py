"""The examples of a Markdown page."""

import re
from pathlib import Path


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def scripts(page: Path) -> dict[str, str]:
    """The examples that begin with the name of their file."""
    named = ((re.match(r"# (\w+\.py)\n", code), code) for code in blocks(page, "python"))
    return {name[1]: code for name, code in named if name}


def fragments(page: Path) -> str:
    """The other examples, which follow on from each other."""
    return "\n".join(code for code in blocks(page, "python") if code not in scripts(page).values())


def save_scripts(page: Path, folder: Path, relay: str) -> None:
    """Saves the scripts, with `relay` in place of the port that another program may be using."""
    for name, code in scripts(page).items():
        (folder / name).write_text(code.replace("127.0.0.1:6367", relay))
