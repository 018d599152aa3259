import json
import string
import sys
from pathlib import Path

import pytest
from helpers import cli, codes, message
from hypothesis import given, settings
from hypothesis import strategies as st

import envmeter
from envmeter.engine.equivalence.results import Difference
from envmeter.model import Case, Failure, Header, Machine, Target, Trial, digest_key, encode
from envmeter.model.recorder import Recorder
from envmeter.model.secret_names import is_secret
from envmeter.model.secret_patterns import hide_in_source
from envmeter.model.secrets import Scrubber

CORE = "Zq7Xw9Kp2Lm4"
FORMATS = ["r.jsonl", "r.json", "r.csv", "r.md", "r.html"]


def spelt(*names):
    """Each name in the styles in which people write one."""
    styles = [
        str,
        str.upper,
        lambda name: name.replace("_", "-"),
        lambda name: name.replace("_", "."),
        lambda name: name.title().replace("_", "-"),
        lambda name: name[0] + name.title().replace("_", "")[1:],
    ]
    return st.builds(
        lambda name, style: style(name), st.sampled_from(names), st.sampled_from(styles)
    )


account_names = spelt(
    *("wandb_key", "openai_key", "api_key", "hf_token", "pass", "db_password", "x_api_key"),
    *("cookie", "api_key_prod", "openai_key_judge", "auth_header", "token_value", "client_secret"),
    *("password_for_db", "access_token_2", "credentials", "db_pass", "authorization"),
    *("openaikey", "hf_pat"),
)
ambiguous_names = spelt("judge_key", "key", "grader_token_b", "door_key", "server_auth", "key_2")
names = account_names | ambiguous_names
odd = st.text("/#?@:&=%'\"\\ +é!", max_size=3)
secrets = st.tuples(odd, odd).map(lambda around: f"a{around[0]}{CORE}{around[1]}z")
schemes = st.sampled_from(["s3", "ws", "postgresql+psycopg2", "HTTPS"])
secret_values = st.one_of(
    st.builds(lambda name, secret: {name: secret}, names, secrets),
    st.builds(lambda name, secret: {name: [1, {"x": secret}]}, names, secrets),
    st.builds(lambda name, secret: [[name, secret]], names, secrets),
    st.builds(lambda name, secret: ["train", f"--{name}", secret, "--lr", "3"], names, secrets),
    st.builds("--{}={}".format, account_names, secrets),
    st.builds("{}: {}".format, account_names, secrets),
    st.builds("--{}={}".format, names, st.just(CORE)),
    st.builds(lambda name, secret: json.dumps({name: secret}), names, secrets),
    st.builds(":{}@host:6379".format, secrets),
    st.just(f"curl -u admin:{CORE} host"),
    st.builds("Authorization: Bearer {}".format, secrets),
    st.builds("{}://me:{}@host:1/path".format, schemes, secrets),
    st.builds("admin:{}@{}".format, secrets, st.sampled_from(["host", "10.0.0.1:5432/runs"])),
    st.builds("{}://host/path?n=1&sig={}".format, schemes, secrets.filter(lambda x: "=" not in x)),
)

