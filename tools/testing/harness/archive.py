# SPDX-License-Identifier: GPL-2.0
"""Unpack Debian packages of any release, leaving the host's apt alone."""

import functools
import platform
import re
import tempfile
from pathlib import Path

from . import host

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def host_release() -> str:
    release = platform.freedesktop_os_release()
    codename = release.get("VERSION_CODENAME", "")
    if codename not in ("bookworm", "trixie") or \
            platform.machine() != "x86_64":
        raise host.HarnessError(
            "this needs Debian 12 or 13 on x86-64, not "
            f"{release['PRETTY_NAME']} on {platform.machine()}")
    return codename


@functools.cache
def _mirrors() -> dict[str, str]:
    """Map the label of each archive that the host uses to its address."""
    targets = host.run(["apt-get", "indextargets", "--format",
                        "$(LABEL)|$(REPO_URI)", "Created-By: Packages"])
    return dict(re.findall(r"^(.*)\|(.*)$", targets, re.M)[::-1])


def sources(suite: str) -> list[str]:
    """Return the lines of a sources.list for suite, on the host's mirror."""
    mirrors = _mirrors()
    if "Debian" not in mirrors:
        raise host.HarnessError("apt knows no Debian mirror: check its "
                                "sources and run apt-get update")
    release = suite.removesuffix("-backports")
    entries = [(mirrors["Debian"], release)]
    if suite != release:
        entries.append((mirrors["Debian"], suite))
    if "Debian-Security" in mirrors:
        entries.append((mirrors["Debian-Security"], f"{release}-security"))
    return [f"deb [signed-by={KEYRING}] {uri} {name} main"
            for uri, name in entries]


class Archive:
    """One suite for one architecture, with package lists of its own."""

    def __init__(self, suite: str, arch: str = "amd64") -> None:
        self._suite = suite
        self._arch = arch
        self._state = host.CACHE / "apt" / f"{suite}-{arch}"
        self._fresh = False

    def _apt(self, tool: str, *args: str, cwd: Path | None = None) -> str:
        state = self._state
        options = [f"-o{option}" for option in (
            f"Dir::Etc::SourceList={state}/sources.list",
            "Dir::Etc::SourceParts=-",
            "Dir::Etc::Preferences=-",
            "Dir::Etc::PreferencesParts=-",
            f"Dir::State::Lists={state}/lists",
            f"Dir::State::status={state}/status",
            f"Dir::Cache={state}",
            "Dir::Cache::pkgcache=pkgcache.bin",
            f"APT::Architecture={self._arch}",
            f"APT::Architectures={self._arch}",
            f"APT::Default-Release={self._default_release()}",
            "APT::Sandbox::User=root",
            "Acquire::Languages=none",
            "Acquire::Retries=3")]
        with host.locked(state):
            if not self._fresh:
                (state / "lists/partial").mkdir(parents=True, exist_ok=True)
                (state / "status").touch()
                (state / "sources.list").write_text(
                    "\n".join(sources(self._suite)) + "\n")
                host.run(["apt-get", *options, "--error-on=any", "update"])
                self._fresh = True
            return host.run([tool, *options, *args], cwd=cwd)

    def _default_release(self) -> str:
        return self._suite if self._suite.endswith("-backports") else ""

    def _field(self, package: str, name: str) -> str:
        record = self._apt("apt-cache", "show", "--no-all-versions", package)
        found = re.search(rf"^{name}: (.*)$", record, re.M)
        return found[1] if found else ""

    def version(self, package: str) -> str:
        return self._field(package, "Version")

    def names(self, prefix: str) -> list[str]:
        return self._apt("apt-cache", "pkgnames", prefix).split()

    def depends(self, package: str) -> list[str]:
        """Return what package depends on, taking each first alternative."""
        return re.findall(r"(?:^|, )([^ ,:]+)",
                          self._field(package, "Depends"))

    def closure(self, packages: list[str]) -> list[str]:
        """Return packages and all that they need."""
        return re.findall(r"^Inst (\S+)", self._apt(
            "apt-get", "install", "--simulate", "--no-install-recommends",
            *packages), re.M)

    def unpack(self, packages: list[str], root: Path) -> None:
        with tempfile.TemporaryDirectory(dir=root) as downloads:
            self._apt("apt-get", "download", *packages, cwd=Path(downloads))
            for deb in Path(downloads).iterdir():
                host.run(["dpkg-deb", "-x", deb, root])
