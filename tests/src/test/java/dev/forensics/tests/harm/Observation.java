package dev.forensics.tests.harm;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** All that one run of a program showed. The program checks what it can by itself, and ends with status 1 otherwise. */
record Observation(String ending, String output, @Nullable KernelView view) {
    static final String ENDING = "the ending";

    /** For the trampolines beside the program's code, and the mappings that they keep apart. */
    private static final int EXTRA_MAPPINGS = 8;

    private static String shapeOf(String line) {
        return line.replaceAll("0x\\p{XDigit}+|-?\\d+", "#");
    }

    private Map<String, String> facts(Plan plan) {
        Map<String, String> facts = new TreeMap<>(Map.of(ENDING, ending));
        if (!plan.subject().showsRecording(plan.mode())) {
            // Sorted, since the order of threads and processes is free.
            List<String> lines = output.lines().sorted().toList();
            facts.put(
                    "the kinds of lines",
                    lines.stream().map(Observation::shapeOf).sorted().toList().toString());
            facts.putAll(lines.stream()
                    .collect(Collectors.groupingBy(
                            line -> "the line '" + shapeOf(line) + "'", Collectors.joining(", "))));
        }
        if (view != null) {
            if (!plan.subject().showsRecording(plan.mode())) {
                // Threads that open files at once may get each other's numbers.
                facts.put("the descriptors", view.descriptors().keySet().toString());
                facts.put(
                        "the open files",
                        view.descriptors().values().stream().sorted().toList().toString());
            }
            facts.putAll(view.lasting());
            if (plan.subject().showsRecording(plan.mode())) {
                facts.remove("limits");
            }
            facts.putAll(plan.scenario() == Scenario.DETACHED ? view.signals() : Map.of());
        }
        return facts;
    }

    /** Where the native runs agree with each other, and not with this one. So pids, times and random bytes drop out. */
    Map<String, String> differencesFrom(List<Observation> natives, Plan plan) {
        List<Map<String, String>> known =
                natives.stream().map(run -> run.facts(plan)).toList();
        Map<String, String> differences = new TreeMap<>();
        facts(plan).forEach((name, value) -> {
            List<String> values = known.stream()
                    .map(facts -> facts.get(name))
                    .filter(Objects::nonNull)
                    .distinct()
                    .toList();
            if (values.size() == 1 && !values.contains(value)) {
                differences.put(name, value + ", natively " + values.get(0));
            }
        });
        natives.stream()
                .map(Observation::view)
                .filter(Objects::nonNull)
                .mapToInt(KernelView::mappings)
                .max()
                .ifPresent(most -> {
                    if (view != null && view.mappings() > most + EXTRA_MAPPINGS) {
                        differences.put("the number of mappings", view.mappings() + ", natively " + most);
                    }
                });
        return differences;
    }
}
