package dev.forensics.report.language.hotspot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.StackFrame;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PrintedTraceTest {
    @Test
    void theLastTraceIsReadWithItsCauses() {
        Exception last = new IllegalStateException("no price: tea", new ArithmeticException());
        last.addSuppressed(new IllegalArgumentException("while closing"));
        StringWriter errors = new StringWriter();
        new Exception("earlier").printStackTrace(new PrintWriter(errors));
        errors.append("Exception in thread \"main\" ");
        last.printStackTrace(new PrintWriter(errors));

        Failure failure = PrintedTrace.last(errors + "goodbye\n").orElseThrow();

        assertThat(failure.describe()).isEqualTo(last.toString());
        assertThat(failure.causes()).extracting(Failure::describe).containsExactly("java.lang.ArithmeticException");
        assertThat(failure.stack())
                .extracting(StackFrame::function)
                .isEqualTo(Stream.of(last.getStackTrace())
                        .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                        .toList());
        assertThat(failure.stack().get(0).line()).isEqualTo(last.getStackTrace()[0].getLineNumber());
    }

    @Test
    void otherTextIsNoTrace() {
        assertThat(PrintedTrace.last("error: no such file\n\tat least\n")).isEmpty();
    }
}
