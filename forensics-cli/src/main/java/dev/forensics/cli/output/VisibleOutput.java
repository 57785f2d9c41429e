package dev.forensics.cli.output;

import dev.forensics.linux.SafeText;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lets UTF-8 text, tabs and line ends through to a terminal, and spells out everything else. */
final class VisibleOutput extends OutputStream {
    private static final Pattern WITHIN_LINE = Pattern.compile("[^\\t\\n\\r]+|\\r(?!\\n)");

    private final OutputStream terminal;
    private final CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
    private ByteBuffer unfinished = ByteBuffer.allocate(0);

    VisibleOutput(OutputStream terminal) {
        this.terminal = terminal;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        unfinished = ByteBuffer.allocate(unfinished.remaining() + length)
                .put(unfinished)
                .put(bytes, offset, length)
                .flip();
        show(false);
    }

    /** Shows a last, incomplete character. The terminal stays open. */
    @Override
    public synchronized void close() throws IOException {
        show(true);
    }

    private void show(boolean isEnd) throws IOException {
        CharBuffer text = CharBuffer.allocate(unfinished.remaining() * 4);
        decoder.reset();
        while (decoder.decode(unfinished, text, isEnd).isError()) {
            text.put("\\x" + HexFormat.of().toHexDigits(unfinished.get()));
        }
        String shown = WITHIN_LINE
                .matcher(text.flip())
                .replaceAll(part -> Matcher.quoteReplacement(SafeText.escape(part.group())));
        terminal.write(shown.getBytes(StandardCharsets.UTF_8));
    }
}
