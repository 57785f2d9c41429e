package dev.forensics.tests.language.cxx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.language.Failure;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.language.CompiledCases;
import dev.forensics.tests.language.LanguageRun;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CxxExceptionsTest {
    @ParameterizedTest
    @ValueSource(strings = {"-O2", "-O0 -static"})
    void showsEachExceptionAndTheNestedOneThatEndsTheProcess(String flags, @TempDir Path directory) throws IOException {
        CompiledCases cases = new CompiledCases("cxx/cases.cpp", directory);
        List<String> compiler = List.of(("g++ -g " + flags).split(" ", -1));
        LanguageRun run = cases.exact(compiler);
        assertThat(CompiledCases.ofEachThrow(run, Failure::message))
                .hasSize(8)
                .startsWith(run.stdout().split("\n"))
                .endsWith("no plan 7", "cannot price");

        Failure failure = CompiledCases.failureOf(run);
        assertThat(failure.stack()).map(StackFrame::describe).contains(cases.place("shop::price(int)", "price"));
        for (Failure each : List.of(failure, CompiledCases.failureOf(cases.observed(compiler)))) {
            assertThat(each.describe()).isEqualTo("std::runtime_error: cannot price");
            assertThat(each.causes()).map(Failure::describe).containsExactly("std::out_of_range: no plan 7");
        }
    }
}
