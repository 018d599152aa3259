import json
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

import invented
import pytest
from envs import faulty
from helpers import ROOT, codes, quick, strict_json
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import envmeter
from envmeter.engine.discovery.results import Discovery
from envmeter.model import store
from envmeter.model.case import BackendSetup, PoolSetup
from envmeter.model.codec import decode
from envmeter.model.record import FORMAT
from envmeter.model.recorder import Recorder

SAMPLES = sorted((ROOT / "tests/records").glob("*.jsonl"))
TEXT = store.dumps(invented.record(invented.trials("loop", [100, 110])))
FORMATS = ["out.json", "out.csv", "out.md"]


def opened(data):
    Path("run.jsonl").write_bytes(data if isinstance(data, bytes) else data.encode())
    return store.read(Path("run.jsonl"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_record_of_each_released_format_opens_whole(sample):
    report = envmeter.report(sample, output=FORMATS)
    assert report.complete
    assert len(store.dumps(store.read(sample)).splitlines()) == len(sample.read_text().splitlines())


def test_a_record_cut_at_any_byte_opens_with_its_complete_trials():
    whole = opened(TEXT)
    for size in range(len(TEXT) - 1):
        cut = opened(TEXT[:size])
        assert cut.trials == whole.trials[: max(TEXT[: size + 1].count("\n") - 1, 0)]
        assert not cut.complete
        if size % 97 == 0:
            assert "incomplete" in codes(envmeter.report("run.jsonl", output=FORMATS))


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        "\n" + TEXT.replace("\n", "\n \n"),
        TEXT.rstrip(),
    ],
)
def test_a_record_reads_the_same_however_it_was_saved(saved):
    assert opened(saved) == opened(TEXT)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (TEXT.replace(f'"format": {FORMAT}', f'"format": {FORMAT + 1}'), "Upgrade envmeter"),
        (TEXT.replace('"throughput"', '"astrology"'), "no study 'astrology'"),
        (TEXT.replace('"seconds": 100.0', '"seconds": 0'), "damaged"),
        (TEXT.replace('"round": 1', '"round": "x"'), "on line 4"),
        (TEXT + TEXT, "after its end mark"),
        ("a,b\n1,2\n", "not JSON"),
        ("[" * 100_000, "nests"),
        ('{"a":' * 100 + "1" + "}" * 100, "nests"),
        (json.dumps(invented.report().to_dict()), "not a record's header"),
    ],
    ids=range(9),
)
def test_what_is_no_record_is_refused(text, advice):
    Path("run.jsonl").write_text(text)
    with pytest.raises(envmeter.UsageError, match=advice):
        envmeter.report("run.jsonl")


def test_a_record_past_the_size_limit_is_refused_unread():
    with Path("big.jsonl").open("w") as file:
        file.truncate(2**40)
    with pytest.raises(envmeter.UsageError, match="limit of 256 MB"):
        envmeter.report("big.jsonl")


def test_an_output_cannot_replace_the_record_that_is_read():
    opened(TEXT)
    with pytest.raises(envmeter.UsageError, match="also being read"):
        envmeter.report("run.jsonl", output="./run.jsonl")


def places(value):
    keys = value.keys() if isinstance(value, dict) else range(len(value) * isinstance(value, list))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


odd = st.sampled_from([None, 0, -1, 1e308, 10**30, "", "x", True, [], {}, [None], {"a": 1}])


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_damaged_record_opens_or_is_refused_plainly(sample, data):
    entries = [json.loads(line) for line in sample.read_text().splitlines()]
    spots = list(places(entries))
    holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    holder[key] = data.draw(odd)
    Path("run.jsonl").write_text("".join(json.dumps(each) + "\n" for each in entries))
    with suppress(envmeter.UsageError):
        assert repr(envmeter.report("run.jsonl", output=FORMATS))
        assert strict_json(Path("out.json").read_text())["format"] == 1


def test_two_runs_in_one_second_get_two_files():
    record = invented.record()
    recorders = [Recorder(record.header) for _ in range(2)]
    for each in recorders:
        each.finish()
    assert len(list(Path(".envmeter").glob("*.jsonl"))) == 2


def test_no_secret_is_stored(monkeypatch):
    monkeypatch.setenv("MY_API_TOKEN", "from-the-environment")
    quick(faulty.Hostile)
    arguments = {
        "password": "from-",
        "accessToken": "from-an-argument",
        "db": "pg://me:from-a-url@h/x?k=from-a-query",
    }
    quick(faulty.Needs, env_arg=arguments, output=FORMATS)
    stored = "".join(each.read_text() for each in Path().rglob("*.*") if each.is_file())
    assert "pg://***@h/x?k=***" in stored
    assert "from-" not in stored


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_record_that_is_saved_again_in_the_current_format_gives_the_same_report(sample):
    first = envmeter.report(sample, output="again.jsonl")
    assert json.loads(Path("again.jsonl").read_text().partition("\n")[0])["format"] == FORMAT
    assert replace(envmeter.report("again.jsonl"), record=sample) == first


def test_the_options_of_a_format_1_case_become_typed_fields():
    trials = store.read(ROOT / "tests/records/1-throughput-backends.jsonl").of("timing")
    cases = {trial.case.backend: trial.case for trial in trials}
    assert cases["native"].setup == BackendSetup(vector_form=True)
    assert cases["envpool-async"].setup == BackendSetup(envpool_task="CartPole-v1")
    assert cases["envpool-async"].pool == PoolSetup(batch_size=1, threads=1, affinity=0)


def test_the_upgrade_from_format_1_loses_no_field_of_a_discovery():
    (trial,) = store.read(ROOT / "tests/records/1-check.jsonl").of("discovery")
    added_since = {"first_episode", "paced", "creation_s", "gpu_mb", "programs", "preload"}
    added_since.add("keeps_process")
    assert trial.data.keys() == {each.name for each in fields(Discovery)} - added_since
    assert decode(Discovery, trial.data).tried_concurrency
