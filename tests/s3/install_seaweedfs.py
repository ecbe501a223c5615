"""Installs conda-forge's SeaweedFS in the folder that is given, with no conda on the machine."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str) -> None:
    packages = await solve(
        ["conda-forge"], ["seaweedfs==4.18"], virtual_packages=VirtualPackage.detect()
    )
    await install(packages, target_prefix=folder, show_progress=False)


asyncio.run(main(sys.argv[1]))
# rattler's threads sometimes abort an interpreter that is tidying up.
os._exit(0)
