package dev.forensics.bench;

import java.io.IOException;
import java.util.List;

/** What the agent adds to one call. */
record CallBenchmark(String name, String call) implements Benchmark {
    @Override
    public String columns() {
        return "native ns | added ns";
    }

    @Override
    public String measure(Workspace workspace, int pairs) throws IOException, InterruptedException {
        List<String> command = List.of(workspace.compile("calls"), call);
        PairedSamples plain = new PairedSamples();
        PairedSamples added = new PairedSamples();
        for (int pair = 0; pair < pairs; pair++) {
            double before = Double.parseDouble(workspace.run(command));
            plain.add(before);
            added.add(Double.parseDouble(workspace.run(Workspace.join(Workspace.recording("--window 60s"), command)))
                    - before);
            workspace.requireExact();
        }
        workspace.replay();
        return String.format("%.0f | %s", plain.median(), added.withSpread(0));
    }
}
