package dev.forensics.daemon.metrics;

import io.prometheus.client.Collector;
import java.util.ArrayList;
import java.util.List;

/** The agents count waits in buckets of their own, and Micrometer has no meter for a histogram that is kept elsewhere. */
final class TokenWaitHistogram extends Collector {
    private static final String NAME = "forensics_token_wait_seconds";
    private static final long FIRST_LIMIT_MICROSECONDS = 4;

    private volatile List<Metrics.Sample> services = List.of();

    void update(List<Metrics.Sample> samples) {
        services = samples;
    }

    @Override
    public List<MetricFamilySamples> collect() {
        List<MetricFamilySamples.Sample> lines = new ArrayList<>();
        for (Metrics.Sample service : services) {
            List<Long> buckets = service.status().tokenWaits();
            double count = 0;
            for (int bucket = 0; bucket < buckets.size(); bucket++) {
                count += buckets.get(bucket).doubleValue();
                double limit = bucket == buckets.size() - 1
                        ? Double.POSITIVE_INFINITY
                        : (double) (FIRST_LIMIT_MICROSECONDS << (2 * bucket)) / 1e6;
                lines.add(new MetricFamilySamples.Sample(
                        NAME + "_bucket",
                        List.of("service", "le"),
                        List.of(service.service(), doubleToGoString(limit)),
                        count));
            }
            if (!buckets.isEmpty()) {
                lines.add(line("_count", service, count));
                lines.add(line("_sum", service, service.status().tokenWaitNs() / 1e9));
            }
        }
        return List.of(
                new MetricFamilySamples(NAME, Type.HISTOGRAM, "How long threads waited for the run token.", lines));
    }

    private static MetricFamilySamples.Sample line(String suffix, Metrics.Sample service, double value) {
        return new MetricFamilySamples.Sample(NAME + suffix, List.of("service"), List.of(service.service()), value);
    }
}
