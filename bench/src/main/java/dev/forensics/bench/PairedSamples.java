package dev.forensics.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** One value from each pair of runs. */
final class PairedSamples {
    private final List<Double> values = new ArrayList<>();

    void add(double value) {
        values.add(value);
        Collections.sort(values);
    }

    double median() {
        return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
    }

    /** The median, and the lowest and highest value. */
    String withSpread(int decimals) {
        String number = "%." + decimals + "f";
        return String.format(
                number + " (" + number + " to " + number + ")", median(), values.get(0), values.get(values.size() - 1));
    }
}