words = st.sampled_from(["red", "observation", "achieved_goal", "Yellow", "topLeft", "agent_0"])
counts = st.integers(0, 99_999)
harmless_names = spelt(
    *("num_keys", "door_key", "n_pass", "key", "keys", "filter_keys", "secret_word", "max_tokens"),
    *("render_pass", "key_color", "player_token", "auth_mode", "token_type", "pass_reward"),
    *("eos_token", "obs_key", "key_file", "cookie_count", "password_length", "monkey", "passage"),
)
harmless_values = st.one_of(
    st.builds(lambda name, value: {name: value}, harmless_names, words | counts | st.lists(words)),
    st.builds(lambda name, flag: {name: flag}, names, st.sampled_from([True, False, None, "off"])),
    st.builds(lambda name, value: ["go", f"--{name}", str(value)], harmless_names, words | counts),
    st.builds("--{}={}".format, harmless_names, words | counts),
    st.builds(lambda name, word: json.dumps({name: word}), harmless_names, words),
    st.builds("{}://host:1/@scope/b?level={}&n={}".format, schemes, words, counts),
    st.sampled_from(
        [
            {"eos_token": "<|endoftext|>", "obs_keys": ["robot0_eef_pos"], "camera_key": "cam1"},
            {"api_key_env": "OPENAI_API_KEY", "api_key_file": "~/keys/judge.txt"},
            {"token_budget": 1_000_000, "api_token_limit": 4096, "api_pass_rate": 0.5},
            {"task_key": "pick-place-v2", "env_key": "MiniGrid-DoorKey-5x5-v0"},
            {"model_key": "gpt-4o-mini", "keys": ["pos", "lengths"], "metric": "acc:pass@k"},
            {"max_tokens": 100_000_000, "fields": ["token", "mask"]},
            ["image:latest@sha256:4f2a", "pkg.module:name@v2", "git@host:team/repo", "a@b.org"],
            ["python", "train.py", "--no-auth", "--seed", "1"],
        ]
    ),
)


def nested(values):
    wrappers = st.sampled_from([lambda x: {"a": x}, lambda x: [0, x]])
    return st.recursive(values, lambda inner: st.builds(lambda f, x: f(x), wrappers, inner))


def stored(value):
    """Put a value in every place where one can enter a record, and return what is kept."""
    arguments = {"given": value}
    recorder = Recorder(Header(2, "check", "", {"env_arg": arguments}, Machine()))
    case = Case(Target("Toy-v0", arguments))
    quoted = Failure("raised", f"Oops: {value!r} {value}", log=json.dumps(value))
    recorder.add(Trial("failure", case, failure=quoted))
    recorder.add(Trial("echo", case, data={"tasks": [value]}, key=json.dumps(value)))
    record = recorder.record
    return record.header.settings["env_arg"]["given"], record.trials, record.path.read_text()


@settings(max_examples=300)
@given(nested(secret_values))
def test_a_secret_of_any_shape_is_hidden_in_every_place(value):
    assert CORE not in stored(value)[2]


@settings(max_examples=300)
@given(nested(harmless_values))
def test_a_harmless_value_stays_readable_in_every_place(value):
    setting, (failed, echo), text = stored(value)
    assert setting == failed.case.target.args["given"] == echo.data["tasks"][0] == value
    assert "***" not in text


@given(account_names, st.text(string.ascii_lowercase, min_size=8, max_size=12))
def test_even_a_plain_word_is_hidden_under_the_name_of_an_account(name, word):
    assert stored({name: word})[0] == {name: "***"}


@given(names, secrets.filter(lambda secret: "://" not in secret), st.integers(0, 3))
def test_a_variable_is_hidden_wherever_it_is_printed_even_cut_or_escaped(name, secret, cut):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(f"MY_{name}", secret := f"{secret}0123456789")
        scrub = Scrubber()
    for text in (
        secret,
        repr(secret),
        json.dumps(secret),
        secret[: len(secret) - cut],
        secret[cut:],
    ):
        assert CORE not in scrub.text(f"got {text} here")


LINES = [
    'client = Judge({name}="{value}")',
    '{name} = "{value}"',
    "self.{name}: str = '{value}'",
    'os.environ["{name}"] = "{value}"',
    'found = os.getenv("{name}", "{value}")',
    'post(url, headers={{"{name}": "{value}"}})',
    'if {name} == b"{value}":',
]


@given(st.sampled_from(LINES), account_names, st.sampled_from([CORE, "swordfish"]))
def test_a_secret_in_a_line_of_source_is_hidden(line, name, secret):
    line = line.format(name=name, value=secret)
    assert hide_in_source(line) == line.replace(secret, "***")
    assert secret not in Scrubber().text(f'  File "env.py", line 3, in step\n    {line}\nKeyError')


