"""Every example of the manual runs, prints what it says, and passes a strict type check."""

import re
import shlex
import textwrap
from pathlib import Path

import manual
import pytest
from greet import greet
from programs import Programs

PACKAGE = Path(__file__).parents[1]
PAGE = PACKAGE.parents[1] / "docs/python.md"


def save_fragments(folder: Path) -> None:
    body = textwrap.indent(manual.fragments(PAGE), "    ")
    program = f"import asyncio\nasync def main() -> None:\n{body}\nasyncio.run(main())\n"
    (folder / "fragments.py").write_text(program)


@pytest.mark.parametrize("page", [PAGE, PACKAGE / "README.md"], ids=["manual", "readme"])
async def test_two_copies_of_hello_greet_each_other(page: Path, tmp_path: Path) -> None:
    await greet(page, tmp_path)


async def test_the_short_examples_print_what_they_say(programs: Programs) -> None:
    save_fragments(programs.folder)
    expected = re.findall(r"print\(.*\)  # (.*)", manual.fragments(PAGE))
    assert (await programs.output("python", "fragments.py")).splitlines() == expected


async def test_the_examples_are_well_typed(programs: Programs) -> None:
    save_fragments(programs.folder)
    manual.save_scripts(PAGE, programs.folder, "")
    check = await programs.start("python", "-m", "mypy", "--strict", ".")
    status, output, _ = await check.end()
    assert status == 0, output


async def test_the_sensor_fleet(programs: Programs) -> None:
    [daemon], fleet, tools = (block.splitlines() for block in manual.blocks(PAGE, "sh"))
    relay = await programs.start(*shlex.split(daemon.replace(":6367", ":0")))
    [address] = re.findall(r"127\.0\.0\.1:\d+", await relay.line_with("ready"))
    manual.save_scripts(PAGE, programs.folder, address)

    roof, _, dashboard, alarms = [await programs.start(*line.split()) for line in fleet[:-1]]
    await dashboard.line_with("site/roof/temp 2")
    await dashboard.line_with("site/cellar/temp 2")
    assert await programs.output(*fleet[-1].split()) == "the limit at roof is now 10.0\n"
    assert re.fullmatch(r"20\d\d-\S+ \S+ roof 2\S+ is over 10.0", await alarms.line_with("over"))

    for site, limit, cause in [("roof", "hot", "not a number"), ("attic", "1", "site/attic/limit")]:
        status, _, errors = await (await programs.start("python", "command.py", site, limit)).end()
        assert status == 1
        assert cause in errors
        assert "Traceback" not in errors

    values, reply, log = [await programs.output(*shlex.split(line)) for line in tools]
    assert "site/roof/temp" in values
    assert "site/cellar/temp" in values
    assert "the limit at cellar is now 35.0" in reply
    assert "is over 10.0" in log

    await alarms.interrupt()
    await programs.output("python", "command.py", "cellar", "5")
    resumed = await programs.start("python", "alarms.py")
    assert re.search(r"cellar \S+ is over 5.0", await resumed.line_with("over"))

    await roof.interrupt()
    await dashboard.line_with("site/roof/temp is offline")
