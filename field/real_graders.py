"""Other projects' graders, unchanged, each under one name. Only the one asked for is imported.

Importing `verl` starts its whole training stack, so its graders are loaded from their files.
"""

import sys
from importlib import import_module, util
from pathlib import Path


def _verl(module, name="compute_score"):
    folder = Path(util.find_spec("verl").origin).parent / "utils/reward_score"
    file = (
        folder / module / "__init__.py" if (folder / module).is_dir() else folder / f"{module}.py"
    )
    spec = util.spec_from_file_location(f"verl_{module}", file)
    sys.modules[spec.name] = loaded = util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return getattr(loaded, name)


def _trl(*names):
    functions = [getattr(import_module("trl.rewards"), name) for name in names]
    return functions if len(functions) > 1 else functions[0]


def _installed(module, name):
    return getattr(import_module(module), name)


_GRADERS = {
    "verl_gsm8k": (_verl, "gsm8k"),
    "verl_math": (_verl, "math_reward"),
    "verl_math_dapo": (_verl, "math_dapo"),
    "verl_geo3k": (_verl, "geo3k"),
    "verl_search_exact": (_verl, "search_r1_like_qa_em"),
    "verl_search_substring": (_verl, "search_r1_like_qa_em", "compute_score_subem"),
    "trl_accuracy": (_trl, "accuracy_reward"),
    "trl_reasoning": (_trl, "reasoning_accuracy_reward"),
    "trl_accuracy_and_format": (_trl, "accuracy_reward", "think_format_reward"),
    "skyrl_gsm8k": (_installed, "skyrl_gym.envs.gsm8k.env", "GSM8kEnv"),
    "skyrl_aime": (_installed, "skyrl_gym.envs.aime.env", "AIMEEnv"),
    "skyrl_livecodebench": (_installed, "skyrl_gym.envs.lcb.env", "LCBEnv"),
    "inspect_match": (_installed, "inspect_ai.scorer", "match"),
    "inspect_includes": (_installed, "inspect_ai.scorer", "includes"),
    "inspect_exact": (_installed, "inspect_ai.scorer", "exact"),
    "inspect_answer": (_installed, "inspect_ai.scorer", "answer"),
    "inspect_humaneval": (_installed, "inspect_evals.humaneval.humaneval", "verify"),
}


def __getattr__(name):
    if name not in _GRADERS:
        raise AttributeError(name)
    load, *arguments = _GRADERS[name]
    return load(*arguments)
