"""A stand-in for the registry of Gym 0.21, which CompilerGym pins and pip no longer installs."""

from types import SimpleNamespace

from gym.envs.registration import registry

__version__ = "0.21.0"
error = SimpleNamespace(DependencyNotInstalled=ImportError)


class Env:
    def seed(self, seed=None):
        """It does nothing."""


def register(name, entry_point):
    registry.env_specs[name] = SimpleNamespace(entry_point=entry_point, kwargs={})


def make(name, **kwargs):
    return registry.env_specs[name].entry_point(**kwargs)
