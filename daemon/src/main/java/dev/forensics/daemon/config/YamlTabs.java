package dev.forensics.daemon.config;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.Objects;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.scanner.Scanner;
import org.yaml.snakeyaml.scanner.ScannerImpl;
import org.yaml.snakeyaml.tokens.Token;

/** YAML allows a tab wherever it allows a separating space, and SnakeYAML refuses most of those. */
final class YamlTabs {
    private YamlTabs() {}

    /** Tabs inside a value stay, and so do those that indent, which YAML forbids. */
    static String toSpaces(String text) {
        int[] characters = text.codePoints().toArray();
        BitSet inValue = new BitSet();
        BitSet inBrackets = new BitSet();
        markTokens(text.replace('\t', ' '), inValue, inBrackets);
        for (int start = 0, end; start < characters.length; start = end + 1) {
            end = start;
            while (end < characters.length && (characters[end] == ' ' || characters[end] == '\t')) {
                end++;
            }
            boolean indents = (start == 0 || isLineEnd(characters[start - 1]))
                    && end < characters.length
                    && !isLineEnd(characters[end])
                    && characters[end] != '#'
                    && !inBrackets.get(start);
            if (!indents && !inValue.get(start)) {
                Arrays.fill(characters, start, end, ' ');
            }
        }
        return new String(characters, 0, characters.length);
    }

    private static boolean isLineEnd(int character) {
        return character == '\n' || character == '\r';
    }

    private static void markTokens(String withoutTabs, BitSet inValue, BitSet inBrackets) {
        Scanner scanner = new ScannerImpl(new StreamReader(withoutTabs), new LoaderOptions());
        Deque<Integer> openings = new ArrayDeque<>();
        try {
            while (scanner.checkToken()) {
                Token token = scanner.getToken();
                int start = token.getStartMark().getIndex();
                int end = token.getEndMark().getIndex();
                switch (token.getTokenId()) {
                    case Scalar -> inValue.set(start, end);
                    case FlowMappingStart, FlowSequenceStart -> openings.push(start);
                    case FlowMappingEnd, FlowSequenceEnd ->
                        inBrackets.set(Objects.requireNonNullElse(openings.poll(), start), end);
                    default -> {}
                }
            }
        } catch (YAMLException ignored) {
            // The parser meets the same mistake, and names it.
        }
    }
}
