import json
import sys
from pathlib import Path

import pytest
from helpers import cli, message
from hypothesis import given
from hypothesis import strategies as st

import envmeter
from envmeter.model.secrets import Scrubber

CORE = "Zq7Xw9Kp2Lm4"
FORMATS = ["r.jsonl", "r.json", "r.csv", "r.md", "r.html"]
odd = st.text("/#?@:&=%'\"\\ +é!", max_size=3)
secrets = st.tuples(odd, odd).map(lambda around: f"a{around[0]}{CORE}{around[1]}z")
names = st.sampled_from(
    ["WANDB_KEY", "openai_key", "apiKey", "hf_token", "pass", "db.password", "X-Api-Key", "Cookie"]
)
schemes = st.sampled_from(["s3", "ws", "postgresql+psycopg2", "HTTPS"])
shapes = st.one_of(
    st.builds(lambda name, secret: {name: secret}, names, secrets),
    st.builds(lambda name, secret: {name: [1, {"x": secret}]}, names, secrets),
    st.builds(lambda name, secret: [[name, secret]], names, secrets),
    st.builds(lambda name, secret: ["train", f"--{name}", secret, "--lr", "3"], names, secrets),
    st.builds("--{}={}".format, names, secrets),
    st.builds("{}: {}".format, names, secrets),
    st.builds(lambda name, secret: json.dumps({name: secret}), names, secrets),
    st.builds("Authorization: Bearer {}".format, secrets),
    st.builds("{}://me:{}@host:1/path".format, schemes, secrets),
    st.builds("{}://host/path?n=1&sig={}".format, schemes, secrets),
)
nested = st.recursive(
    shapes, lambda inner: st.builds(lambda x: {"a": x}, inner) | st.builds(lambda x: [0, x], inner)
)


@given(nested)
def test_a_secret_of_any_shape_leaves_the_settings_and_whatever_quotes_them(value):
    scrub = Scrubber(settings := {"env_arg": {"given": value}})
    quoted = {"message": f"Oops: {value!r} {value}", "log": json.dumps(value), "args": value}
    assert CORE not in json.dumps([scrub(settings), scrub(quoted)])


@given(names, secrets, st.integers(0, 3))
def test_a_variable_is_hidden_wherever_it_is_printed_even_cut_or_escaped(name, secret, cut):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(f"MY_{name.upper()}", secret := f"{secret}0123456789")
        scrub = Scrubber()
    for text in (
        secret,
        repr(secret),
        json.dumps(secret),
        secret[: len(secret) - cut],
        secret[cut:],
    ):
        assert CORE not in scrub.text(f"got {text} here")


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ({"WANDB_KEY": "x"}, {"WANDB_KEY": "***"}),
        ({"api_key": ["x"]}, {"api_key": "***"}),
        ({"credentials": {"pass": "x"}}, {"credentials": "***"}),
        ("s3://id:x@b/k?sig=x", "s3://***@b/k?sig=***"),
        ("ws://me:a/b#c@host:1", "ws://***@host:1"),
        (["sh", "-c", "TOKEN=x train --api-key y --n 2"], ["sh", "-c", "TOKEN=***"]),
        (["train --api-key y --n 2"], ["train --api-key *** --n 2"]),
        (
            ["x://a?sig=1", "x://a?sig=2", "x://a?sig=1"],
            ["x://a?sig=***", "x://a?sig=*** (2)", "x://a?sig=***"],
        ),
    ],
)
def test_even_a_short_secret_is_hidden_and_values_that_differed_still_do(value, shown, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # It holds these URLs, run together.
    assert Scrubber(value)(value) == shown


@pytest.mark.parametrize(
    "value",
    [
        {"eos_token": 2, "max_tokens": 99, "obs_key": "pixels", "use_auth": True, "key_file": "a"},
        ["x://a?n=1", "x://a?n=2", "x://a/@scope/b?level=easy"],
        ["python", "train.py", "--no-auth", "--seed", "1"],
    ],
)
def test_harmless_values_stay_readable(value):
    assert Scrubber(value)(value) == value


def test_data_is_not_hidden_for_its_name_and_source_code_stays_whole():
    data = {"packages": {"tiktoken": "0.9.0"}, "key": 3, "stack": "token = next(it); f(key=k)"}
    assert Scrubber({"key": "x"})(data) == data


@pytest.mark.parametrize(
    "text",
    [
        f"Authorization: Bearer {CORE}",
        f"password={CORE}",
        f"hf_{CORE}{CORE}",
        f"{{'token': '{CORE}'}}",
    ],
)
def test_a_secret_that_envmeter_was_never_given_is_known_by_its_form(text):
    assert CORE not in Scrubber().text(f"sent {text} to it")


def everything(*more):
    files = (
        each.read_text() for each in Path().rglob("*") if each.is_file() and each.suffix != ".pyc"
    )
    return "".join([*files, *more])


def test_no_secret_reaches_a_record_a_view_a_log_or_an_error(monkeypatch):
    monkeypatch.setenv("SERVICE_KEY", f"variable{CORE}")
    Path("leaky.py").write_text(
        "import os\n"
        "def make(**given):\n"
        "    print(os.environ['SERVICE_KEY'], *given.values())\n"
        "    raise ValueError(given)"
    )
    arguments = [f'api_key=["{CORE}"]', "password=tiny", f"url=s3://id:a/{CORE}#b@c?sig={CORE}"]
    words = [word for each in arguments for word in ("--env-arg", each)]
    failed = cli("diff", "leaky.py:make", *words, *(f"-o{each}" for each in FORMATS))
    refused = cli("check", f"ws://me:{CORE}@host:port", *words)
    watched = envmeter.watch([sys.executable, "-c", "pass", "--wandb-key", CORE], output="w.html")
    assert (failed.returncode, refused.returncode) == (3, 2)
    assert "ValueError" in failed.stdout
    assert message(watched, "no-environment")
    shown = everything(failed.stdout, failed.stderr, refused.stderr, repr(watched))
    assert (CORE in shown, "tiny" in shown) == (False, False)
