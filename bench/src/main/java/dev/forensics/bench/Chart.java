package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A bar for each workload: its speed as a share of the native one, recorded and under strace. */
final class Chart {
    private static final int LEFT = 130;
    private static final int TOP = 34;
    private static final int WIDTH = 480;
    private static final int ROW = 30;

    private record Bar(String name, double recorded, double traced) {}

    private final List<Bar> bars = new ArrayList<>();

    /** Passes over a row that is no comparison with a native run and one under strace. */
    void add(Benchmark benchmark, String row) {
        List<String> columns = List.of(benchmark.columns().split(" \\| ", -1));
        int traced = columns.indexOf(Baselines.STRACE_COLUMN);
        String[] cells = row.split(" \\| ", -1);
        if (traced >= 0 && !cells[traced].equals("-")) {
            double power = benchmark instanceof CommandBenchmark ? -1 : 1;
            bars.add(new Bar(
                    benchmark.name(),
                    Math.pow(Double.parseDouble(words(cells[1]).get(0)), power),
                    Math.pow(Double.parseDouble(cells[traced]), power)));
        }
    }

    void write(Path file) throws IOException {
        if (bars.isEmpty()) {
            return;
        }
        int bottom = TOP + ROW * bars.size();
        StringBuilder svg = new StringBuilder(String.format(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>%n<rect width='100%%' height='100%%' fill='white'/>%n",
                LEFT + WIDTH + 70, bottom + 10));
        svg.append(String.format(
                "<text x='%d' y='18'>Share of native speed: <tspan fill='#1f6fb2' font-weight='bold'>recorded</tspan>, <tspan fill='#888' font-weight='bold'>under strace -f</tspan></text>%n",
                LEFT));
        svg.append(String.format(
                "<path d='M%d %dV%d' stroke='#888' stroke-dasharray='3'/>%n", LEFT + WIDTH, TOP - 6, bottom));
        int y = TOP;
        for (Bar bar : bars) {
            svg.append(String.format("<text x='%d' y='%d' text-anchor='end'>%s</text>%n", LEFT - 8, y + 14, bar.name));
            svg.append(String.format(
                    "<rect x='%d' y='%d' width='%.0f' height='15' fill='#1f6fb2'/>%n", LEFT, y, WIDTH * bar.recorded));
            svg.append(String.format(
                    "<text x='%.0f' y='%d' text-anchor='end' fill='white'>%.2f</text>%n",
                    LEFT + WIDTH * bar.recorded - 4, y + 12, bar.recorded));
            svg.append(String.format(
                    "<rect x='%d' y='%d' width='%.0f' height='6' fill='#aaa'/>%n", LEFT, y + 16, WIDTH * bar.traced));
            y += ROW;
        }
        Files.writeString(file, svg.append("</svg>\n"));
    }
}
