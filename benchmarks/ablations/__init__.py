"""What each calibration and special case buys: the results with it, then without it.

A part of aggregation is tried on the simulated crowd it was made for, and on the real sets of its kind.
`on=simulated` or `on=real` runs only those.
"""
