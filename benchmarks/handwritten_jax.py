"""The scanned loop that a careful engineer would write for each JAX library, for handwritten.py."""

from functools import partial


def _scanned(step, state, size, length, sample=None, actions_as="constant"):
    """`step(key, state, actions)` returns the state, the rewards and the flags of a batch.

    The sampled actions are a constant of the compiled program, or an argument of it.
    """
    import jax

    key = jax.random.PRNGKey(0)
    actions = sample and jax.vmap(sample)(jax.random.split(key, length))

    def body(carry, action):
        key, own = jax.random.split(carry[0])
        state, reward, done = step(own, carry[1], action)
        return (key, state), (reward.sum(), done.sum())

    def scan(actions, carry):
        return jax.lax.scan(body, carry, actions, length)

    if actions_as == "constant":
        roll = jax.jit(partial(scan, actions))
    else:
        roll = partial(jax.jit(scan), actions)
    carry, calls = roll(roll((key, state))[0])[0], 0
    while True:
        calls = yield calls * length * size
        for _ in range(calls):
            carry, totals = roll(carry)
        jax.block_until_ready((carry, totals))


def _keys(size):
    import jax

    return jax.random.split(jax.random.PRNGKey(1), size)


def _like_gymnax(env, params, size, length, actions_as="constant"):
    import jax

    def step(key, state, actions):
        keys = jax.random.split(key, size)
        result = jax.vmap(env.step, (0, 0, 0, None))(keys, state[1], actions, params)
        return result[:2], result[2], result[3] | result[-2]

    def sample(key):
        return jax.vmap(env.action_space(params).sample)(jax.random.split(key, size))

    first = jax.vmap(env.reset, (0, None))(_keys(size), params)
    return _scanned(step, first, size, length, sample, actions_as)


def gymnax(task, size):
    import gymnax

    return _like_gymnax(*gymnax.make(task), int(size), 50)


def craftax(task, size, actions_as="constant"):
    from craftax.craftax_env import make_craftax_env_from_name

    env = make_craftax_env_from_name(task, auto_reset=True)
    return _like_gymnax(env, env.default_params, int(size), 5, actions_as)


def _like_brax(env, size):
    import jax

    def step(key, state, actions):
        state = env.step(state, actions)
        return state, state.reward, state.done

    def sample(key):
        return jax.random.uniform(key, (size, env.action_size), minval=-1)

    return _scanned(step, jax.jit(env.reset)(_keys(size)), size, 20, sample)


def brax(task, size):
    from brax import envs

    return _like_brax(envs.training.wrap(envs.get_environment(task)), int(size))


def playground(task, size):
    from mujoco_playground import registry, wrapper

    env = registry.load(task, config_overrides={"impl": "jax"})
    return _like_brax(wrapper.wrap_for_brax_training(env), int(size))


def _legal(key, mask):
    import jax

    return (jax.random.uniform(key, mask.shape) + mask).argmax(-1)


def jumanji(task, size):
    import jax
    import jumanji
    from jumanji.wrappers import VmapAutoResetWrapper

    env = VmapAutoResetWrapper(jumanji.make(task))

    def step(key, state, _):
        state = env.step(state[0], _legal(key, state[1].observation.action_mask))
        return state, state[1].reward, state[1].last()

    return _scanned(step, jax.jit(env.reset)(_keys(int(size))), int(size), 20)


def pgx(task, size):
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env, size = pgx.make(task), int(size)
    step_all = jax.vmap(auto_reset(env.step, env.init))

    def step(key, state, _):
        key, own = jax.random.split(key)
        state = step_all(state, _legal(own, state.legal_action_mask), jax.random.split(key, size))
        return state, state.rewards, state.terminated

    return _scanned(step, jax.jit(jax.vmap(env.init))(_keys(size)), size, 50)
