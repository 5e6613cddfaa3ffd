# SPDX-License-Identifier: GPL-2.0
"""The text that Prometheus scrapes."""

from decimal import Decimal

import pytest

import consumers
from export_sample import (HOSTILE, LARGEST, Sample, as_text, hostile,
                           reported, run, typical)
from kprof_dumps import counted_dump, rotated_dump

KERNEL = "[kernel]"


@pytest.fixture
def export(kprof_path, tmp_path):
    def export(sample, *options, statuses=(0,)):
        text = run(kprof_path, "export", "--format", "prometheus", *options,
                   sample.save(tmp_path / "dump"))
        status, remarks = consumers.promtool(text)
        assert status in statuses, remarks
        return consumers.Exposition(text)
    return export


def test_totals__are_the_reports(kprof_path, export, tmp_path):
    scrape = export(typical())
    for name, field, scale in (("calls_total", "calls", 1),
                               ("self_seconds_total", "self_ns", 10**9)):
        def values(prefix):
            return sorted(Decimal(value) * scale
                          for (other, _), value in scrape.samples.items()
                          if other == prefix + name and value != "0")

        expected = reported(kprof_path, tmp_path / "dump", field)
        assert values("prof_function_") == expected
        assert sum(values("prof_module_")) == sum(expected)


def test_functions__each_figure_has_its_own_name(export):
    sample = Sample()
    node = sample.call(0, "f", "m", calls=1, self_ns=2, sleep_ns=3, wait_ns=4,
                       hardirq_ns=5, softirq_ns=6, nmi_ns=7)
    sample.call(node, "g", self_ns=10**9)
    sample.sums[sample.function("f", "m")].update(max_ns=80, partial=1)
    scrape = export(sample)
    expected = {
        "calls_total": "1", "self_seconds_total": "0.000000002",
        "cpu_seconds_total": "1.000000002",
        "sleep_seconds_total": "0.000000003",
        "wait_seconds_total": "0.000000004",
        "irq_seconds_total": "0.000000018", "max_seconds": "0.00000008",
        "partial": "1", "duration_seconds_sum": "1.000000027"}
    assert expected == {
        name: scrape.value(f"prof_function_{name}", module="m", function="f")
        for name in expected}


def test_functions__of_one_name_stay_apart(export):
    scrape = export(typical())
    assert [scrape.value("prof_function_calls_total", module=module,
                         function=function) for module, function in
            ((KERNEL, "show"), (KERNEL, "show#2"), ("ext4", "show"))] == \
        ["1", "2", "3"]


def test_functions__estimates_are_marked_and_missing_times_absent(export):
    assert export(typical()).value("prof_export_estimated") == "0"
    scrape = export(rotated_dump())
    assert scrape.value("prof_export_estimated") == "1"
    assert scrape.select("prof_function_untimed_calls_total", "function") == \
        {"rare": "0", "hot": "9900"}

    scrape = export(counted_dump())
    assert list(scrape.select("prof_function_calls_total", "function")
                .items()) == [("often", "900"), ("at_times", "5")]
    assert not [name for name, _ in scrape.samples
                if "seconds" in name and name != "prof_noise_floor_seconds"]


def test_histogram__of_an_estimate_gives_the_mean_call(export):
    dump = rotated_dump()
    hot = dump.function("hot")
    # As many calls again have been counted since the last sample.
    hot.update(calls=20_000, total_ns=2_000_000, self_ns=2_000_000)
    scrape = export(dump)
    assert [scrape.value(f"prof_function_duration_seconds_{part}",
                         module=KERNEL, function="hot")
            for part in ("count", "sum")] == ["10000", "0.001"]


def test_metrics__get_base_units_and_labels(export):
    scrape = export(typical())
    assert scrape.value("prof_overhead_seconds_total") == "0.0000042"
    assert scrape.value("prof_cost_call_inner_seconds") == "0.0000000015"
    assert scrape.value("prof_lost_total", reason="histogram") == "0"
    assert scrape.value("prof_slab_live_number") == "1001"
    assert scrape.value("prof_balance") == "-5"
    assert scrape.select("prof_packets_total", "type") == \
        {"data": "7", "ack": "9"}


def test_le__includes_its_edge(export):
    times = [0, LARGEST] + [2**k + step for k in range(1, 41)
                            for step in (-1, 0, 1)]
    sample = Sample()
    sample.call(0, "f", calls=len(times))
    sample.wall_times("f", times)
    buckets = export(sample).select("prof_function_duration_seconds_bucket",
                                    "le")
    assert len(buckets) == 31
    for le, count in buckets.items():
        assert int(count) == sum(ns <= Decimal(le) * 10**9 for ns in times)


def test_le__of_a_metric_marks_gaps_and_the_last_bucket(export):
    sample = Sample()
    metric = sample.metric("size", 15, "histogram", unit="bytes", sum=LARGEST)
    for lo, hi, count in ((0, 0, 1), (1, 64, 2), (129, 192, 4),
                          (4097, LARGEST, 8)):
        sample.add("bucket", metric=metric, lo=lo, hi=hi, count=count)
    scrape = export(sample)
    assert scrape.select("prof_size_bytes_bucket", "le") == {
        "0": "1", "64": "3", "128": "3", "192": "7", "4096": "7", "+Inf": "15"}
    assert scrape.value("prof_size_bytes_sum") == str(LARGEST)


def test_names__stay_text(export):
    scrape = export(hostile(), statuses=(0, 3))
    expected = {as_text(name): str(number)
                for number, name in enumerate(HOSTILE, 1)}
    assert scrape.select("prof_function_calls_total", "function") == expected
    assert scrape.select("prof_slots_total", "slot") == expected


def test_names__that_would_collide_stay_apart(export):
    sample = typical()
    kinds = {"a-b": "counter", "a_b": "counter", "a_b_total": "gauge",
             "function_calls": "counter", "lost": "counter",
             "export_info": "gauge", "h_count": "gauge", "h_sum": "gauge"}
    sample.metric("h", 0, "histogram")
    for number, (name, kind) in enumerate(kinds.items()):
        sample.metric(name, 777000 + number, kind)
    values = export(sample, statuses=(0, 3)).samples.values()
    assert sum(value.startswith("777") for value in values) == len(kinds)


@pytest.mark.parametrize("options", [[], ["--no-histograms"]])
@pytest.mark.parametrize("limit", [100, 1000, 3000])
def test_max_series__keeps_the_busiest_and_the_totals(export, limit, options):
    sample = Sample()
    sample.metric("lost_calls", 0, group="profiler")
    for number in range(1, 401):
        sample.call(0, f"f{number}", calls=1, self_ns=number)
        sample.metric(f"m{number}", number)
    everything = export(sample, *options)
    scrape = export(sample, "--max-series", str(limit), *options)

    assert limit - 41 < len(scrape.samples) <= limit
    assert int(scrape.value("prof_export_omitted_series")) == \
        len(everything.samples) - len(scrape.samples)
    kept = list(scrape.select("prof_function_calls_total", "function"))
    assert kept and kept == [f"f{400 - n}" for n in range(len(kept))]
    assert scrape.value("prof_module_calls_total", module=KERNEL) == "400"
    assert scrape.value("prof_lost_calls_total") == "0"


def test_max_series__ranks_by_the_chosen_value(export):
    scrape = export(typical(), "--max-series", "100", "--value", "sleep_ns")
    assert next(iter(scrape.select("prof_function_calls_total",
                                   "function"))) == "ext4_write"
