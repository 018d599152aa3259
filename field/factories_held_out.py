"""Builds the environments of `environments_held_out.toml` that an id alone does not.

Each function imports its own packages, since no venv holds them all.
"""


def charging_stations():
    """Make EV2Gym from an example configuration in its package."""
    from contextlib import chdir
    from importlib.resources import files

    from ev2gym.models.ev2gym_env import EV2Gym

    with chdir(files("ev2gym").parent):  # The configuration names its data by relative paths.
        return EV2Gym(config_file="ev2gym/example_config_files/PublicPST.yaml")


def qubit_mapping(**keywords):
    """Make qgym's initial mapping, on a grid of 3 by 3 qubits."""
    from qgym.envs import InitialMapping

    return InitialMapping(connection_graph=(3, 3), **keywords)
