"""Installs a package of conda-forge in a folder, with no conda on the machine."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(package: str, folder: str) -> None:
    packages = await solve(
        ["conda-forge"], [package], virtual_packages=VirtualPackage.detect()
    )
    await install(packages, target_prefix=folder, show_progress=False)


asyncio.run(main(sys.argv[1], sys.argv[2]))
# rattler's threads sometimes abort an interpreter that is tidying up.
os._exit(0)
