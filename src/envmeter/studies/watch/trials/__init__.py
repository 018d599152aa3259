"""`--try`: brief runs of the script under each change that needs no edit."""
