"""Plain checks that label real environments. Nothing here imports envmeter."""
