from types import SimpleNamespace

registry = SimpleNamespace(env_specs={})
