"""A compiler demo on llvmlite: an action is an LLVM pass, rewarded by the instructions removed.

envmeter sensitivity actions envmeter.demos.compiler:Compiler --task sieve
"""

import ctypes
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import gymnasium
import llvmlite.binding as llvm
import numpy as np

PROGRAMS = Path(__file__).with_name("programs")

# LLVM's name for a pass -> llvmlite's. Left out: `internalize`, which with global DCE deletes the
# program for full reward, and `loop-extract` and `newgvn`, which have given wrong programs.
PASSES = {
    "adce": "aggressive_dce",
    "aggressive-instcombine": "aggressive_instcombine",
    "always-inline": "always_inliner",
    "argpromotion": "argument_promotion",
    "break-crit-edges": "break_critical_edges",
    "constmerge": "constant_merge",
    "dce": "dead_code_elimination",
    "deadargelim": "dead_arg_elimination",
    "dse": "dead_store_elimination",
    "function-attrs": "post_order_function_attributes",
    "globaldce": "global_dead_code_eliminate",
    "globalopt": "global_opt",
    "instcombine": "instruction_combine",
    "ipsccp": "ipsccp",
    "jump-threading": "jump_threading",
    "lcssa": "lcssa",
    "loop-deletion": "loop_deletion",
    "loop-reduce": "loop_strength_reduce",
    "loop-rotate": "loop_rotate",
    "loop-simplify": "loop_simplify",
    "loop-unroll": "loop_unroll",
    "loop-unroll-and-jam": "loop_unroll_and_jam",
    "lower-atomic": "lower_atomic",
    "lower-invoke": "lower_invoke",
    "lower-switch": "lower_switch",
    "memcpyopt": "mem_copy_opt",
    "mergefunc": "merge_functions",
    "mergereturn": "unify_function_exit_nodes",
    "partial-inliner": "partial_inliner",
    "reassociate": "reassociate",
    "reg2mem": "register_to_memory",
    "rpo-function-attrs": "rpo_function_attrs",
    "sccp": "sccp",
    "simplifycfg": "simplify_cfg",
    "sink": "sinking",
    "sroa": "sroa",
    "tailcallelim": "tail_call_elimination",
}
_MEMORY_OPCODES = ("alloca", "load", "store")
OPCODES = (*_MEMORY_OPCODES, "br", "switch", "phi", "select", "call", "icmp", "getelementptr")

_INSTRUCTION = re.compile(r"^  (?:%\S+ = )?(?:tail )?([a-z]+)\b", re.MULTILINE)


class Compiler(gymnasium.Env):
    """An environment that optimises a program, one LLVM pass at a time.

    The observation counts the instructions: in all, and of the commonest kinds.
    """

    tasks = tuple(sorted(path.stem for path in PROGRAMS.glob("*.ll")))
    task_arg = "program"
    action_names = tuple(f"-{name}" for name in PASSES)
    reward_spaces = ("IrInstructionCount", "IrInstructionCountO3")
    """The reduction in the instruction count, or that as a share of -O3's reduction."""

    def __init__(self, reward_space: str = "IrInstructionCount") -> None:
        if reward_space not in self.reward_spaces:
            raise ValueError(f"reward_space must be one of {self.reward_spaces}")
        self.reward_space = reward_space
        self.action_space = gymnasium.spaces.Discrete(len(PASSES))
        self.observation_space = gymnasium.spaces.Box(0, 2**31, (1 + len(OPCODES),), np.int64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        super().reset(seed=seed)
        self._program = (options or {}).get("program") or str(self.np_random.choice(self.tasks))
        self._ir = _source(self._program)
        return _instruction_counts(self._ir), {"program": self._program}

    def step(self, action: int) -> Any:
        """Run one pass. The state is the IR as text, so a deep copy is exact."""
        before = _instruction_counts(self._ir)[0]
        self._ir = _optimised(self._ir, list(PASSES.values())[action])
        counts = _instruction_counts(self._ir)
        reduction = float(before - counts[0])
        if self.reward_space == "IrInstructionCountO3":
            reduction /= _o3_reduction(self._program)
        return counts, reduction, False, False, {}

    def run(self, argument: int) -> int:
        """Compile the program as it is now, and call its `int run(int)`."""
        with llvm.create_mcjit_compiler(_parsed(self._ir), _new_machine()) as engine:
            engine.finalize_object()
            signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)
            return int(signature(engine.get_function_address("run"))(argument))


def _new_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine()


_machine = cache(_new_machine)


@cache
def _source(program: str) -> str:
    return str(_parsed((PROGRAMS / f"{program}.ll").read_text()))


def _parsed(ir: str) -> Any:
    """Parse IR in a context that is freed with the module, and set the target, which files omit."""
    module = llvm.parse_assembly(ir, llvm.create_context())
    module.triple, module.data_layout = _machine().triple, str(_machine().target_data)
    return module


def _optimised(ir: str, name: str | None) -> str:
    """Run one pass, or all of -O3 for None. LLVM aborts if a builder or a manager runs twice."""
    builder = llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options(3))
    manager = llvm.create_new_module_pass_manager() if name else builder.getModulePassManager()
    if name:
        getattr(manager, f"add_{name}_pass")()
    # Passes add to the names of values, until LLVM no longer parses them.
    manager.add_strip_non_debug_symbols_pass()
    module = _parsed(ir)
    manager.run(module, builder)
    return str(module)


def _instruction_counts(ir: str) -> Any:
    """Count the instructions in the IR: the total first, and then those of each of `OPCODES`."""
    by_opcode = Counter(_INSTRUCTION.findall(ir))
    return np.array([by_opcode.total(), *(by_opcode[opcode] for opcode in OPCODES)], dtype=np.int64)


@cache
def _o3_reduction(program: str) -> int:
    """Count the instructions that -O3 removes.

    The result is at least 1, since unrolling and vectorising can add instructions.
    """
    ir = _source(program)
    return max(int(_instruction_counts(ir)[0] - _instruction_counts(_optimised(ir, None))[0]), 1)
