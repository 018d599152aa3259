"""How a study declares its options once, and how what users give is checked against them."""
