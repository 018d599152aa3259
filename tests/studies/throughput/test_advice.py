"""What the analysis of `throughput` concludes from timings."""

import invented
import pytest
from helpers import codes, message, row, value
from invented import NOISE, TARGET, trials

from envmeter.engine.discovery.results import BackendSupport, Discovery, Identity
from envmeter.engine.timing import sweep
from envmeter.engine.timing.probe import BuildInfo
from envmeter.engine.timing.results import Schedule
from envmeter.model.case import Case, Play
from envmeter.model.machine import Machine, Usage
from envmeter.model.work import Work
from envmeter.studies.throughput import lockstep


def recommended(report):
    return [each.case["backend"] for each in report.findings if each.code == "recommendation"]


def test_speedup_is_paired_by_round_so_it_is_sharper_than_the_rates():
    report = invented.report(trials("loop", 1000), trials("processes", 1900, workers=2))
    metrics = row(report, backend="processes").metrics
    assert (metrics["speedup"].low, metrics["speedup"].high) == pytest.approx((1.9, 1.9))
    assert metrics["steps_per_s"].high / metrics["steps_per_s"].low > 1.5
    assert metrics["frames_per_s"].value == pytest.approx(4 * metrics["steps_per_s"].value)


def test_a_nearly_free_step_stays_serial_and_its_costly_twin_uses_processes():
    free = invented.report(trials("loop", 1e6), trials("async", 2e4, envs=2))
    costly = invented.report(trials("loop", 500), trials("async", 900, envs=2))
    assert (recommended(free), recommended(costly)) == (["loop"], ["async"])
    assert "99% is messaging" in message(free, "messaging")
    assert "messaging" not in codes(costly)


def test_the_cheapest_case_that_cannot_be_told_from_the_best_wins():
    unsure = [
        1000 * each * luck for each, luck in zip(NOISE, (1.4, 0.9, 1.2, 0.8, 1.3), strict=True)
    ]
    report = invented.report(trials("loop", 1000), trials("async", unsure, envs=4))
    assert recommended(report) == ["loop"]
    assert "It ties with async x4" in message(report, "recommendation")


def test_independent_workers_are_a_ceiling_and_are_recommended_apart():
    report = invented.report(
        trials("loop", 1000), trials("sync", 1200, envs=8), trials("processes", 2000, workers=2)
    )
    assert recommended(report) == ["sync", "processes"]
    assert row(report, backend="processes").labels == ("ceiling",)
    assert message(report, "recommendation").endswith("\ncode for sync")


def test_a_row_that_does_other_work_is_flagged_and_not_recommended():
    other = BuildInfo("", 8, work=Work(frame_skip=1))
    report = invented.report(trials("loop", 1000), trials("native", 9000, envs=8, built=other))
    assert recommended(report) == ["loop"]
    assert "frame skip 4 against 1" in message(report, "unfair")
    assert value(report, "frames_per_s", backend="native") == value(
        report, "steps_per_s", backend="native"
    )


@pytest.mark.parametrize(
    ("share", "code", "gain"), [(0.8, "policy-bound", "1.25x"), (0.1, "env-bound", "10.0x")]
)
def test_the_limit_and_the_most_that_a_faster_environment_gains(share, code, gain):
    report = invented.report(trials("loop", 1000, play=Play(policy_ms=1), choosing_s=100 * share))
    assert f"at most {gain}" in message(report, code)


@pytest.mark.parametrize(("rate", "cores", "blamed"), [(950, 1.0, True), (1900, 2.0, False)])
def test_threads_that_keep_one_core_busy_are_blamed_on_the_gil(rate, cores, blamed):
    report = invented.report(trials("loop", 1000), trials("threads", rate, workers=2, cores=cores))
    assert ("gil-bound" in codes(report)) == blamed


def test_a_curve_that_falls_again_has_its_peak_named_and_the_parent_shown_as_busy():
    curve = [
        trials("async", r, envs=n, usage=Usage(110, 90, 1))
        for n, r in ((2, 700), (4, 900), (8, 600))
    ]
    report = invented.report(trials("loop", 9000), *curve)
    assert "peaks at async x4" in message(report, "peak")
    assert "The parent is the busy one" in message(report, "messaging")


def test_noise_and_too_few_resets_are_admitted():
    assert {"noisy-machine", "few-resets"} <= set(
        codes(invented.report(trials("loop", 10, episodes=0)))
    )
    assert codes(invented.report(trials("loop", [1000, 1001, 999]))) == ["recommendation", "method"]


