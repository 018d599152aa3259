"""Other projects' command lines and files: Isaac Lab, CompilerGym, Nitro and EnvPool."""
