# Tensor cores and tensor copies, against what an H100 printed.
