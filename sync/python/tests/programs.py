"""Child processes."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Self


class Program:
    def __init__(self, process: Process) -> None:
        self.process = process

    async def line_with(self, text: str) -> str:
        assert self.process.stdout
        async for line in self.process.stdout:
            if text in line.decode():
                return line.decode().rstrip()
        raise AssertionError(f"it ended without printing {text!r}: {await self.end()}")

    async def end(self) -> tuple[int, str, str]:
        """Its exit status, the rest of its output, and its errors."""
        output, errors = await self.process.communicate()
        return await self.process.wait(), output.decode(), errors.decode()

    async def interrupt(self) -> tuple[int, str, str]:
        self.process.send_signal(signal.SIGINT)
        return await self.end()


class Programs:
    """Starts programs in one folder, and kills those that are left at the end."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._started: list[Program] = []

    async def start(self, command: str, *arguments: str) -> Program:
        path = {"python": sys.executable, "namecast": os.environ.get("NAMECAST", command)}[command]
        home = str(self.folder / "daemon")
        process = await asyncio.create_subprocess_exec(
            *(path, *arguments),
            cwd=self.folder,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "NAMECAST_HOME": home},
            stdout=PIPE,
            stderr=PIPE,
            # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self._started.append(Program(process))
        return self._started[-1]

    async def output(self, command: str, *arguments: str) -> str:
        status, output, errors = await (await self.start(command, *arguments)).end()
        assert status == 0, errors
        return output

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object) -> None:
        for program in self._started:
            with suppress(ProcessLookupError):
                program.process.kill()
            await program.end()
