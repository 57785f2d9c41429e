package dev.forensics.daemon.metrics;

import dev.forensics.trace.manifest.ContainerIdentity;
import io.prometheus.client.Collector;
import io.prometheus.client.GaugeMetricFamily;
import java.util.List;

/** Says which container each service is. Queries join it by {@code service}, so that no other series changes its labels. */
final class ContainerInfoMetric extends Collector {
    private volatile List<Metrics.Sample> services = List.of();

    void update(List<Metrics.Sample> samples) {
        services = samples;
    }

    @Override
    public List<MetricFamilySamples> collect() {
        GaugeMetricFamily info = new GaugeMetricFamily(
                "forensics_container_info",
                "Which container a service is. Always 1.",
                List.of("service", "runtime", "namespace", "pod", "pod_uid", "container", "image", "image_digest"));
        for (Metrics.Sample sample : services) {
            ContainerIdentity is = sample.container();
            if (is != null) {
                info.addMetric(
                        List.of(
                                sample.service(),
                                is.runtime(),
                                is.namespace(),
                                is.pod(),
                                is.podUid(),
                                is.name(),
                                is.image(),
                                is.digest()),
                        1);
            }
        }
        return info.samples.isEmpty() ? List.of() : List.of(info);
    }
}
