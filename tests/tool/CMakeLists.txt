# Mirrors tool/.
