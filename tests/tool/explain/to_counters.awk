# Keeps the kernel's name and the `metrics` of Nsight Compute's raw CSV, under the headings `names`.
BEGIN { FS = "\",\""; count = split(metrics, wanted, ",") }
/^"ID"/ { sub(/"$/, ""); for (i = 1; i <= NF; ++i) column[$i] = i; print "kernel," names }
/^"[0-9]/ {
  sub(/"$/, "")
  row = $column["Kernel Name"]
  sub(/^void /, "", row)
  sub(/[<(].*/, "", row)
  for (i = 1; i <= count; ++i) { value = $column[wanted[i]]; gsub(/,/, "", value); row = row "," value }
  print row
}