def discovery(**fields):
    return Discovery(
        Identity("gymnasium", Work()), support={"processes": BackendSupport()}, **fields
    )


@pytest.mark.parametrize(("cores", "counts"), [(1, [2]), (2, [2]), (6, [3, 6]), (64, [16, 32, 64])])
def test_the_default_sweep_is_sized_by_the_usable_cores(cores, counts):
    assert sweep.sizes("processes", discovery(), Machine(usable_cores=cores), None, None) == [
        (each, 1) for each in counts
    ]


def test_a_sweep_that_does_not_fit_runs_case_by_case_and_a_case_that_does_not_is_refused():
    found, host = discovery(process_mb=100.0), Machine(available_mb=1000)
    cases = [Case(TARGET, "processes", workers) for workers in (4, 6, 16)]
    assert sweep.why_alone(cases[:1], {None: found}, host) is None
    assert "1,000 MB, of" in sweep.why_alone(cases[:2], {None: found}, host)
    assert sweep.obstacle(cases[1], found, host) is None
    assert "1,600 MB" in sweep.obstacle(cases[2], found, host).message


def test_a_cheap_case_that_is_too_noisy_to_judge_does_not_hide_a_clear_gain():
    found = invented.report(
        trials("loop", 100),
        trials("threads", [60, 400, 70, 330, 100], workers=2),
        trials("processes", 190, workers=2),
    )
    assert "use processes x2" in found.findings[1].message


WITH_MODEL = Schedule(60, adaptive=False, model_s=0.0005)


def test_training_gets_a_batch_and_raw_speed_is_the_second_answer():
    cases = trials("loop", [5000] * 3), trials("sync", [4000] * 3, envs=8)
    report = invented.report(*cases, schedule=WITH_MODEL)
    assert recommended(report) == ["sync", "loop"]
    # 8 steps take 2 ms, and the model 0.5 ms. A loop is 3% ahead once 1.03 (200 + m) = 250 + m / 8.
    assert "3,200 steps/s" in message(report, "recommendation")
    assert "500 µs for each batch" in message(report, "recommendation")
    assert "Below 49 µs, loop is better" in message(report, "recommendation")


@pytest.mark.parametrize(("rate", "partial"), [(2000, True), (100, False)])
def test_a_case_without_whole_episodes_is_never_recommended_and_is_named_if_it_might_win(
    rate, partial
):
    cases = trials("loop", 1000, whole=True), trials("sync", rate, envs=8, whole=False)
    report = invented.report(*cases, schedule=WITH_MODEL)
    assert recommended(report) == ["loop"]
    assert row(report, backend="sync").labels == ("partial",)
    assert ("partial" in codes(report)) == partial


def test_a_round_of_whole_episodes_replaces_those_without():
    cut, *_ = trials("loop", [9000], whole=False)
    _, *whole = trials("loop", [1000] * 3, whole=True)
    assert value(invented.report([cut, *whole]), "steps_per_s") == pytest.approx(1000)


def test_uneven_steps_are_stragglers_and_not_messaging():
    steps = (0.005,) * 3 + (0.06,)
    loop = trials("loop", [53] * 3, cores=0.01, step_times=steps, step_p50_s=0.005)
    vector = trials("async", [93] * 3, envs=4, cores=0.02, step_p50_s=0.0605)
    report = invented.report(loop, vector)
    assert "loses 55% of its time" in message(report, "stragglers")
    assert "messaging" not in codes(report)


def test_the_expected_slowest_of_a_batch():
    assert lockstep.slowest_of(2, [1.0, 3.0]) == 2.5


def test_without_an_episode_there_is_no_rate_of_episodes():
    assert value(invented.report(trials("loop", 10, episodes=0)), "episodes_per_s") is None


def test_episodes_that_a_short_window_cuts_still_count():
    # In 100 s, each of two workers ends one episode of 300 steps, and plays 200 of the next.
    cut = trials("processes", [10] * 3, workers=2, episodes=2, episode_length=300)
    assert value(invented.report(cut), "episodes_per_s") == pytest.approx(10 / 300)


def test_many_episodes_are_counted_whatever_the_sample_of_their_lengths():
    many = trials("loop", [10] * 3, episodes=50, episode_length=12)
    assert value(invented.report(many), "episodes_per_s") == pytest.approx(0.5)


