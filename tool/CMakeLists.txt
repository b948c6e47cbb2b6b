# One target for each module.
