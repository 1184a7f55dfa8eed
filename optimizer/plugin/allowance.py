"""`jail` in wordopt.yaml: what the user lets a plugin have outside its sandbox."""

import os
import re

from pydantic import field_validator

from optimizer.files.schema import Schema

_HOST = re.compile(r"((?:\*\.)?[\w-]+(?:\.[\w-]+)*)(?::([1-9]\d{0,4}))?")


class Allowance(Schema):
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()

    @field_validator("read", "write")
    @classmethod
    def _whole_paths(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        for path in paths:
            if "\0" in path or not (os.path.isabs(path) or path.startswith("~/")):
                raise ValueError(f'has "{path}"; start each path with / or ~/')
        return paths

    @field_validator("hosts")
    @classmethod
    def _host_names(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        for host in hosts:
            found = _HOST.fullmatch(host)
            if not found or int(found[2] or 0) > 65535:
                raise ValueError(f'has "{host}"; write it as api.example.com or localhost:5432')
        return hosts

    @property
    def addresses(self) -> list[tuple[str, int]]:
        """A host with no port has that of HTTPS."""
        parts = [host.partition(":") for host in self.hosts]
        return [(name, int(port or 443)) for name, _, port in parts]
