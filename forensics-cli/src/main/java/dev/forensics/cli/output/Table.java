package dev.forensics.cli.output;

import dev.forensics.linux.SafeText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Left-aligned columns on stdout. */
public final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    public Table row(Object... cells) {
        rows.add(Arrays.stream(cells)
                .map(cell -> SafeText.escape(String.valueOf(cell)))
                .toList());
        return this;
    }

    public void print() {
        int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
        for (List<String> row : rows) {
            for (int i = 0; i < row.size(); i++) {
                widths[i] = Math.max(widths[i], row.get(i).length());
            }
        }
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < row.size(); i++) {
                line.append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 2));
            }
            Terminal.print(line.toString().stripTrailing());
        }
    }
}
