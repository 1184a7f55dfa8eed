"""The tests make and delete so many small files that a disk takes a good part of their time."""

import os


def _memory_folder():
    folder = "/dev/shm"
    if not os.access(folder, os.W_OK):
        return None
    disk = os.statvfs(folder)
    has_room = disk.f_bavail * disk.f_frsize > 4 * 10**9
    return folder if has_room and not disk.f_flag & os.ST_NOEXEC else None


MEMORY = _memory_folder()
"""A folder in memory, if there is one."""