def test_a_sweep_is_sized_by_the_gpus_free_memory():
    found, host = discovery(gpu_mb=3000.0), Machine(available_mb=10**6, gpu_free_mb=8000)
    one, two, three = (Case(TARGET, "processes", workers) for workers in (1, 2, 3))
    assert sweep.obstacle(two, found, host) is None
    assert "9,000 MB of the GPU" in sweep.obstacle(three, found, host).message
    assert "GPU" in sweep.why_alone([one, two], {None: found}, host)


@pytest.mark.parametrize(("rate", "use"), [(44, "x1"), (300, "x8")])
def test_sessions_that_only_queue_are_not_recommended(rate, use):
    report = invented.report(trials("sessions", 40), trials("sessions", rate, workers=8))
    assert f"Use sessions {use}" in message(report, "recommendation")
    assert ("queueing" in codes(report)) == (use == "x1")


@pytest.mark.parametrize(
    ("backend", "limited", "advice"),
    [
        ("sync", "", "Set OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 and"),
        ("sync", "OMP MKL", "Set OPENBLAS_NUM_THREADS=1 and"),
        ("sync", "OMP OPENBLAS MKL", "that library's own setting"),
        ("shared", "", "that library's own setting"),  # The vector sets the limits itself.
    ],
)
def test_thread_limits_that_are_set_already_are_not_advised(backend, limited, advice):
    busy = trials(backend, 1000, envs=4, usage=Usage(200, 200, 8, busy_processes=1))
    variables = {f"{name}_NUM_THREADS": "1" for name in limited.split()}
    assert advice in message(invented.report(busy, thread_variables=variables), "oversubscribed")


def test_a_game_in_a_process_of_its_own_is_no_library_thread():
    games = trials("shared", 1000, workers=2, envs=4, usage=Usage(100, 10, 7, busy_processes=7))
    assert "oversubscribed" not in codes(invented.report(games))


@pytest.mark.parametrize(("cores", "free_mb", "batch"), [(2, 1e4, 8), (16, 1e4, 32), (16, 700, 4)])
def test_all_vectors_get_one_batch_that_fits_the_memory(cores, free_mb, batch):
    found, host = discovery(process_mb=100.0), Machine(usable_cores=cores, available_mb=free_mb)
    names = ("sync", "async", "shared", "native", "envpool")
    assert {envs for name in names for _, envs in sweep.sizes(name, found, host, None, None)} == {
        batch
    }


def test_a_larger_batch_is_no_rival_for_training_and_is_offered_apart():
    report = invented.report(
        trials("loop", 50_000),
        trials("sync", 40_000, envs=16),
        trials("native", 90_000, envs=16),
        trials("native", 3e6, envs=1024),
        schedule=Schedule(300, adaptive=True, model_s=0.0005, batch=16),
    )
    first, second = (each for each in report.findings if each.code == "recommendation")
    assert (first.case["envs"], second.case["envs"]) == (16, 1024)
    assert "It beat the runner-up, sync x16." in first.message
    assert second.message.startswith("If your learner can take a larger batch")


def test_a_large_gain_that_some_rounds_did_not_show_is_a_tie():
    erratic = trials("shared", [3000, 900, 2500, 950], workers=2, envs=8)
    report = invented.report(trials("sync", [1000] * 4, envs=8), erratic)
    assert recommended(report) == ["sync"]
    assert "It ties with shared x8" in message(report, "recommendation")


def test_threads_that_gain_little_do_not_win_a_tie_with_erratic_processes():
    erratic = trials("processes", [2000, 1160, 2100, 1900], workers=2)
    threads = trials("threads", [1130] * 4, workers=2)
    report = invented.report(trials("loop", [1000] * 4), threads, erratic)
    assert recommended(report) == ["loop", "processes"]


def test_a_small_lead_in_a_single_round_is_a_tie():
    report = invented.report(trials("loop", [1000]), trials("sync", [1100], envs=2))
    assert "It ties with sync x2" in message(report, "recommendation")


@pytest.mark.parametrize(("length", "is_known"), [(2000, False), (12_000, True)])
def test_a_vector_whose_long_episodes_were_cut_has_no_rate_of_episodes(length, is_known):
    vector = trials("sync", [1000] * 4, envs=8, episodes=8, episode_length=length)
    rate = value(invented.report(trials("loop", 1000), vector), "episodes_per_s", backend="sync")
    assert (rate is not None) == is_known
