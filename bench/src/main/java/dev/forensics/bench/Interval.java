package dev.forensics.bench;

import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;
import org.apache.commons.statistics.distribution.TDistribution;

/** An estimate, and its confidence interval of 95%. One value gives no bounds, so they are NaN. */
record Interval(double value, double low, double high) {
    private static final double TAIL = 0.025;

    /** By Student's t, so the values must be independent. */
    static Interval ofMean(double... values) {
        int count = values.length;
        double mean = Arrays.stream(values).average().orElse(Double.NaN);
        if (count < 2) {
            return new Interval(mean, Double.NaN, Double.NaN);
        }
        double squares =
                Arrays.stream(values).map(one -> Math.pow(one - mean, 2)).sum();
        double margin =
                TDistribution.of(count - 1).inverseSurvivalProbability(TAIL) * Math.sqrt(squares / (count - 1) / count);
        return new Interval(mean, mean - margin, mean + margin);
    }

    /** For ratios, whose plain mean would be above 1 for equals, and for times, whose noise grows with them. */
    static Interval ofGeometricMean(double... values) {
        return ofMean(Arrays.stream(values).map(Math::log).toArray()).map(Math::exp);
    }

    private Interval map(DoubleUnaryOperator rising) {
        return new Interval(rising.applyAsDouble(value), rising.applyAsDouble(low), rising.applyAsDouble(high));
    }

    String cell(int decimals) {
        String number = "%,." + decimals + "f";
        if (Double.isNaN(value)) {
            return "-";
        }
        return String.format(
                Double.isNaN(low) ? number : number + " (" + number + " to " + number + ")", value, low, high);
    }
}
