# SPDX-License-Identifier: GPL-2.0
"""The product as it is installed, away from the checkout."""

import contextlib
import re
import shutil
from pathlib import Path

import pytest

from harness import build, host, klog
from throwaway import System

VERSION = (host.CHECKOUT / "VERSION").read_text().strip()


@contextlib.contextmanager
def checkout_copy(name):
    copy = build.workspace(name)
    with host.locked(copy):
        build.sync(copy)
        yield copy


def files(top):
    return {str(path.relative_to(top)) for path in top.rglob("*")
            if not path.is_dir()}


def commands(kprof):
    return re.findall(r"^  (\w+)  ", host.run([kprof, "--help"]), re.M)


def test_install__honours_destdir_and_prefix(kprof_path, tmp_path):
    top = tmp_path / "with space"
    prefix = top / "opt/pm"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/other").touch()

    def make(target):
        with checkout_copy("tools") as copy:
            host.run(["make", "-C", copy, target, f"DESTDIR={top}",
                      "PREFIX=/opt/pm"])

    make("install-dkms")
    assert host.run([prefix / "bin/kprof", "--version"]) == \
        f"kprof {VERSION}\n"
    assert files(prefix) >= {
        "include/prof_metrics/prof_metrics.h", "share/man/man1/kprof.1",
        "share/bash-completion/completions/kprof",
        *(f"share/man/man1/kprof-{name}.1" for name in commands(kprof_path))}
    assert "ExecStart=/opt/pm/bin/kprof serve" in \
        (prefix / "lib/systemd/system/kprof-serve.service").read_text()
    assert "-I/opt/pm/include/prof_metrics\n" in \
        (prefix / "share/prof_metrics/client.mk").read_text()
    assert f'PACKAGE_VERSION="{VERSION}"' in \
        (top / f"usr/src/prof_metrics-{VERSION}/dkms.conf").read_text()

    make("uninstall-dkms")
    assert files(top) == {"opt/pm/bin/other"}
    assert not list(top.rglob("prof_metrics*"))


@pytest.fixture(scope="module")
def packages():
    with checkout_copy("deb") as copy:
        host.run(["make", "-C", copy, "deb"])
        yield copy / "build/deb"


@pytest.mark.full
def test_packages__pass_lintian(packages):
    assert {deb.name for deb in packages.glob("*.deb")} == {
        f"kprof_{VERSION}_amd64.deb", f"prof-metrics-dkms_{VERSION}_all.deb",
        f"kprof-dbgsym_{VERSION}_amd64.deb"}
    host.require("full")
    host.run(["lintian", "--fail-on", "error", *packages.glob("*.changes")])


def check_in_a_new_system(way, srv):
    (srv / "way").write_text(way)
    shutil.copy(Path(__file__).with_name("installed-check.sh"), srv / "check")
    system = System()
    system.enter(srv, "compile")
    output, log = system.boot(srv)
    assert output.splitlines()[-1:] == ["All checks passed."], \
        f"{klog.excerpt(log, 20)}\n{output[-6000:]}"
    assert not klog.problems(log), klog.excerpt(log)


@pytest.fixture
def srv(tmp_path):
    (tmp_path / "srv").mkdir()
    return tmp_path / "srv"


@pytest.mark.full
def test_installed__from_the_packages(packages, srv):
    (srv / "VERSION").write_text(VERSION)
    for name in ("kprof", "prof-metrics-dkms"):
        shutil.copy(next(packages.glob(f"{name}_*.deb")), srv)
    check_in_a_new_system("packages", srv)


@pytest.mark.full
@pytest.mark.skipif(not (host.CHECKOUT / ".git").exists(),
                    reason="this is not a git checkout")
def test_installed__from_a_clone(srv):
    host.require("full")
    repository = srv / "repository.git"
    host.run(["git", "clone", "--bare", "--depth=1", host.CHECKOUT.as_uri(),
              repository])
    (srv / "VERSION").write_text(
        host.run(["git", "-C", repository, "show", "HEAD:VERSION"]))
    check_in_a_new_system("clone", srv)
