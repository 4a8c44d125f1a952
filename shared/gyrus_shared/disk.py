"""Whether the disk that holds GYRUS_HOME is full."""

import os

from gyrus_shared.errors import Unavailable
from gyrus_shared.settings import settings

FULL_BELOW_BYTES = 16 << 20  # Postgres extends its log by this much, and stops if it cannot


class DiskFull(Unavailable):
    def __init__(self, holding: str = "GYRUS_HOME") -> None:
        super().__init__(f"The disk that holds {holding} is full. Free some space, and Gyrus goes on by itself.")


def disk_is_full() -> bool:
    try:
        disk = os.statvfs(settings().home)
    except OSError:  # a service that keeps no files needs no home
        return False
    is_written_to = disk.f_blocks > 0 and not disk.f_flag & os.ST_RDONLY
    return is_written_to and disk.f_bavail * disk.f_frsize < FULL_BELOW_BYTES


def require_disk_space() -> None:
    if disk_is_full():
        raise DiskFull
