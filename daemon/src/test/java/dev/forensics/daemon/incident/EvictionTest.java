package dev.forensics.daemon.incident;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.StoredIncident;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class EvictionTest {
    private final List<StoredIncident> stored = new ArrayList<>();

    private static StoredIncident crash(String id, String signature, long bytes, boolean isFollowUp, boolean isPinned) {
        return incident("signal", id, signature, bytes, isFollowUp, isPinned);
    }

    private static StoredIncident incident(
            String trigger, String id, String signature, long bytes, boolean isFollowUp, boolean isPinned) {
        return incident(id.substring(0, 1), null, trigger, id, signature, bytes, isFollowUp, isPinned);
    }

    private static StoredIncident ofPod(String namespace, String name, String pod) {
        ContainerIdentity container = new ContainerIdentity("containerd", namespace, pod, pod, name, "", "");
        return incident(ContainerNames.optedIn(container), container, "signal", pod, "x", 60, false, false);
    }

    private static StoredIncident incident(
            String service,
            @Nullable ContainerIdentity container,
            String trigger,
            String id,
            String signature,
            long bytes,
            boolean isFollowUp,
            boolean isPinned) {
        return new StoredIncident(
                id,
                service,
                container,
                "",
                "",
                trigger,
                "SIGSEGV",
                null,
                null,
                1,
                bytes,
                1,
                isPinned,
                signature,
                0,
                null,
                null,
                0,
                isFollowUp);
    }

    private StoredIncident store(String id, String signature, long bytes, boolean isFollowUp) {
        stored.add(crash(id, signature, bytes, isFollowUp, false));
        return stored.get(stored.size() - 1);
    }

    @Test
    void aNamespaceIsOneHolder() {
        store("a1", "x", 100, false);
        stored.add(ofPod("dev", "one", "job-1"));
        stored.add(ofPod("dev", "two", "job-2"));

        assertThat(Eviction.choose(stored, 1)).extracting(StoredIncident::id).containsExactly("job-1");
    }

    @Test
    void podsOfOneKindInANamespaceAreOneSource() {
        assertThat(ofPod("dev", "app", "job-1").source())
                .isEqualTo(ofPod("dev", "app", "job-2").source())
                .isNotEqualTo(ofPod("prod", "app", "job-1").source())
                .isNotEqualTo(ofPod("dev", "proxy", "job-1").source());
    }

    @Test
    void whatHasYetToBeUploadedGoesLast() {
        stored.add(crash("a1", "x", 100, true, false).awaitingUpload());
        stored.add(crash("a2", "x", 100, false, false));
        stored.add(crash("a3", "x", 100, false, false).uploadedTo("s3://bucket/a3"));

        assertThat(Eviction.choose(stored, 300)).extracting(StoredIncident::id).containsExactly("a3", "a2", "a1");
    }

    @Test
    void pendingIncidentsAreSparedAtNoOtherHoldersCost() {
        store("a1", "x", 100, false);
        stored.add(crash("a2", "x", 10, true, false).awaitingUpload());
        stored.add(incident("snapshot", "b1", "y", 200, false, false).awaitingUpload());
        stored.add(incident("snapshot", "b2", "y", 200, false, false).awaitingUpload());
        stored.add(incident("snapshot", "b3", "y", 10, false, false));

        assertThat(Eviction.choose(stored, 410)).extracting(StoredIncident::id).containsExactly("b3", "b1", "b2");
    }

    @Test
    void anUploadedIncidentMakesRoomForAnyOther() {
        stored.add(crash("a1", "x", 100, false, false).awaitingUpload());
        stored.add(crash("a2", "x", 100, true, false).awaitingUpload());
        stored.add(crash("b1", "y", 100, false, false).uploadedTo("s3://bucket/b1"));

        assertThat(Eviction.toAdmit(crash("a3", "x", 100, true, false), stored, 100))
                .contains(List.of(stored.get(2)));
        assertThat(Eviction.toFreeDisk(stored, 100)).containsExactly(stored.get(2));
    }

    @Test
    void aLoopPushesOutOnlyItsOwnRepeats() {
        store("a1", "x", 500, false);
        store("b1", "y", 10, false);
        StoredIncident repeat = store("b2", "y", 10, true);
        StoredIncident next = crash("b3", "z", 10, true, false);
        assertThat(Eviction.toAdmit(next, stored, 10)).contains(List.of(repeat));
        assertThat(Eviction.toAdmit(next, stored, 11)).isEmpty();
    }

    @Test
    void aFirstCrashTakesFromRepeatsAndThenFromTheLargestService() {
        store("a1", "x", 10, false);
        StoredIncident oldest = store("b1", "y", 50, false);
        store("b2", "z", 50, false);
        StoredIncident repeat = store("a2", "x", 10, true);
        assertThat(Eviction.toAdmit(crash("c1", "w", 20, false, false), stored, 20))
                .contains(List.of(repeat, oldest));
    }

    @Test
    void aNoisyLogCostsNoCrashItsPlace() {
        store("a1", "x", 10, false);
        assertThat(Eviction.toAdmit(incident("output", "a2", "y", 10, false, false), stored, 10))
                .isEmpty();
        stored.add(incident("output", "a2", "y", 10, false, false));
        assertThat(Eviction.toAdmit(incident("output", "a3", "z", 10, true, false), stored, 10))
                .isEmpty();
        assertThat(Eviction.toFreeDisk(stored, 1000)).isEmpty();
    }

    @Test
    void pinnedIncidentsStay() {
        stored.add(crash("a1", "x", 100, true, true));
        assertThat(Eviction.choose(stored, 1)).isEmpty();
    }

    @Test
    void aFullDiskLeavesEachServiceItsLastFirstCrash() {
        StoredIncident old = store("a1", "x", 10, false);
        store("a2", "x", 10, false);
        StoredIncident repeat = store("a3", "x", 10, true);
        store("b1", "y", 10, false);
        assertThat(Eviction.toFreeDisk(stored, 1000)).containsExactly(repeat, old);
    }
}
