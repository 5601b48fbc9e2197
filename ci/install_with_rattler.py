"""Installs conda-forge packages where there is no conda client: PREFIX SPEC..."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
    # The installer's threads can crash the interpreter while it shuts down.
    os._exit(0)
