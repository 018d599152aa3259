from typing import Any

import click

from envmeter.cli import options
from envmeter.cli.launch import launch


@click.command("boost")
@click.argument("target")
@click.argument("words", nargs=-1, metavar="")
@click.option(
    "--trainer", metavar="NAME", help="sb3, rllib, or your own's address.  [default: sb3]"
)
@options.pairs("--trainer-arg", "A hyperparameter; for rllib also algorithm=APPO. Repeatable.")
@click.option(
    "--checkpoint",
    multiple=True,
    type=options.FILE,
    metavar="LIST",
    help="Your own, as paths or globs. Loading one runs code in it.",
)
@click.option("--at", metavar="LIST", help="Or a baseline's rounds.  [default: 2,5,10,20]")
@click.option("--target-reward", type=float, metavar="R", help="Stop the baseline at this reward.")
@click.option("--max-cost", type=float, metavar="DOLLARS", help="Stop the baseline at this cost.")
@options.number("--plateau", help="Stop the baseline after N rounds with no new best.")
@click.option(
    "--candidates", metavar="LIST", help="WORKERSxENVS, the base first.  [default: 1x1,2x2,2x8]"
)
@options.number("--repeats", help="Of each candidate; they give the intervals.  [default: 10]")
@options.number("--steps", help="Of each environment in a round.  [default: 128]")
@click.option("--update", metavar="RULE", help="grow, fixed or fixed-batch.  [default: grow]")
@click.option("--control", is_flag=True, help="Also make as many updates without the extra data.")
@options.number("--episodes", help="In each evaluation.  [default: 16]")
@options.number("--max-episode-steps", help="Cut an evaluation's episodes here.  [default: 10000]")
@click.option("--serverless", is_flag=True, help="Start the samplers anew for each round.")
@click.option("--prices", type=options.FILE, help="TOML, in dollars a second.  [default: Nitro's]")
@options.ray_address
@options.resume
@click.option("--output-dir", type=options.FILE, help="For Nitro's CSVs.")
@options.common
def command(target: str, words: tuple[str, ...], **given: Any) -> None:
    """What do more rollout actors buy, and at what price?

    From each checkpoint, every candidate trains one real round and is evaluated.

    \b
    Examples:
      envmeter boost CartPole-v1
      envmeter boost Hopper-v5 --checkpoint 'runs/*.zip' --candidates 1x1,2x8 --update fixed
    """
    if words and not given["checkpoint"]:
        raise click.UsageError("Name one TARGET.")
    given["checkpoint"] += words  # The rest of a glob that the shell has expanded.
    launch("boost", target, **given)