@given(st.sampled_from(LINES), harmless_names, words)
def test_a_harmless_line_of_source_stays_whole(line, name, word):
    assert hide_in_source(line := line.format(name=name, value=word)) == line


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (f'sign(reply, "{CORE}{CORE}")', 'sign(reply, "***")'),
        ("token = next(it); f(key=k, password=self.password)", None),
        ('gym.make("MiniGrid-DoorKey-16x16-v0"), load("checkpoint_000100.pt")', None),
    ],
)
def test_a_literal_without_a_name_is_judged_by_its_form(line, shown):
    assert hide_in_source(line) == (shown or line)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ({"WANDB_KEY": "x"}, {"WANDB_KEY": "***"}),
        ({"api_key": ["x"]}, {"api_key": "***"}),
        ({"credentials": {"pass": "x"}}, {"credentials": "***"}),
        ("s3://id:x@b/k?sig=x", "s3://***@b/k?sig=***"),
        ("ws://me:a/b#c@host:1", "ws://***@host:1"),
        ("admin:x@host", "***@host"),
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
    assert stored(value)[0] == shown


def test_our_keys_and_the_environments_data_are_not_searched_by_pattern():
    puzzle = f"observation is 'The door opens with password={CORE}' against 'see x://a?b=c'"
    data = [Difference("observation", None, None, None, puzzle), {"observation": "token: 'a1b2c3'"}]
    assert Scrubber({"password": "observation"}).encode(data[1]) == data[1]
    assert Scrubber({"api_key": "x"}).encode(data) == encode(data)


@pytest.mark.parametrize(
    "text",
    [
        f"Authorization: Bearer {CORE}",
        f"password={CORE}",
        f"hf_{CORE}{CORE}",
        f"{{'token': '{CORE}'}}",
        f"admin:{CORE}@host",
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


MAZE = f"""
import time
import gymnasium as gym
from envs.known import Walk
class Maze(Walk):
    def __init__(self, **unused):
        super().__init__()
    def reward(self, action):
        time.sleep(0.002 + 0 * len(dict(note="{"long " * 12}", api_key="{CORE}{CORE}")))
        return 1.0
def filtered(filter_keys):
    whole = gym.spaces.Dict(observation=Walk().observation_space, goal=Walk().observation_space)
    both = gym.wrappers.TransformObservation(Walk(), lambda x: dict(observation=x, goal=x), whole)
    return gym.wrappers.FilterObservation(both, filter_keys)
"""


def test_an_argument_that_equals_a_key_of_our_own_data_works():
    Path("maze.py").write_text(MAZE)
    arguments = {"filter_keys": ["observation"]}
    report = envmeter.sensitivity("actions", "maze.py:filtered", env_arg=arguments, trials=2)
    assert (report.exit_status, report.settings["env_arg"]) == (0, arguments)


def test_counts_and_plain_words_keep_their_histories_apart():
    Path("maze.py").write_text(MAZE)
    runs = [{"num_keys": 3, "door_key": "red"}] * 2 + [{"num_keys": 3, "door_key": "blue"}] * 2
    quick = {"backend": "loop", "rounds": 1, "duration": 0.02}
    records = [envmeter.throughput("maze.py:Maze", env_arg=each, **quick).record for each in runs]
    assert codes(envmeter.report(*records)).count("history") == 2


def test_a_key_in_a_hot_line_is_hidden_even_where_the_line_is_cut():
    Path("maze.py").write_text(MAZE)
    report = envmeter.profile("maze.py:Maze", rounds=1, duration=0.05, output="p.html")
    stored_and_shown = report.record.read_text() + Path("p.html").read_text()
    assert "time.sleep(0.002" in stored_and_shown
    assert CORE[:4] not in stored_and_shown


def test_the_key_of_the_digests_is_not_in_the_folder_that_people_upload():
    Path(".envmeter").mkdir()
    Path(".envmeter/key").write_text("as release 0.1 left it")
    stored({"api_key": CORE})
    assert not Path(".envmeter/key").exists()
    assert digest_key.key_file().stat().st_mode & 0o777 == 0o600
    assert digest_key.read_key().decode() not in everything()


@pytest.mark.parametrize(
    ("name", "value"), [("model_key", "gpt-4o"), ("env_key", "MiniGrid-DoorKey-5x5-v0")]
)
def test_a_name_with_a_version_or_a_size_stays_readable(name, value):
    assert not is_secret(name, value)
