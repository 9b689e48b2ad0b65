"""What each calibration and special case buys: the results with it, then without it.

Each is tried on the simulated crowd that it was made for, and on the real sets of its kind.
`on=simulated` or `on=real` runs only those.
"""
