package dev.forensics.report.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.report.scene.RuntimeFrames;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import org.junit.jupiter.api.Test;

class LanguageRuntimesTest {
    private static final RuntimeFrames FRAMES = new RuntimeFrames(LanguageRuntimes.ALL);
    private static final StackFrame MAIN = inProgram("main", "/src/main.cc");

    private static StackFrame inProgram(String function, String source) {
        return new StackFrame("0x1", function, source, 7, "/bin/server", "0x1", false);
    }

    private static StackFrame inLibrary(String function, String name) {
        return new StackFrame("0x2", function, null, null, "/lib/" + name, "0x2", false);
    }

    @Test
    void theRuntimesAreNeverBlamed() {
        List<StackFrame> stack = List.of(
                inLibrary("memcpy", "libc.so.6"),
                inLibrary("std::string::append", "libstdc++.so.6"),
                inProgram("push_back", "/usr/include/c++/12/vector"),
                MAIN);

        assertThat(FRAMES.ofProgram(stack)).contains(MAIN);
    }

    @Test
    void aLibraryWithASimilarNameIsTheProgramsOwn() {
        StackFrame crypto = inLibrary("digest", "libcrypto.so.3");

        assertThat(FRAMES.ofProgram(List.of(crypto, MAIN))).contains(crypto);
    }

    @Test
    void theCallerOfADestructorFreesItsObject() {
        assertThat(FRAMES.outsideDestructors(List.of(inProgram("Session::~Session", "/src/session.cc"), MAIN)))
                .contains(MAIN);
    }

    @Test
    void theAllocatorCountsOnlyAboveTheProgramsFrames() {
        StackFrame free = inLibrary("_int_free", "libc.so.6");

        assertThat(FRAMES.areInAllocator(List.of(inLibrary("__GI_abort", "libc.so.6"), free, MAIN)))
                .isTrue();
        assertThat(FRAMES.areInAllocator(List.of(inProgram("hook", "/src/hook.c"), free, MAIN)))
                .isFalse();
    }
}
