from isaaclab import IS_3

if IS_3:
    from isaaclab.launcher import launch_simulation as launch_simulation
