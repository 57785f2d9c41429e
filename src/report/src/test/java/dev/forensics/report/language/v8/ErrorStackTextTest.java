package dev.forensics.report.language.v8;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.StackFrame;
import org.junit.jupiter.api.Test;

class ErrorStackTextTest {
    @Test
    void aMessageCannotForgeAFrame() {
        String message = "bad\n    at forged (/forged.js:1:1)";
        String stack = "Error: " + message + """

                    at Array.map (<anonymous>)
                    at new Cart (/srv/my (old) shop.js:12:5)
                    at async file:///srv/main.mjs:3:1
                """;

        assertThat(ErrorStackText.frames(stack, message))
                .map(StackFrame::describe)
                .containsExactly("Array.map", "new Cart (my (old) shop.js:12)", "async <anonymous> (main.mjs:3)");
    }

    @Test
    void onlyNodesLastWordsCountAsAPrintedFailure() {
        String logged = "Error: only logged\n    at log (/srv/a.js:1:1)\n";
        String fatal = """
                /srv/a.js:7
                    throw error;
                    ^

                RangeError [ERR_OUT_OF_RANGE]: too large
                    at check (/srv/a.js:7:11)
                    at /srv/a.js:9:1 {
                  code: 'ERR_OUT_OF_RANGE'
                }

                Node.js v20.20.2
                """;

        assertThat(ErrorStackText.printed(logged)).isEmpty();
        Failure failure = ErrorStackText.printed(logged + fatal).orElseThrow();
        assertThat(failure.describe()).isEqualTo("RangeError: too large");
        assertThat(failure.stack()).map(StackFrame::describe).containsExactly("check (a.js:7)", "<anonymous> (a.js:9)");
    }
}
