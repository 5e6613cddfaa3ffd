# SPDX-License-Identifier: GPL-2.0
"""kprof check --config, on kernels as distributions configure them."""

import gzip

import pytest

BASE = ("64BIT MODULES FUNCTION_TRACER DYNAMIC_FTRACE TRACEPOINTS KALLSYMS "
        "SYSFS PROC_FS NET KRETPROBES DEBUG_INFO_BTF DEBUG_INFO_BTF_MODULES")
X86 = "X86_64 DYNAMIC_FTRACE_WITH_ARGS FPROBE"
ARM64 = "ARM64 DYNAMIC_FTRACE_WITH_CALL_OPS"


def config(version, options, without=""):
    return f"#\n# Linux/x86 {version} Kernel Configuration\n#\n" + "".join(
        f"# CONFIG_{name} is not set\n" if name in without.split() else
        f"CONFIG_{name}=y\n" for name in f"{BASE} {options}".split())


@pytest.mark.parametrize("version, options, without, backend, lacks", [
    ("6.12.0", f"{X86} UNWINDER_ORC", "", "ftrace", {}),
    ("6.8.12", f"{X86} UNWINDER_FRAME_POINTER", "", "ftrace",
     {"unwinder": "are skipped"}),
    ("6.14.0", f"{X86} UNWINDER_FRAME_POINTER", "DEBUG_INFO_BTF", "fprobe",
     {"btf": "CONFIG_DEBUG_INFO_BTF.", "backend": "at most 2,000"}),
    ("6.8.12", ARM64, "", "ftrace", {"unwinder": "kp_stubs"}),
    ("6.1.0", "ARM64", "", "kretprobe", {"backend": "at most 2,000"}),
    ("7.0.0", f"{ARM64} LIVEPATCH", "", "ftrace", {"unwinder": "kp_stubs"}),
    ("6.12.0", f"{X86} UNWINDER_ORC CC_IS_CLANG CFI_CLANG", "", "ftrace",
     {"unwinder": "stop at a hooked call"}),
    ("7.0.0", f"{ARM64} LIVEPATCH LTO FPROBE", "", "fprobe",
     {"backend": "several times"})])
def test_check__foresees_the_back_end_and_each_lack(
        kprof, version, options, without, backend, lacks):
    (kprof.directory / "config").write_text(config(version, options, without))
    result = kprof.json("check", "--config", "config")
    rows = {row["name"]: row for row in result["checks"]}
    assert rows["backend"]["found"].startswith(backend)
    assert {name for name in rows if rows[name]["verdict"] != "ok"} == \
        set(lacks)
    assert result["verdict"] == ("limited" if lacks else "ok")
    assert result["modes"] == []
    text = kprof.text("check", "--config", "config")
    for name, words in lacks.items():
        assert words in rows[name]["remedy"] and words in text


@pytest.mark.parametrize("version, without, cause", [
    ("5.15.0", "", "Install Linux 6.1"),
    ("6.1.0", "DYNAMIC_FTRACE NET", "lacks CONFIG_DYNAMIC_FTRACE CONFIG_NET"),
    ("6.1.0", "KRETPROBES", "there is none")])
def test_check__fails_if_profiling_is_blocked(kprof, version, without, cause):
    text = config(version, "ARM64", without).replace("\n", "\r\n")
    (kprof.directory / "config.gz").write_bytes(gzip.compress(text.encode()))
    assert cause in kprof.text("check", "--config", "config.gz", status=1)


def test_check__refuses_what_is_no_configuration(kprof, rich):
    assert "no kernel configuration" in kprof.error("check", "--config", rich)
    assert "No such file" in kprof.error("check", "--config", "absent")
    assert "16 MiB" in kprof.error("check", "--config", "/dev/zero")
    assert "--config" in kprof.error("check", rich, status=2)
