# SPDX-License-Identifier: GPL-2.0
"""Figures stay with their functions, whatever comes and goes."""

import pytest

from profiler import has_known_lengths, load, within

pytestmark = pytest.mark.kasan


def twin_calls(dump):
    return sorted((function.module, function.calls)
                  for function in dump.find("function", name="pmf_twin")
                  if function.calls)


def call_twin(guest, module, calls):
    guest.write(f"/sys/module/{module}/parameters/calls", str(calls))


def test_one_name__has_a_row_for_each_function(guest):
    guest.insmod("kp_twin")
    profiler = load(guest, filter="pmf_twin")
    profiler.fixture("twins 100")
    call_twin(guest, "kp_twin", 300)
    dump = profiler.quiet_dump()
    assert twin_calls(dump) == [("kp_fixture", 100), ("kp_fixture", 200),
                                ("kp_twin", 300)]
    assert sorted((r.module, r.instance) for r in dump["function"]) == \
        [("kp_fixture", 0), ("kp_fixture", 1), ("kp_twin", 0)]
    for calls, ns in ((100, 2000), (200, 1000), (300, 3000)):
        function = dump.function("pmf_twin", calls=calls)
        assert within(function.min_self_ns, ns, 2)
        if has_known_lengths(guest):
            assert within(function.self_ns / calls, ns, 2)
        assert dump.one("node", function=function.id).calls == calls
    assert sorted((row.calls, row.function)
                  for row in profiler.report().functions) == \
        [(100, "pmf_twin [kp_fixture]"), (200, "pmf_twin [kp_fixture]"),
         (300, "pmf_twin [kp_twin]")]

    profiler.set(filter="pmf_twin [kp_twin]")
    assert [r.module for r in profiler.dump().find("function", hooked=1)] == \
        ["kp_twin"]


def test_module__comes_goes_and_comes_back(guest):
    profiler = load(guest, fixture=False, filter=":mod:kp-twin")
    assert profiler.dump().metrics["functions_hooked"] == 0

    guest.insmod("kp_twin")     # which makes one call
    call_twin(guest, "kp_twin", 10)
    assert twin_calls(profiler.quiet_dump()) == [("kp_twin", 11)]

    guest.rmmod("kp_twin")
    guest.insmod("kp_usurper")
    call_twin(guest, "kp_usurper", 100)
    dump = profiler.quiet_dump()
    assert twin_calls(dump) == [("kp_twin", 11)]
    assert not dump.hooked()
    assert "pmf_twin [kp_twin]" in \
        [row.function for row in profiler.report().functions]

    guest.insmod("kp_twin")     # at other addresses
    call_twin(guest, "kp_twin", 1000)
    call_twin(guest, "kp_usurper", 100)
    dump = profiler.quiet_dump()
    assert twin_calls(dump) == [("kp_twin", 1012)]
    assert not dump.losses()


def test_module__fails_its_init(guest):
    profiler = load(guest, filter="pmf_top,pmf_twin:mod:kp_twin")
    guest.insmod("kp_twin", fail=1, check=False)
    assert "kp_twin" not in guest.read("/proc/modules")
    # busybox tries a second system call when the first one fails.
    ((module, attempts),) = twin_calls(profiler.quiet_dump())
    assert module == "kp_twin" and attempts in (1, 2)

    guest.insmod("kp_usurper")
    call_twin(guest, "kp_usurper", 100)
    dump = profiler.quiet_dump()
    assert twin_calls(dump) == [("kp_twin", attempts)]
    assert dump.hooked() == {"pmf_top"}

    guest.insmod("kp_twin")
    assert twin_calls(profiler.quiet_dump()) == [("kp_twin", attempts + 1)]


def test_module__that_takes_the_addresses_has_its_own_row(guest):
    profiler = load(guest, fixture=False,
                    filter=":mod:kp_twin,:mod:kp_usurper")
    for module, calls in (("kp_twin", 10), ("kp_usurper", 100)):
        guest.insmod(module)
        call_twin(guest, module, calls)
        guest.rmmod(module)
    assert twin_calls(profiler.quiet_dump()) == [("kp_twin", 11),
                                                 ("kp_usurper", 101)]


def test_module__loads_while_profiling_is_off(guest):
    profiler = load(guest, fixture=False, enable=0, filter=":mod:kp_twin")
    guest.insmod("kp_twin")
    profiler.set(enable=1)
    call_twin(guest, "kp_twin", 10)
    assert twin_calls(profiler.quiet_dump()) == [("kp_twin", 10)]


@pytest.mark.parametrize("module", ("8021q", "9p"))
@pytest.mark.one_kernel
def test_module__whose_name_starts_with_a_digit(guest, module):
    option = {"8021q": "VLAN_8021Q", "9p": "9P_FS"}[module]
    if guest.kernel.config.get(option) != "m":
        pytest.skip(f"{module} is not a module in this kernel")
    profiler = load(guest, fixture=False, filter=f":mod:{module}")
    guest.modprobe(module)
    guest.run("ls /run/src")
    dump = profiler.dump()
    assert {r.module for r in dump["function"]} == {module}
    assert len(dump.hooked()) > 20 and dump.calls()


def test_kptr_restrict__names_still_work(guest):
    restrict = "/proc/sys/kernel/kptr_restrict"
    before = guest.read(restrict)
    guest.write(restrict, "2")
    profiler = load(guest, filter="pmf_top,tcp_sendmsg")
    profiler.fixture("tree 3")
    guest.run("tcp_loop 2")
    assert profiler.quiet_dump().calls() == {"pmf_top": 3, "tcp_sendmsg": 4}
    guest.write(restrict, before)
