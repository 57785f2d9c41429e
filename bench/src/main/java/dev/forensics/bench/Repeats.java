package dev.forensics.bench;

import java.io.IOException;
import java.util.stream.DoubleStream;

/** Measures what has no native counterpart again and again. */
final class Repeats {
    interface Measurement {
        double take() throws IOException, InterruptedException;
    }

    private Repeats() {}

    /** At least once, and then until the time is up. */
    static double[] during(double seconds, Measurement measurement) throws IOException, InterruptedException {
        long startNs = System.nanoTime();
        DoubleStream.Builder values = DoubleStream.builder();
        do {
            values.add(measurement.take());
        } while (Period.since(startNs).seconds() < seconds);
        return values.build().toArray();
    }
}
