"""What runs inside the user's training. It is copied there, and imports nothing of envmeter."""
