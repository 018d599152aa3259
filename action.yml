name: envmeter
description: Gate a pull request on the speed and the data of a reinforcement-learning environment.

inputs:
  target:
    description: The environment, such as my_env:MyEnv or envs/grid.py:Grid.
    required: true
  gates:
    description: Any of `check` (the data is sound), `diff` (it is unchanged) and `compare` (no slower).
    default: check diff compare
  base:
    description: The branch, tag or commit to compare with. By default, the pull request's base.
    default: ""
  threshold:
    description: A slowdown that is shown to exceed this fails, in percent.
    default: "3"
  options:
    description: Further options for every gate, such as `--env-arg size=8`, quoted as in a shell.
    default: ""
  check-options:
    description: Further options for `check` alone.
    default: ""
  diff-options:
    description: Further options for `diff` alone, such as `--ignore time`.
    default: ""
  compare-options:
    description: Further options for `compare` alone, such as `--build make`.
    default: ""
  working-directory:
    description: The folder from which the target is named.
    default: .

runs:
  using: composite
  steps:
    - name: Install envmeter
      shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Run the gates
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env: # Inputs are never pasted into the script, so they stay text.
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_GATES: ${{ inputs.gates }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_CHECK_OPTIONS: ${{ inputs.check-options }}
        INPUT_DIFF_OPTIONS: ${{ inputs.diff-options }}
        INPUT_COMPARE_OPTIONS: ${{ inputs.compare-options }}
      run: bash "$GITHUB_ACTION_PATH/action/gate.sh"
