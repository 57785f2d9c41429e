# Turns the samples of `run` into a table of medians. Each ratio is to the native run of the same round.
function gained(field) { return $(field + 9) - $field }

function note(column, value,    i) {
    for (i = rounds[$1]; i > 1 && values[$1, column, i - 1] > value; i--)
        values[$1, column, i] = values[$1, column, i - 1]
    values[$1, column, i] = value
}

function median(design, column,    n) {
    n = rounds[design]
    return (values[design, column, int((n + 1) / 2)] + values[design, column, int(n / 2) + 1]) / 2
}

{
    if (!rounds[$1]++) order[++designs] = $1
    seconds = gained(2)
    figure = kind == "server" ? $20 / seconds : seconds
    if ($1 == "native") native = figure
    note("figure", figure)
    note("ratio", figure / native)
    note("cores", gained(3) / 100 / seconds)
    note("faults", gained(4) / seconds)
    note("moves", gained(5) / seconds)
    note("steps", $20 ? gained(6) / $20 : 0)
    note("fingerprints", gained(7) / seconds)
    note("token", gained(9) ? 100 * gained(8) / gained(9) : 0)
    note("contended", $19)
    note("mappings", $21)
}

END {
    printf "| %s | %s | over native | cores | faults/s | moves/s | steps a %s | fingerprints/s ", name,
        kind == "server" ? "requests/s" : "s", kind == "server" ? "request" : "run"
    print "| under the token | contended pages | mappings |\n|---|---|---|---|---|---|---|---|---|---|---|"
    for (i = 1; i <= designs; i++) {
        d = order[i]
        printf "| %s | %." (kind == "server" ? 0 : 2) "f | %.2f (%.2f to %.2f) | %.2f ", d, median(d, "figure"),
            median(d, "ratio"), values[d, "ratio", 1], values[d, "ratio", rounds[d]], median(d, "cores")
        printf "| %.0f | %.0f | %.0f | %.0f | %.0f%% | %.0f | %.0f |\n", median(d, "faults"), median(d, "moves"),
            median(d, "steps"), median(d, "fingerprints"), median(d, "token"), median(d, "contended"),
            median(d, "mappings")
    }
}
