"""Runs a page's hello.py twice, through a relay. It needs only the package, wherever that is."""

import asyncio
import sys
from importlib.resources import files
from pathlib import Path

from manual import save_scripts
from programs import Programs

import namecast


async def greet(page: Path, folder: Path) -> None:
    async with namecast.start(listen="127.0.0.1:0") as relay, Programs(folder) as programs:
        save_scripts(page, folder, relay.listeners[0])
        for copy in [await programs.start("python", "hello.py") for _ in range(2)]:
            assert await copy.line_with("Hi") == "Hi!"


if __name__ == "__main__":
    assert all((files(namecast) / name).is_file() for name in ("py.typed", "_native.pyi"))
    asyncio.run(asyncio.wait_for(greet(Path(sys.argv[1]), Path.cwd()), 60))
    print(f"hello.py ran with {namecast.__file__}")
